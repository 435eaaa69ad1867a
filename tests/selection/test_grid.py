"""A grid is the table of its cells' cross-validations."""

import itertools

import numpy as np
import pytest
from sklearn.datasets import load_iris

import refsvm
from refsvm import powers_of_two
from refsvm.selection import paths, walk, workspace
from tests.memory import peak_bytes

pytestmark = pytest.mark.filterwarnings("error")


def test_ranges_include_their_end():
    assert np.log2(powers_of_two(-5, 15, 2)).tolist() == list(range(-5, 16, 2))
    assert powers_of_two(3, -1, -2).tolist() == [8, 2, 0.5]
    fractional = powers_of_two(-8, 8, 0.8)
    assert (len(fractional), fractional[10], fractional[-1]) == (21, 1, 256)
    assert len(powers_of_two(0, 0.3, 0.1)) == 4


@pytest.mark.parametrize("range_", [(0, 1, 0), (0, 1, -1), (0, 5000, 1), (0, 1, 1e-320)])
def test_impossible_ranges(range_):
    with pytest.raises(refsvm.InputError):
        powers_of_two(*range_)


@pytest.mark.parametrize("cv", [3, "loo"])
@pytest.mark.parametrize(
    ("axes", "keywords"),
    [
        ({"gamma": [1, 0.1, "scale"], "C": [100, 0.1, 1e4, 1, np.inf]}, {}),
        ({"C": [1, 1e3, 1e4], "scale": [None, "standard"], "kernel": ["linear", "rbf"]}, {}),
        ({"nu": [0.4, 0.7], "gamma": [0.1, 1]}, {"svm_type": "nu_svc"}),
        ({"C": [1, 1e3, 1e4], "epsilon": [0.1, 0.6]}, {"svm_type": "epsilon_svr", "gamma": 2}),
        ({"nu": [0.3, 0.6], "C": [1, 10]}, {"svm_type": "nu_svr", "scale": "standard"}),
    ],
)
def test_each_cell_is_its_own_cross_validation(blobs, curve, axes, keywords, cv, either_start):
    X, y = (a[:24] for a in (curve if "svr" in keywords.get("svm_type", "") else blobs(24, 3)))
    grid = refsvm.grid_search(X, y, axes, cv, tol=1e-7, **keywords)
    cells = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    alone = [refsvm.cross_validate(X, y, cv, tol=1e-7, **keywords, **cell).score for cell in cells]
    assert grid.scores.shape == tuple(map(len, axes.values()))
    np.testing.assert_allclose(grid.scores.ravel(), alone, rtol=1e-4)
    assert grid.best_score == (np.max if grid.measure.greater_is_better else np.min)(grid.scores)
    again = refsvm.cross_validate(X, y, cv, **grid.best_params)
    np.testing.assert_allclose(grid.predictions, again.predictions, atol=1e-4)


def test_ties_go_to_the_smallest_c_then_the_smallest_gamma():
    X, y = np.repeat([[0.0], [1.0]], 10, axis=0), np.repeat([0, 1], 10)
    grid = refsvm.grid_search(X, y, {"gamma": [4, 1, 2], "C": [8, 2, 4]})
    assert (grid.scores == 1).all()
    assert grid.best_params == {"C": 2, "gamma": 1}


def test_a_solution_without_bounded_variables_is_not_solved_again(blobs, monkeypatch):
    solves, solve = [], walk.solve
    monkeypatch.setattr(walk, "solve", lambda *a: solves.append(a[2].C) or solve(*a))
    refsvm.grid_search(*blobs(), {"C": [1e3, 1e4, 1e5]}, gamma=2)
    assert solves == [1e3] * 5


def test_a_fold_is_prepared_once_for_all_gammas(blobs, monkeypatch):
    calls, prepare = [], workspace.prepare
    monkeypatch.setattr(workspace, "prepare", lambda *a: calls.append(1) or prepare(*a))
    refsvm.grid_search(*blobs(), {"gamma": [0.1, 1, 10]}, pca=2)
    assert len(calls) == 5


