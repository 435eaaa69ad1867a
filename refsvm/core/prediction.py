"""From decision values (rows x machines) to labels, values and probabilities."""

import numpy as np

from refsvm.core.probability import class_probabilities
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.fitted import Calibration, Sigmoids, class_pairs


def predictions(
    decisions: Floats, svm_type: str, classes: Labels, calibration: Calibration | None = None
) -> Labels:
    """With sigmoids the most probable class wins; without, the pairs vote."""
    if svm_type == "one_class":
        return np.where(decisions[:, 0] > 0, 1, -1)
    if len(classes) == 0:
        return decisions[:, 0]
    if isinstance(calibration, Sigmoids):
        return classes[class_probabilities(decisions, calibration, classes).argmax(axis=1)]
    if len(classes) == 2:
        return classes[((decisions[:, 0] > 0) == (classes[1] > classes[0])).astype(np.intp)]
    return classes[count_votes(decisions, classes).argmax(axis=1)]  # ties go to the first


def count_votes(decisions: Floats, classes: Labels) -> Integers:
    """Rows x classes: how many of its pairs each class wins."""
    first_wins = (decisions.T > 0) == (class_pairs(classes)[2] > 0)[:, None]
    votes = np.zeros((len(classes), len(decisions)), dtype=np.int16)
    start = 0
    for first in range(len(classes) - 1):
        against_later = first_wins[start : start + len(classes) - 1 - first]
        votes[first] += against_later.sum(axis=0, dtype=np.int16)
        votes[first + 1 :] += ~against_later
        start += len(against_later)
    return votes.T
