"""Problems on which floating point decides whether the answer is right."""

import math
import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import refsvm
from refsvm import ConvergenceWarning, DataWarning, UnsolvableError
from refsvm.core import training
from refsvm.records.problem import Status
from refsvm.reference import smo
from tests.agreement.planting import plant, sound_solve
from tests.agreement.problems import make_problem

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.filterwarnings("ignore::refsvm.RefsvmWarning")
def test_two_rows_with_a_huge_polynomial_kernel(train):
    X = [[1, 99999], [2, 99999]]
    model = train(X, [0, 1], kernel="poly", degree=2, gamma=0.5)
    assert model.predict(X).tolist() == [0, 1]
    assert model.solutions[0].iterations < 10


def test_one_class_with_a_tiny_nu_takes_its_steps(train):
    X = [[0], [0.1], [0.2]]
    model = train(X, svm_type="one_class", gamma=1 / 3, nu=0.02)
    left, middle, right = model.decision_function(X)
    assert middle > 1e-4 > max(left, right)
    assert model.predict(X).tolist() == [1, 1, 1]
    assert model.predict([[-0.01], [0.21]]).tolist() == [-1, -1]


@pytest.mark.parametrize("nu", [0.01, 0.5, 1])
@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize("row", [[0, 0], [0.3, 7]])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "additive_chi2"])
def test_equal_rows_are_all_on_the_boundary_and_so_inside(train, kernel, row, rows, nu):
    model = train([row] * rows, svm_type="one_class", kernel=kernel, nu=nu)
    assert model.predict([row]).tolist() == [1]


def test_with_nu_one_only_the_innermost_row_is_inside(train):
    X = [[-1], [0], [1]]
    assert train(X, svm_type="one_class", nu=1).predict(X).tolist() == [-1, 1, -1]


@pytest.mark.parametrize("kernel", ["rbf", "chi2", "intersection"])
def test_one_class_leaves_outside_only_rows_at_their_bound(kernel):
    for seed in range(30):
        X = np.random.default_rng(seed).random((100, 20)) + seed % 2 * 1000
        model = refsvm.train(X, svm_type="one_class", kernel=kernel)
        below_bound = X[model.solutions[0].alpha < 1]
        assert (model.predict(below_bound) == 1).all()
        assert (model.predict(csr_array(below_bound)) == 1).all()


def test_a_wild_bound_on_rounding_does_not_move_the_boundary(heart, monkeypatch):
    expected = refsvm.train(heart[0], svm_type="one_class")
    plant(monkeypatch, lambda *given: replace(sound_solve(*given), rounding=1e30))
    model = refsvm.train(heart[0], svm_type="one_class")
    assert model.rho == pytest.approx(expected.rho, abs=2e-3)


def test_an_offset_does_not_change_the_rbf_kernel(train):
    X, y, keywords = make_problem("c_svc", "rbf")
    X = (X * 2**20).round() / 2**20  # so that the sums below are exact
    shifted = X + np.eye(X.shape[1])[0] * 1e8
    expected = train(X, y, tol=1e-9, **keywords).decision_function(X)
    for rows in (shifted, csr_array(shifted)):
        model = train(rows, y, tol=1e-9, **keywords)
        assert_allclose(model.decision_function(rows), expected, atol=1e-7)


def test_one_huge_column_converges_or_is_named(train, solver):
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 20))
    y = X[:, 0] + X[:, 1] + random.normal(size=500) > 0
    X[:, 6] *= 1e5
    with pytest.warns(refsvm.RefsvmWarning) as caught:
        model = train(X, y, kernel="linear", max_iter=500 if solver == "reference" else None)
    assert [w.category for w in caught] == [DataWarning, ConvergenceWarning][: 2 - model.converged]
    assert all("column 7 far outweighs" in str(w.message) for w in caught)
    assert not model.converged or refsvm.certify(model, X, y).ok


def test_kernel_overflow_is_named(train):
    with pytest.raises(refsvm.KernelOverflowError, match="kernel overflow"):
        train([[1e200], [-1e200]], [0, 1], kernel="poly")
    with pytest.raises(refsvm.KernelOverflowError, match="kernel overflow"):
        train([[1], [-1]], [0, 1], kernel="poly").predict([[1e200]])


def test_duplicates_with_opposite_labels_converge(train):
    X, y, keywords = make_problem("c_svc", "rbf")
    X, y = np.vstack((X, X)), np.concatenate((y, 1 - y[:5], y[5:]))
    model = train(X, y, **keywords)
    assert model.converged
    assert refsvm.certify(model, X, y).ok


@pytest.mark.parametrize("name", ["model", "model.npz"])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_regression_inside_its_tube_needs_no_support_vector(train, tmp_path, name, kernel):
    X = [[0], [1], [2]]
    model = train(X, [1, 1, 1.1], svm_type="epsilon_svr", epsilon=0.5, kernel=kernel)
    assert len(model.support) == 0
    model.save(tmp_path / name)
    for each in (model, refsvm.load_model(tmp_path / name)):
        assert_allclose(each.predict(X), [1.05] * 3)


def test_an_infeasible_nu_is_refused_before_any_kernel_work(train, monkeypatch):
    X, y = np.arange(10.0)[:, None], [0] * 9 + [1]
    assert train(X, y, svm_type="nu_svc", nu=0.2).converged
    monkeypatch.delattr(training, "training_kernel")
    with pytest.raises(UnsolvableError, match=r"nu = 0\.5 is infeasible.* at most 0\.2,"):
        train(X, y, svm_type="nu_svc", nu=0.5)
    with pytest.raises(UnsolvableError, match="for classes 'a' and 'c'"):
        train(X, list("aaaaabbbbc"), svm_type="nu_svc", nu=0.35)


