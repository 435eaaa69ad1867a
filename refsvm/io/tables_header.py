"""Find where a table starts, and whether its first row holds names."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from refsvm.io.tables_cells import Record
from refsvm.io.tables_numbers import rough_number
from refsvm.records.errors import InputError
from refsvm.records.table import MISSING_NUMBER, tidy

LABEL_NAMES = ("label", "class", "target")
MOST_TITLES = 100
SNIFFED_COLUMNS = 100  # at each end of a wide table


@dataclass(frozen=True)
class Clues:
    """What the caller knows about the header."""

    stated: bool | None = None
    names: Collection[str] = ()  # that it would hold, case folded
    widths: Collection[int] = ()  # that a model takes, with and without the label

    @property
    def is_new(self) -> bool:
        """Rows to predict may be few and unusual, so a rare word in the first proves nothing."""
        return bool(self.widths)


def find_start(records: list[Record], clues: Clues, name: str) -> tuple[int, list[str] | None, int]:
    """From the first rows: the number of title rows, the header if any, and the table's width."""
    rows = [[cell.strip() for cell in cells] for _, cells in records]
    lengths = Counter(map(len, rows[max(0, len(rows) // 2 - 1) :]))  # past any titles
    width = max(lengths, key=lambda length: (lengths[length], length))
    is_title = [_may_be_title(cells, width, records[-1][1]) for _, cells in records[:MOST_TITLES]]
    start = is_title.index(False) if False in is_title else 0
    for first in dict.fromkeys((start, max(start - 1, 0), 0)):
        header = rows[first]
        if 1 < len(header) == width - 1 and _have_row_names(rows[first + 1 :]):
            header = ["", *header]  # R gives its column of row names no cell in the header
        place = f"{name}, line {records[first][0]}"
        below = [row for row in rows[first + 1 :] if len(row) == width]
        is_whole = len(header) >= width or all(row[-1] == "" for row in below)
        if (
            is_whole
            and _is_header(header, below, clues, place)
            and (first == start or _fits(header))
        ):
            return first, header, max(width, len(header))
    is_plain_title = all(_is_plain_title(row) for row in rows[:start])
    return start if is_plain_title else 0, None, width


def _may_be_title(cells: list[str], width: int, last_row: list[str]) -> bool:
    """A title fills few cells or too many, or has spaces after its commas where rows have none."""
    filled = sum(bool(cell.strip()) for cell in cells)
    is_prose = all(cell[:1] == " " for cell in cells[1:]) and last_row[-1][:1] != " "
    return width > 1 and (filled == 1 or 2 * filled <= width or filled > width or is_prose)


def _is_plain_title(row: list[str]) -> bool:
    """Without a header below it, only some words alone on their line are surely no data."""
    is_phrase = " " in row[0] and math.isnan(rough_number(row[0]))
    return is_phrase and len(row) != 2 and not any(row[1:])


def _have_row_names(rows: list[list[str]]) -> bool:
    firsts = [row[0] for row in rows]
    is_index = all(cell.isdecimal() for cell in firsts) or all(
        math.isnan(rough_number(cell)) for cell in firsts
    )
    return is_index and len(set(firsts)) == len(firsts) and all(row[-1] for row in rows)


def _fits(header: list[str]) -> bool:
    """A row with few names is a header only if the gaps are an index or empty columns."""
    return sum(map(bool, header)) > 1 or header[0] == ""


def _is_header(first: list[str], below: list[list[str]], clues: Clues, place: str) -> bool:
    """Each column votes: is its first cell unlike those below it, or like them?"""
    if clues.stated is not None:
        return clues.stated
    known = [cell for cell in first if tidy(cell).casefold() in clues.names]
    if any(math.isnan(rough_number(cell)) for cell in known) and 2 * len(known) >= min(
        len(clues.names), len(first)
    ):
        return True
    columns = list(zip(first, zip(*below, strict=True), strict=False))
    if len(columns) > 2 * SNIFFED_COLUMNS:
        del columns[SNIFFED_COLUMNS:-SNIFFED_COLUMNS]
    repeats = below.count(first)  # joined files repeat their header
    over_numbers, over_words, alike = [], 0, 0
    numeric: list[tuple[float, list[float]]] = []
    for cell, cells in columns:
        filled = [text for text in cells if text.lower() not in MISSING_NUMBER]
        numbers = [x for x in map(rough_number, filled[:50]) if not math.isnan(x)]
        is_repetitive = 0 < 3 * len(set(filled)) <= 2 * len(filled)
        if not math.isnan(value := rough_number(cell)):
            numeric.append((value, numbers))
        elif cell.lower() in MISSING_NUMBER:
            alike += bool(cell) and cell in cells
        elif 2 * len(numbers) > len(filled[:50]) and cells.count(cell) <= repeats:
            over_numbers.append(cell)
        elif cell in cells:
            alike += 1
        elif cell.lower() in LABEL_NAMES or (is_repetitive and not clues.is_new):
            over_words += 1
    if over_numbers and repeats and not numeric:
        return True
    if _are_names(numeric, bool(over_numbers), bool(over_words)):
        return True
    if len(over_numbers) + over_words > alike + len(numeric):
        return True
    if over_numbers:
        raise InputError(
            f"{place} could be a header or a row: {over_numbers[0][:40]!r} stands above numbers, "
            "but other cells look like data; correct the cell, or pass --header or --no-header "
            "(in Python, header=)"
        )
    return False


def _are_names(numeric: list[tuple[float, list[float]]], has_name: bool, has_word: bool) -> bool:
    """Whether numbers in the first row name their columns, as 0, 1, 2 or years do."""
    values = [value for value, _ in numeric]
    if len(values) < 2 or not all(a < b for a, b in pairwise(values)):
        return False
    counts_up = values == list(range(len(values)))
    if has_name:
        return counts_up or len(values) > 2 or all(value % 1 == 0 for value in values)
    if not (has_word or (counts_up and len(values) > 2)):
        return False
    # Without a clear name beside them, they must also be unlike the numbers below.
    unlike = sum(
        (value % 1 == 0 and 2 * sum(x % 1 != 0 for x in below) > len(below) > 4)
        or (len(below) > 4 and abs(value) > 10 * max(map(abs, below)))
        for value, below in numeric
    )
    return 2 * unlike > len(values)
