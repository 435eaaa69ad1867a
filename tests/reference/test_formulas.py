"""The oracle's kernels, against values worked out on paper."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from refsvm.records.errors import KernelOverflowError
from refsvm.records.kernels import KernelSpec
from refsvm.records.rows import SparseRows
from refsvm.records.settings import Settings
from refsvm.reference import matrix
from refsvm.reference.kernels import FORMULAS, squared_distances
from refsvm.reference.matrix import ReferenceKernel

SETTINGS = Settings("reference")


def value(spec, rows):
    return ReferenceKernel(spec, rows).block(np.array([0]), np.array([1]), SETTINGS).item()


@pytest.mark.parametrize("form", [np.asarray, SparseRows.from_dense])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linear", 3),
        ("poly", 2.5**2),
        ("rbf", math.exp(-4)),
        ("sigmoid", math.tanh(2.5)),
        ("additive_chi2", -3),
        ("chi2", math.exp(-1.5)),
        ("intersection", 1),
    ],
)
def test_numeric_kernels(name, expected, form):
    rows = form(np.array([[1.0, 0, 2], [3, 0, 0]]))
    assert value(KernelSpec(name, gamma=0.5, degree=2, coef0=1), rows) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "strings", "normalize", "expected"),
    [
        ("spectrum", ["abab", "bab"], False, 3),  # ab: 2 x 1, ba: 1 x 1
        ("spectrum", ["abab", "bab"], True, 3 / math.sqrt(5 * 2)),
        ("spectrum", ["a", "aa"], True, 0),
        ("subsequence", ["cat", "car"], False, 0.5**4),  # ca, unbroken in both
        ("subsequence", ["cat", "ct"], False, 0.5**5),  # ct, which spans 3 and 2
        ("subsequence", ["cat", "car"], True, 1 / (2 + 0.5**2)),
        ("subsequence", ["", "car"], True, 0),
    ],
)
def test_string_kernels(name, strings, normalize, expected):
    spec = KernelSpec(name, length=2, decay=0.5, normalize=normalize)
    assert value(spec, strings) == pytest.approx(expected)


def test_distances_survive_a_large_offset():
    X = np.array([[1e9, 0], [1e9 + 1, 2]])
    assert squared_distances(X, X).tolist() == [[0, 5], [5, 0]]


def test_overflow_is_an_error():
    with pytest.raises(KernelOverflowError):
        value(KernelSpec("linear"), np.full((2, 1), 1e200))


def test_tiles_add_up_to_the_whole(monkeypatch):
    monkeypatch.setattr(matrix, "TILE", 3)
    random, spec = np.random.default_rng(0), KernelSpec("rbf", gamma=0.3)
    X, coef = random.normal(size=(10, 4)), random.normal(size=(7, 2))
    rows, sources = random.permutation(10)[:8], random.permutation(10)[:7]
    K, kernel = FORMULAS["rbf"](X[rows], X[sources], spec), ReferenceKernel(spec, X)
    assert_allclose(kernel.block(rows, sources, SETTINGS), K)
    weights = SparseRows.from_dense(coef)
    assert_allclose(kernel.product_at(rows, sources, weights, SETTINGS), K @ coef)
    assert_allclose(kernel.product(X[rows], sources, weights, SETTINGS), K @ coef)