def test_a_nu_too_small_for_a_margin_is_refused(train, heart):
    with pytest.raises(UnsolvableError, match=r"nu = 0\.1 is too small to leave a margin"):
        train(*heart, svm_type="nu_svc", kernel="linear", nu=0.1)


@pytest.mark.parametrize("tol", [0.2, 0.5, 3])
def test_a_loose_tolerance_is_not_taken_for_a_lost_margin(train, heart, tol):
    for keywords in ({"svm_type": "nu_svc", "nu": 0.3}, {"C": math.inf, "gamma": 1}):
        model = train(*heart, tol=tol, **keywords)
        assert model.converged
        assert model.score(*heart) > 0.85


@pytest.mark.parametrize("unit", [1e-50, 1e8, 1e50])
def test_linear_nu_svc_does_not_depend_on_the_unit(train, unit):
    X, y, keywords = make_problem("nu_svc", "linear", rows=20, width=3, density=1)
    model = train(X * unit, y, tol=1e-8, **keywords)
    assert model.converged
    expected = train(X, y, tol=1e-8, **keywords).decision_function(X)
    assert_allclose(model.decision_function(X * unit), expected, atol=1e-5)


def test_all_rounds_of_a_rescaled_solve_share_the_default_budget(heart, monkeypatch):
    keywords = {"svm_type": "nu_svc", "nu": 0.15, "solver": "reference", "tol": 0.1}
    needed = refsvm.train(*heart, **keywords).solutions[0].iterations
    monkeypatch.setattr(smo, "DEFAULT_MAX_ITER", needed - 1)
    with pytest.warns(ConvergenceWarning, match="iteration budget"):
        assert refsvm.train(*heart, **keywords).solutions[0].iterations == needed - 1


def test_the_native_rounds_are_given_what_is_left(heart, monkeypatch):
    rounds = []

    def watched(kernel, problem, settings):
        solution = sound_solve(kernel, problem, settings)
        rounds.append((settings.max_iter, solution.iterations))
        return solution

    plant(monkeypatch, watched)
    refsvm.train(*heart, svm_type="nu_svc", nu=0.15)
    budgets, spent = np.array(rounds).T
    assert len(rounds) > 1
    assert_array_equal(budgets[1:], (budgets - spent)[:-1])


@pytest.mark.parametrize("size", [1, 1e10])
@pytest.mark.parametrize("keywords", [{"svm_type": "nu_svc", "nu": 0.1}, {"C": math.inf}], ids=str)
def test_a_fit_cut_short_before_it_has_a_margin_is_usable(train, heart, keywords, size):
    X, y = heart[0] * size, heart[1]
    with pytest.warns(ConvergenceWarning, match="iteration budget"):
        model = train(X, y, kernel="linear", max_iter=3, **keywords)
    assert np.isfinite(model.decision_function(X)).all()
    assert 1e-3 < model.solutions[0].violation < math.inf


def test_a_violation_hidden_by_rounding_is_reported_with_it(train):
    with pytest.warns(ConvergenceWarning, match=r"float64 cannot .*violation \d.*e-1\d, tol 1e-20"):
        model = train([[-1], [1]], [0, 1], kernel="linear", tol=1e-20)
    assert model.solutions[0].status is Status.PRECISION
    assert model.solutions[0].violation > 1e-20
    assert "NOT converged" in model.summary()


def test_one_class_warns_with_the_tolerance_that_it_missed(train, heart):
    with pytest.warns(ConvergenceWarning, match=r"tol 2\.7e-05"):
        train(heart[0], svm_type="one_class", nu=1e-4, max_iter=1)


@pytest.mark.parametrize(
    ("limit", "status"),
    [({"max_iter": 20}, Status.MAX_ITER), ({"time_limit": 1e-9}, Status.TIME_LIMIT)],
)
def test_a_limit_gives_a_marked_and_usable_model(train, limit, status):
    X, y, _ = make_problem("c_svc", "rbf", rows=1500, classes=3)
    with pytest.warns(ConvergenceWarning, match=f"3 of 3 class pairs: {status.value}") as caught:
        model = train(X, y, C=100, **limit)
    assert caught[0].filename == __file__
    assert not model.converged and "not converged" in repr(model)
    assert all(s.status is status and s.iterations <= 1000 for s in model.solutions)
    assert set(model.predict(X[:50])) <= {0, 1, 2}


def test_refits_that_are_cut_short_are_reported(heart, monkeypatch):
    calibrate = training.calibrate
    monkeypatch.setattr(
        training, "calibrate", lambda *a: calibrate(*a[:3], replace(a[3], max_iter=1))
    )
    with pytest.warns(ConvergenceWarning, match="refits for probabilities"):
        assert refsvm.train(*heart, probability=True).converged


@pytest.mark.parametrize(("C", "weight"), [(1e308, 10), (1e-200, 1e-200)])
def test_a_box_outside_float64_is_named(train, C, weight):
    with pytest.raises(UnsolvableError, match="C times the weights"):
        train([[0], [1]], [0, 1], C=C, sample_weight=[weight] * 2)


def test_scaled_features_get_no_advice(heart):
    X, y = heart[0] * np.logspace(0, 6, 13), heart[1]
    with pytest.warns(DataWarning, match="column 13, .* more far outweigh the rest"):
        refsvm.train(X, y)
    with warnings.catch_warnings(record=True) as caught:
        refsvm.train(X, y, scale="standard")
    assert caught == []
