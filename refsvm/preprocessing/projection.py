"""Principal axes, and PCA as a step of training."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from refsvm.preprocessing.columns import (
    Numeric,
    chunks,
    column_ranges,
    moments,
    select_columns,
    weighted_rows,
)
from refsvm.records.arrays import EPSILON, Floats, Mask
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_DENSE_VALUES, check_limit
from refsvm.records.rows import SparseRows
from refsvm.records.steps import Projection

SMALL_VALUES = 2**20  # sparse rows up to this size are quicker made dense
LEAST_GRAM_RATIO = 1e-6  # of a variance to the largest, for a Gram matrix to give it 10 digits


def fit_projection(rows: Numeric, weights: Floats, wanted: float) -> Projection:
    """`wanted` is a number of components, or the share of the variance to keep."""
    if wanted > rows.shape[1]:
        raise InputError(f"pca={wanted} asks for more components than the {rows.shape[1]} features")
    rows, weights = weighted_rows(rows, weights)
    ranges = column_ranges(rows)
    mean, deviation = moments(rows, weights, ranges)
    if not deviation.any():
        raise InputError("PCA needs rows that differ, but all are the same")
    rows, roots = select_columns(rows, ranges.columns), np.sqrt(weights / weights.sum())
    is_few = 1 <= wanted < min(rows.shape) / 4 and len(rows) * len(mean) > SMALL_VALUES
    if is_few and isinstance(rows, SparseRows):
        coeff, lengths, share = _sparse_axes(rows, roots, mean, deviation, int(wanted))
    else:
        coeff, lengths, share = _dense_axes(rows, roots, mean, wanted)
    # An axis without variance points anywhere, so it must not measure new rows.
    coeff *= lengths > 0
    if wanted > len(lengths):
        check_limit(max(rows.shape) * int(wanted), MAX_DENSE_VALUES, "values after PCA")
        coeff = np.pad(coeff, ((0, 0), (0, int(wanted) - len(lengths))))
    return Projection(ranges.columns, mean, coeff, share)


def apply_projection(step: Projection, rows: Numeric) -> Floats:
    used = select_columns(rows, step.columns)
    scores = np.empty((len(rows), step.coeff.shape[1]))
    with np.errstate(all="ignore"):
        if isinstance(used, SparseRows) and len(used) * used.width > SMALL_VALUES:
            scores[:] = used.tocsr() @ step.coeff - step.mean @ step.coeff
            return scores
        for part in chunks(used, SMALL_VALUES):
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
    axes, is_real = _settle(axes, lengths, mean / unit, max(matrix.shape))
    return axes, lengths * unit * is_real, float((lengths**2).sum() / total)


def _dense_axes(
    rows: Numeric, roots: Floats, mean: Floats, wanted: float
) -> tuple[Floats, Floats, float]:
    def count(shares: Floats) -> int:
        if wanted >= 1:
            return int(wanted)
        return int(np.searchsorted(shares.cumsum(), wanted, side="right")) + 1

    check_limit(len(rows) * len(mean), MAX_DENSE_VALUES, "values in a dense copy for PCA")
    with np.errstate(over="ignore"):
        centred = np.asarray(rows) - mean
    centred *= roots[:, None]
    return principal_axes(centred, mean, count)


def _sparse_axes(
    rows: SparseRows, roots: Floats, mean: Floats, deviation: Floats, count: int
) -> tuple[Floats, Floats, float]:
    """Lanczos iteration needs only products, so the centred matrix is never formed."""
    from scipy.sparse.linalg import aslinearoperator, svds

    check_limit(max(rows.shape) * count, MAX_DENSE_VALUES, "values after PCA")
    unit = float(deviation.max())
    weighted = replace(rows, values=rows.values / unit * roots[rows.entry_rows]).tocsr()
    means = aslinearoperator(roots[:, None]) @ aslinearoperator(mean[None] / unit)
    start = np.random.default_rng(0).normal(size=min(rows.shape))
    _, lengths, vectors = svds(aslinearoperator(weighted) - means, count, v0=start)
    order = np.argsort(-lengths)
    axes, is_real = _settle(vectors[order].T, lengths[order], mean / unit, max(rows.shape))
    share = float((lengths**2).sum() / ((deviation / unit) ** 2).sum())
    return axes, lengths[order] * unit * is_real, share


def _settle(axes: Floats, lengths: Floats, mean: Floats, size: int) -> tuple[Floats, Mask]:
    """The axes with their signs fixed, and those whose length is more than rounding."""
    sizes = np.abs(axes)
    noise = EPSILON * (size * lengths[0] + np.abs(mean) @ sizes)
    leaders = (sizes >= sizes.max(axis=0) * (1 - 1e-8)).argmax(axis=0)  # the first of a tie
    signs = np.sign(axes[leaders, np.arange(len(lengths))])
    return np.ascontiguousarray(axes * signs), lengths > noise
