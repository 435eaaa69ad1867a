"""scikit-learn's own checks, and its meta-estimators around ours."""

import inspect
import pickle

import numpy as np
import pytest
from sklearn import svm
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks as checks

from refsvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TunedSVC, TunedSVR

PLAIN = [SVC(), NuSVC(nu=0.3), SVR(), NuSVR(), OneClassSVM()]
SMALL_SEARCH = {"grid": {"C": [1.0, 8.0], "gamma": [0.1]}, "refine": False, "cv": 3, "n_jobs": 1}
ALL = [*PLAIN, TunedSVC(**SMALL_SEARCH), TunedSVR(epsilon=0.1, **SMALL_SEARCH)]
IRIS = load_iris(return_X_y=True)


def name(estimator):
    return type(estimator).__name__


@pytest.mark.filterwarnings("ignore::refsvm.DataWarning", "ignore::refsvm.ConvergenceWarning")
@pytest.mark.parametrize("estimator", ALL, ids=name)
def test_check_estimator(estimator):
    results = checks.check_estimator(
        clone(estimator).set_params(tol=1e-10), on_fail=None, on_skip=None
    )
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if isinstance(estimator, NuSVC):  # the check's weights of 1000 to 0.0001 leave no such nu
        assert "infeasible" in str(failures.pop("check_class_weight_classifiers"))
    assert not failures
    passed = {r["check_name"] for r in results if r["status"] == "passed"}
    assert {
        f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")
    } < passed
    checks.check_dataframe_column_names_consistency(name(estimator), estimator)


@pytest.mark.parametrize(
    ("tuned", "check"),
    [
        (TunedSVC, checks.check_class_weight_classifiers),
        (TunedSVC, checks.check_sample_weight_equivalence_on_dense_data),
        (TunedSVR, checks.check_sample_weight_equivalence_on_dense_data),
    ],
)
def test_the_checks_that_depend_on_the_grid_pass_with_the_full_search(tuned, check):
    check(tuned.__name__, tuned(tol=1e-10))


@pytest.mark.parametrize("estimator", PLAIN, ids=name)
def test_parameters_and_defaults_are_scikit_learns(estimator):
    theirs = getattr(svm, name(estimator))().get_params()
    if "probability" in theirs:
        theirs["probability"] = False
    assert type(estimator)().get_params() == {**theirs, "n_jobs": None}
    assert set(inspect.signature(type(estimator)).parameters) == {*theirs, "n_jobs"}


def test_parameters_copied_from_scikit_learn_work():
    model = SVC(**svm.SVC(C=3).get_params()).fit(*IRIS)
    assert not hasattr(model, "predict_proba")
    assert model.model_.calibration is None
    assert repr(SVC(C=3)) == "SVC(C=3)"


@pytest.mark.parametrize("estimator", ALL, ids=name)
def test_in_a_pipeline_in_a_grid_search(estimator):
    X, y = IRIS
    grid, scoring, least = {f"{name(estimator).lower()}__kernel": ["rbf"]}, None, 0.85
    if isinstance(estimator, OneClassSVM):
        grid, scoring, y = {"oneclasssvm__nu": [0.9, 0.05]}, "accuracy", np.ones(len(y))
        least = 0.75
    order = np.random.default_rng(0).permutation(len(y))
    pipeline = make_pipeline(StandardScaler(), estimator)
    search = GridSearchCV(pipeline, grid, scoring=scoring, cv=3, error_score="raise")
    assert search.fit(X[order], y[order]).best_score_ > least
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize("estimator", list(filter(is_classifier, ALL)), ids=name)
@pytest.mark.parametrize("ensemble", [True, False])
def test_in_calibrated_classifier_cv(estimator, ensemble):
    X, y = IRIS
    shares = CalibratedClassifierCV(estimator, cv=3, ensemble=ensemble).fit(X, y).predict_proba(X)
    assert np.mean(shares.argmax(axis=1) == y) > 0.9
