"""LIBSVM's text for data: a label, then `index:value` for each feature that is not zero."""

import math
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from refsvm.native.text import TokenError, tokenize
from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_FEATURES, MAX_ROWS, check_limit
from refsvm.records.rows import SparseRows
from refsvm.records.runs import starts_from_lengths
from refsvm.records.table import spell_number

CHUNK_WORDS = 2**20


def parse_libsvm(raw: bytes, name: str) -> tuple[SparseRows, Floats]:
    """The rows and the labels of a data file. Messages call it `name`."""
    if raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise InputError(f"{name} is UTF-16 text; save it as UTF-8")
    rows, labels = parse_rows(raw.removeprefix(BOM_UTF8), name)
    if len(rows) == 0:
        raise InputError(f"{name} has no rows")
    return rows, labels


def parse_rows(
    raw: bytes, name: str, leading: int = 1, lines_before: int = 0
) -> tuple[SparseRows, Floats]:
    """Lines of `leading` plain numbers and then features: the rows, and those numbers."""
    try:
        tokens = tokenize(raw, leading=leading)
    except TokenError as error:
        place = f"{name}, line {error.line + lines_before}"
        raise InputError(f"{place}: cannot read {error.token!r}: {error.reason}") from None
    check_limit(len(tokens.lines), MAX_ROWS, f"rows in {name}")
    rows = indexed_rows(tokens.values, tokens.indices, tokens.starts)
    if tokens.ascending:
        return rows, tokens.labels
    rows, repeat = sort_entries(rows)
    if repeat is not None:
        line = tokens.lines[rows.entry_rows[repeat]] + lines_before
        index = rows.columns[repeat] + first_index(rows)
        token = f"{index}:{shortest(rows.values[repeat])}"
        raise InputError(f"{name}, line {line}: {token!r} repeats the index {index}")
    return rows, tokens.labels


def indexed_rows(values: Floats, indices: Integers, starts: Integers) -> SparseRows:
    """Rows whose columns are named by their index. They start at 1 unless an index is 0."""
    first = int(indices.min(initial=1))
    width = int(indices.max(initial=0)) + 1 - first
    check_limit(width, MAX_FEATURES, "features")
    return SparseRows(values, (indices - first).astype(np.int32, copy=False), starts, width, first)


def sort_entries(rows: SparseRows) -> tuple[SparseRows, int | None]:
    """Put each row's columns in order. Also gives the first entry that repeats one, if any."""
    places = rows.entry_rows.astype(np.int64) * rows.width + rows.columns
    order = np.argsort(places, kind="stable")
    repeats = np.flatnonzero(np.diff(places[order]) == 0)
    rows = replace(rows, values=rows.values[order], columns=rows.columns[order])
    return rows, int(repeats[0]) + 1 if len(repeats) else None


def first_index(rows: object) -> int:
    """The index that the first column has in a file. For a bare array it is 1."""
    first: int | None = getattr(rows, "first_index", None)
    return 1 if first is None else first


def kernel_matrix(rows: SparseRows, *, training: bool = False) -> Floats:
    """The kernel values of rows in the layout `0:serial 1:K(x, x1) 2:K(x, x2) ...`.

    A training row's serial number is the index of its own column, so the training matrix is made
    of the columns that the serial numbers name. Other rows' serial numbers mean nothing.
    """
    skipped = 1 - first_index(rows)
    is_value = rows.columns >= skipped
    width = rows.width - skipped
    counts = np.diff(starts_from_lengths(is_value)[rows.starts])
    if (counts != width).any():
        row = (counts != width).argmax()
        raise InputError(
            f"each row of a precomputed kernel must list all {width} values, zeros too, "
            f"but row {row + 1} has {counts[row]}"
        )
    matrix = rows.values[is_value].reshape(len(rows), width)
    return matrix.take(serial_numbers(rows) - 1, axis=1) if training else matrix


def serial_numbers(rows: SparseRows) -> Integers:
    """For each training row of a precomputed kernel, the index of its own column."""
    serials, last = serial_values(rows), rows.width - 1 + first_index(rows)
    bad = (serials < 1) | (serials > last) | (serials % 1 != 0)
    if bad.any():
        raise InputError(
            f"each row of a precomputed kernel must start with 0:N, where N from 1 to {last} is "
            f"the index of its own column, but row {bad.argmax() + 1} does not"
        )
    return serials.astype(np.int64)


def serial_values(rows: SparseRows) -> Floats:
    """Each row's value at index 0."""
    values = np.zeros(len(rows))
    if first_index(rows) == 0:
        entries = np.flatnonzero(rows.columns == 0)
        values[np.searchsorted(rows.starts, entries, side="right") - 1] = rows.values[entries]
    return values


def write_rows(file: IO[bytes], leading: SparseRows, rows: SparseRows) -> None:
    """`format_rows` with every digit, in pieces so that memory stays small."""
    words = len(rows) * (leading.width + 1) + 2 * len(rows.values)
    step = max(1, len(rows) * CHUNK_WORDS // max(words, 1))
    for first in range(0, len(rows), step):
        piece = slice(first, first + step)
        file.write(format_rows(leading[piece].toarray(), rows[piece]))


def format_rows(leading: Floats, rows: SparseRows, value_format: str = "%r") -> bytes:
    """One line for each row: its leading numbers (rows x k), then its features."""
    count, k = leading.shape
    # A line is k words, two words for each entry, and its end.
    line_starts = 2 * rows.starts + (k + 1) * np.arange(count + 1)
    entries = 2 * np.arange(len(rows.values)) + (k + 1) * rows.entry_rows + k
    words = np.empty(line_starts[-1], dtype=object)
    words[line_starts[:-1, None] + np.arange(k)] = format_numbers(leading, "%.17g ")
    words[entries] = format_numbers(rows.columns.astype(np.int64) + first_index(rows), "%d:")
    words[entries + 1] = format_numbers(rows.values, value_format + " ")
    words[line_starts[1:] - 1] = "\n"
    return "".join(words.tolist()).encode()


def format_numbers(numbers: NDArray[Any], pattern: str) -> NDArray[np.object_]:
    """`pattern % number` for each number. "%r" gives the fewest digits that lose nothing."""
    # Formatting is dear and data repeats itself, so each distinct number is formatted once.
    stored = np.flatnonzero(numbers)
    distinct, places = np.unique(numbers.reshape(-1)[stored], return_inverse=True)
    text = (pattern + "\0") * (len(distinct) + 1) % (0, *distinct.tolist())
    codes = np.zeros(numbers.size, dtype=np.intp)
    codes[stored] = places + 1
    words = np.array(text.replace(".0 ", " ").split("\0"), dtype=object)
    return words[codes].reshape(numbers.shape)


def shortest(number: float) -> str:
    """The fewest digits that read back as the same float64."""
    return spell_number(number + 0.0)  # the sum turns -0 into 0


def finite_number(word: str) -> float:
    """One word of a file as a number. float() alone would also take 1_0, nan and inf."""
    with suppress(ValueError):
        if word.isascii() and "_" not in word and math.isfinite(number := float(word)):
            return number
    raise InputError(f"{word[:40]!r} is not a finite number")
