"""From a table's text to its columns, before any of them is given a role."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from refsvm.io.tables_cells import Cells, Record, Sheet
from refsvm.io.tables_header import Clues, find_start
from refsvm.io.tables_numbers import Spellings, parse_columns
from refsvm.records.arrays import Integers
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_COLUMNS, MAX_ROWS, check_limit
from refsvm.records.table import Table, parse_number, tidy

SAMPLE_ROWS = 1000  # that decide the header
TYPED_ROWS = 20  # that guess which columns hold numbers
TOTALS = ("total", "totals", "total:", "grand total", "sum")


def parse_table(
    text: str, name: str, clues: Clues, text_columns: Callable[[Sequence[str]], Spellings]
) -> tuple[Table, list[str]]:
    """The table, and notes on what was left out.

    `text_columns` gets the names, empty without a header, and says which columns hold text.
    """
    sheet = Sheet.from_text(text, name)
    check_limit(len(sheet.lines), MAX_ROWS, f"lines in {name}")
    sample = list(islice(sheet.records(), SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} has no rows")
    check_limit(max(len(cells) for _, cells in sample), MAX_COLUMNS, f"columns in {name}")
    titles, header, width = find_start(sample, clues, name)
    body = sample[titles + (header is not None) :]
    is_lone_header = len(sample) == 1 and clues.stated is None and not clues.is_new
    if not body or (is_lone_header and all(math.isnan(parse_number(c)) for c in sample[0][1])):
        raise InputError(f"{name} has a header but no rows")
    names = [""] * width if header is None else _names(header, width, name)
    texts = text_columns(names)
    # A decimal comma anywhere changes what 1.250 means, so then NumPy may not parse any column.
    is_plain = sheet.delimiter == "," or not re.search(r",(?<=\d,)\d", text)
    is_numeric = [is_plain and j not in texts and _starts_numeric(body, j) for j in range(width)]
    cells, lines = sheet.columns(body[0][0], is_numeric, header and sample[titles][1])
    if len(lines) == 0:
        raise InputError(f"{name} has a header but no rows")
    _check_last_row(cells, lines, name)

    columns = parse_columns(sheet, names, cells, lines, texts)
    notes = [f"skipped the title above line {sample[titles][0]}"] if titles else []
    has_data = [bool(column.name) or column.texts != ("",) for column in columns]
    if header is not None:
        columns = [column for column, kept in zip(columns, has_data, strict=True) if kept]
    elif any(has_data) and width not in clues.widths:  # inner empty columns are missing cells
        columns = columns[has_data.index(True) : width - has_data[::-1].index(True)]
        if (last := columns[-1].position) < width:
            notes.append(f"skipped what follows column {last}, which is empty")
    return Table(tuple(columns), name, lines), notes


def _names(header: list[str], width: int, name: str) -> list[str]:
    names = [tidy(cell) for cell in header]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes it
    names = ["" if re.fullmatch(r"Unnamed: 0(\.\d)?", cell) else cell for cell in names]
    for repeated, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"{name} has {count} columns named {repeated[:40]!r}; rename them")
    return names + [""] * (width - len(names))


def _starts_numeric(body: list[Record], j: int) -> bool:
    rows = (cells for _, cells in body[:TYPED_ROWS])
    return all(j < len(cells) and not math.isnan(parse_number(cells[j])) for cells in rows)


def _check_last_row(columns: list[Cells], lines: Integers, name: str) -> None:
    for cells in columns[:2]:
        if not isinstance(cells, list) or len(cells) < 3:
            continue
        if cells[-1].strip().lower() in TOTALS and cells.count(cells[-1]) == 1:
            raise InputError(f"{name}, line {lines[-1]} is a row of totals, not data; delete it")
