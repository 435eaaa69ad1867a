from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import refsvm
from refsvm.preprocessing.advice import uneven_columns
from refsvm.preprocessing.pipeline import learns_from_rows
from refsvm.records.parameters import Parameters
from refsvm.records.rows import SparseRows

SCALES = ["standard", "minmax", "maxabs", "auto"]
STORAGES = [np.asarray, csr_array]


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("scale", SCALES[:3])
def test_matches_scikit_learn(fit, X, scale, store):
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

    peers = {
        "standard": StandardScaler(),
        "minmax": MinMaxScaler((-2, 3)),
        "maxabs": MaxAbsScaler(),
    }
    steps = fit(store(X[:30]), scale=scale, scale_range=(-2, 3), kernel="poly")
    assert_allclose(steps(store(X)), peers[scale].fit(X[:30]).transform(X), atol=1e-12)


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize(
    "keywords",
    [*({"scale": scale} for scale in SCALES), {"pca": 3}, {"pca": 0.9, "scale": "standard"}],
)
def test_weights_are_repeated_rows(fit, X, keywords, store):
    weights = np.arange(len(X)) % 4
    weighted = fit(store(X), weights, **keywords)
    repeated = fit(store(np.repeat(X, weights, axis=0)), **keywords)
    assert_allclose(weighted.rows, repeated(store(X)), atol=1e-10)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "keywords",
    [
        {"kernel": "linear"},
        {"kernel": "linear", "svm_type": "one_class"},
        {"kernel": "rbf"},
        {"kernel": "rbf", "gamma": "scale"},
        {"kernel": "poly", "coef0": 1},
    ],
)
def test_storage_does_not_change_the_model(X, scale, keywords):
    y = X[:, 3] > 3
    dense, sparse = (
        refsvm.train(store(X), y, scale=scale, tol=1e-8, **keywords) for store in STORAGES
    )
    for queries in (X, csr_array(X)):
        assert_allclose(sparse.decision_function(queries), dense.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_constant_columns_stay_quiet(fit, scale, store):
    X = np.array([[0.3, 7, 0, 1e20, 1], [0.1 + 0.2, 7, 0, 1e20 + 2**14, 2], [0.3, 7, 0, 1e20, 3]])
    steps = fit(store(X), scale=scale)
    assert np.abs(np.asarray(steps.rows)[:, :4]).max() < 1e-7
    assert_allclose(steps([[0.3, 9, 5, 1e20, 1]])[0, 1:3], [2, 5])


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize(("factor", "offset"), [(1, 1e12), (1e300, 0), (1e-300, 0)])
def test_offsets_and_units_cost_no_digits(fit, factor, offset, store):
    column = np.array([[1.0], [2], [4], [9]])
    expected = (column - 4) / column.std()
    assert_allclose(
        fit(store(column * factor + offset), scale="standard").rows, expected, atol=1e-14
    )


def test_overflow_is_refused(fit):
    with pytest.raises(refsvm.InputError, match="overflows"):
        fit([[0], [1e-300]], scale="standard")([[1e300]])


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("keywords", [*({"scale": scale} for scale in SCALES), {"impute": "mean"}])
def test_memory_follows_the_non_zeros(fit, keywords, kernel):
    columns = np.array([0, 1_999_999_999, 5], dtype=np.int32)
    rows = SparseRows(np.array([3.0, 4, 5]), columns, np.array([0, 2, 3, 3]), 2 * 10**9, 1)
    assert len(fit(rows, kernel=kernel, **keywords).rows.values) <= 9
    assert fit(rows, pca=2).rows.shape == (3, 2)


def test_sparse_stays_sparse_or_is_refused(fit):
    n = 20_000
    rows = SparseRows(np.full(n, 5.0), np.arange(n, dtype=np.int32), np.arange(n + 1), n)
    assert len(fit(rows, scale="standard").rows.values) == n
    with pytest.raises(refsvm.InputError, match="maxabs"):
        fit(rows, scale="standard", kernel="poly")


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize(
    ("X", "kernel", "words", "expected"),
    [
        ([[0.5, -1], [0, 0.1]], "rbf", "already in", [[0.5, -1], [0, 0.1]]),
        ([[10, 1], [30, 0]], "rbf", "standard, but for 1 0/1", [[-1, 1], [1, 0]]),
        ([[4, 0], [0, -8], [0, 0]], "rbf", "zero", [[1, 0], [0, -1], [0, 0]]),
        ([[1, 8], [4, 2]], "chi2", "histograms", [[0.25, 1], [1, 0.25]]),
        ([[2, 4, 4], [4, 2, 4]], "rbf", "histograms", [[0.5, 1, 1], [1, 0.5, 1]]),
    ],
)
def test_auto_says_what_it_chose(fit, X, kernel, words, expected, store):
    steps = fit(store(np.array(X, dtype=float)), scale="auto", kernel=kernel)
    assert words in steps.steps[1].choice
    assert_array_equal(steps.rows, expected)


def test_only_steps_that_read_the_rows_learn_from_them(X):
    auto = Parameters(scale="auto")
    assert learns_from_rows(X, auto)
    assert not learns_from_rows(np.tanh(X), auto)
    assert not learns_from_rows(X, Parameters())
    assert not learns_from_rows(X @ X.T, replace(auto, kernel="precomputed"))


@pytest.mark.parametrize("store", STORAGES)
def test_uneven_columns_are_named_worst_first(fit, store):
    def uneven(X, weights=None):
        steps = fit(store(X))
        return uneven_columns(steps.steps, steps.rows, np.ones(500) if weights is None else weights)

    X = np.random.default_rng(0).normal(size=(500, 20))
    assert uneven(X) == []
    assert uneven(np.tanh(X) * np.logspace(0, -9, 20)) == []
    X[:, [2, 7]] *= [1e4, 1e5]
    assert uneven(X) == ["column 8", "column 3"]
    X[1:, [2, 7]] = 1
    assert uneven(X, np.minimum(np.arange(500.0), 1)) == []


def test_raw_svmguide1_is_uneven(fit, data_file):
    steps = fit(refsvm.read_data(data_file("svmguide1")).X)
    assert uneven_columns(steps.steps, steps.rows, np.ones(3089))[0] == "column 2"
