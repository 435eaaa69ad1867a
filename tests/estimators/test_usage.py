"""What the estimators take beyond scikit-learn's, and how they warn and refuse."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.model_selection import GroupKFold, cross_val_predict, cross_val_score

import refsvm
from refsvm import SVC, SVR, TunedSVC, TunedSVR

X, y = load_iris(return_X_y=True)
WORDS = [a + b for a in ("sun", "moon") for b in ("day", "light", "rise", "set", "beam", "lit")]
GRID = {"C": [1.0, 8.0], "gamma": [0.1, 0.5]}


def shared_letters(left, right):
    return np.array([[len(set(a) & set(b)) for b in right] for a in left], float)


@pytest.mark.parametrize("kernel", [refsvm.Spectrum(2), refsvm.Subsequence(2), shared_letters])
@pytest.mark.parametrize("container", [list, pd.Series])
def test_strings(kernel, container):
    labels = pd.Series([word[0] for word in WORDS])
    model = SVC(kernel=kernel, C=10)
    assert_array_equal(cross_val_predict(model, container(WORDS), labels, cv=3), labels)
    restored = pickle.loads(pickle.dumps(clone(model).fit(container(WORDS), labels)))
    assert restored.predict(["moonshine", "sunshine"]).tolist() == ["m", "s"]
    assert restored.classes_.dtype == object


def test_a_precomputed_kernel_is_sliced_on_both_axes():
    by_matrix = cross_val_predict(SVC(kernel="precomputed"), chi2_kernel(X, gamma=0.5), y)
    assert_array_equal(by_matrix, cross_val_predict(SVC(kernel="chi2", gamma=0.5), X, y))


def test_text_columns_are_encoded_and_matched_by_name():
    frame = pd.DataFrame({"width": X[:, 1], "colour": np.array(["red", "green", "blue"])[y]})
    model = SVC(tol=1e-9).fit(frame, y)
    encoded = pd.get_dummies(frame, dtype=float)
    expected = SVC(tol=1e-9).fit(encoded, y).decision_function(encoded)
    assert_allclose(model.decision_function(frame[["colour", "width"]]), expected, atol=1e-6)
    assert (model.feature_names_in_.tolist(), model.n_features_in_) == (["width", "colour"], 2)
    assert cross_val_score(model, frame, y).min() == 1
    with pytest.raises(ValueError, match="colour"):
        model.predict(frame[["width"]])
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_what_read_data_gives_is_taken(tmp_path):
    (tmp_path / "train").write_text("1 1:1 2:1\n-1 1:-1 2:-1\n")
    (tmp_path / "test").write_text("1 1:2\n-1 1:-2\n")
    train, test = (refsvm.read_data(tmp_path / name) for name in ("train", "test"))
    assert SVC().fit(train.X, train.y).score(test.X, test.y) == 1


@pytest.mark.parametrize("category", [ConvergenceWarning, refsvm.ConvergenceWarning])
@pytest.mark.parametrize("model", [SVC(max_iter=2), TunedSVC(max_iter=2, grid=GRID, refine=False)])
def test_an_early_stop_warns_in_both_libraries_classes(model, category):
    with pytest.warns(category) as caught:
        assert clone(model).fit(X, y).fit_status_ == 1
    assert all(issubclass(warning.category, category) for warning in caught)
    assert {warning.filename for warning in caught} == {__file__}


def test_advice_names_scikit_learns_tools():
    with pytest.warns(refsvm.DataWarning, match="StandardScaler"):
        SVC().fit(X * [1, 1, 1, 1e6], y)
    with pytest.raises(ValueError, match=r"NaN.*SimpleImputer"):
        SVC().fit(X, y).predict(X * np.nan)
    with pytest.raises(ValueError, match="SimpleImputer"):
        SVC().fit(pd.DataFrame({"size": [1, np.nan, 2, 3], "kind": list("abab")}), [0, 1, 0, 1])
    with pytest.raises(ValueError, match=r"regression \(SVR\)"):
        SVC().fit(X, X[:, 0])


@pytest.mark.parametrize(
    "bad",
    [
        {"C": -1},
        {"kernel": "rfb"},
        {"max_iter": -2},
        {"decision_function_shape": "all"},
        {"class_weight": {5: 2}},
    ],
)
def test_a_bad_parameter_is_named_and_leaves_the_estimator_unfitted(bad):
    model = SVC().fit(X, y).set_params(**bad)
    with pytest.raises(ValueError, match=next(iter(bad))):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert not hasattr(model, "support_")


def test_probabilities_need_a_fit_that_asked_for_them():
    with pytest.raises(NotFittedError, match="probability=False"):
        SVC().fit(X, y).set_params(probability=True).predict_proba(X)


def test_verbose_prints_the_log(capsys):
    model = SVR(verbose=True).fit(X, y)
    assert f"nSV = {len(model.support_)}" in capsys.readouterr().out


@pytest.mark.parametrize(("tuned", "svm_type"), [(TunedSVC, "c_svc"), (TunedSVR, "epsilon_svr")])
def test_tuned_estimators_give_what_tune_gives(tuned, svm_type):
    groups, settings = np.arange(len(y)) % 10, {"grid": GRID, "cv": GroupKFold(3), "pca": 2}
    model = tuned(**settings).fit(X, y, groups=groups)
    result = refsvm.tune(X, y, svm_type=svm_type, groups=groups, **settings)
    assert model.best_params_.items() >= result.best_params.items()
    assert model.best_score_ == result.best_score
    assert len(model.tuning_.grids) == len(result.grids)
    assert_array_equal(model.predict(X), result.model.predict(X))


def test_a_tuned_estimator_keeps_a_given_parameter_fixed():
    model = TunedSVC(C=3.0).fit(X, y)
    assert model.best_params_["C"] == 3
    assert model.best_score_ > 0.93


def test_a_grid_may_name_parameters_that_have_defaults():
    grid = {"degree": [1, 2], "scale": [None, "standard"], "C": [1.0]}
    model = TunedSVC(kernel="poly", gamma=0.1, grid=grid, refine=False).fit(X, y)
    assert model.tuning_.grids[0].scores.size == 4
    assert TunedSVC(scale=None, grid=GRID, refine=False).fit(X, y).best_params_["scale"] is None


def test_joblibs_thread_limit_binds_in_its_workers():
    from joblib import Parallel, delayed, parallel_config

    def threads_of_a_fit():
        from refsvm.core.parallel import start_call

        return start_call(refsvm.SVC().fit([[0], [1]], [0, 1]).model_.execution).threads

    with parallel_config("loky", inner_max_num_threads=1):
        assert Parallel(n_jobs=2)([delayed(threads_of_a_fit)()]) == [1]


def test_without_scikit_learn_the_extra_is_named():
    script = "import sys; sys.modules['sklearn'] = None; from refsvm import SVC"
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    last_line = finished.stderr.splitlines()[-1]
    assert "MissingExtraError" in last_line
    assert "refsvm[sklearn]" in last_line
