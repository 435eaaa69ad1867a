"""Fit what `probability=True` adds to a model."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from refsvm.core.assembly import decisions_at
from refsvm.core.formulations import restrict
from refsvm.core.preparation import Prepared
from refsvm.core.probability import logistic
from refsvm.core.solving import Solved, run_solves, solve_dual
from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import Calibration, DensityMarks, LaplaceNoise, Sigmoids
from refsvm.records.problem import Kernel, Status
from refsvm.records.settings import Settings

FOLDS = 5
LEAST_SLOPE = 1e-6  # the probability must rise with f, however the folds fell


def calibrate(
    kernel: Kernel, prepared: Prepared, solved: Sequence[Solved], settings: Settings
) -> tuple[Calibration, list[Status]]:
    """The calibration, and how each of the refits behind it ended."""
    weights = prepared.weights
    if prepared.parameters.svm_type == "one_class":
        rows = solved[0].dual.rows
        return _density_marks(_decisions(kernel, rows, solved[0], settings), weights[rows]), []
    held_out, statuses = _held_out_decisions(kernel, prepared, solved, settings)
    if prepared.parameters.is_regressor:
        rows = solved[0].dual.rows
        return _laplace_noise(prepared.y[rows] - held_out[0], weights[rows]), statuses
    fits = [
        _platt(values, each.dual.problem.upper > 0, weights[each.dual.rows])
        for values, each in zip(held_out, solved, strict=True)
    ]
    return Sigmoids(*np.array(fits).T.copy()), statuses


def deal_folds(codes: Integers, count: int, seed: int) -> Integers:
    """Each row's fold: shuffle, then deal out class by class, so that folds are stratified."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    folds = np.empty(len(codes), dtype=np.intp)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(codes)) % count
    return folds


def _held_out_decisions(
    kernel: Kernel, prepared: Prepared, solved: Sequence[Solved], settings: Settings
) -> tuple[list[Floats], list[Status]]:
    """For each machine, the value of each of its rows from a fit that did not see that row."""
    parameters, used = prepared.parameters, np.flatnonzero(prepared.weights)
    codes = prepared.codes[used]
    folds = np.full(len(prepared.weights), -1)
    folds[used] = deal_folds(codes, FOLDS, parameters.seed)
    is_alone = np.zeros(len(folds), dtype=bool)  # a class's only row cannot be held out
    is_alone[used] = np.bincount(codes)[codes] == 1
    values = [np.empty(len(each.dual.rows)) for each in solved]

    def refit(index: int, share: Settings) -> Status:
        pair, fold = divmod(index, FOLDS)
        fit, rows = solved[pair], solved[pair].dual.rows
        held = folds[rows] == fold
        kept = ~held | is_alone[rows]
        if not kept.all():
            with suppress(UnsolvableError):  # nu may be at a limit that these rows do not reach
                fit = solve_dual(kernel, restrict(fit.dual, kept, prepared), parameters, share, fit)
        values[pair][held] = _decisions(kernel, rows[held], fit, share)
        return fit.raw.status

    variables = (FOLDS - 1) * sum(map(len, values))
    return values, run_solves(refit, FOLDS * len(solved), variables, settings)


def _decisions(kernel: Kernel, rows: Integers, fit: Solved, settings: Settings) -> Floats:
    return decisions_at(kernel, rows, [fit.solution], settings)[:, 0]


def _platt(values: Floats, positive: Mask, weights: Floats) -> Floats:
    """Platt's slope and intercept: logistic regression on f, with targets drawn in from 0 and 1."""
    n_positive, n_negative = np.count_nonzero(positive), np.count_nonzero(~positive)
    targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    weights = weights / weights.sum()
    prior = float((weights * targets).sum())
    flat = np.array([0.0, np.log(prior / (1 - prior))])
    size = float(np.abs(values).max()) or 1.0
    design = np.stack((values / size, np.ones(len(values))))

    def loss(theta: Floats) -> float:
        z = theta[0] * design[0] + theta[1]
        return float((weights * (np.logaddexp(0, z) - targets * z)).sum())

    theta, current = flat, loss(flat)
    for _ in range(100):  # Newton's method, halving any step that overshoots
        p = logistic(theta[0] * design[0] + theta[1])
        gradient = np.einsum("an,n->a", design, weights * (p - targets))
        hessian = np.einsum("an,bn->ab", design * (weights * p * (1 - p)), design)
        step = np.linalg.solve(hessian + 1e-14 * np.eye(2), gradient)
        if step @ gradient < 1e-13:
            break
        while (lowered := loss(theta - step)) > current:
            step /= 2
        theta, current = theta - step, lowered
    if theta[0] < LEAST_SLOPE:
        theta = np.array([LEAST_SLOPE, flat[1]])
    return np.array([theta[0] / size, theta[1]])


def _laplace_noise(residuals: Floats, weights: Floats) -> LaplaceNoise:
    """The mean absolute residual, without those beyond five standard deviations."""
    sizes = np.abs(residuals)
    kept = sizes <= 5 * np.sqrt(2) * np.average(sizes, weights=weights)
    return LaplaceNoise(float(np.average(sizes[kept], weights=weights[kept])))


def _density_marks(values: Floats, weights: Floats) -> DensityMarks:
    """Cut the outside rows and the inside rows into fifths; a mark is the middle of each fifth."""

    def cuts(side: Mask, shares: Floats) -> Floats:
        if not side.any():
            return np.zeros(len(shares))
        return np.quantile(values[side], shares, weights=weights[side], method="inverted_cdf")

    fifths = np.linspace(0, 1, 6)
    edges = np.concatenate((cuts(values <= 0, fifths[:-1]), [0], cuts(values > 0, fifths[1:])))
    return DensityMarks((edges[:-1] + edges[1:]) / 2)
