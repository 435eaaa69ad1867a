"""Take X and y by scikit-learn's rules, where refsvm does not accept more."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d, validate_data

from refsvm.records.errors import InputError
from refsvm.records.kernels import StringKernel
from refsvm.records.rows import SparseRows
from refsvm.records.table import Table


def training_rows(estimator: Any, X: Any) -> tuple[Any, bool]:
    """X for the core, and whether later rows must have the same columns in the same order.

    Sets `n_features_in_` and `feature_names_in_`, where X has them.
    """
    for name in ("n_features_in_", "feature_names_in_"):
        vars(estimator).pop(name, None)
    if _are_strings(X, estimator.kernel):
        return X, False
    if _is_plain(X) or isinstance(X, Table | SparseRows):
        estimator.n_features_in_ = X.shape[1]
        return X, not isinstance(X, Table | SparseRows)
    if _has_text_columns(X):
        return validate_data(estimator, X, skip_check_array=True), False
    return _validate(estimator, X, reset=True), True


def matching_rows(estimator: Any, X: Any) -> Any:
    """New rows, which must have the columns of the training rows."""
    names = getattr(estimator, "feature_names_in_", ())
    if list(getattr(X, "columns", ())) == list(names):
        rows = np.asarray(X) if type(X) is list or len(names) else X
        if _is_plain(rows) and rows.shape[1] == estimator.n_features_in_:
            return rows
    return _validate(estimator, X, reset=False)


def targets(estimator: Any, y: Any) -> Any:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None")
    return y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)


def _is_plain(X: Any) -> bool:
    """For such an array scikit-learn's checks add nothing to the core's, and cost much more."""
    is_array = type(X) is np.ndarray or (issparse(X) and X.format == "csr")
    return is_array and X.ndim == 2 and 0 not in X.shape and X.dtype.kind in "biuf"


def _are_strings(X: Any, kernel: Any) -> bool:
    if callable(kernel) and not hasattr(X, "columns") and np.iterable(X):
        return isinstance(next(iter(X), None), str)
    return isinstance(kernel, StringKernel)


def _has_text_columns(X: Any) -> bool:
    return hasattr(X, "columns") and any(getattr(t, "kind", "f") == "O" for t in X.dtypes)


def _validate(estimator: Any, X: Any, reset: bool) -> Any:
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64)
