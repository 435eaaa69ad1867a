"""What a trained model offers."""

import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import refsvm
from refsvm import InputError, UnsolvableError
from refsvm.core import model as model_module
from tests.agreement.problems import FORMULATIONS, KERNELS, make_problem
from tests.memory import peak_bytes

pytestmark = pytest.mark.filterwarnings("error")


def test_the_log_of_heart_scale(train, heart):
    model = train(*heart)
    assert model.summary().splitlines() == [
        "optimization finished, #iter = 162",
        "nu = 0.431029",
        "obj = -100.877287, rho = 0.424462",  # LIBSVM's float32 changes the last digit of obj
        "nSV = 132, nBSV = 107",
        "Total nSV = 132",
    ]
    assert model.score(*heart) == 234 / 270
    assert repr(model) == "<refsvm.Model: c_svc, rbf kernel, 132 support vectors>"


@pytest.mark.parametrize(
    ("svm_type", "sibling", "name"),
    [("c_svc", "nu_svc", "nu"), ("nu_svc", "c_svc", "C"), ("epsilon_svr", "nu_svr", "nu"),
     ("nu_svr", "epsilon_svr", "epsilon")],
)  # fmt: skip
def test_the_logged_parameter_gives_the_sibling_the_same_machine(train, svm_type, sibling, name):
    X, y, keywords = make_problem(svm_type, "rbf")
    model = train(X, y, tol=1e-9, **keywords)
    value = model.solutions[0].equivalent
    assert f"\n{name} = {value:f}\n" in model.summary()
    twin = train(X, y, tol=1e-9, **keywords | {"svm_type": sibling, name: value})
    assert_allclose(twin.decision_function(X), model.decision_function(X), atol=1e-6)


def test_a_hard_margin_is_the_widest_band(train):
    X, y = [[0, 0], [-1, 0], [3, 4], [5, 5]], [0, 0, 1, 1]
    model = train(X, y, kernel="linear", C=math.inf)
    assert model.support.tolist() == [0, 2]
    assert_allclose([*model.w, model.rho, model.margin], [0.24, 0.32, 1, 5])


def test_a_hard_margin_is_the_limit_of_a_large_c(train):
    X, y, keywords = make_problem("c_svc", "rbf", classes=3)
    hard, soft = (train(X, y, tol=1e-8, **keywords | {"C": C}) for C in (math.inf, 1e8))
    assert_allclose(hard.decision_function(X), soft.decision_function(X), atol=1e-6)
    assert_allclose(*([s.obj for s in model.solutions] for model in (hard, soft)))


@pytest.mark.parametrize(
    ("X", "y"), [([[0], [1], [2]], [0, 1, 0]), ([[1], [1]], [0, 1]), ([[0], [0]], [0, 1])]
)
def test_overlapping_classes_have_no_hard_margin(train, X, y):
    with pytest.raises(UnsolvableError, match=r"classes overlap.*finite C"):
        train(X, y, kernel="linear", C=math.inf)


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(("svm_type", "classes"), [*((t, 2) for t in FORMULATIONS), ("c_svc", 4)])
def test_w_gives_the_decision_values(svm_type, classes, storage):
    X, y, keywords = make_problem(svm_type, "linear", storage, classes=classes)
    model = refsvm.train(X, y, **keywords)
    assert model.w.shape == ((11,) if classes == 2 else (6, 11))
    assert_allclose(X @ model.w.T - model.rho, model.decision_function(X), atol=1e-10)
    assert_allclose(model.margin, 2 / np.linalg.norm(model.w, axis=-1))


