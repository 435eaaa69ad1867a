"""Standard, min-max and max-abs scaling, and the automatic choice among them."""

from dataclasses import replace

import numpy as np

from refsvm.preprocessing.columns import (
    ColumnRanges,
    Numeric,
    column_ranges,
    from_unsorted,
    locate,
    moments,
    select_columns,
    share_where,
    stored_values,
    weighted_rows,
    within_unit_range,
)
from refsvm.records.arrays import EPSILON, Floats, Mask
from refsvm.records.errors import InputError
from refsvm.records.kernels import HISTOGRAM_KERNELS
from refsvm.records.limits import MAX_DENSE_VALUES
from refsvm.records.parameters import Parameters
from refsvm.records.rows import SparseRows
from refsvm.records.steps import Scaling

ROUNDING = 16 * EPSILON  # a column that varies by less than this share of its size is constant


def fit_scaling(rows: Numeric, weights: Floats, parameters: Parameters) -> Scaling:
    rows, weights = weighted_rows(rows, weights)
    if parameters.scale == "auto":
        step = _automatic(rows, weights, parameters)
    elif parameters.scale == "standard":
        step = _standard(rows, weights, column_ranges(rows))
    elif parameters.scale == "minmax":
        step = _minmax(column_ranges(rows), *parameters.scale_range)
    else:
        step = _maxabs(column_ranges(rows))
    if not isinstance(rows, SparseRows) or _shift_matters(parameters):
        return step
    # A column that is mostly filled keeps its shift: it costs little, and may hide a large offset.
    used = select_columns(rows, step.columns)
    is_filled = share_where(used, weights, stored_values(used) != 0) > 0.5
    return replace(step, centre=step.centre * is_filled, offset=step.offset * is_filled)


def moved_zeros(step: Scaling) -> Floats:
    """What a zero becomes in each of the step's columns."""
    with np.errstate(over="ignore"):
        return step.offset - step.centre / step.spread


def apply_scaling(step: Scaling, rows: Numeric) -> Numeric:
    if len(step.columns) == 0:
        return rows
    with np.errstate(all="ignore"):
        return _sparse(step, rows) if isinstance(rows, SparseRows) else _dense(step, rows)


def _minmax(ranges: ColumnRanges, lower: float, upper: float) -> Scaling:
    """Each column's range becomes [lower, upper]. A constant column becomes 0, as in svm-scale."""
    is_constant, idle_spread = _constant(ranges)
    spread = (ranges.high / 2 - ranges.low / 2) / (upper / 2 - lower / 2)
    return Scaling(
        f"min-max to [{lower:g}, {upper:g}]",
        ranges.columns,
        ranges.low,
        np.where(is_constant, idle_spread, spread),
        np.where(is_constant, 0.0, lower),
    )


def _standard(rows: Numeric, weights: Floats, ranges: ColumnRanges) -> Scaling:
    is_constant, idle_spread = _constant(ranges)
    mean, deviation = moments(rows, weights, ranges)
    spread = np.where(is_constant | (deviation == 0), idle_spread, deviation)
    return Scaling("standard", ranges.columns, mean, spread, np.zeros(len(mean)))


def _maxabs(ranges: ColumnRanges) -> Scaling:
    zeros = np.zeros(len(ranges.columns))
    return Scaling("max-abs", ranges.columns, zeros, ranges.size, zeros)


def _constant(ranges: ColumnRanges) -> tuple[Mask, Floats]:
    """The constant columns, and a spread for them: 1, unless their rounding noise would show."""
    noise = ROUNDING * ranges.size
    is_constant = ranges.high - noise <= ranges.low
    gap = ranges.high * is_constant - ranges.low * is_constant
    return is_constant, np.maximum(1, gap / np.sqrt(EPSILON))


