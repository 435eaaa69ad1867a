"""A solve that runs out of iterations, time or precision says so, and gives a usable model."""

import re

import numpy as np
import pytest

import refsvm
from refsvm.core import progress
from tests.agreement.problems import FORMULATIONS, make_problem
from tests.robustness.processes import noise

pytestmark = pytest.mark.parametrize("solver", ["native", "reference"])


def train_unconverged(cause, X, y, **keywords):
    with pytest.warns(refsvm.ConvergenceWarning, match=rf"{cause}.*violation.*tol"):
        model = refsvm.train(X, y, **keywords)
    assert not model.converged and cause in model.summary()
    assert np.isfinite(model.decision_function(X[:20])).all()
    return model


@pytest.mark.parametrize("max_iter", [0, 3])
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_max_iter(solver, svm_type, max_iter):
    X, y, keywords = make_problem(svm_type, "rbf")
    keywords |= {"solver": solver, "max_iter": max_iter}
    solution = train_unconverged("the iteration budget ran out", X, y, **keywords).solutions[0]
    assert solution.iterations == max_iter and solution.violation > 1e-3


def test_max_iter_holds_on_a_large_problem(solver):
    max_iter = 1500 if solver == "native" else 10  # several blocks
    model = train_unconverged("budget ran out", *noise(5000), solver=solver, max_iter=max_iter)
    assert model.solutions[0].iterations == max_iter


def test_budgets_that_suffice_change_nothing(solver):
    X, y = noise(100)
    free = refsvm.train(X, y, solver=solver).solutions[0]
    bound = refsvm.train(X, y, solver=solver, max_iter=free.iterations, time_limit=1e6).solutions[0]
    assert bound.converged and np.array_equal(bound.coef, free.coef)


@pytest.mark.parametrize("time_limit", [1e-9, 0.1])
def test_time_limit(solver, time_limit):
    keywords = {"C": 1e4, "gamma": 10, "solver": solver, "time_limit": time_limit}
    X, y = noise(50_000 if solver == "native" else 2000)  # minutes of work
    solution = train_unconverged("the time limit ran out", X, y, **keywords).solutions[0]
    assert solution.alpha.max() <= 1e4 and solution.coef.sum() == pytest.approx(0, abs=1e-6)


def test_a_time_limit_before_the_first_gradient_leaves_a_usable_rho(solver):
    X, _ = noise(3000 if solver == "native" else 300)
    keywords = {"svm_type": "one_class", "nu": 0.5, "solver": solver, "time_limit": 1e-9}
    model = train_unconverged("the time limit ran out", X, None, **keywords)
    assert model.solutions[0].violation > 1e-3 and set(model.predict(X)) == {-1, 1}


def test_a_tol_past_float64(solver):
    model = train_unconverged("float64", *noise(30), solver=solver, gamma=2, tol=1e-300)
    assert model.solutions[0].violation < 1e-12


def test_progress_shows_on_standard_error_only_if_asked(solver, monkeypatch, capsys):
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0.001)
    X, y = noise(3000 if solver == "native" else 200)
    quiet = refsvm.train(X, y, C=10, gamma=3, solver=solver)
    assert capsys.readouterr() == ("", "")
    shown = refsvm.train(X, y, C=10, gamma=3, solver=solver, progress=True)
    output = capsys.readouterr()
    assert output.out == "" and re.search(r"\d iterations, violation \S+, tol 0.001", output.err)
    assert np.array_equal(shown.solutions[0].coef, quiet.solutions[0].coef)
