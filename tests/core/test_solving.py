"""Warm starts, and the sharing of cores among solves."""

import math
import threading
from dataclasses import astuple, replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import refsvm
from refsvm.core import progress
from refsvm.core.assembly import decisions_at
from refsvm.core.dataset import check_dataset
from refsvm.core.formulations import fill, formulate, restrict
from refsvm.core.interpretation import interpret
from refsvm.core.parallel import count_threads, run_tasks
from refsvm.core.preparation import prepare
from refsvm.core.solvers import training_kernel
from refsvm.core.solving import solve
from refsvm.core.warm_start import warm_start
from refsvm.records.parameters import Parameters
from refsvm.records.settings import Settings
from tests.agreement.problems import make_problem, make_weights

CHANGES = [
    ("c_svc", {}, {"C": 12}),
    ("c_svc", {}, {"C": 0.5}),
    ("c_svc", {"C": 1e4}, {"C": 1e5}),  # no variable is at its bound
    ("c_svc", {"class_weight": "balanced"}, {}),
    ("c_svc", {"C": math.inf}, {}),
    ("nu_svc", {}, {"nu": 0.3}),
    ("one_class", {}, {"nu": 0.6}),
    ("epsilon_svr", {}, {"C": 7, "epsilon": 0.4}),
    ("nu_svr", {}, {"C": 7, "nu": 0.2}),
]


@pytest.mark.parametrize("held_out", [0, 9])
@pytest.mark.parametrize(("svm_type", "first", "then"), CHANGES, ids=str)
def test_a_warm_start_is_feasible_and_ends_where_a_cold_one_does(
    solver, svm_type, first, then, held_out, warm_starts
):
    X, y, keywords = make_problem(svm_type, "rbf", rows=36, classes=3)
    parameters, settings = Parameters(tol=1e-9, **keywords | first), Settings(solver)
    dataset = check_dataset(X, y, make_weights(36), parameters)
    prepared = prepare(dataset, parameters)
    kernel = training_kernel(prepared, settings)
    before = solve(kernel, formulate(prepared), parameters, settings)

    parameters, every = replace(parameters, **then), np.arange(36, dtype=np.int32)
    duals = formulate(prepare(dataset.training_on(every[held_out:]), parameters))
    problem = duals[0].problem
    warmed = warm_start(kernel, problem, before.duals[0].problem, before.raw[0], settings)
    assert ((problem.lower <= warmed.start) & (warmed.start <= problem.upper)).all()
    assert warmed.start.sum() == pytest.approx(problem.start.sum(), abs=1e-10)
    K = kernel.block(problem.rows, problem.rows, settings)
    assert_allclose(warmed.start_gradient, problem.linear - K @ warmed.start, atol=1e-10)

    warm, cold = (solve(kernel, duals, parameters, settings, start) for start in (before, None))
    assert all(solution.converged for solution in interpret(warm))
    assert_allclose(*([s.obj for s in interpret(solved)] for solved in (warm, cold)), rtol=1e-7)
    assert_allclose(*(decisions_at(kernel, every, s, settings) for s in (warm, cold)), atol=1e-6)


def test_pouring_leaves_no_variable_just_off_its_bound():
    assert fill(0.3, np.full(5, 0.1)).tolist() == [0.1, 0.1, 0.1, 0, 0]
    assert fill(2.5, np.array([2.0, 0, 2, 2])).tolist() == [2, 0, 0.5, 0]


@pytest.mark.parametrize("svm_type", ["c_svc", "nu_svc"])
def test_pairs_in_parallel_change_no_bit(svm_type):
    X, y, keywords = make_problem(svm_type, "rbf", rows=700, classes=5)
    one, many = (refsvm.train(X, y, n_jobs=n_jobs, **keywords) for n_jobs in (1, 4))
    assert_array_equal(one.decision_function(X), many.decision_function(X))


def test_tasks_share_the_threads_and_the_cache():
    settings = Settings(threads=6, cache_bytes=900)
    shares = run_tasks(
        lambda item, share: (item, share.threads, share.cache_bytes), "abc", settings
    )
    assert shares == [("a", 2, 300), ("b", 2, 300), ("c", 2, 300)]


def test_a_failed_task_ends_the_call_and_its_threads():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda item, share: 1 / item, [1, 0, 2, 3], Settings(threads=2))
    assert set(threading.enumerate()) <= before


def test_a_scheduler_can_limit_the_default_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [count_threads(n_jobs) for n_jobs in (None, -1, -2, 3)] == [1, 1, 1, 3]


def test_progress_is_shown_and_leaves_no_thread(monkeypatch, capsys):
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0.001)
    shown = []

    def kernel_that_waits_for_the_bar(A, B):
        for _ in range(1000):
            shown.append(capsys.readouterr().err)
            if "violation" in "".join(shown):
                break
            threading.Event().wait(0.01)
        return A @ B.T

    before = set(threading.enumerate())
    refsvm.train([[0], [1]], [0, 1], kernel=kernel_that_waits_for_the_bar, progress=True)
    assert "0 iterations, violation" in "".join(shown)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("keywords", [{"C": 3}, {"C": np.inf}, {"svm_type": "nu_svc", "nu": 0.2}])
def test_pairs_stated_together_equal_pairs_stated_alone(keywords):
    random, parameters = np.random.default_rng(0), Parameters(label_order="libsvm", **keywords)
    y, weights = random.integers(12, size=1500), random.choice([0, 0.3, 2], size=1500)
    dataset = check_dataset(random.normal(size=(1500, 2)), y, weights, parameters)
    prepared, kept = prepare(dataset, parameters), np.arange(1500) % 5 > 0
    fewer = prepare(dataset.training_on(np.flatnonzero(kept)), parameters)
    together = restrict(formulate(prepared), kept, prepared)
    assert len(together) == 66
    for pair, dual in enumerate(together):
        (alone,) = formulate(fewer, [pair])
        assert dual.name == alone.name
        np.testing.assert_equal(astuple(dual.problem), astuple(alone.problem))
        assert ((dual.problem.upper > 0) == (y[dual.rows] == y[dual.rows].max())).all()


@pytest.mark.parametrize("keywords", [{"C": 3}, {"C": np.inf}, {"svm_type": "nu_svc", "nu": 0.2}])
def test_each_pair_gets_the_machine_of_its_two_classes_alone(keywords):
    random = np.random.default_rng(0)
    y, weights = random.integers(14, size=420), random.choice([0.3, 2], size=420)
    # Far classes need no second round at a tighter tolerance, and near ones do.
    X = random.normal(size=(420, 40)) + 0.02 * y[:, None] ** 2
    train = partial(refsvm.train, kernel="linear", **keywords)
    for together in train(X, y, sample_weight=weights).solutions:
        rows = together.rows
        (alone,) = train(X[rows], y[rows], sample_weight=weights[rows]).solutions
        np.testing.assert_equal(astuple(together)[1:], astuple(alone)[1:])


@pytest.mark.parametrize(
    ("svm_type", "whole"),
    [("c_svc", "C"), ("nu_svc", "gamma"), ("one_class", "nu"), ("epsilon_svr", "epsilon")],
)
def test_whole_numbers_act_as_their_floats(svm_type, whole):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(90, 8)), np.arange(90) % 3
    first, second = (
        refsvm.train(X, y, svm_type=svm_type, tol=one, **{whole: one}) for one in (1, 1.0)
    )
    np.testing.assert_equal([*map(astuple, first.solutions)], [*map(astuple, second.solutions)])
