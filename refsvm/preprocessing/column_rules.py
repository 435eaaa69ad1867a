"""Decide what each column of a table is: numbers, ordered or unordered categories, or ignored."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from refsvm.records.arrays import Floats
from refsvm.records.errors import InputError
from refsvm.records.parameters import Parameters
from refsvm.records.steps import ColumnRule, Encoding
from refsvm.records.table import (
    FEW_CODES,
    MISSING,
    Column,
    Table,
    find_column,
    parse_number,
    spell_number,
    tidy,
)

# Digits with a currency, a percent sign, separators, or the parentheses of a negative amount.
DRESSED_NUMBER = re.compile(r"[-+(]?[$€£¥]?\s?[-+]?\d[\d\s.,'\u2019]*[-%$€£¥]?\)?")
FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")  # a spreadsheet's #DIV/0! or #NAME?
WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?(\D+)")
DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2})([ T]\d.*)?")
ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index)|.*[a-z]I[dD]|Unnamed: 0")


def fit_encoding(table: Table, weights: Floats, parameters: Parameters) -> Encoding:
    """All rows decide a column's kind, so that folds agree; weighted rows give its categories."""
    ignored = _chosen(table, parameters.ignore, "ignore")
    ordinal = _chosen(table, parameters.ordinal, "ordinal")
    ids = {j for j, column in enumerate(table.columns) if _holds_ids(column)}
    ids -= {*ignored, *ordinal}
    if len(ids) + len(ignored) == len(table.columns):
        ids = set()
    rules = []
    for j, column in enumerate(table.columns):
        if j in ignored and j in ordinal:
            raise InputError(f"{column.title} cannot be both ordinal and ignored")
        if j in ignored or j in ids:
            rules.append(ColumnRule(column.name, column.position, "ignored", is_given=j in ignored))
        elif ordinal.get(j) is None and holds_numbers(column):
            rules.append(ColumnRule(column.name, column.position, "number"))
        else:
            if j not in ordinal and not column.is_categorical:
                _check_categories(table, column)
            kind = "ordinal" if j in ordinal else "one-hot"
            rules.append(_categories(column, kind, ordinal.get(j), weights, parameters))
    if len(ignored) == len(rules):
        raise InputError("every column is ignored, so there are no features")
    return Encoding(tuple(rules))


def holds_numbers(column: Column) -> bool:
    return column.codes is None or not (column.is_categorical or column.words.any())


def natural_key(text: str) -> tuple[Any, ...]:
    """Numbers by value, then words whatever their case, with "a2" before "a10"."""
    if not np.isnan(number := parse_number(text)):
        return 0, number, text
    parts = re.split(r"(\d+(?:\.\d+)?)", text.casefold())
    return 1, [float(part) if i % 2 else part for i, part in enumerate(parts)], text


def _holds_ids(column: Column) -> bool:
    """In a file sorted by its label, row numbers predict it perfectly, and no new row at all."""
    if not (ID_NAME.fullmatch(column.name) and holds_numbers(column)):
        return False
    numbers = column.numbers[np.isfinite(column.numbers)]
    is_distinct = len(np.unique(numbers)) > max(FEW_CODES, 0.8 * len(numbers))
    return is_distinct and not (numbers % 1).any()


def _chosen(table: Table, choice: Any, role: str) -> dict[int, Sequence[Any] | None]:
    """The columns that a parameter names, each with the order given for it."""
    if isinstance(choice, str) or not np.iterable(choice):
        choice = [] if choice is None else [choice]
    pairs = choice.items() if isinstance(choice, Mapping) else [(key, None) for key in choice]
    names, positions = [c.name for c in table.columns], [c.position for c in table.columns]
    return {find_column(key, names, positions, role): order for key, order in pairs}


def _categories(
    column: Column, kind: str, given: Sequence[Any] | None, weights: Floats, parameters: Parameters
) -> ColumnRule:
    texts, codes = column.coded()
    totals = dict(zip(texts, np.bincount(codes, weights, len(texts)).tolist(), strict=True))
    if given is not None:
        categories = _given_order(column, given)
    elif kind == "ordinal" and column.is_ordered:
        categories = [text for text in texts if text]
    else:
        seen = [text for text in texts if totals[text] > 0 and text.lower() not in MISSING]
        categories = sorted(seen, key=natural_key)
    if not categories:
        raise InputError(f"{column.title} has no values in the training rows; ignore it")
    commonest = int(np.argmax([totals.get(text, 0) for text in categories]))
    fill = commonest if parameters.impute else None
    return ColumnRule(
        column.name, column.position, kind, tuple(categories), fill, given is not None
    )


def _given_order(column: Column, given: Sequence[Any]) -> list[str]:
    if not isinstance(given, str) and np.iterable(given):
        order = [spell_number(c) if isinstance(c, float) else tidy(str(c)) for c in given]
        if 0 < len(order) == len(set(order)):
            return order
    raise InputError(f"the order of {column.title} must list each value once, not {given!r}")


def _check_categories(table: Table, column: Column) -> None:
    """Refuse text that one-hot encoding would quietly turn into nonsense."""
    texts, codes = column.coded()
    is_number = ~np.isnan(column.numbers)
    n_numbers, n_words = int(is_number.sum()), int(column.words.sum())
    numbers, words = (np.flatnonzero(np.bincount(codes[r])) for r in (is_number, column.words))
    spelt = [texts[i] for i in words]
    if len(spelt) > FEW_CODES and all(map(DATE.fullmatch, spelt)):
        raise InputError(
            f"{column.title} holds dates, such as {spelt[0][:40]!r}, which are not categories; "
            "turn them into numbers, such as days since the first, or drop the column with "
            "--ignore (in Python, ignore=)"
        )
    # Codes such as 2, 3, 4, 5more are few, whole and all repeat. A quantity is not so.
    words_are_rare = n_words < n_numbers and n_words <= max(1, n_numbers // 20)
    numbers_vary = len(numbers) > max(len(words), min(FEW_CODES, n_numbers // 2))
    has_fractions = n_numbers > n_words and (np.modf(column.numbers[is_number])[0] != 0).any()
    if words_are_rare or numbers_vary or has_fractions or _stand_for_numbers(spelt):
        row = int(column.words.argmax())
        raise InputError(
            f"{table.place(row, column)}: {column.cell(row)[:40]!r} is not a plain number, but the "
            "column looks numeric; correct it, or name the column in --ordinal or --ignore "
            "(in Python, ordinal= or ignore=)"
        )
    if column.is_mostly_distinct:
        distinct, filled = len(numbers) + len(words), n_numbers + n_words
        raise InputError(
            f"{column.title} has {distinct:,} distinct values in {filled:,} rows, such as "
            f"{texts[words[0]][:40]!r}, so it holds ids or free text, not categories; drop it with "
            "--ignore, or give it to a string kernel with --text (in Python, ignore= or text=)"
        )


def _stand_for_numbers(words: list[str]) -> bool:
    """Dressed numbers, formulas that failed, or many numbers with one unit."""
    if all(DRESSED_NUMBER.fullmatch(word) or FORMULA_ERROR.fullmatch(word) for word in words):
        return True
    units = {match and match[1] for match in map(WITH_UNIT.fullmatch, words)}
    return len(words) > FEW_CODES and len(units) == 1 and None not in units
