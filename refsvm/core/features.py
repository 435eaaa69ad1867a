"""The one place that turns whatever a user passes as X into checked features."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from refsvm.preprocessing.columns import stored_values
from refsvm.preprocessing.conversion import (
    as_float64,
    check_finite,
    convert,
    describe_first,
    holds_strings,
)
from refsvm.preprocessing.encoding import as_numbers
from refsvm.records.errors import InputError
from refsvm.records.kernels import HISTOGRAM_KERNELS, StringKernel, Subsequence
from refsvm.records.limits import (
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
    features = check_queries(X, parameters)
    return as_float64(features) if isinstance(features, np.ndarray) else features


def check_queries(X: Any, parameters: Parameters) -> Features:
    """The same checks, but a dense array is left as it is, to be converted chunk by chunk."""
    kernel = parameters.kernel
    if isinstance(kernel, StringKernel) or (callable(kernel) and holds_strings(X)):
        return _strings(X, parameters)
    if kernel == "precomputed":
        features = convert(np.asarray(X) if hasattr(X, "columns") else X)
        if isinstance(features, Table):
            features = as_numbers(features, imputing=True)
        elif isinstance(features, SparseRows):
            features = features.toarray()
        check_finite(features)
        return features
    features = convert(X)
    if not isinstance(features, Table):
        advice = "; train with impute='mean' to fill missing values"
        check_finite(features, parameters.impute is not None, advice)
    return features


def check_kernel_domain(rows: Rows, parameters: Parameters, first_row: int = 0) -> None:
    """Histogram kernels are defined for bins of at least 0. `rows` have been through the steps."""
    if parameters.kernel not in HISTOGRAM_KERNELS or isinstance(rows, list):
        return
    if stored_values(rows).min(initial=0) < 0:
        cause = " after scaling or PCA" if parameters.scale or parameters.pca else ""
        raise InputError(
            f"the {parameters.kernel} kernel needs histograms, but X has a negative bin{cause}: "
            + describe_first(rows, stored_values(rows) < 0, first_row)
        )


def _strings(X: Any, parameters: Parameters) -> list[str]:
    is_other = isinstance(X, str | Table | SparseRows | Set | Mapping)
    if is_other or getattr(X, "ndim", 1) != 1 or not np.iterable(X):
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
