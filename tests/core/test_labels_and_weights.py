"""Labels keep their type and meaning, and a weight is a number of copies."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import refsvm
from refsvm import InputError
from tests.agreement.problems import FORMULATIONS, make_problem

pytestmark = pytest.mark.filterwarnings("error")

LINE = np.array([[-1.0], [0.25], [3.0]])


@pytest.mark.parametrize("label_order", ["sorted", "libsvm"])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_f_is_positive_for_the_larger_label_in_any_row_order(train, order, label_order):
    X, y = np.array([[-1], [1]])[order], np.array([0, 1])[order]
    model = train(X, y, kernel="linear", label_order=label_order)
    assert_allclose(model.decision_function(LINE), LINE[:, 0])
    assert model.predict(LINE).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "labels",
    [
        [-7, 0, 2**60],
        [1.0, 2.0, 10.0],
        ["$x$", "=1+1", "a,b"],
        np.array([1, 2, 200], np.uint8),
        np.array(["10", "9", "é"], object),
        np.array(["a", "b", "c"], np.dtypes.StringDType()),
        pd.Series(["a", "b", "c"], dtype="category", index=[5, 3, 1]),
        pd.Series([1, 2, 3], dtype="Int64"),
        [False, True],
    ],
    ids=lambda labels: str(list(labels)),
)
def test_labels_come_back_as_they_went_in(labels):
    X = np.eye(len(labels))
    model = refsvm.train(X, labels)
    assert model.classes.tolist() == model.predict(X).tolist() == list(labels)
    assert model.score(X, labels) == 1


def test_libsvms_order_is_by_first_appearance_but_plus_one_first():
    for y, classes in ([3, 1, 2], [3, 1, 2]), ([-1, 1, 1], [1, -1]), ([0, 1, 1], [0, 1]):
        model = refsvm.train(np.eye(3), y, label_order="libsvm", C=10)
        assert model.classes.tolist() == classes
        assert model.predict(np.eye(3)).tolist() == y


def test_a_row_of_weight_zero_is_no_first_appearance():
    model = refsvm.train(np.eye(3), [5, 7, 5], sample_weight=[0, 1, 1], label_order="libsvm")
    assert model.classes.tolist() == [7, 5]


def test_each_pair_is_the_binary_machine_of_its_rows(train):
    X, y, keywords = make_problem("c_svc", "rbf", classes=3)
    model = train(X, y, tol=1e-9, **keywords)
    for column, pair in enumerate([(0, 1), (0, 2), (1, 2)]):
        rows = np.flatnonzero(np.isin(y, pair))
        alone = train(X[rows], y[rows], tol=1e-9, **keywords)
        assert_array_equal(model.solutions[column].rows, rows)
        assert_allclose(
            model.decision_function(X)[:, column], alone.decision_function(X), atol=1e-7
        )
    union = set().union(*(s.rows[s.alpha > 0].tolist() for s in model.solutions))
    assert model.support.tolist() == sorted(union)
    assert_array_equal(model.support_vectors, X[model.support])


@pytest.mark.parametrize(
    ("y", "label_order", "winner"),
    [
        ([0, 1], "sorted", 0), ([1, 0], "sorted", 0), ([2, 0, 1], "sorted", 0),
        ([0, 1], "libsvm", 1), ([1, 0], "libsvm", 0), ([2, 0, 1], "libsvm", 1),
    ],
)  # fmt: skip
def test_who_wins_at_a_decision_value_of_zero(y, label_order, winner):
    model = refsvm.train(np.eye(len(y)), y, kernel="linear", label_order=label_order)
    origin = np.zeros((1, len(y)))
    assert not model.decision_function(origin).any()
    assert model.predict(origin).tolist() == [winner]


def test_support_counts_rows_of_weight_zero(train):
    model = train([[9], [-1], [1]], [0, 0, 1], sample_weight=[0, 1, 1], kernel="linear")
    assert model.support.tolist() == [1, 2]
    assert_allclose(model.decision_function(LINE), LINE[:, 0])


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize(
    "steps", [{}, {"scale": "standard"}, {"scale": "minmax", "pca": 4}], ids=str
)
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_weights_equal_repeated_rows(train, svm_type, steps, storage):
    X, y, keywords = make_problem(svm_type, "rbf", storage, rows=24)
    keywords |= {"gamma": "scale", "tol": 1e-9, **steps}
    if svm_type.endswith("svc"):
        keywords["class_weight"] = "balanced"
    weights = np.resize([2, 1, 0, 3], len(y))
    repeated = np.repeat(np.arange(len(y)), weights)
    weighted = train(X, y, sample_weight=weights, **keywords)
    copied = train(X[repeated], y[repeated], **keywords)
    assert weighted.machine.kernel.gamma == pytest.approx(copied.machine.kernel.gamma)
    assert weighted.solutions[0].obj == pytest.approx(copied.solutions[0].obj)
    assert_allclose(weighted.decision_function(X), copied.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_a_row_of_weight_zero_is_left_out_of_everything(svm_type):
    X, y, keywords = make_problem(svm_type, "rbf")
    keywords |= {"gamma": "scale", "scale": "standard", "probability": True}
    kept = np.arange(len(y)) % 4 != 1
    wild = np.where(kept[:, None], X, 1e6)
    weighted = refsvm.train(wild, y, sample_weight=kept, **keywords)
    without = refsvm.train(X[kept], y[kept], **keywords)
    assert_array_equal(weighted.support, np.flatnonzero(kept)[without.support])
    assert_allclose(weighted.decision_function(X), without.decision_function(X), atol=1e-9)
    if svm_type.endswith("svr"):
        assert weighted.noise_scale == pytest.approx(without.noise_scale)
    else:
        assert_allclose(weighted.predict_proba(X), without.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("label_order", ["sorted", "libsvm"])
def test_a_class_of_weight_zero_is_left_out(train, label_order):
    X, y, keywords = make_problem("c_svc", "rbf", classes=3)
    keywords |= {"scale": "standard", "probability": True, "label_order": label_order}
    without = train(X[y != 1], y[y != 1], **keywords)
    for weights in ({"class_weight": {1: 0}}, {"sample_weight": y != 1}):
        model = train(X, y, **weights, **keywords)
        assert_array_equal(model.classes, without.classes)
        assert_allclose(model.predict_proba(X), without.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("svm_type", ["c_svc", "nu_svc"])
def test_class_weights_are_row_weights(train, svm_type):
    X, y, _ = make_problem(svm_type, "rbf")
    keywords = {"svm_type": svm_type, "nu": 0.4}
    weighted = train(X, y, class_weight={1: 3}, **keywords).decision_function(X)
    by_row = train(X, y, sample_weight=1 + 2 * y, **keywords).decision_function(X)
    assert_array_equal(weighted, by_row)
    assert weighted.mean() > train(X, y, **keywords).decision_function(X).mean() + 0.1


def test_balanced_gives_each_class_the_same_total():
    X, y = make_problem("c_svc", "rbf", rows=12)[0], np.repeat(["a", "b"], [9, 3])
    model = refsvm.train(X, y, class_weight="balanced", C=1e-3)
    assert_allclose(model.solutions[0].alpha, 1e-3 * np.where(y == "a", 6 / 9, 6 / 3))


def test_fractional_labels_suggest_regression(train):
    with pytest.raises(InputError, match=r"y\[0\] is 0.5.*regression"):
        train(np.eye(3), [0.5, 1.7, 2.31])
