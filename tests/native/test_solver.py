"""The native solver on problems that no formulation states."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from refsvm.core.solvers import one_by_one
from refsvm.native import solver
from refsvm.native.kernel import NativeKernel
from refsvm.records.kernels import KernelSpec
from refsvm.records.problem import Problem, Problems, Status
from refsvm.records.rows import SparseRows
from refsvm.records.runs import Runs
from refsvm.records.settings import Settings


def random_problem(rows, random):
    side = random.choice([-1.0, 1.0], len(rows))
    linear = np.sin(rows % 7) + side * random.normal(-0.3, 0.3, len(rows))
    return Problem(rows, linear, np.minimum(side, 0), np.maximum(side, 0), np.zeros(len(rows)))


def kernel_of(count, random):
    X = random.normal(size=(count, 3)) + np.arange(count)[:, None] % 7
    return NativeKernel(KernelSpec("rbf", gamma=1.0), X, Settings())


@pytest.mark.parametrize("threads", [1, 3])
def test_every_variable_of_a_repeated_row_gets_the_true_gradient(threads):
    random, settings = np.random.default_rng(0), Settings(threads=threads)
    kernel = kernel_of(8000, random)
    rows = np.arange(8000, dtype=np.int32).repeat(random.integers(1, 5, 8000))
    problem = random_problem(rows, random)
    solution = solver.solve(kernel, problem, settings)
    beta = SparseRows.from_dense(np.bincount(rows, solution.beta)[:, None])
    K_beta = kernel.product_at(np.arange(8000), np.arange(8000), beta, settings)[rows, 0]
    assert solution.status is Status.CONVERGED
    np.testing.assert_allclose(solution.gradient, problem.linear - K_beta, atol=1e-9)


def test_problems_side_by_side_keep_their_own_limits_and_answers():
    random, runs = np.random.default_rng(0), Runs([40, 3, 90, 1, 60])
    kernel, joined = kernel_of(100, random), random_problem(random.integers(100, size=194), random)
    joined = replace(joined, second_group=random.random(194) < 0.5, start_gradient=joined.linear)
    tol, max_iter = np.array([1e-9, 1e-3, 1e-3, 1e-3, 0.5]), np.array([9999, 9999, 4, 0, 9999])
    given = kernel, Problems(runs, joined, tol, max_iter), Settings()
    together, alone = solver.solve_each(*given), one_by_one(solver.solve, *given)
    assert together.ended(Status.MAX_ITER).tolist() == [False, False, True, False, False]
    for index in range(len(runs)):
        np.testing.assert_equal(astuple(together[index]), astuple(alone[index]))
