"""Fill missing numbers with their column's weighted mean or median."""

from dataclasses import replace

import numpy as np

from refsvm.preprocessing.columns import (
    Numeric,
    locate,
    select_columns,
    stored_values,
    used_columns,
    weighted_rows,
)
from refsvm.records.arrays import Floats
from refsvm.records.rows import SparseRows
from refsvm.records.steps import Imputation


def fit_imputation(rows: Numeric, weights: Floats, method: str) -> Imputation:
    """Every column gets a value, since new rows may have gaps anywhere. With no data, NaN."""
    rows, weights = weighted_rows(rows, weights)
    columns = used_columns(rows)
    used = select_columns(rows, columns)
    if not isinstance(used, SparseRows):
        return Imputation(method, columns, np.array([_typical(x, weights, method) for x in used.T]))
    by_column = SparseRows.from_entries(
        used.columns, used.entry_rows, used.values, (used.width, len(used))
    )
    fill, total = np.empty(len(columns)), weights.sum()
    for j in range(len(columns)):
        entries = slice(*by_column.starts[j : j + 2])
        values, stored = by_column.values[entries], weights[by_column.columns[entries]]
        if len(values) < len(used):  # all the absent zeros count as one heavy value
            values, stored = np.append(values, 0), np.append(stored, total - stored.sum())
        fill[j] = _typical(values, stored, method)
    return Imputation(method, columns, fill)


def apply_imputation(step: Imputation, rows: Numeric) -> Numeric:
    is_missing = np.isnan(stored_values(rows))
    if not is_missing.any():
        return rows
    columns = rows.columns[is_missing] if isinstance(rows, SparseRows) else is_missing.nonzero()[1]
    values = stored_values(rows).copy()
    values[is_missing] = np.append(step.fill, 0)[locate(columns, step.columns)]
    return replace(rows, values=values) if isinstance(rows, SparseRows) else values


def _typical(values: Floats, weights: Floats, method: str) -> float:
    is_known = ~np.isnan(values)
    values, weights = values[is_known], weights[is_known]
    if len(values) == 0:
        return np.nan
    if method == "mean":
        return float((values * (weights / weights.sum())).sum())
    order = np.argsort(values)
    passed = weights[order].cumsum()
    # Where exactly half the weight lies on each side of a gap, the median is the gap's middle.
    middle = np.searchsorted(passed, passed[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float((values[order[middle]] / 2).sum())