def _automatic(rows: Numeric, weights: Floats, parameters: Parameters) -> Scaling:
    if within_unit_range(rows):
        nothing = _maxabs(ColumnRanges(np.empty(0, np.intp), np.empty(0), np.empty(0)))
        return replace(nothing, choice="none, since the data is already in [-1, 1]")
    ranges = column_ranges(rows)
    used = select_columns(rows, ranges.columns)
    values = stored_values(used)
    is_measure = share_where(used, weights, (values != 0) & (values != 1)) > 0
    ranges = ColumnRanges(
        ranges.columns[is_measure], ranges.low[is_measure], ranges.high[is_measure]
    )
    if parameters.kernel in HISTOGRAM_KERNELS or _are_histograms(used, ranges):
        return replace(_maxabs(ranges), choice="max-abs, since the rows are histograms")
    if share_where(used, weights, values != 0)[is_measure].mean() < 0.5:
        return replace(_maxabs(ranges), choice="max-abs, since most values are zero")
    step, flags = _standard(rows, weights, ranges), int((~is_measure).sum())
    if flags:
        return replace(step, choice=f"standard, but for {flags:,} 0/1 column{'s' * (flags != 1)}")
    return step


def _are_histograms(rows: Numeric, ranges: ColumnRanges) -> bool:
    """Three bins or more, none negative, and the same total in every row."""
    if rows.shape[1] < 3 or stored_values(rows).min() < 0:
        return False
    if isinstance(rows, SparseRows):
        totals = np.bincount(rows.entry_rows, rows.values, len(rows))
    else:
        totals = np.einsum("ij->i", rows)
    return bool(np.ptp(totals) < 1e-6 * (ranges.high - ranges.low).max())


def _shift_matters(parameters: Parameters) -> bool:
    """Whether adding one vector to every row could change the decision values."""
    if parameters.pca is not None:
        return False  # PCA centres the rows itself
    if parameters.kernel == "rbf":
        return parameters.gamma == "scale"  # which reads the variance of all values together
    # With sum(coef) = 0, a shift of a linear kernel's rows moves only rho.
    return parameters.kernel != "linear" or parameters.svm_type == "one_class"


def _dense(step: Scaling, rows: Floats) -> Floats:
    centre, spread, offset = np.repeat([[0.0], [1.0], [0.0]], rows.shape[1], axis=1)
    centre[step.columns], spread[step.columns] = step.centre, step.spread
    offset[step.columns] = step.offset
    scaled: Floats = rows - centre
    scaled /= spread
    if offset.any():
        scaled += offset
    return scaled


def _sparse(step: Scaling, rows: SparseRows) -> Numeric:
    """Only the columns whose zeros move are filled in; if most do, the result is dense."""
    moved_zero = moved_zeros(step)
    shifted = np.flatnonzero(moved_zero)
    if len(rows) * len(shifted) > MAX_DENSE_VALUES:
        raise InputError(
            f"this scaling would fill sparse data with {len(rows) * len(shifted):,} values, past "
            f"the limit of {MAX_DENSE_VALUES:,}; use scale='maxabs', which keeps zeros"
        )
    if 2 * len(shifted) > rows.width and len(rows) * rows.width <= MAX_DENSE_VALUES:
        return _dense(step, rows.toarray())
    places = locate(rows.columns, step.columns)  # -1 picks the appended values that change nothing
    values = rows.values - np.append(step.centre, 0)[places]
    values /= np.append(step.spread, 1)[places]
    values += np.append(step.offset, 0)[places]
    if len(shifted) == 0:
        return replace(rows, values=values)
    slots, entry_rows = locate(rows.columns, step.columns[shifted]), rows.entry_rows
    inside = slots >= 0
    block = np.tile(moved_zero[shifted], (len(rows), 1))
    block[entry_rows[inside], slots[inside]] = values[inside]
    return from_unsorted(
        np.concatenate((entry_rows[~inside], np.repeat(np.arange(len(rows)), len(shifted)))),
        np.concatenate((rows.columns[~inside], np.tile(step.columns[shifted], len(rows)))),
        np.concatenate((values[~inside], block.ravel())),
        rows.shape,
    )
