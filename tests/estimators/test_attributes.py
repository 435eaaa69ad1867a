"""Fitted attributes and outputs against scikit-learn's: values, shapes, types and signs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import refsvm

CASES = [("SVC", 2), ("SVC", 4), ("NuSVC", 2), ("NuSVC", 3), ("SVR", 0), ("NuSVR", 0)]


def problem(classes):
    random = np.random.default_rng(1)
    X = random.normal(size=(90, 6)) * (random.random((90, 6)) < 0.8)
    signal = X[:, :4] + 0.4 * random.normal(size=(90, 4))
    y = np.array([7, -2, 30, 4])[signal[:, :classes].argmax(axis=1)] if classes else signal[:, 0]
    return X[:70], y[:70], X[70:]


def assert_same(ours, theirs, what):
    assert type(ours) is type(theirs), what
    if sparse.issparse(ours):
        ours, theirs = ours.toarray(), theirs.toarray()
    # scikit-learn rounds kernel values to float32.
    assert_allclose(ours, theirs, rtol=0, atol=1e-4, strict=True, err_msg=what)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix], ids=["dense", "sparse"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize(("name", "classes"), [*CASES, ("OneClassSVM", 0)])
def test_attributes_and_outputs_match(name, classes, kernel, storage):
    X, y, new = problem(classes)
    if name == "OneClassSVM":  # around the origin the linear kernel's answer is f = 0
        X, new = np.abs(X), np.abs(new)
    ours, theirs = (
        getattr(library, name)(kernel=kernel, coef0=1.0, tol=1e-9).fit(storage(X), y)
        for library in (refsvm, svm)
    )
    expected = {key for key in vars(theirs) if key.endswith("_") and not key.startswith("_")}
    expected |= {"n_support_", "coef_"} if kernel == "linear" else {"n_support_", "_gamma"}
    for key in expected - {"n_iter_"}:
        assert_same(getattr(ours, key), getattr(theirs, key), key)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert hasattr(ours, "coef_") == (kernel == "linear")
    for method in ("predict", "decision_function", "score_samples"):
        assert hasattr(ours, method) == hasattr(theirs, method)
        if hasattr(theirs, method):
            assert_same(*(getattr(each, method)(storage(new)) for each in (ours, theirs)), method)


@pytest.mark.parametrize("kernel", ["precomputed", rbf_kernel])
def test_matrix_kernels_match(kernel):
    X, y, new = problem(3)
    if kernel == "precomputed":
        X, new = rbf_kernel(X), rbf_kernel(new, X)
    ours, theirs = (library.SVC(kernel=kernel, tol=1e-9).fit(X, y) for library in (refsvm, svm))
    for key in ("support_", "support_vectors_", "dual_coef_", "intercept_", "shape_fit_"):
        assert_same(getattr(ours, key), getattr(theirs, key), key)
    assert_same(ours.decision_function(new), theirs.decision_function(new), "decisions")


@pytest.mark.parametrize(
    "settings",
    [
        {"decision_function_shape": "ovo"},
        {"class_weight": "balanced", "gamma": 0.2},
        {"class_weight": {7: 3.0}},
        {"class_weight": {7: 3.0, -2: 1, 30: 0.5, 4: 1, 99: 5}},
    ],
)
def test_options_match(settings):
    X, y, new = problem(4)
    ours, theirs = (library.SVC(tol=1e-9, **settings).fit(X, y) for library in (refsvm, svm))
    assert_same(ours.class_weight_, theirs.class_weight_, "class_weight_")
    assert_same(ours.decision_function(new), theirs.decision_function(new), "decisions")


def test_tied_votes_go_as_in_scikit_learn():
    X, y, _ = problem(4)
    new = np.random.default_rng(0).normal(size=(2_000, 6))
    predicted = []
    for break_ties in (False, True):
        ours, theirs = (
            library.SVC(tol=1e-9, break_ties=break_ties).fit(X, y) for library in (refsvm, svm)
        )
        predicted.append(ours.predict(new))
        assert_array_equal(predicted[-1], theirs.predict(new))
    assert (predicted[0] != predicted[1]).any()


def test_probabilities_follow_proba_and_probb():
    X, y, new = problem(2)
    model = refsvm.SVC(probability=True, random_state=3).fit(X, y)
    for_first = 1 / (1 + np.exp(-model.probA_ * model.decision_function(new) + model.probB_))
    assert model.probA_ < 0
    assert_allclose(model.predict_proba(new)[:, 0], for_first)
    assert_allclose(np.exp(model.predict_log_proba(new)), model.predict_proba(new))
    assert_array_equal(model.predict(new), model.classes_[model.predict_proba(new).argmax(axis=1)])
    for state in (4, np.random.RandomState(0)):
        assert refsvm.SVC(probability=True, random_state=state).fit(X, y).probA_ != model.probA_


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix], ids=["dense", "sparse"])
def test_a_model_without_support_vectors(storage):
    X = storage([[0.0], [1.0], [2.0]])
    model = refsvm.SVR(kernel="linear", epsilon=0.5).fit(X, [1, 1, 1.1])
    assert (model.dual_coef_.shape, model.coef_.shape, model.n_support_) == ((1, 0), (1, 1), [0])
    assert_allclose(model.predict(X), 1.05)