@pytest.mark.parametrize("classes", [2, 3])
def test_w_of_very_wide_rows_costs_only_its_values(train, classes):
    X, y, keywords = make_problem("c_svc", "linear", "sparse", classes=classes)
    columns = np.arange(11) * 199_999_999
    wide = sparse.csr_array((X.data, columns[X.indices], X.indptr), shape=(45, 2 * 10**9))
    narrow, model = (train(rows, y, tol=1e-9, **keywords) for rows in (X, wide))
    assert model.w.shape == (len(model.solutions), 2 * 10**9)
    assert_array_equal(model.w.indices, np.tile(columns, len(model.solutions)))
    assert_allclose(model.w.data, narrow.w.ravel(), atol=1e-6)
    assert_allclose(model.margin, narrow.margin, atol=1e-6)
    assert_array_equal(model.predict(wide), narrow.predict(X))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_without_support_vectors_the_margin_is_infinite(form):
    model = refsvm.train(form([[1.0], [2.0]]), [1, 1], svm_type="epsilon_svr", kernel="linear")
    assert (model.w.tolist(), model.margin) == ([0], math.inf)


def test_only_the_linear_kernel_has_w():
    model = refsvm.train([[0], [1]], [0, 1])
    assert not hasattr(model, "w") and not hasattr(model, "margin")


def test_scores():
    X = [[0], [1], [2]]
    classifier = refsvm.train(X, [0, 1, 1], C=100)
    assert classifier.score(X, [0, 1, 0], sample_weight=[1, 2, 1]) == 0.75
    line = refsvm.train(X, [0, 1, 2], svm_type="epsilon_svr", kernel="linear", epsilon=0, C=100)
    assert line.score(X, [0, 2, 4]) == pytest.approx(1 - 5 / 8)
    assert line.score(X, [7, 7, 7]) == 0


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_used_model_can_be_pickled_and_copied(kernel):
    X, y, keywords = make_problem("c_svc", kernel, rows=24, classes=3)
    model = refsvm.train(X, y, probability=True, **keywords)
    expected = model.predict_proba(X)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_array_equal(twin.predict_proba(X), expected)
        assert twin.summary() == model.summary()


@pytest.mark.parametrize("error", [InputError("why"), refsvm.KernelOverflowError()], ids=type)
def test_errors_cross_between_processes(error):
    twin = pickle.loads(pickle.dumps(error))
    assert (type(twin), str(twin)) == (type(error), str(error))


@pytest.mark.parametrize(
    ("kernel", "storage", "steps"),
    [
        ("rbf", "dense", {"scale": "standard", "impute": "mean"}),
        ("poly", "sparse", {"scale": "minmax"}),
        ("linear", "sparse", {}),
        ("precomputed", "dense", {}),
        ("spectrum", "dense", {}),
        ("callable", "dense", {}),
    ],
)
def test_chunks_change_no_bit(monkeypatch, kernel, storage, steps):
    X, y, keywords = make_problem("c_svc", kernel, storage, classes=3)
    model = refsvm.train(X, y, probability=True, **keywords, **steps)
    methods = (model.predict, model.decision_function, model.predict_proba)
    whole = [method(X) for method in methods]
    monkeypatch.setattr(model_module, "CHUNK_ROWS", 11)  # the last chunk is a single row
    for method, expected in zip(methods, whole, strict=True):
        assert_array_equal(method(X), expected)
        assert method(X[:0]).shape == expected[:0].shape


def test_messages_speak_of_all_the_rows_and_not_of_a_chunk(monkeypatch):
    monkeypatch.setattr(model_module, "CHUNK_ROWS", 2)
    with pytest.raises(InputError, match="row 4, column 0"):
        refsvm.train([[0], [1]], [0, 1], kernel="chi2").predict([[1], [1], [1], [1], [-1]])
    model = refsvm.train(pd.DataFrame({"colour": ["red", "blue"] * 2}), [0, 1, 0, 1])
    with pytest.warns(refsvm.DataWarning, match="'green'") as caught:
        model.predict(pd.DataFrame({"colour": ["green"] * 5}))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_prediction_never_holds_a_converted_copy_of_all_rows(form):
    random = np.random.default_rng(0)
    model = refsvm.train(random.random((6, 200)), [0, 1] * 3, scale="standard")
    X = np.zeros((100_000, 200), np.float32)
    X[:, 0] = 1
    peak = peak_bytes(model.predict, form(X))
    assert peak < 8 * X.size / 2
