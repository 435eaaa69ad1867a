"""Probabilities from decision values, given a fitted calibration."""

import numpy as np

from refsvm.records.arrays import Floats, Labels
from refsvm.records.fitted import DensityMarks, Sigmoids, class_pairs
from refsvm.records.runs import Runs

LEAST_PROBABILITY = 1e-7  # keeps the coupling away from 0 and 1


def logistic(z: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(z / 2)  # 1 / (1 + exp(-z)), without overflow


def class_probabilities(decisions: Floats, sigmoids: Sigmoids, classes: Labels) -> Floats:
    """Rows x classes, in the label order."""
    if len(classes) == 1:
        return np.ones((len(decisions), 1))
    sign = class_pairs(classes)[2]
    slope, intercept = (sign * sigmoids.slope)[:, None], (sign * sigmoids.intercept)[:, None]
    with np.errstate(over="ignore"):  # an infinite argument gives 0 or 1, as it should
        for_first = logistic(slope * np.ascontiguousarray(decisions.T) + intercept)
    for_first.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY, out=for_first)
    if len(classes) == 2:
        return np.column_stack((for_first[0], 1 - for_first[0]))
    return couple(for_first, len(classes))


def couple(for_first: Floats, k: int) -> Floats:
    """Rows x classes p, from pairs x rows r[i, j] = P(i | i or j): method 2 of Wu, Lin and Weng.

    It minimises p' Q p = 1/2 sum (r[j, i] p[i] - r[i, j] p[j])^2 with sum p = 1, one coordinate
    at a time. Each row stops on its own, at the accuracy that LIBSVM's model files assume.
    The rows are the last axis, so that NumPy's loops are long.
    """
    count, Q = for_first.shape[1], _coupling_matrix(for_first, k)
    result, rows, p = np.empty((count, k)), np.arange(count), np.full((k, count), 1 / k)
    Qp = _add_up(Q) / k
    for _ in range(max(100, k)):
        pQp = _add_up(p * Qp)
        unsettled = np.flatnonzero(np.abs(Qp - pQp).max(axis=0) >= 0.005 / k)
        result[rows] = p.T
        if not len(unsettled):
            break
        if len(unsettled) < len(rows):
            rows = rows.take(unsettled)
            p, Q, Qp, pQp = (each.take(unsettled, -1) for each in (p, Q, Qp, pQp))
        total = np.ones(len(rows))  # within a sweep, sum p is `total`
        for i in range(k):
            own, diagonal = Qp[i], Q[i, i]
            step = (pQp / total - own) / diagonal
            p[i] += step
            total += step
            pQp += step * (2 * own + step * diagonal)
            Qp += step * Q[i]
        p, Qp = p / total, Qp / total
    return result


def _coupling_matrix(for_first: Floats, k: int) -> Floats:
    """Q[i, j] = -r[i, j] r[j, i], and Q[i, i] = sum_j r[j, i]^2."""
    Q, diagonal = np.empty((k, k, for_first.shape[1])), np.zeros((k, for_first.shape[1]))
    for i, pairs in enumerate(Runs(np.arange(k - 1, 0, -1))):  # those of i with each later class
        wins = for_first[pairs]
        losses = 1 - wins
        Q[i, i + 1 :] = Q[i + 1 :, i] = -wins * losses
        diagonal[i] += _add_up(losses * losses)
        diagonal[i + 1 :] += wins * wins
    Q[range(k), range(k)] = diagonal
    return Q


def _add_up(terms: Floats) -> Floats:
    """In order along the first axis. `sum` takes another order for a row alone than in a batch."""
    sums: Floats = terms.cumsum(axis=0)[-1] if terms.shape[-1] == 1 else terms.sum(axis=0)
    return sums


def inside_probabilities(decisions: Floats, density: DensityMarks) -> Floats:
    """Rows x (outside, inside) for one-class, in steps of 0.1 from 0.001 to 0.999."""
    passed = np.searchsorted(density.marks, decisions[:, 0], side="right")
    inside = (passed / len(density.marks)).clip(0.001, 0.999)
    return np.column_stack((1 - inside, inside))
