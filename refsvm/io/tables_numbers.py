"""Read a table's cells as numbers, whichever decimal mark and thousands separator they use."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from refsvm.io.tables_cells import Cells, Sheet
from refsvm.records.arrays import Integers
from refsvm.records.errors import InputError
from refsvm.records.table import MISSING_NUMBER, Column, parse_number, tidy

Spellings: TypeAlias = Mapping[int, Callable[[str], str]]  # text columns, and how to clean each

SPACERS = " '\u00a0\u202f\u2009\u2019"  # that group digits whatever the decimal mark
# A cell's shape has 9 for each digit. A column has few shapes, however many cells it has.
TO_SHAPE = str.maketrans("012345678\N{MINUS SIGN}", "999999999-")
SHAPES = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?9)(9{{1,3}}([{other}{SPACERS}]999)+|9*)(\{mark}9*)?([eE][-+]?9+)?"
    )
    for mark, other in (".,", ",.")
}


def rough_number(text: str) -> float:
    """A cell's value under either decimal mark, or NaN; good enough to tell data from names."""
    number = parse_number(text)
    if number != number and len(text) < 40:
        text = text.strip("%$€£¥ ")
        for mark, shape in SHAPES.items():
            if shape.fullmatch(text.translate(TO_SHAPE)):
                return parse_number(_plain(text, mark))
    return number


def parse_columns(
    sheet: Sheet, names: Sequence[str], cells: list[Cells], lines: Integers, texts: Spellings
) -> list[Column]:
    """The columns listed in `texts` keep their spelling, even if they look like numbers."""
    marks = {
        j: _possible_marks(column)
        for j, column in enumerate(cells)
        if isinstance(column, list) and j not in texts
    }
    certain = {possible for possible in marks.values() if len(possible) == 1}
    columns = []
    for j, (name, column) in enumerate(zip(names, cells, strict=True)):
        if not isinstance(column, list):
            columns.append(Column(name, j + 1, column))
        elif not marks.get(j):
            columns.append(Column.from_texts(name, j + 1, column, clean=texts.get(j, tidy)))
        else:
            mark = marks[j] if len(marks[j]) == 1 else _settle(sheet, column, lines, certain)
            columns.append(_numeric_column(name, j + 1, column, mark))
    return columns


def _possible_marks(cells: list[str]) -> str:
    """The decimal marks under which a column's numbers make sense; none if it is mostly words."""
    if not any(cell.strip().lower() in MISSING_NUMBER or _is_number(cell) for cell in cells[:20]):
        return ""
    joined = "\0".join(cells)
    shapes = {shape.strip() for shape in set(joined.translate(TO_SHAPE).split("\0"))}
    fitting = {mark: set(filter(shape.fullmatch, shapes)) for mark, shape in SHAPES.items()}
    numbers = fitting["."] | fitting[","]
    marks = "".join(mark for mark in fitting if numbers and fitting[mark] == numbers)
    if len(marks) == 2 and (fraction := re.search(r"\0\s*[-+]?0([.,])", "\0" + joined)):
        return fraction[1]  # 0,125 has no thousands
    return marks


def _is_number(cell: str) -> bool:
    return not np.isnan(rough_number(cell.strip()))


def _settle(sheet: Sheet, cells: list[str], lines: Integers, certain: set[str]) -> str:
    """The decimal mark of a column that could have either, such as 1,250."""
    if len(certain) == 1:
        return next(iter(certain))
    row = next((row for row, cell in enumerate(cells) if "," in cell and _is_number(cell)), None)
    if row is None:
        return "."
    if sheet.delimiter == ";":  # spreadsheets use it just where the comma is the decimal mark
        return ","
    cell = cells[row].strip()
    raise InputError(
        f"{sheet.name}, line {lines[row]}: {cell!r} could be {_plain(cell, '.')} or "
        f"{_plain(cell, ',')}; write numbers with a decimal point and no thousands separator"
    )


def _numeric_column(name: str, position: int, cells: list[str], mark: str) -> Column:
    joined = "\0".join(cells)
    if mark == "," and "." not in joined:
        joined = joined.replace(",", ".")
    elif mark == ",":
        joined = "_"
    if "_" not in joined:  # which float() would take between digits
        with suppress(ValueError):
            numbers = np.fromiter(map(float, joined.split("\0")), np.float64, len(cells))
            return Column(name, position, numbers)

    def parse(text: str) -> float:
        is_number = SHAPES[mark].fullmatch(text.translate(TO_SHAPE))
        return parse_number(_plain(text, mark) if is_number else text)

    return Column.from_texts(name, position, cells, parse)


def _plain(number: str, mark: str) -> str:
    return re.sub(f"[{SPACERS}{',' if mark == '.' else '.'}]", "", number).replace(",", ".")
