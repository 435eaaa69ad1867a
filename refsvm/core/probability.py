"""Probabilities from decision values, given a fitted calibration."""

import numpy as np

from refsvm.records.arrays import Floats, Labels
from refsvm.records.fitted import DensityMarks, Sigmoids, class_pairs

LEAST_PROBABILITY = 1e-7  # keeps the coupling away from 0 and 1


def logistic(z: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(z / 2)  # 1 / (1 + exp(-z)), without overflow


def class_probabilities(decisions: Floats, sigmoids: Sigmoids, classes: Labels) -> Floats:
    """Rows x classes, in the label order."""
    first, second, sign = class_pairs(classes)
    if len(classes) == 1:
        return np.ones((len(decisions), 1))
    with np.errstate(over="ignore"):  # an infinite argument gives 0 or 1, as it should
        for_first = logistic(sign * (sigmoids.slope * decisions + sigmoids.intercept))
    for_first = for_first.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    if len(classes) == 2:
        return np.hstack((for_first, 1 - for_first))
    pairwise = np.zeros((len(decisions), len(classes), len(classes)))
    pairwise[:, first, second], pairwise[:, second, first] = for_first, 1 - for_first
    return couple(pairwise)


def couple(r: Floats) -> Floats:
    """Class probabilities p from r[row, i, j] = P(i | i or j): method 2 of Wu, Lin and Weng, 2004.

    It minimises p' Q p = 1/2 sum (r[j, i] p[i] - r[i, j] p[j])^2 with sum p = 1, one coordinate
    at a time. Each row stops on its own, at the accuracy that LIBSVM's model files assume.
    """
    count, k, _ = r.shape
    Q = -r * r.transpose(0, 2, 1)
    Q[:, range(k), range(k)] = (r**2).sum(axis=1)
    result = np.empty((count, k))
    rows, p = np.arange(count), np.full((count, k), 1 / k)
    for _ in range(max(100, k)):
        Qp = np.einsum("rij,rj->ri", Q, p)
        unsettled = np.abs(Qp - (p * Qp).sum(axis=1, keepdims=True)).max(axis=1) >= 0.005 / k
        result[rows] = p
        if not unsettled.any():
            break
        if not unsettled.all():
            rows, p, Q, Qp = rows[unsettled], p[unsettled], Q[unsettled], Qp[unsettled]
        pQp, total = (p * Qp).sum(axis=1), np.ones(len(p))  # within a sweep, sum p is `total`
        for i in range(k):
            own, diagonal = Qp[:, i], Q[:, i, i]
            step = (pQp / total - own) / diagonal
            p[:, i] += step
            total += step
            pQp += step * (2 * own + step * diagonal)
            Qp += step[:, None] * Q[:, i]
        p /= total[:, None]
    return result


def inside_probabilities(decisions: Floats, density: DensityMarks) -> Floats:
    """Rows x (outside, inside) for one-class, in steps of 0.1 from 0.001 to 0.999."""
    passed = np.searchsorted(density.marks, decisions[:, 0], side="right")
    inside = (passed / len(density.marks)).clip(0.001, 0.999)
    return np.column_stack((1 - inside, inside))
