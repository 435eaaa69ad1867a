"""The C library's solver, behind the same signature as the oracle's."""

from typing import Any

import numpy as np

from refsvm.native._library import ffi, lib
from refsvm.native.calls import call, pointer, seconds_left
from refsvm.native.kernel import NativeKernel
from refsvm.records.problem import Kernel, Problem, Solution, Status
from refsvm.records.settings import Settings

STATUSES = {
    lib.REFSVM_OK: Status.CONVERGED,
    lib.REFSVM_MAX_ITER: Status.MAX_ITER,
    lib.REFSVM_TIME_LIMIT: Status.TIME_LIMIT,
    lib.REFSVM_PRECISION: Status.PRECISION,
}


def default_max_iter(problem: Problem) -> int:
    return int(lib.REFSVM_BASE_ITERATIONS + lib.REFSVM_ITERATIONS_PER_VARIABLE * len(problem.rows))


def solve(kernel: Kernel, problem: Problem, settings: Settings) -> Solution:
    if not isinstance(kernel, NativeKernel):
        raise TypeError("the native solver needs a native kernel")
    count = len(problem.rows)
    arrays = (
        pointer("int32_t", problem.rows),
        *[
            pointer("double", a)
            for a in (problem.linear, problem.lower, problem.upper, problem.start)
        ],
        pointer("uint8_t", problem.second_group),
        pointer("double", problem.start_gradient),
    )
    if any(array and len(array) != count for array in arrays):
        raise ValueError("the problem's arrays differ in length")
    c_problem = ffi.new("refsvm_problem *", (count, *arrays))
    max_iter = -1 if settings.max_iter is None else settings.max_iter
    c_settings = ffi.new("refsvm_settings *", (settings.tol, max_iter, settings.cache_bytes))
    beta, gradient = np.empty(count), np.empty(count)
    out = ffi.new("refsvm_solution *", (pointer("double", beta), pointer("double", gradient)))

    def run_solver(run: Any) -> Any:
        return lib.refsvm_solve(kernel.handle, c_problem, c_settings, run, out)

    status = STATUSES[call(run_solver, settings, count**2, seconds_left(settings))]
    rho = tuple(out.rho)[: 1 if problem.second_group is None else 2]
    return Solution(
        beta, gradient, rho, out.obj, out.violation, out.rounding, out.iterations, status
    )
