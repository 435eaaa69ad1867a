"""The one place that turns whatever a user passes as X into checked features."""

from typing import Any

import numpy as np

from refsvm.records.arrays import Floats
from refsvm.records.errors import InputError
from refsvm.records.kernels import HISTOGRAM_KERNELS, StringKernel, Subsequence
from refsvm.records.limits import (
    MAX_FEATURES,
    MAX_ROWS,
    MAX_STRING_LENGTH,
    MAX_SUBSEQUENCE_STRING_LENGTH,
    check_limit,
)
from refsvm.records.parameters import Parameters
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.table import Features, Table


def check_features(X: Any, parameters: Parameters) -> Features:
    """Never changes the caller's arrays, and copies them only to reach contiguous float64."""
    kernel = parameters.kernel
    if isinstance(kernel, StringKernel) or (callable(kernel) and _is_text(X)):
        return _strings(X, parameters)
    if kernel == "precomputed":
        features: Features = _array(X.toarray() if hasattr(X, "toarray") else X)
    elif isinstance(X, Table | SparseRows):
        features = X
    elif hasattr(X, "tocsr"):
        features = _sparse(X)
    elif hasattr(X, "columns"):
        features = Table.from_frame(X)
    else:
        features = _array(X)
    if not isinstance(features, Table | list):
        _check_finite(features, missing_allowed=parameters.impute is not None)
    return features


def check_kernel_domain(rows: Rows, parameters: Parameters) -> None:
    """Histogram kernels are defined for bins of at least 0. `rows` have been through the steps."""
    if parameters.kernel not in HISTOGRAM_KERNELS or isinstance(rows, list):
        return
    if _stored(rows).min(initial=0) < 0:
        cause = " after scaling or PCA" if parameters.scale or parameters.pca else ""
        raise InputError(
            f"the {parameters.kernel} kernel needs histograms, but X has a negative bin{cause}: "
            + _describe_first(rows, _stored(rows) < 0)
        )


def _is_text(X: Any) -> bool:
    is_sequence = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    return is_sequence and isinstance(next(iter(X), None), str)


def _strings(X: Any, parameters: Parameters) -> list[str]:
    if isinstance(X, str | Table | SparseRows) or getattr(X, "ndim", 1) != 1 or not np.iterable(X):
        raise InputError("a string kernel needs X to be a list of strings, one for each row")
    strings = list(X)
    check_limit(len(strings), MAX_ROWS, "rows")
    is_quadratic = isinstance(parameters.kernel, Subsequence)
    longest = MAX_SUBSEQUENCE_STRING_LENGTH if is_quadratic else MAX_STRING_LENGTH
    for row, string in enumerate(strings):
        if not isinstance(string, str):
            raise InputError(f"a string kernel needs strings, but X[{row}] is {string!r}")
        if len(string) > longest:
            check_limit(len(string), longest, f"characters in X[{row}]")
    return strings


def _array(X: Any) -> Floats | Table:
    if isinstance(X, np.ndarray) and hasattr(X, "filled"):  # masked cells are missing ones
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError("the rows of X differ in length") from None
    if array.ndim == 1 and _is_text(array):
        raise InputError("X holds strings, which need kernel=Spectrum() or kernel=Subsequence()")
    _check_shape(array.shape, array.dtype)
    if array.dtype.kind in "OUS":
        return Table.from_cells(array)
    return np.require(array, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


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
    if dtype.kind not in "biufOUS":
        raise InputError(f"X must hold real numbers or text, not {dtype}")
    check_limit(shape[0], MAX_ROWS, "rows")
    check_limit(shape[1], MAX_FEATURES, "features")


def _check_finite(rows: Floats | SparseRows, missing_allowed: bool) -> None:
    values = _stored(rows)
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(np.einsum("i->", values)):  # one pass and no copy, for clean data
            return
    bad = np.isinf(values) if missing_allowed else ~np.isfinite(values)
    if bad.any():
        advice = "; pass impute='mean' to fill missing values" if np.isnan(values[bad][0]) else ""
        raise InputError(f"X must hold no NaN or infinity: {_describe_first(rows, bad)}{advice}")


def _stored(rows: Floats | SparseRows) -> Floats:
    return rows.values if isinstance(rows, SparseRows) else rows.reshape(-1)


def _describe_first(rows: Floats | SparseRows, bad: Any) -> str:
    entry = int(np.argmax(bad))
    if isinstance(rows, SparseRows):
        row, column = int(rows.entry_rows[entry]), int(rows.columns[entry])
    else:
        row, column = divmod(entry, rows.shape[1])
    return f"row {row}, column {column} (counted from 0) is {_stored(rows)[entry]}"
