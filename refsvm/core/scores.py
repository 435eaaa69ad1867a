"""What scoring a model, a search and a test file share."""

import numpy as np

from refsvm.records.arrays import Floats, Labels
from refsvm.records.errors import DataWarning
from refsvm.records.table import list_briefly, spell_number


def r2(truth: Floats, predicted: Floats, weights: Floats) -> float:
    """1 - error / variance; for a constant target, 1 if it is met exactly and else 0."""
    error = np.average((truth - predicted) ** 2, weights=weights)
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    return float(1 - error / variance if variance > 0 else error == 0)


def new_labels_advice(y: Labels, classes: Labels) -> Warning | None:
    """Yes for yes, or 0 for -1, would lower the accuracy without a word."""
    is_new = ~np.isin(y, classes)
    if not (len(classes) and is_new.any()):
        return None
    return DataWarning(
        f"{is_new.sum():,} of {len(y):,} rows count as wrong, since the model has no class "
        f"{_listed(np.unique(y[is_new]))}; it has {_listed(classes)}"
    )


def _listed(labels: Labels) -> str:
    words = [repr(x[:40]) if isinstance(x, str) else spell_number(x) for x in labels.tolist()]
    return list_briefly(words, most=5)
