"""`pca`: principal component analysis, with the outputs of MATLAB's princomp."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm.preprocessing.columns import Numeric, column_ranges, moments, select_columns
from refsvm.preprocessing.conversion import as_float64, check_finite, convert
from refsvm.preprocessing.pipeline import apply_steps
from refsvm.preprocessing.projection import principal_axes
from refsvm.records.arrays import Floats
from refsvm.records.checks import check_whole
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_DENSE_VALUES, check_limit
from refsvm.records.steps import ColumnRule, Encoding, Layout
from refsvm.records.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Components:
    """For n rows of d features there are min(n - 1, d) components."""

    coeff: Floats  # features x components, each with its largest entry positive
    score: Floats  # rows x components: the centred rows times `coeff`
    latent: Floats  # the variance of each score, with n - 1; descending
    tsquare: Floats  # Hotelling's T^2 of each row, over the components that have variance
    mean: Floats
    layout: Layout | Encoding

    @property
    def explained(self) -> Floats:
        """Each component's share of the variance."""
        return self.latent / (self.latent.sum() or 1.0)

    def transform(self, X: Any) -> Floats:
        """The scores of new rows."""
        return (_matrix(self.layout, _features(X)) - self.mean) @ self.coeff

    def reconstruct(self, k: int) -> Floats:
        """The rows as their first k components give them back."""
        check_whole("k", k, 0, len(self.mean))
        return self.score[:, :k] @ self.coeff[:, :k].T + self.mean

    def __repr__(self) -> str:
        return f"<refsvm.pca: {len(self.latent)} components of {len(self.mean)} features>"


def pca(X: Any) -> Components:
    """The principal components of X: an array, a sparse matrix, or a table of numbers."""
    features = _features(X)
    count, width = features.shape
    if count < 2 or width == 0:
        raise InputError(f"PCA needs two rows and a feature, but X has shape {features.shape}")
    layout: Layout | Encoding
    if isinstance(features, Table):
        layout = Encoding(tuple(ColumnRule(c.name, c.position, "number") for c in features.columns))
    else:
        layout = Layout(width, getattr(features, "first_index", None))
    matrix, mean = _matrix(layout, features), np.zeros(width)
    ranges = column_ranges(matrix)
    mean[ranges.columns] = moments(matrix, np.ones(count), ranges)[0]
    with np.errstate(over="ignore"):
        centred = matrix - mean
        coeff, deviation, _ = principal_axes(
            centred / np.sqrt(count - 1), mean, lambda _: count - 1
        )
        latent = deviation**2
    if not np.isfinite(latent).all():
        raise InputError("the variances do not fit in float64; scale X first")
    score = centred @ coeff
    tsquare = ((score[:, deviation > 0] / deviation[deviation > 0]) ** 2).sum(axis=1)
    return Components(coeff, score, latent, tsquare, mean, layout)


def _features(X: Any) -> Numeric | Table:
    features = convert(X)
    if not isinstance(features, Table):
        check_finite(features)
    return as_float64(features) if isinstance(features, np.ndarray) else features


def _matrix(layout: Layout | Encoding, features: Numeric | Table) -> Floats:
    """Dense, and without the columns that the analysis never saw."""
    check_limit(len(features) * layout.width, MAX_DENSE_VALUES, "values in a dense copy for PCA")
    rows = apply_steps((layout,), features)
    assert not isinstance(rows, list)
    return np.asarray(select_columns(rows, np.arange(layout.width)))
