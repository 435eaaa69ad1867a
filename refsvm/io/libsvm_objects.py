"""Rows as LIBSVM's Python users hold them: dictionaries, lists, arrays and SciPy matrices."""

from collections.abc import Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np

from refsvm.io.libsvm_data import first_index, indexed_rows, sort_entries
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_FEATURES, check_limit
from refsvm.records.rows import SparseRows
from refsvm.records.runs import starts_from_lengths


def rows_from_objects(x: Any, is_kernel: bool) -> SparseRows:
    """The first place of a list or an array is index 1; in a kernel it is 0, the serial number."""
    first = 0 if is_kernel else 1
    if isinstance(x, SparseRows) and x.first_index is not None:
        return x
    if hasattr(x, "tocsr") and not is_kernel:
        matrix = x.tocsr().astype(np.float64)  # a copy
        matrix.sum_duplicates()
        check_limit(matrix.shape[1], MAX_FEATURES, "features")
        columns, starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64)
        return SparseRows(matrix.data, columns, starts, matrix.shape[1], first)
    try:
        if isinstance(x, list | tuple):
            values, indices, lengths = _entries(x, first)
        else:
            matrix = np.asarray(x.toarray() if hasattr(x, "toarray") else x, dtype=np.float64)
            count, width = matrix.shape
            values, lengths = matrix.reshape(-1), [width] * count
            indices = np.tile(np.arange(first, first + width), count)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            "x must be a list of rows, each a dictionary {index: value} or a list of numbers, "
            f"or a matrix: {error}"
        ) from None
    bad = ~((indices >= 0) & (indices <= MAX_FEATURES) & (indices == indices.round()))
    if bad.any():
        raise InputError(f"x has the index {indices[bad][0]:g}; an index is a whole number from 0")
    kept = (values != 0) | is_kernel
    starts = starts_from_lengths(kept)[starts_from_lengths(lengths)]
    return sort_entries(indexed_rows(values[kept], indices[kept].astype(np.int32), starts))[0]


def rows_to_dictionaries(rows: SparseRows) -> list[dict[int, float]]:
    indices, values = (rows.columns + first_index(rows)).tolist(), rows.values.tolist()
    return [
        dict(zip(indices[start:end], values[start:end], strict=True))
        for start, end in pairwise(rows.starts.tolist())
    ]


def _entries(x: Any, first: int) -> tuple[Any, Any, list[int]]:
    rows = [row if isinstance(row, Mapping) else dict(enumerate(row, first)) for row in x]
    values = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float64)
    return values, np.fromiter(chain.from_iterable(rows), np.float64), list(map(len, rows))
