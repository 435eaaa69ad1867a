import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import refsvm


@pytest.mark.parametrize("shape", [(50, 6), (6, 50)])
def test_matches_scikit_learn_up_to_sign(fit, shape):
    from sklearn.decomposition import PCA

    X = np.random.default_rng(1).normal(5, 1, size=shape) * np.linspace(1, 9, shape[1])
    ours, count = refsvm.pca(X), min(shape[0] - 1, shape[1])
    peer = PCA(count, svd_solver="full").fit(X)
    signs = np.sign(np.einsum("ij,ji->j", ours.coeff, peer.components_))
    assert_allclose(ours.coeff, peer.components_.T * signs, atol=1e-10)
    assert_allclose(ours.score, peer.transform(X) * signs, atol=1e-9)
    assert_allclose(ours.latent, peer.explained_variance_)
    assert_allclose(ours.explained, peer.explained_variance_ratio_)
    assert_allclose(ours.transform(X[:2]), ours.score[:2])
    assert_allclose(ours.reconstruct(count), X)
    kept = PCA(0.8, svd_solver="full").fit(X)
    assert_allclose(ours.reconstruct(kept.n_components_), kept.inverse_transform(kept.transform(X)))
    assert_allclose(fit(X, pca=0.8).rows, ours.score[:, : kept.n_components_], atol=1e-9)


@pytest.mark.parametrize("units", [1, [1, 1e-5, 1e4, 1, 1]])
def test_tsquare_is_the_squared_mahalanobis_distance(X, units):
    centred = X - X.mean(axis=0)
    expected = np.einsum("ij,ij->i", centred @ np.linalg.inv(np.cov(X.T)), centred)
    assert_allclose(refsvm.pca(X * units).tsquare, expected, rtol=1e-8)
    redundant = np.column_stack((X, X[:, 0] + X[:, 1], np.full(40, 0.1))) + 1e6
    assert_allclose(refsvm.pca(redundant).tsquare, expected, rtol=1e-6)


def test_signs_do_not_depend_on_the_rows(X):
    coeff = refsvm.pca(X).coeff
    assert_array_equal(coeff.argmax(axis=0), np.abs(coeff).argmax(axis=0))
    for same in (-X[::-1], csr_array(X), pd.DataFrame(X, columns=list("abcde"))):
        assert_allclose(refsvm.pca(same).coeff, coeff, atol=1e-10)


def test_components_without_variance_measure_nothing(fit):
    steps = fit([[0, 0, 0], [1, 1, 0], [2, 2, 0]], pca=3)
    assert_allclose(steps([[3, 1, 7]]), [[np.sqrt(2), 0, 0]])


@pytest.mark.parametrize(
    ("X", "message"),
    [([[1, 2]], "two rows"), ([1, 2], "2 dimensions"), ([[1], [np.nan]], "row 1, column 0")],
)
def test_bad_input_is_named(X, message):
    with pytest.raises(refsvm.InputError, match=message):
        refsvm.pca(X)


def test_too_many_components_are_refused(fit, X):
    with pytest.raises(refsvm.InputError, match="than the 5 features"):
        fit(X, pca=6)


def test_large_sparse_rows_give_the_dense_components(fit):
    rng = np.random.default_rng(2)
    X = rng.random((400, 4000)) * (rng.random((400, 4000)) < 0.01)
    X[:, :3] *= [300, 200, 100]
    weights = rng.integers(0, 9, 400)
    dense, sparse = (fit(store(X), weights, pca=3) for store in (np.asarray, csr_array))
    assert_allclose(sparse.rows, dense.rows, atol=1e-9)
    assert sparse.steps[1].share == pytest.approx(dense.steps[1].share)
