"""`tune`, from raw rows to a model."""

import pickle

import numpy as np
import pandas as pd
import pytest

import refsvm

pytestmark = pytest.mark.filterwarnings("error")


def test_the_practical_guide(dense):
    train, test = dense("svmguide1"), dense("svmguide1.t")

    def right(**keywords):
        return round(4000 * refsvm.train(*train, **keywords).score(*test))

    with pytest.warns(refsvm.DataWarning, match="orders of magnitude"):
        assert right() == 2677  # 66.925%
    # 96.15% is 3,846 rows. One of them has |f| below tol, and is wrong at the exact optimum.
    assert right(scale="minmax") in (3845, 3846)
    assert right(scale="minmax", C=2, gamma=2) == 3875  # 96.875%
    assert refsvm.tune(*train).model.score(*test) >= 0.965


def test_raw_house_prices(dense):
    X, y = dense("cadata.xz")
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [4000])
    # One split in place of five folds, and no fine grid, keep this quick.
    splits = [(range(2000), range(2000, 4000))]
    result = refsvm.tune(X[train], y[train], splits, svm_type="epsilon_svr", refine=False)
    assert result.model.score(X[test], y[test]) >= 0.72


@pytest.mark.parametrize(
    ("keywords", "searched"),
    [
        ({}, ["C", "gamma"]),
        ({"kernel": "poly", "probability": True}, ["C", "gamma"]),
        ({"kernel": "linear", "pca": 2}, ["C"]),
        ({"C": 3, "scale": None}, ["gamma"]),
        ({"svm_type": "nu_svc"}, ["nu", "gamma"]),
        ({"svm_type": "epsilon_svr"}, ["C", "gamma", "epsilon"]),
        ({"svm_type": "nu_svr", "kernel": "linear"}, ["C", "nu"]),
    ],
)
def test_best_params_give_the_model(blobs, curve, keywords, searched):
    X, y = curve if "svr" in keywords.get("svm_type", "") else blobs(60, 3)
    result = refsvm.tune(X, y, 3, **keywords)
    assert [list(grid.axes) for grid in result.grids] == [searched] * 2
    assert keywords.items() <= result.best_params.items()
    again = refsvm.train(X, y, **result.best_params)
    assert again.parameters == result.model.parameters
    assert again.decision_function(X).tolist() == result.model.decision_function(X).tolist()
    assert str(pickle.loads(pickle.dumps(result))) == result.summary()


def test_the_default_grid_and_the_report(blobs, capsys):
    X, y = blobs(61)
    result = refsvm.tune(X, np.array(["a", "b"])[y])
    assert capsys.readouterr() == ("", "scaling: standard\n")
    assert np.log2(result.grids[0].axes["C"]).tolist() == list(range(-5, 16, 2))
    assert np.log2(result.grids[0].axes["gamma"]).tolist() == list(range(-15, 4, 2))
    assert result.best_score == max(grid.best_score for grid in result.grids)
    assert result.baseline == 31 / 61
    assert result.recalls["b"] == np.mean(result.best_grid.predictions[y == 1] == "b")
    assert "baseline" in str(result) and f"b {result.recalls['b']:.2%}" in str(result)


def test_the_fine_grid_reaches_past_the_edge(curve, capsys):
    grid = {"C": [1 / 64, 1 / 16], "epsilon": [0.1]}
    result = refsvm.tune(*curve, grid=grid, svm_type="epsilon_svr", gamma=1, progress=False)
    assert result.grids[0].best_params["C"] == 1 / 16
    assert result.best_params["C"] == 1 / 4
    assert capsys.readouterr() == ("", "")


def test_the_unit_of_the_target_does_not_matter(curve):
    X, y = curve
    small, large = (refsvm.tune(X, y * unit, 3, svm_type="epsilon_svr") for unit in (1e-6, 1e6))
    np.testing.assert_allclose(
        small.model.predict(X) * 1e6, large.model.predict(X) / 1e6, atol=0.01
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_class_with_weak_features_is_still_predicted(seed):
    y = (np.arange(1300) % 20 == 0).astype(int)
    X = np.random.default_rng(seed).normal(size=(1300, 3)) + 0.5 * y[:, None]
    with pytest.warns(refsvm.DataWarning, match="hardly beats the baseline.*balanced weights"):
        result = refsvm.tune(X[:300], y[:300])
    assert (result.measure.name, result.best_params["class_weight"]) == (
        "balanced_accuracy", "balanced"
    )  # fmt: skip
    assert result.model.predict(X[300:])[y[300:] == 1].mean() > 0.1


def test_a_named_score_is_kept():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 10 == 0
    assert "class_weight" not in refsvm.tune(X, y, scoring="accuracy").best_params


def test_wide_data_prefers_the_linear_kernel_on_a_tie():
    y = np.arange(20) % 2
    X = np.random.default_rng(0).normal(size=(20, 50)) + 3 * y[:, None]
    result = refsvm.tune(X, y)
    assert [grid.best_score for grid in result.grids] == [1] * 4
    assert result.best_params["kernel"] == "linear" and "gamma" not in result.best_params
    assert len(refsvm.tune(X, y, kernel="rbf").grids) == 2


def test_a_data_frame_and_a_kernel_matrix(blobs):
    X, y = blobs()
    frame = pd.DataFrame({"size": 1000 * X[:, 0], "colour": np.array(["red", "blue"])[y]})
    assert refsvm.tune(frame, y, 3).model.score(frame, y) == 1
    twins = refsvm.tune(X @ X.T, y, kernel="precomputed", grid={"C": [0.1, 1]}, tol=1e-6)
    linear = refsvm.tune(X, y, kernel="linear", scale=None, grid={"C": [0.1, 1]}, tol=1e-6)
    assert twins.best_params["C"] == linear.best_params["C"]
    assert twins.best_score == linear.best_score


def test_a_time_limit_is_reported(blobs):
    with pytest.warns(UserWarning) as caught:
        result = refsvm.tune(*blobs(), time_limit=1e-9)
    assert any("time limit ended the search" in str(each.message) for each in caught)
    assert len(result.model.predict(blobs()[0])) == 60


def test_one_class_is_refused(blobs):
    with pytest.raises(refsvm.InputError, match="use grid_search"):
        refsvm.tune(*blobs(), svm_type="one_class")


def test_the_search_does_not_undo_the_callers_class_weights(blobs):
    X, y = blobs()
    result = refsvm.tune(X, y, class_weight={0: 1000, 1: 0.001})
    right = result.best_grid.predictions == y
    assert result.best_score == pytest.approx(np.average(right, weights=np.where(y, 0.001, 1000)))
    assert result.recalls[0] == 1


def test_whole_number_prices_are_not_searched_as_classes():
    X = np.random.default_rng(0).normal(size=(80, 2))
    prices = (1e4 * X[:, 0]).round()
    with pytest.raises(refsvm.InputError, match=r"looks like a quantity.*epsilon_svr"):
        refsvm.tune(X, prices)
    assert refsvm.tune(X, prices, svm_type="epsilon_svr", refine=False).model.score(X, prices) > 0.9
