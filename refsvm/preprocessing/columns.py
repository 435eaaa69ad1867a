"""Work column by column, alike for dense and sparse rows, and never allocate by a sparse width."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.rows import SparseRows
from refsvm.records.runs import starts_from_lengths

Numeric: TypeAlias = Floats | SparseRows

CHUNK_VALUES = 2**16  # of a dense matrix at a time, so that temporaries stay in the cache


@dataclass(frozen=True, eq=False)
class ColumnRanges:
    """The least and the greatest value of each listed column. Other columns are all zero."""

    columns: Integers
    low: Floats
    high: Floats

    @property
    def size(self) -> Floats:
        return np.maximum(-self.low, self.high)


def stored_values(rows: Numeric) -> Floats:
    return rows.values if isinstance(rows, SparseRows) else rows


def within_unit_range(rows: Numeric) -> bool:
    values = stored_values(rows)
    return bool(values.max(initial=0) <= 1 and values.min(initial=0) >= -1)


def weighted_rows(rows: Numeric, weights: Floats) -> tuple[Numeric, Floats]:
    """The rows of positive weight, and their weights."""
    kept = np.flatnonzero(weights)
    return (rows, weights) if len(kept) == len(weights) else (rows[kept], weights[kept])


def chunks(rows: Numeric, values: int = CHUNK_VALUES) -> list[slice]:
    step = max(16, values // max(rows.shape[1], 1))
    return [slice(first, first + step) for first in range(0, len(rows), step)]


def locate(wanted: Integers, columns: Integers) -> Integers:
    """The place of each wanted column among the ascending `columns`, or -1."""
    size = int(max(wanted.max(initial=0), columns.max(initial=0))) + 1
    if size > 8 * len(wanted) + 1024:
        places = np.searchsorted(columns, wanted)
        return np.where(np.append(columns, -1)[places] == wanted, places, -1)
    lookup = np.full(size, -1)
    lookup[columns] = np.arange(len(columns))
    return lookup[wanted]


def select_columns(rows: Numeric, columns: Integers) -> Numeric:
    """Only these ascending columns, numbered from 0."""
    if not isinstance(rows, SparseRows):
        return rows if len(columns) == rows.shape[1] else rows.take(columns, axis=1)
    places = locate(rows.columns, columns)
    kept = places >= 0
    starts = starts_from_lengths(kept)[rows.starts]
    return SparseRows(rows.values[kept], places[kept].astype(np.int32), starts, len(columns))


def used_columns(rows: Numeric) -> Integers:
    """The columns that are not all zero."""
    if not isinstance(rows, SparseRows):
        return np.flatnonzero(rows.any(axis=0))
    entries = rows.columns[rows.values != 0]
    if rows.width > 8 * len(entries) + 1024:
        return np.unique(entries).astype(np.intp)
    return np.flatnonzero(np.bincount(entries))


def column_ranges(rows: Numeric) -> ColumnRanges:
    """An absent sparse entry counts as a zero."""
    if not isinstance(rows, SparseRows):
        low, high = rows.min(axis=0), rows.max(axis=0)
        columns: Integers = np.flatnonzero((low != 0) | (high != 0))
        return ColumnRanges(columns, low[columns], high[columns])
    columns = used_columns(rows)
    places = locate(rows.columns, columns)
    places, values = places[places >= 0], rows.values[places >= 0]
    is_full = np.bincount(places, minlength=len(columns)) == len(rows)
    low, high = np.where(is_full, np.inf, 0), np.where(is_full, -np.inf, 0)
    np.minimum.at(low, places, values)
    np.maximum.at(high, places, values)
    return ColumnRanges(columns, low, high)


def moments(rows: Numeric, weights: Floats, ranges: ColumnRanges) -> tuple[Floats, Floats]:
    """The weighted mean and population deviation of the listed columns.

    Values are measured from the column's least, in a unit near its size, so that neither a large
    offset nor a square costs any digits.
    """
    rows, shares = select_columns(rows, ranges.columns), weights / weights.sum()
    unit = np.ldexp(0.5, np.frexp(ranges.size)[1])  # a power of two, so dividing is exact
    low = ranges.low / unit
    mean: Floats
    variance: Floats
    if isinstance(rows, SparseRows):
        places, count = rows.columns.astype(np.intp), rows.width
        stored, values = shares[rows.entry_rows], rows.values / unit[places] - low[places]
        is_full = np.bincount(places, minlength=count) == len(rows)
        absent = np.where(is_full, 0, np.maximum(1 - np.bincount(places, stored, count), 0))
        mean = np.bincount(places, stored * values, count) - absent * low
        variance = absent * (low + mean) ** 2
        variance += np.bincount(places, stored * (values - mean[places]) ** 2, count)
    else:
        mean, variance = np.zeros((2, len(unit)))
        for part in chunks(rows):
            mean += np.einsum("i,ij->j", shares[part], rows[part] / unit - low)
        for part in chunks(rows):
            variance += np.einsum("i,ij->j", shares[part], (rows[part] / unit - low - mean) ** 2)
    return (low + mean) * unit, np.sqrt(variance) * unit


def share_where(rows: Numeric, weights: Floats, holds: Mask) -> Floats:
    """For each column, the weighted share of rows whose stored value is marked in `holds`."""
    if isinstance(rows, SparseRows):
        totals = np.bincount(rows.columns, weights[rows.entry_rows] * holds, rows.width)
    else:
        totals = np.einsum("i,ij->j", weights, holds)
    shares: Floats = totals / weights.sum()
    return shares


def from_unsorted(
    rows: Integers, columns: Integers, values: Floats, shape: tuple[int, int]
) -> SparseRows:
    """Sparse rows from entries in any order."""
    order = np.argsort(rows.astype(np.int64) * shape[1] + columns, kind="stable")
    return SparseRows.from_entries(rows[order], columns[order], values[order], shape)
