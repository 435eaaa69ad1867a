"""The oracle's steps, on problems small enough to solve on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from refsvm.records.errors import StoppedError
from refsvm.records.kernels import KernelSpec
from refsvm.records.problem import Problem, Status
from refsvm.records.settings import Settings
from refsvm.reference import smo
from refsvm.reference.matrix import ReferenceKernel

LINEAR = KernelSpec("linear")


def classify(points, y, C, **settings):
    y = np.array(y, dtype=float)
    box = np.minimum(C * y, 0), np.maximum(C * y, 0)
    problem = Problem(np.arange(len(y)), y, *box, np.zeros(len(y)))
    kernel = ReferenceKernel(LINEAR, np.array(points, dtype=float)[:, None])
    return smo.solve(kernel, problem, Settings("reference", **settings))


def test_two_points_take_one_step():
    solution = classify([1, 3], [-1, 1], C=10)  # f(x) = x - 2
    assert solution.beta.tolist() == [-0.5, 0.5]
    assert (solution.rho, solution.obj, solution.iterations) == ((2,), -0.5, 1)
    assert (solution.violation, solution.status) == (0, Status.CONVERGED)


def test_with_no_free_variable_rho_is_the_middle_of_its_interval():
    solution = classify([1, 3], [-1, 1], C=0.125)  # f(x) = x / 4 - rho, within +-1 at both
    assert solution.beta.tolist() == [-0.125, 0.125]
    assert solution.rho == (0.5,)


def test_a_flat_direction_is_followed_to_the_bound():
    solution = classify([2, 2], [-1, 1], C=3)
    assert (solution.beta.tolist(), solution.iterations) == ([-3, 3], 1)


def test_the_second_variable_is_chosen_by_gain_and_not_by_slope():
    points, g = np.array([0.0, 10, 1]), np.array([1.0, -3, -1])
    K, every = np.outer(points, points), np.ones(3, dtype=bool)
    assert smo.select_pair(g, every, every, K.diagonal(), lambda i: K[i]) == (0, 2)


def test_the_violation_counts_only_variables_that_can_move():
    g, can_rise = np.array([5.0, 2, -1]), np.array([False, True, False])
    assert smo.violation(g, can_rise, np.array([True, False, True])) == 3
    assert smo.violation(g, can_rise, np.array([True, False, False])) == 0


@pytest.mark.parametrize(
    ("limit", "status"), [({"max_iter": 0}, Status.MAX_ITER), ({"deadline": 0}, Status.TIME_LIMIT)]
)
def test_a_limit_ends_the_solve_with_its_violation(limit, status):
    solution = classify([1, 3], [-1, 1], C=10, **limit)
    assert (solution.status, solution.iterations, solution.violation) == (status, 0, 2)


def test_a_tolerance_below_rounding_is_not_claimed():
    assert classify([1, 3], [-1, 1], C=10, tol=1e-30).status is Status.PRECISION


def test_a_stopped_control_ends_the_solve():
    control = Settings().control
    control.stop()
    with pytest.raises(StoppedError):
        classify([1, 3], [-1, 1], C=10, control=control)


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_a_general_optimiser_finds_the_same_minimum(seed, groups):
    random = np.random.default_rng(seed)
    X, linear = random.normal(size=(12, 14)), 5 * random.normal(size=12)
    lower, upper = -random.random(12), random.random(12)
    start, second = random.uniform(lower, upper), np.arange(12) % groups == 1
    problem = Problem(np.arange(12), linear, lower, upper, start, second if groups == 2 else None)
    solution = smo.solve(ReferenceKernel(LINEAR, X), problem, Settings("reference", tol=1e-10))

    K, sums = X @ X.T, np.array([~second, second], dtype=float)[:groups]
    expected = minimize(
        lambda beta: (beta @ K @ beta / 2 - linear @ beta, K @ beta - linear),
        start,
        jac=True,
        method="SLSQP",
        bounds=list(zip(lower, upper, strict=True)),
        constraints={"type": "eq", "fun": lambda beta: sums @ (beta - start)},
        tol=1e-13,
    )
    assert_allclose(solution.beta, expected.x, atol=1e-5)
    assert solution.obj == pytest.approx(expected.fun)
    assert_allclose(solution.gradient, linear - K @ solution.beta, atol=1e-12)