def test_an_unsolvable_cell_is_marked(dense):
    with pytest.warns(refsvm.ConvergenceWarning, match="2 of 3 cells"):
        grid = refsvm.grid_search(
            *dense("heart_scale"), {"nu": [0.1, 0.5, 0.99]}, svm_type="nu_svc", kernel="linear"
        )
    assert grid.converged.tolist() == (~np.isnan(grid.scores)).tolist() == [False, True, False]
    assert "too small" in grid.marks[0] and "infeasible" in grid.marks[2]
    assert grid.best_params["nu"] == 0.5
    assert "- no model" in str(grid)


def test_an_unconverged_cell_does_not_win(dense):
    axes = {"tol": [1e-9, 1e9]}  # the second is met at once, by a model that knows nothing
    with pytest.warns(refsvm.ConvergenceWarning, match="cannot win"):
        grid = refsvm.grid_search(*dense("heart_scale"), axes, max_iter=60)
    assert grid.scores[0] > grid.scores[1] == grid.best_score
    assert "%*" in str(grid)


def test_wild_cells_converge_or_are_marked(either_start):
    axes = {"gamma": [0.01, 4000, 1e100]}
    with pytest.warns(refsvm.ConvergenceWarning):
        grid = refsvm.grid_search(*load_iris(return_X_y=True), axes, kernel="poly", degree=7)
    assert grid.converged[0] and "overflow" in grid.marks[2]
    assert grid.marks[1] or grid.scores[1] > 0.9


def test_a_path_is_given_up_once_the_default_budget_runs_out(blobs, monkeypatch):
    solve = walk.solve

    def with_a_small_budget(kernel, duals, parameters, settings, *previous):
        return solve(kernel, duals, parameters, walk.replace(settings, max_iter=2), *previous)

    monkeypatch.setattr(walk, "solve", with_a_small_budget)
    with pytest.warns(refsvm.ConvergenceWarning, match="the best cell is one of them"):
        grid = refsvm.grid_search(*blobs(), {"C": [1, 10, 100]})
    assert np.isnan(grid.scores).tolist() == [False, True, True]


def test_a_spent_time_limit_still_gives_a_marked_result(blobs):
    with pytest.warns(refsvm.ConvergenceWarning, match="time limit"):
        grid = refsvm.grid_search(*blobs(), {"C": [1, 2], "gamma": [1, 2]}, time_limit=1e-9)
    assert np.count_nonzero(~np.isnan(grid.scores)) == 1


def test_predictions_are_not_kept_for_every_cell(monkeypatch):
    X = np.random.default_rng(0).normal(size=(20_000, 1))
    monkeypatch.setattr(paths, "PATH_VALUES", 1)
    axes, splits = {"C": np.arange(1, 201)}, [(range(5), range(20_000))]
    peak = peak_bytes(refsvm.grid_search, X, X[:, 0], axes, splits, svm_type="nu_svr", n_jobs=1)
    assert peak < 200 * X.nbytes / 3


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ([1, 2], "must map"),
        ({"gama": [1]}, "did you mean 'gamma'"),
        ({"C": 1}, "list of values"),
        ({"C": []}, "no values"),
        ({"C": [1, -1]}, "C must be"),
        ({"n_jobs": [1]}, "cannot be searched"),
        ({"tol": [0.1]}, "both in the grid"),
        ({"C": range(1, 1000), "gamma": range(1, 1000)}, "grid cells"),
        ({"C": itertools.count(1)}, "grid cells"),
        ({"svm_type": ["c_svc", "nu_svr"]}, "different data"),
    ],
)
def test_refusals(blobs, axes, message):
    with pytest.raises(refsvm.InputError, match=message):
        refsvm.grid_search(*blobs(), axes, tol=0.01)


def test_a_path_lets_go_of_its_earlier_solutions():
    random, y = np.random.default_rng(0), np.arange(2400) % 40
    X, split = random.normal(size=(2400, 2)), (np.arange(40, 2400), np.arange(40))

    def peak(values_of_C):
        return peak_bytes(refsvm.grid_search, X, y, {"C": values_of_C}, cv=[split], n_jobs=1)

    peak([0.1])  # pays for the imports
    assert peak([0.1, 0.2, 0.4, 0.8]) < 1.3 * peak([0.1])
