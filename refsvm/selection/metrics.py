"""The formulas of the scores. Classes are numbered from 0 in sorted order; rows have weights."""

import numpy as np

from refsvm.core.scores import r2 as r2
from refsvm.records.arrays import Floats, Integers, Labels, Mask


def accuracy(truth: Labels, predicted: Labels, weights: Floats) -> float:
    return _mean(truth == predicted, weights)


def recalls(truth: Integers, predicted: Integers, weights: Floats) -> Floats:
    """For each class, the share of its rows that were found; NaN if it has none."""
    right, actual, _ = _tallies(truth, predicted, weights)
    return right / np.where(actual > 0, actual, np.nan)


def balanced_accuracy(truth: Integers, predicted: Integers, weights: Floats) -> float:
    return float(np.nanmean(recalls(truth, predicted, weights)))


def f1_of_larger(truth: Integers, predicted: Integers, weights: Floats) -> float:
    return float(np.nan_to_num(_f1s(truth, predicted, weights)[1]))


def f1_macro(truth: Integers, predicted: Integers, weights: Floats) -> float:
    return float(np.nanmean(_f1s(truth, predicted, weights)))


def mcc(truth: Integers, predicted: Integers, weights: Floats) -> float:
    """Matthews' coefficient: the correlation of the one-hot truth and the one-hot prediction."""
    right, actual, claimed = _tallies(truth, predicted, weights)
    actual_sum, claimed_sum = actual.sum(), claimed.sum()
    spreads = (actual_sum**2 - actual @ actual) * (claimed_sum**2 - claimed @ claimed)
    covariance = right.sum() * actual_sum - actual @ claimed
    return float(covariance / np.sqrt(spreads)) if spreads > 0 else 0.0


def roc_curve(positive: Mask, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The rates of false and of true positives, from (0, 0) on, as the threshold falls."""
    levels = np.unique(-values, return_inverse=True)[1]
    false, true = (np.bincount(levels + 1, weights * on).cumsum() for on in (~positive, positive))
    return false / false[-1], true / true[-1]


def roc_auc(positive: Mask, values: Floats, weights: Floats) -> float:
    false, true = roc_curve(positive, values, weights)
    return float(np.trapezoid(true, false))


def mean_squared_error(truth: Floats, predicted: Floats, weights: Floats) -> float:
    return _mean((truth - predicted) ** 2, weights)


def mean_absolute_error(truth: Floats, predicted: Floats, weights: Floats) -> float:
    return _mean(np.abs(truth - predicted), weights)


def squared_correlation(truth: Floats, predicted: Floats, weights: Floats) -> float:
    """0 for a negative correlation, which is what pooled folds of a constant model have."""
    covariance = _covariance(truth, predicted, weights)
    spreads = variance(truth, weights) * variance(predicted, weights)
    return covariance**2 / spreads if covariance > 0 and spreads > 0 else 0.0


def variance(values: Floats, weights: Floats) -> float:
    return _covariance(values, values, weights)


def confusion_matrix(truth: Labels, predicted: Labels) -> tuple[Labels, Integers]:
    """The sorted labels, and the counts: a row for each true label, a column for each predicted."""
    labels, codes = np.unique(np.concatenate((truth, predicted)), return_inverse=True)
    cells = codes[: len(truth)] * len(labels) + codes[len(truth) :]
    return labels, np.bincount(cells, minlength=len(labels) ** 2).reshape(len(labels), -1)


def _mean(values: Labels, weights: Floats) -> float:
    return float((values * weights).sum() / weights.sum())


def _covariance(a: Floats, b: Floats, weights: Floats) -> float:
    return _mean((a - _mean(a, weights)) * (b - _mean(b, weights)), weights)


def _f1s(truth: Integers, predicted: Integers, weights: Floats) -> Floats:
    right, actual, claimed = _tallies(truth, predicted, weights)
    return 2 * right / np.where(actual + claimed > 0, actual + claimed, np.nan)


def _tallies(
    truth: Integers, predicted: Integers, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each class, the weight that is rightly in it, truly in it, and predicted to be in it."""
    count = max(int(truth.max()), int(predicted.max()), 1) + 1

    def tally(codes: Integers, amounts: Floats) -> Floats:
        return np.asarray(np.bincount(codes, amounts, count), dtype=np.float64)

    right = tally(truth, weights * (truth == predicted))
    return right, tally(truth, weights), tally(predicted, weights)
