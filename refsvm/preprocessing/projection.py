"""Principal axes, and PCA as a step of training."""

from collections.abc import Callable

import numpy as np

from refsvm.preprocessing.columns import (
    Numeric,
    chunks,
    column_ranges,
    moments,
    select_columns,
    weighted_rows,
)
from refsvm.records.arrays import EPSILON, Floats
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_DENSE_VALUES, check_limit
from refsvm.records.steps import Projection

LEAST_GRAM_RATIO = 1e-6  # of a variance to the largest, for a Gram matrix to give it 10 digits


def fit_projection(rows: Numeric, weights: Floats, wanted: float) -> Projection:
    """`wanted` is a number of components, or the share of the variance to keep."""
    if wanted > rows.shape[1]:
        raise InputError(f"pca={wanted} asks for more components than the {rows.shape[1]} features")
    rows, weights = weighted_rows(rows, weights)
    ranges = column_ranges(rows)
    check_limit(len(rows) * len(ranges.columns), MAX_DENSE_VALUES, "values in a dense copy for PCA")
    mean = moments(rows, weights, ranges)[0]
    centred = np.asarray(select_columns(rows, ranges.columns)) - mean
    centred *= np.sqrt(weights / weights.sum())[:, None]
    if not centred.any():
        raise InputError("PCA needs rows that differ, but all are the same")

    def count(shares: Floats) -> int:
        if wanted >= 1:
            return int(wanted)
        return min(int(np.searchsorted(shares.cumsum(), wanted, side="right")) + 1, len(shares))

    coeff, lengths, share = principal_axes(centred, mean, count)
    # An axis without variance points anywhere, so it must not measure new rows.
    coeff *= lengths > 0
    if wanted > len(lengths):
        check_limit(max(centred.shape) * int(wanted), MAX_DENSE_VALUES, "values after PCA")
        coeff = np.pad(coeff, ((0, 0), (0, int(wanted) - len(lengths))))
    return Projection(ranges.columns, mean, coeff, share)


def apply_projection(step: Projection, rows: Numeric) -> Floats:
    used = select_columns(rows, step.columns)
    scores = np.empty((len(rows), step.coeff.shape[1]))
    with np.errstate(all="ignore"):
        for part in chunks(used, 2**20):
            scores[part] = (np.asarray(used[part]) - step.mean) @ step.coeff
    return scores


def principal_axes(
    centred: Floats, mean: Floats, count: Callable[[Floats], int]
) -> tuple[Floats, Floats, float]:
    """The leading axes in columns, their singular values, and their share of the variance.

    `count` says how many to keep, given every axis's share. A singular value that rounding alone
    explains is returned as 0. Each axis has its largest entry positive.
    """
    unit = float(max(centred.max(), -centred.min())) or 1.0
    if not np.isfinite(unit):
        raise InputError("the values are too large for PCA in float64; scale them first")
    matrix = centred / unit
    is_tall = len(matrix) >= matrix.shape[1]
    # The smaller Gram matrix is several times quicker than an SVD, but squares the condition.
    squares, vectors = np.linalg.eigh(matrix.T @ matrix if is_tall else matrix @ matrix.T)
    squares, total = np.maximum(squares[::-1], 0), float(squares.sum()) or 1.0
    kept = min(count(squares / total), len(squares))
    if squares[kept - 1] > LEAST_GRAM_RATIO * squares[0]:
        lengths, vectors = np.sqrt(squares[:kept]), vectors[:, ::-1][:, :kept]
        axes = vectors if is_tall else matrix.T @ vectors / lengths
    else:
        square = np.linalg.qr(matrix, mode="r") if is_tall else matrix
        _, lengths, vectors = np.linalg.svd(square, full_matrices=False)
        lengths, axes = lengths[:kept], vectors[:kept].T
    sizes = np.abs(axes)
    noise = EPSILON * (max(matrix.shape) * lengths[0] + np.abs(mean) / unit @ sizes)
    leaders = (sizes >= sizes.max(axis=0) * (1 - 1e-8)).argmax(axis=0)  # the first of a tie
    axes = np.ascontiguousarray(axes * np.sign(axes[leaders, np.arange(kept)]))
    return axes, np.where(lengths > noise, lengths * unit, 0), float((lengths**2).sum() / total)
