"""From decision values (rows x machines) to labels, values and probabilities."""

from functools import lru_cache

import numpy as np

from refsvm.core.probability import class_probabilities
from refsvm.records.arrays import Floats, Integers, Labels, Mask
from refsvm.records.fitted import Calibration, Sigmoids, class_pairs


def predictions(
    decisions: Floats,
    svm_type: str,
    classes: Labels,
    calibration: Calibration | None = None,
    label_order: str = "sorted",
) -> Labels:
    """With sigmoids the most probable class wins; without, the pairs vote."""
    if svm_type == "one_class":
        return np.where(decisions[:, 0] > 0, 1, -1)
    if len(classes) == 0:
        return decisions[:, 0]
    winners: Integers
    if isinstance(calibration, Sigmoids):
        winners = class_probabilities(decisions, calibration, classes).argmax(axis=1)
    elif len(classes) == 2:
        sign = 1 if classes[0] > classes[1] else -1
        winners = (~_first_wins(decisions[:, 0], sign, label_order)).astype(np.intp)
    else:
        winners = count_votes(decisions, classes, label_order).argmax(axis=1)  # ties: the first
    return classes[winners]


def count_votes(decisions: Floats, classes: Labels, label_order: str = "sorted") -> Integers:
    """Rows x classes: how many of its pairs each class wins."""
    first_wins = _first_wins(decisions.T, class_pairs(classes)[2][:, None], label_order)
    machines, is_first = _machines_by_class(len(classes))
    votes: Integers = (first_wins[machines] == is_first).sum(axis=1, dtype=np.int16)
    return votes.T


@lru_cache(maxsize=4)
def _machines_by_class(count: int) -> tuple[Integers, Mask]:
    """For each class, the machines of its pairs, and whether it is their first class."""
    first, second, _ = class_pairs(np.arange(count))
    order = np.argsort(np.concatenate((first, second))).reshape(count, count - 1)
    return order % max(len(first), 1), (order < len(first))[:, :, None]


def _first_wins(f: Floats, sign: Floats | int, label_order: str) -> Mask:
    """f = 0 votes for the smaller label, or in LIBSVM's order for the pair's second class."""
    return sign * f > 0 if label_order == "libsvm" else (f > 0) == (sign > 0)
