"""`converged` holds where thousands of terms of one sign make a plain sum drift."""

from fractions import Fraction

import numpy as np
import pytest

from refsvm.core.parallel import start_call
from refsvm.core.solvers import make_kernel, solve_problems
from refsvm.native.solver import alone
from refsvm.records.kernels import KernelSpec
from refsvm.records.parameters import Execution
from refsvm.records.problem import Problem


@pytest.mark.parametrize("distinct", [1, 5, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_the_stated_rounding_covers_a_long_sum_of_one_sign(solver, seed, distinct):
    x = np.resize(3e4 + 1e-3 * np.random.default_rng(seed).normal(size=distinct), 1500)
    zeros, ones = np.zeros(len(x)), np.ones(len(x))
    settings = start_call(Execution(solver))
    kernel = make_kernel(KernelSpec("poly", degree=1), x[:, None], settings)
    one_class = Problem(np.arange(len(x), dtype=np.int32), zeros, zeros, ones, start=ones)
    solution = solve_problems(kernel, alone(one_class, settings), settings)[0]
    exact_gradient = -x * float(sum(map(Fraction, x)))
    assert np.abs(solution.gradient - exact_gradient).max() <= 2 * solution.rounding
