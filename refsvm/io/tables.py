"""Read a CSV or TSV table, and choose its label and text columns."""

import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refsvm.io.tables_expected import Expected
from refsvm.io.tables_header import LABEL_NAMES, Clues
from refsvm.io.tables_numbers import Spellings
from refsvm.io.tables_parsing import parse_table
from refsvm.records.arrays import Labels, Mask
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.fitted import Fitted
from refsvm.records.limits import MAX_DENSE_VALUES, check_limit
from refsvm.records.parameters import ColumnName
from refsvm.records.table import MISSING, TRUTH, Column, Table, find_column, tidy


@dataclass(frozen=True)
class Request:
    """The arguments of `read_data` that concern a table."""

    label: ColumnName | None
    text: ColumnName | None
    header: bool | None
    like: Fitted | Mapping[str, Any]


def read_table(
    content: str, name: str, request: Request
) -> tuple[Table | list[str], Labels | None, dict[str, Any], tuple[str, ...]]:
    """X, y, the record from which a new table is read alike, and the choices in words."""
    expected = Expected.of(request.like)
    if expected and expected.columns == [""] and request.text is not None:
        expected = None  # all that is known is that the model takes strings
    chosen = [key for key in (request.label, request.text) if isinstance(key, str)]
    known = {name.casefold() for name in (expected.columns if expected else chosen) if name}
    clues = Clues(request.header, known, expected.widths if expected else ())
    table, notes = parse_table(content, name, clues, lambda names: _spelt(names, request, expected))
    table = _without_index(table, request, notes)
    columns = table.columns
    label, text = _roles(table, request, expected)
    for j, column in enumerate(columns):
        if text is None or j == label:
            _warn_of_near_twins(column, name)

    y = None
    if label is not None:
        y = _labels(table, columns[label], expected)
        values = "no labels, as cells are empty" if y is None else "label"
        notes.append(f"{values}: {_long_title(columns[label])}")
    if text is not None:
        notes.append(f"text: {_long_title(columns[text])}")
    notes.append("header: " + ("yes" if any(column.name for column in columns) else "none"))
    spelt = [j for j, column in enumerate(columns) if _holds_text(column)]
    reading = Expected([column.name for column in columns], label, text, spelt).as_reading()
    if text is not None:
        texts, codes = columns[text].coded()
        return [texts[code] for code in codes.tolist()], y, reading, tuple(notes)
    features = tuple(column for j, column in enumerate(columns) if j != label)
    if not features:
        raise InputError(
            f"{name} has one column, so no features beside the label; a table's cells are "
            "separated by commas, semicolons or tabs, and LIBSVM text has index:value pairs"
        )
    return replace(table, columns=features), y, reading, tuple(notes)


def _spelt(names: Sequence[str], request: Request, expected: Expected | None) -> Spellings:
    """The columns to read as text, so that the code 007 does not become 7."""
    places = (expected.places_in(names) if expected else None) or {}
    spelt = {places[j]: tidy for j in (expected.spelt if expected else ()) if j in places}
    if request.text is not None:
        text = find_column(request.text, names, range(1, len(names) + 1), "text")
        return {**spelt, text: str.strip}
    if expected and expected.text in places:
        return {**spelt, places[expected.text]: str.strip}
    return spelt


def _warn_of_near_twins(column: Column, name: str) -> None:
    """Case can matter, as in genotypes, so such texts are not merged; but it is usually a slip."""
    if column.is_mostly_distinct or not column.words.any():
        return
    seen: dict[str, str] = {}
    for text in column.texts:
        key = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
        if len(key) > 1 and seen.setdefault(key, text) != text:
            message = (
                f"{name}, {column.title}: {seen[key][:40]!r} and {text[:40]!r} are spelt "
                "differently, so they count as different values"
            )
            warnings.warn(DataWarning(message), stacklevel=4)
            return


def _without_index(table: Table, request: Request, notes: list[str]) -> Table:
    """Under a header, leading columns without a name are row numbers; others go by position."""
    first = next((j for j, column in enumerate(table.columns) if column.name), None)
    if first is None:
        return table
    chosen, columns = (str(request.label), str(request.text)), []
    for j, column in enumerate(table.columns):
        if j < first and str(column.position) not in chosen:
            notes.append(f"skipped column {column.position}, an index without a name")
        else:
            columns.append(column if column.name else replace(column, name=str(column.position)))
    return replace(table, columns=tuple(columns))


