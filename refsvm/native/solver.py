"""The C library's solver, behind the same signature as the oracle's."""

from typing import Any

import numpy as np

from refsvm.native._library import ffi, lib
from refsvm.native.calls import call, pointer, seconds_left
from refsvm.native.kernel import NativeKernel
from refsvm.records.arrays import Integers
from refsvm.records.problem import Kernel, Problem, Problems, Solution, Solutions, Status
from refsvm.records.runs import Runs
from refsvm.records.settings import Settings

STATUSES = np.array([Status.CONVERGED, Status.MAX_ITER, Status.TIME_LIMIT, Status.PRECISION])
FIELDS = (  # the arrays of a Problem, in the order of refsvm_problem
    ("rows", "int32_t"), ("linear", "double"), ("lower", "double"), ("upper", "double"),
    ("start", "double"), ("second_group", "uint8_t"), ("start_gradient", "double"),
)  # fmt: skip


def _layout(struct: str, **formats: str) -> np.dtype[Any]:
    """So that NumPy reads and writes these fields in an array of the C struct."""
    offsets = [ffi.offsetof(struct, name) for name in formats]
    layout: Any = {"names": list(formats), "formats": list(formats.values()), "offsets": offsets}
    dtype: np.dtype[Any] = np.dtype(layout | {"itemsize": ffi.sizeof(struct)})
    return dtype


SETTINGS = _layout("refsvm_settings", tol="f8", max_iter="i8", cache_bytes="i8")
SOLUTION = _layout(
    "refsvm_solution", rho="2f8", obj="f8", violation="f8", rounding="f8", iterations="i8"
)


def default_max_iter(variables: Integers) -> Integers:
    budgets: Integers = lib.REFSVM_BASE_ITERATIONS + lib.REFSVM_ITERATIONS_PER_VARIABLE * variables
    return budgets


def solve(kernel: Kernel, problem: Problem, settings: Settings) -> Solution:
    return solve_each(kernel, alone(problem, settings), settings)[0]


def alone(problem: Problem, settings: Settings) -> Problems:
    runs, max_iter = Runs([len(problem.rows)]), settings.max_iter
    budgets = default_max_iter(runs.counts) if max_iter is None else np.array([max_iter])
    return Problems(runs, problem, np.array([settings.tol]), budgets)


def solve_each(kernel: Kernel, problems: Problems, settings: Settings) -> Solutions:
    """One call for them all: a small solve takes less time than getting the GIL back."""
    if not isinstance(kernel, NativeKernel):
        raise TypeError("the native solver needs a native kernel")
    runs, joined = problems.runs, problems.joined
    count, total = len(runs), len(joined.rows)
    arrays = [pointer(c_type, getattr(joined, name)) for name, c_type in FIELDS]
    if any(array and len(array) != total for array in arrays):
        raise ValueError("the problem's arrays differ in length")
    each = np.empty(count, SETTINGS)
    each["tol"], each["max_iter"] = problems.tol, problems.max_iter
    each["cache_bytes"] = settings.cache_bytes
    beta, gradient = np.empty(total), np.empty(total)
    outs, statuses = np.empty(count, SOLUTION), np.empty(count, np.intc)
    given = ffi.new("refsvm_problem *", (total, *arrays)), count, pointer("int64_t", runs.starts)
    c_settings = ffi.from_buffer("refsvm_settings[]", each)
    c_outs = ffi.from_buffer("refsvm_solution[]", outs)
    c_outs[0] = pointer("double", beta), pointer("double", gradient)
    c_statuses = ffi.from_buffer("refsvm_status[]", statuses)

    def run_solver(run: Any) -> Any:
        return lib.refsvm_solve_each(kernel.handle, *given, c_settings, run, c_outs, c_statuses)

    call(run_solver, settings, runs.counts @ runs.counts, seconds_left(settings))
    return Solutions(
        runs, beta, gradient, outs["rho"][:, : 1 if joined.second_group is None else 2],
        outs["obj"], outs["violation"], outs["rounding"], outs["iterations"], STATUSES[statuses],
    )  # fmt: skip
