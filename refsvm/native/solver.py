"""The C library's solver, behind the same signature as the oracle's."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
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
FIELDS = (  # the arrays of a Problem, in the order of refsvm_problem
    ("rows", "int32_t"), ("linear", "double"), ("lower", "double"), ("upper", "double"),
    ("start", "double"), ("second_group", "uint8_t"), ("start_gradient", "double"),
)  # fmt: skip


def default_max_iter(problem: Problem) -> int:
    return int(lib.REFSVM_BASE_ITERATIONS + lib.REFSVM_ITERATIONS_PER_VARIABLE * len(problem.rows))


def solve(kernel: Kernel, problem: Problem, settings: Settings) -> Solution:
    return solve_each(kernel, [problem], settings)[0]


def solve_each(kernel: Kernel, problems: Sequence[Problem], settings: Settings) -> list[Solution]:
    """One call for them all: a small solve takes less time than getting the GIL back."""
    if not isinstance(kernel, NativeKernel):
        raise TypeError("the native solver needs a native kernel")
    counts = [len(problem.rows) for problem in problems]
    spans = list(pairwise(accumulate(counts, initial=0)))
    arrays = [_pointers(problems, name, c_type, counts) for name, c_type in FIELDS]
    c_problems = ffi.new("refsvm_problem[]", list(zip(counts, *arrays, strict=True)))
    max_iter = -1 if settings.max_iter is None else settings.max_iter
    c_settings = ffi.new("refsvm_settings *", (settings.tol, max_iter, settings.cache_bytes))
    beta, gradient = np.empty(spans[-1][1]), np.empty(spans[-1][1])
    c_beta, c_gradient = pointer("double", beta), pointer("double", gradient)
    outs = ffi.new("refsvm_solution[]", [(c_beta + at, c_gradient + at) for at, _ in spans])
    statuses = ffi.new("refsvm_status[]", len(problems))

    def run_solver(run: Any) -> Any:
        return lib.refsvm_solve_each(
            kernel.handle, len(problems), c_problems, c_settings, run, outs, statuses
        )

    call(run_solver, settings, sum(count**2 for count in counts), seconds_left(settings))
    return [
        Solution(
            beta[first:end], gradient[first:end],
            (out.rho[0],) if problem.second_group is None else tuple(out.rho),
            out.obj, out.violation, out.rounding, out.iterations, STATUSES[status],
        )
        for problem, (first, end), out, status in zip(problems, spans, outs, statuses, strict=True)
    ]  # fmt: skip


def _pointers(problems: Sequence[Problem], name: str, c_type: str, counts: list[int]) -> list[Any]:
    pointers = []
    for problem, count in zip(problems, counts, strict=True):
        array = getattr(problem, name)
        if array is not None and len(array) != count:
            raise ValueError("the problem's arrays differ in length")
        pointers.append(pointer(c_type, array))
    return pointers
