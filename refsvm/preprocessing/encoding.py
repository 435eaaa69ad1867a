"""Turn a table into numbers, by rules that were fitted to the training table."""

import warnings
from bisect import bisect

import numpy as np

from refsvm.preprocessing.column_rules import natural_key
from refsvm.records.arrays import Floats, Mask
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.limits import MAX_DENSE_VALUES, check_limit
from refsvm.records.steps import ColumnRule, Encoding
from refsvm.records.table import MISSING, Column, Table, list_briefly, match_names, parse_number

UNSEEN, ABSENT = -1, -2  # in place of a category's number


def encode(step: Encoding, table: Table, imputing: bool, is_training: bool = False) -> Floats:
    """With `imputing`, missing numbers stay NaN for the next step.

    The training table's rows of weight zero may hold categories that the rules lack. Those are
    held-out rows, which get no warning and must not end a search.
    """
    check_limit(len(table) * step.width, MAX_DENSE_VALUES, "values in the encoded table")
    matrix = np.zeros((len(table), step.width))
    first, unseen = 0, []
    for rule, column in _match(step, table):
        if rule.kind == "number":
            matrix[:, first] = _numbers(table, column, imputing)
        elif rule.kind == "ordinal":
            matrix[:, first] = _ranks(rule, table, column, is_training)
        else:
            places = _places(rule, table, column)
            known = np.flatnonzero(places != UNSEEN)
            matrix[known, first + places[known].astype(np.intp)] = 1
            if len(known) < len(table):
                unseen.append(f"{column.cell(int(places.argmin()))[:40]!r} in {column.title}")
        first += rule.width
    if unseen and not is_training:
        message = f"categories unseen in training are encoded as all zeros: {list_briefly(unseen)}"
        warnings.warn(DataWarning(message), stacklevel=6)
    return matrix


def as_numbers(table: Table, imputing: bool) -> Floats:
    return np.stack([_numbers(table, column, imputing) for column in table.columns], axis=1)


def _match(step: Encoding, table: Table) -> list[tuple[ColumnRule, Column]]:
    """By name if both tables have a header, else in order. Ignored columns may be left out."""
    used = [rule for rule in step.rules if rule.kind != "ignored"]
    names = [column.name for column in table.columns]
    if any(names) and all(rule.name for rule in used):
        places = match_names([rule.name for rule in used], names)
        if lacking := [repr(rule.name) for i, rule in enumerate(used) if i not in places]:
            raise InputError(
                f"{table.source or 'X'} lacks columns that the model was trained on: "
                f"{list_briefly(lacking)}; it has {list_briefly(table.names)}"
            )
        return [(rule, table.columns[places[i]]) for i, rule in enumerate(used)]
    rules = used if len(table.columns) == len(used) else step.rules
    if len(table.columns) != len(rules):
        raise InputError(
            f"{table.source or 'X'} has {len(table.columns)} features, but the model was trained "
            f"on {len(rules)}: the expected shape is {(len(table), len(rules))}, not {table.shape}"
        )
    return [pair for pair in zip(rules, table.columns, strict=True) if pair[0].kind != "ignored"]


def _numbers(table: Table, column: Column, imputing: bool) -> Floats:
    numbers = column.numbers
    if np.isfinite(numbers).all():
        return numbers
    if (bad := column.words | np.isinf(numbers)).any():
        row = int(bad.argmax())
        cause = "; X must hold no infinity" if np.isinf(numbers[row]) else ""
        raise InputError(
            f"{table.place(row, column)}: {column.cell(row)[:40]!r} is not a finite number{cause}"
        )
    if not imputing:
        raise _missing(table, column, np.isnan(numbers))
    return numbers


def _places(rule: ColumnRule, table: Table, column: Column) -> Floats:
    """Each row's category, counted from 0, or UNSEEN."""
    texts, codes = column.coded()
    exact = {category: place for place, category in enumerate(rule.categories)}
    # Among numbers a code has lost its spelling, so "007" must be found from 7.
    by_value: dict[float, list[int]] = {}
    if not column.words.any():
        for place, category in enumerate(rule.categories):
            by_value.setdefault(parse_number(category), []).append(place)

    def find(text: str) -> int:
        if text in exact and column.codes is not None:
            return exact[text]
        if text.lower() in MISSING:
            return ABSENT if rule.fill is None else rule.fill
        places = by_value.get(parse_number(text), [UNSEEN])
        if len(places) > 1:
            alike = " or ".join(repr(rule.categories[place]) for place in places)
            raise InputError(f"{text} in {column.title} could be {alike}; pass the column as text")
        return places[0]

    places: Floats = np.array([find(text) for text in texts], dtype=float)[codes]
    if (places == ABSENT).any():
        raise _missing(table, column, places == ABSENT)
    return places


def _ranks(rule: ColumnRule, table: Table, column: Column, is_training: bool) -> Floats:
    places, order = _places(rule, table, column), list(rule.categories)
    unseen = np.flatnonzero(places == UNSEEN)
    if len(unseen) and (rule.is_given or not is_training):
        raise InputError(
            f"{table.place(unseen[0], column)}: {column.cell(unseen[0])[:40]!r} has no place in "
            f"the order {list_briefly(order, ' < ')}"
        )
    for row in unseen.tolist():  # halfway between its neighbours
        places[row] = bisect(order, natural_key(column.cell(row)), key=natural_key) - 0.5
    return places + 1


def _missing(table: Table, column: Column, is_missing: Mask) -> InputError:
    rows = np.flatnonzero(is_missing)
    cell = "NaN" if column.codes is None else repr(column.cell(rows[0]))
    others = rows[1:] if table.lines is None else table.lines[rows[1:]]
    noun = "row" if table.lines is None else "line"
    also = (
        f" (also in {noun} {list_briefly(others.astype(str).tolist(), most=5)})"
        if len(others)
        else ""
    )
    return InputError(
        f"{table.place(rows[0], column)}: the value is missing, {cell}{also}; fill it in, or "
        "train with --impute mean (in Python, impute='mean')"
    )
