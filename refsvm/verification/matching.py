"""Find the training row of each support vector, for a model that does not say or is not sure."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from refsvm.core.duals import Dual
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import Floats, Integers
from refsvm.records.fitted import Machine
from refsvm.records.rows import Rows, SparseRows, take_rows
from refsvm.records.runs import starts_from_lengths

FILE_DIGITS = 8  # LIBSVM writes each feature with this many


def has_rows_in_place(machine: Machine, rows: Rows) -> bool:
    """Whether the vectors are the rows that `support` names, but for the rounding of PCA."""
    if machine.support.max(initial=-1) >= len(rows):
        return False
    named, vectors = take_rows(rows, machine.support), machine.vectors
    if isinstance(named, list) or isinstance(vectors, list):
        return named == vectors
    if isinstance(named, np.ndarray) and isinstance(vectors, np.ndarray):
        near = 1e-12 * np.abs(vectors).max(axis=0, initial=0)
        return named.shape == vectors.shape and bool((np.abs(named - vectors) <= near).all())
    return _keys(named, 17) == _keys(vectors, 17)


def identify(vectors: Rows, rows: Rows) -> tuple[Integers, Integers]:
    """A number for each vector and each row, equal where they agree in all of a file's digits."""
    numbers: dict[object, int] = {}
    first, second = (
        np.array([numbers.setdefault(key, len(numbers)) for key in _keys(side, FILE_DIGITS)], int)
        for side in (vectors, rows)
    )
    return first, second


def assign(
    prepared: Prepared, dual: Dual, row_ids: Integers, vector_ids: Integers, coef: Floats
) -> Floats:
    """One machine's coefficients, laid on the dual's rows. Those that find no row are left out.

    Equal rows have the same f, so it does not matter which takes which coefficient, as long as
    each one goes where the conditions would put it.
    """
    is_regressor = prepared.parameters.is_regressor
    if not is_regressor:  # a coefficient's sign tells its class
        row_ids, vector_ids = 2 * row_ids + (dual.problem.upper > 0), 2 * vector_ids + (coef > 0)
    weights = prepared.weights[dual.rows]
    targets = prepared.y[dual.rows] if is_regressor else np.zeros(len(weights))
    places, claimed = defaultdict(list), defaultdict(list)
    for place, number in enumerate(row_ids.tolist()):
        places[number].append(place)
    for value, number in zip(coef.tolist(), vector_ids.tolist(), strict=True):
        claimed[number, value > 0].append(value)

    result = np.zeros(len(dual.rows))
    for (number, is_positive), values in claimed.items():
        # The highest targets pull f up first, the lowest pull it down; then the widest boxes.
        direction = -1 if is_positive else 1
        vacant = [place for place in places[number] if result[place] == 0]
        vacant.sort(key=lambda place: (direction * targets[place], -weights[place]))
        chosen = vacant[: len(values)]
        if is_regressor and len(set(weights[chosen])) > 1:
            chosen.sort()  # sizes tell nothing here, but a file keeps the order of the rows
        else:
            values.sort(key=abs, reverse=True)
        result[chosen] = values[: len(chosen)]
    return result


def _keys(rows: Rows, digits: int) -> list[object]:
    if isinstance(rows, list):
        return list(rows)
    sparse = rows if isinstance(rows, SparseRows) else SparseRows.from_dense(rows)
    values = sparse.values
    if digits < 17:
        distinct, places = np.unique(values, return_inverse=True)
        values = np.array([float(f"{value:.{digits}g}") for value in distinct.tolist()])[places]
    stored = values != 0
    entries = np.column_stack((sparse.columns[stored], values[stored]))
    ends = starts_from_lengths(stored)[sparse.starts].tolist()
    return [entries[first:last].tobytes() for first, last in pairwise(ends)]
