"""The regression score that a model and a search share."""

import numpy as np

from refsvm.records.arrays import Floats


def r2(truth: Floats, predicted: Floats, weights: Floats) -> float:
    """1 - error / variance; for a constant target, 1 if it is met exactly and else 0."""
    error = np.average((truth - predicted) ** 2, weights=weights)
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    return float(1 - error / variance if variance > 0 else error == 0)