def _roles(
    table: Table, request: Request, expected: Expected | None
) -> tuple[int | None, int | None]:
    """The places of the label and of the text."""
    names, positions = [c.name for c in table.columns], [c.position for c in table.columns]
    label = text = None
    if request.label is not None and request.label is not False:
        label = find_column(request.label, names, positions, "label")
    if request.text is not None:
        text = find_column(request.text, names, positions, "text")
    if expected is None:
        if request.label is None:
            label = _default_label(table, text)
            _warn_of_likelier_label(table, label)
    elif request.label is None or (text is None and expected.text is not None):
        places = _expected_places(table, expected, is_needed=text is None)
        if request.label is None and expected.label is not None:
            label = places.get(expected.label)
        if text is None and expected.text is not None:
            text = places[expected.text]
    if label is not None and label == text:
        raise InputError(f"{table.columns[label].title} cannot be both the label and the text")
    return label, text


def _expected_places(table: Table, expected: Expected, is_needed: bool) -> dict[int, int]:
    places = expected.places_in([column.name for column in table.columns])
    if places is None and is_needed:
        count = min(expected.widths)
        raise InputError(
            f"{table.source} has {len(table.columns)} columns, but the model takes {count}"
            + f", or {count + 1} with the label" * (expected.label is not None)
            + "; choose its strings with --text (in Python, text=)" * (expected.text is not None)
        )
    if is_needed and expected.text is not None and expected.text not in (places or {}):
        raise InputError(
            f"{table.source} lacks the text column {expected.columns[expected.text]!r}"
        )
    return places or {}


def _default_label(table: Table, text: int | None) -> int | None:
    """The last column; beside a text column, the last that does not hold ids."""
    others = [j for j in range(len(table.columns)) if j != text]
    if not others:
        return None
    for j in others[::-1] if text is not None else others[-1:]:
        column = table.columns[j]
        if len(table.columns) == 1 or not (column.is_mostly_distinct and _is_mostly_words(column)):
            return j
    last = table.columns[others[-1]]
    raise InputError(
        f"{table.source}: the label is the last column by default, but the text in {last.title} is "
        f"mostly distinct, such as {last.cell(int(last.words.argmax()))[:40]!r}; choose the label "
        "with --label, and strings for a string kernel with --text (in Python, label= and text=)"
    )


def _warn_of_likelier_label(table: Table, label: int | None) -> None:
    named = [column for column in table.columns if column.name.lower() in LABEL_NAMES]
    if named and label is not None and table.columns[label] not in named:
        message = (
            f"{table.source}: the label is {table.columns[label].title} by default, not "
            f"{named[0].title}; choose it with --label (in Python, label=)"
        )
        warnings.warn(DataWarning(message), stacklevel=5)


def _labels(table: Table, column: Column, expected: Expected | None) -> Labels | None:
    """Numbers, or text as it is spelt. Rows to predict may lack labels; then there are none."""
    is_text = _holds_text(column) or (expected is not None and expected.label in expected.spelt)
    is_missing: Mask = ~np.isfinite(column.numbers)
    if is_text:
        texts, codes = column.coded()
        is_missing = np.array([text.lower() in MISSING for text in texts])[codes]
    if is_missing.any():
        row = int(is_missing.argmax())
        message = f"{table.place(row, column)}: the label is missing, {column.cell(row)!r}"
        if expected is None:
            raise InputError(message)
        if not is_missing.all():
            warnings.warn(DataWarning(f"{message}, so no label is used"), stacklevel=4)
        return None
    if not is_text:
        return column.numbers
    numbers = column.numbers[np.isfinite(column.numbers)]
    is_stray = not _is_mostly_words(column) and (column.words.sum() == 1 or (numbers % 1).any())
    if column.words.any() and is_stray and not (expected and expected.label in expected.spelt):
        row = int(column.words.argmax())
        raise InputError(
            f"{table.place(row, column)}: {column.cell(row)[:40]!r} is not a number, "
            "but the other labels are"
        )
    check_limit(len(codes) * max(map(len, texts)), 2 * MAX_DENSE_VALUES, "characters of labels")
    return np.array(texts)[codes]


def _holds_text(column: Column) -> bool:
    if column.codes is None:
        return False
    has_no_number = np.isnan(column.numbers).all() and column.texts != ("",)
    return bool(column.words.any() or has_no_number or column.texts[0].lower() in TRUTH)


def _is_mostly_words(column: Column) -> bool:
    return bool(2 * column.words.sum() >= len(column.words))


def _long_title(column: Column) -> str:
    return f"column {column.position}" + (f", {column.name!r}" if column.name else "")
