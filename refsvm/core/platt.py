"""Platt's sigmoids: logistic regression on f, for all the machines at once."""

import numpy as np

from refsvm.core.probability import logistic
from refsvm.records.arrays import Floats, Mask
from refsvm.records.runs import Runs

LEAST_SLOPE = 1e-6  # the probability must rise with f, however the folds fell
RIDGE = 1e-14


def fit_sigmoids(values: Floats, is_larger: Mask, weights: Floats, runs: Runs) -> Floats:
    """The slopes and the intercepts. The arrays hold a run of rows for each machine."""
    total, per_row, counts = runs.sum, runs.spread, runs.counts
    n_larger = total(is_larger)
    drawn_in = (n_larger + 1) / (n_larger + 2), 1 / (counts - n_larger + 2)  # from 1 and 0
    targets = np.where(is_larger, *map(per_row, drawn_in))
    weights = weights / per_row(total(weights))
    size = np.maximum.reduceat(np.abs(values), runs.starts[:-1])
    size[size == 0] = 1
    x = values / per_row(size)

    def loss(theta: Floats) -> tuple[Floats, Floats]:
        z = per_row(theta[0]) * x + per_row(theta[1])
        softplus = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))
        return total(weights * (softplus - targets * z)), z

    prior = total(weights * targets)
    theta = flat = np.array([np.zeros(len(counts)), np.log(prior / (1 - prior))])
    current, z = loss(theta)
    for _ in range(100):  # Newton's method, halving any step that overshoots
        p = logistic(z)
        error, curvature = weights * (p - targets), weights * p * (1 - p)
        g_slope, g_intercept = total(error * x), total(error)
        xx, x1 = total(curvature * x * x) + RIDGE, total(curvature * x)
        ones = total(curvature) + RIDGE
        step = np.array([ones * g_slope - x1 * g_intercept, xx * g_intercept - x1 * g_slope])
        step /= xx * ones - x1 * x1
        step[:, ~(step[0] * g_slope + step[1] * g_intercept >= 1e-13)] = 0  # these are done
        if not step.any():
            break
        lowered, z = loss(theta - step)
        while (overshoots := lowered > current).any():
            step[:, overshoots] /= 2
            lowered, z = loss(theta - step)
        theta, current = theta - step, lowered
    is_flat = theta[0] < LEAST_SLOPE
    slope = np.where(is_flat, LEAST_SLOPE, theta[0]) / size
    return np.array([slope, np.where(is_flat, flat[1], theta[1])])
