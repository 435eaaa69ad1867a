"""Cross-validation gives what separate fits on each fold give."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import model_selection
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import refsvm
from refsvm.selection import leave_one_out

pytestmark = pytest.mark.filterwarnings("error")


def separate_fits(X, y, folds, method="predict", sample_weight=None, **keywords):
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    result = np.empty(len(y))
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        model = refsvm.train(X[train], y[train], sample_weight=weights[train], **keywords)
        result[test] = getattr(model, method)(X[test])
    return result


@pytest.mark.parametrize("name", ["heart_scale", "vehicle.scale", "abalone_scale"])
def test_held_out_predictions_are_those_of_a_scikit_learn_pipeline(dense, name):
    X, y = (each[:400] for each in dense(name))
    is_regression = name == "abalone_scale"
    splitter = model_selection.KFold(4, shuffle=True, random_state=0)
    settings = {"C": 4, "gamma": 0.1, "tol": 1e-6}
    machine = (SVR if is_regression else SVC)(**settings)
    pipeline = make_pipeline(StandardScaler(), PCA(5), machine)
    theirs = model_selection.cross_val_predict(pipeline, X, y, cv=splitter)
    svm_type = "epsilon_svr" if is_regression else "c_svc"
    ours = refsvm.cross_validate(
        X, y, splitter, svm_type=svm_type, scale="standard", pca=5, **settings
    )
    np.testing.assert_allclose(ours.predictions, theirs, atol=1e-3)
    expected = np.mean((theirs - y) ** 2) if is_regression else np.mean(theirs == y)
    assert ours.score == pytest.approx(expected, rel=1e-4)


def test_leave_one_out_on_splice(dense):
    result = refsvm.cross_validate(*dense("splice.xz"), "loo", C=8, gamma=2**-7)
    assert result.score == 0.885


SETTINGS = [
    {},
    {"C": 0.001},  # no free support vector
    {"scale": "standard", "pca": 2},
    {"gamma": "scale"},
    {"class_weight": "balanced"},
    {"kernel": "sigmoid", "gamma": 0.5, "C": 10},
    {"kernel": lambda a, b: (a @ b.T + 1) ** 2},
    {"C": np.inf, "gamma": 1},
    {"svm_type": "nu_svc"},
    {"svm_type": "one_class", "nu": 0.31},
    {"svm_type": "epsilon_svr", "epsilon": 0.4},
    {"svm_type": "epsilon_svr", "C": 0.001, "epsilon": 0.5},
    {"svm_type": "nu_svr", "scale": "minmax"},
]


@pytest.mark.parametrize("cv", [3, "loo"])
@pytest.mark.parametrize("keywords", SETTINGS, ids=lambda keywords: ",".join(keywords))
def test_decisions_are_those_of_separate_fits(blobs, curve, keywords, cv, either_start):
    X, y = (each[:31] for each in (curve if "svr" in keywords.get("svm_type", "") else blobs()))
    y = 2 * y - 1
    result = refsvm.cross_validate(X, y, cv, tol=1e-9, **keywords)
    expected = separate_fits(X, y, result.folds, "decision_function", tol=1e-9, **keywords)
    np.testing.assert_allclose(result.decisions, expected, atol=1e-6)
    assert result.converged


@pytest.mark.parametrize("cv", [4, "loo"])
@pytest.mark.parametrize("keywords", [{}, {"probability": True}, {"label_order": "libsvm"}])
def test_three_weighted_classes(blobs, cv, keywords, either_start):
    X, y = blobs(30, 3)
    weights = np.arange(30) % 4.0
    result = refsvm.cross_validate(X, y, cv, sample_weight=weights, tol=1e-8, **keywords)
    expected = separate_fits(X, y, result.folds, sample_weight=weights, tol=1e-8, **keywords)
    assert result.predictions.tolist() == expected.tolist()
    assert result.score == pytest.approx(np.average(expected == y, weights=weights))


def test_leave_one_out_refits_only_support_vectors(blobs, monkeypatch):
    X, y = blobs()
    refits, refit = [], leave_one_out._refit
    monkeypatch.setattr(leave_one_out, "_refit", lambda *a: refits.append(1) or refit(*a))
    refsvm.cross_validate(X, y, model_selection.LeaveOneOut(), kernel="linear")
    assert len(refits) == len(refsvm.train(X, y, kernel="linear").support) < len(y)


@pytest.mark.parametrize("cv", [5, "loo"])
def test_every_form_of_data(blobs, cv):
    X, y = blobs()
    expected = refsvm.cross_validate(X, y, cv, kernel="linear", tol=1e-8).decisions
    for form, kernel in ((X @ X.T, "precomputed"), (csr_array(X), "linear")):
        found = refsvm.cross_validate(form, y, cv, kernel=kernel, tol=1e-8).decisions
        np.testing.assert_allclose(found, expected, atol=1e-5)
    oracle = refsvm.cross_validate(X, y, cv, kernel="linear", tol=1e-5, solver="reference")
    np.testing.assert_allclose(oracle.decisions, expected, atol=1e-3)
    words, labels = ["abab" * n for n in range(1, 6)] + ["cdc" * n for n in range(1, 6)], "x" * 5
    result = refsvm.cross_validate(words, [*labels, *"yyyyy"], cv, kernel=refsvm.Spectrum(2))
    assert "".join(result.predictions) == "xxxxxyyyyy"


def test_folds_are_stratified_and_seeded(blobs):
    X, y = blobs(60, 3)
    first, again, other = (refsvm.cross_validate(X, y, seed=seed).folds for seed in (1, 1, 2))
    assert (np.bincount(3 * first + y) == 4).all()
    assert first.tolist() == again.tolist() != other.tolist()
    either = [refsvm.cross_validate(X, -y, label_order=order) for order in ("sorted", "libsvm")]
    assert either[0].folds.tolist() == either[1].folds.tolist()


def test_a_row_of_weight_zero_changes_nothing(blobs):
    X, y = blobs()
    kept = np.arange(60) % 7 > 0
    weighted = refsvm.cross_validate(X, y, sample_weight=kept, scale="standard", tol=1e-8)
    without = refsvm.cross_validate(X[kept], y[kept], scale="standard", tol=1e-8)
    np.testing.assert_allclose(weighted.decisions[kept], without.decisions, atol=1e-6)
    assert weighted.score == without.score


@pytest.mark.parametrize(("cv", "count"), [(3, 3), ("loo", 9), (model_selection.GroupKFold(4), 4)])
def test_groups_stay_together(blobs, cv, count):
    groups = np.array(list("abcdefghi"))[np.arange(60) // 7]
    folds = refsvm.cross_validate(*blobs(), cv, groups=groups).folds
    assert len(set(zip(groups, folds, strict=True))) == 9
    assert len(set(folds)) == count


def test_splits_may_skip_and_repeat_rows(blobs):
    X, y = blobs()
    splits = [(range(20), [41, 40]), (np.arange(60) < 30, [40, 50])]
    result = refsvm.cross_validate(X, y, splits, tol=1e-8)
    assert (result.rows.tolist(), result.folds.tolist()) == ([40, 40, 41, 50], [0, 1, 0, 1])
    expected = refsvm.train(X[:20], y[:20], tol=1e-8).decision_function(X[40:42])
    np.testing.assert_allclose(result.decisions[[0, 2]], expected, atol=1e-6)


@pytest.mark.parametrize("cv", [5, "loo"])
@pytest.mark.parametrize("others", [["a"] * 9, ["a", "b", "b"] * 3])
def test_a_class_of_one_row_is_named(blobs, cv, others):
    with pytest.warns(refsvm.DataWarning, match="class 'Rare' .1 of 10 rows"):
        result = refsvm.cross_validate(blobs(10)[0], [*others, "Rare"], cv, C=100)
    assert result.predictions[-1] in others


def test_one_class_scores_the_share_inside(blobs):
    X, y = blobs()
    result = refsvm.cross_validate(X, svm_type="one_class", nu=0.2)
    assert 0 < result.score == np.mean(result.predictions == 1) < 0.8
    with pytest.warns(refsvm.DataWarning, match="every row as inside"):
        assert refsvm.cross_validate(X, y, svm_type="one_class", nu=0.2).score == result.score


def test_an_unconverged_fold_is_reported(blobs):
    with pytest.warns(refsvm.ConvergenceWarning, match="iteration budget"):
        assert not refsvm.cross_validate(*blobs(), max_iter=2).converged


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cv": 1}, "from 2 to"),
        ({"cv": 61}, "61 folds need 61 rows"),
        ({"cv": "all"}, "'loo'"),
        ({"cv": []}, "no splits"),
        ({"cv": [1, 2]}, "item 0 is no pair"),
        ({"cv": [([0, 1], [60])]}, "test rows of split 0 must be indices"),
        ({"cv": [([], [1])]}, "training rows of split 0 are empty"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"groups": np.arange(60) % 2}, "5 folds need 5 groups"),
        ({"groups": np.arange(60), "cv": [([0, 1], [2])]}, "no effect"),
        ({"scoring": "acuracy"}, "did you mean 'accuracy'"),
        ({"scoring": "mse"}, "scoring for classes"),
        ({"scoring": "roc_auc", "cv": "loo"}, "fewer folds"),
        ({"scoring": lambda model, X, y: 0}, "y_true, y_predicted"),
        ({"scoring": lambda a, b: 0, "sample_weight": np.arange(60)}, "take sample_weight"),
        ({"sample_weight": np.arange(60) % 2}, "only one class"),
        ({"class_weight": {0: 0}}, "only one class"),
        ({"svm_type": "nu_svc", "kernel": "linear", "nu": 0.01}, "too small"),
        ({"resume": True}, "name of a folder"),
    ],
)
def test_refusals(blobs, keywords, message):
    with pytest.raises(refsvm.InputError, match=message):
        refsvm.cross_validate(*blobs(), **keywords)
