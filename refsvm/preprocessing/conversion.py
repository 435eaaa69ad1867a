"""Turn an array, a sparse matrix or a data frame into the forms that the steps take."""

from os import PathLike
from typing import Any

import numpy as np

from refsvm.preprocessing.columns import Numeric, stored_values
from refsvm.records.arrays import Floats, Mask
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_FEATURES, MAX_ROWS, check_limit
from refsvm.records.rows import SparseRows
from refsvm.records.table import Table


def convert(X: Any) -> Numeric | Table:
    """Never changes the caller's arrays. A dense one keeps its type until `as_float64`."""
    if isinstance(X, Table | SparseRows):
        return X
    if hasattr(X, "tocsr"):
        return _sparse(X)
    if hasattr(X, "columns"):
        return Table.from_frame(X)
    return _array(X)


def as_float64(rows: Floats) -> Floats:
    """Contiguous float64, copied only if it is not that yet."""
    return np.require(rows, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


def as_array(values: Any) -> Any:
    """`np.asarray`, but a masked cell becomes a missing one and not the value under its mask."""
    if isinstance(values, np.ndarray) and hasattr(values, "filled") and np.ma.is_masked(values):
        is_numeric = values.dtype.kind in "biuf"
        return np.ma.filled(values.astype(float if is_numeric else object), np.nan)
    return np.asarray(values)


def holds_strings(X: Any) -> bool:
    is_sequence = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    return is_sequence and isinstance(next(iter(X), None), str)


def check_finite(rows: Numeric, missing_allowed: bool = False, advice: str = "") -> None:
    """`advice` ends the message about a NaN."""
    values = stored_values(rows)
    if values.dtype.kind != "f":
        return
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(np.einsum("ij->", np.atleast_2d(values))):  # one pass and no copy
            return
    bad = np.isinf(values) if missing_allowed else ~np.isfinite(values)
    if bad.any():
        ending = advice if np.isnan(values[bad][0]) else ""
        raise InputError(f"X must hold no NaN or infinity: {describe_first(rows, bad)}{ending}")


def describe_first(rows: Numeric, bad: Mask, first_row: int = 0) -> str:
    """The place and the value of the first stored value that `bad` marks."""
    entry = int(np.argmax(bad))
    if isinstance(rows, SparseRows):
        row, column = int(rows.entry_rows[entry]), int(rows.columns[entry])
    else:
        row, column = divmod(entry, rows.shape[1])
    value = stored_values(rows).flat[entry]
    return f"row {first_row + row}, column {column} (counted from 0) is {value}"


def _array(X: Any) -> Floats | Table:
    try:
        array: Floats = as_array(X)
    except ValueError:
        raise InputError("the rows of X differ in length") from None
    if holds_strings(array):
        raise InputError("X holds strings, which need kernel=Spectrum() or kernel=Subsequence()")
    if array.ndim == 0:
        raise InputError(
            f"X must be an array, a sparse matrix or a table, not {type(X).__name__}"
            + ("; to read a file, use read_data" if isinstance(X, str | PathLike) else "")
        )
    _check_shape(array.shape, array.dtype)
    if array.dtype.kind in "OUST":
        return Table.from_cells(array.astype(object) if array.dtype.kind == "T" else array)
    return as_float64(array) if array.itemsize > 8 else array  # a long double may overflow


def _sparse(X: Any) -> SparseRows:
    _check_shape(X.shape, X.dtype)
    matrix = X.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.astype(np.float64, copy=True)
        matrix.sum_duplicates()
    return SparseRows(
        np.ascontiguousarray(matrix.data, np.float64),
        np.ascontiguousarray(matrix.indices, np.int32),
        np.ascontiguousarray(matrix.indptr, np.int64),
        matrix.shape[1],
    )


def _check_shape(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if len(shape) != 2:
        raise InputError(
            f"X must have 2 dimensions, rows and features, but its shape is {shape}; "
            "write one row as [[a, b]] and one feature as [[a], [b]]"
        )
    if dtype.kind not in "biufOUST":
        raise InputError(f"X must hold real numbers or text, not {dtype}")
    check_limit(shape[0], MAX_ROWS, "rows")
    check_limit(shape[1], MAX_FEATURES, "features")
