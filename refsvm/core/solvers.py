"""Choose between the two solvers. Nothing above this module can tell which one runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from refsvm.core.dataset import check_kernel_matrix
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError
from refsvm.records.kernels import KernelSpec
from refsvm.records.limits import MAX_CALLABLE_ROWS, check_limit
from refsvm.records.problem import Kernel, Problem, Problems, Solution, Solutions
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.runs import end_to_end
from refsvm.records.settings import Settings
from refsvm.reference import smo
from refsvm.reference.matrix import ReferenceKernel

Solver: TypeAlias = Callable[[Kernel, Problem, Settings], Solution]


def make_kernel(spec: KernelSpec, rows: Rows, settings: Settings) -> Kernel:
    if settings.solver == "reference":
        return ReferenceKernel(spec, rows)
    from refsvm.native.kernel import NativeKernel

    return NativeKernel(spec, rows, settings)


def solve_problems(kernel: Kernel, problems: Problems, settings: Settings) -> Solutions:
    if settings.solver == "reference":
        return one_by_one(smo.solve, kernel, problems, settings)
    from refsvm.native import solver

    return solver.solve_each(kernel, problems, settings)


def one_by_one(solve: Solver, kernel: Kernel, problems: Problems, settings: Settings) -> Solutions:
    each = zip(problems.runs, problems.tol.tolist(), problems.max_iter.tolist(), strict=True)
    solutions = [
        solve(kernel, problems.joined[run], replace(settings, tol=tol, max_iter=max_iter))
        for run, tol, max_iter in each
    ]
    return end_to_end([Solutions.of(solution) for solution in solutions])


def iteration_budgets(variables: Integers, settings: Settings) -> Integers:
    """`max_iter`, or what the solver allows problems of these sizes without one."""
    if settings.max_iter is not None:
        return np.full(len(variables), settings.max_iter)
    if settings.solver == "reference":
        return np.full(len(variables), smo.DEFAULT_MAX_ITER)
    from refsvm.native import solver

    return solver.default_max_iter(variables)


def training_kernel(prepared: Prepared, settings: Settings) -> Kernel:
    """The kernel over all prepared rows. A callable becomes a matrix here."""
    rows, function = prepared.rows, prepared.parameters.kernel
    if callable(function):
        check_limit(len(rows), MAX_CALLABLE_ROWS, "rows for a callable kernel")
        rows = check_kernel_matrix(call_kernel(function, rows, rows))
    return make_kernel(prepared.spec, rows, settings)


def call_kernel(function: Callable[[Any, Any], Any], left: Rows, right: Rows) -> Floats:
    result = function(*(r.tocsr() if isinstance(r, SparseRows) else r for r in (left, right)))
    K = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
    if K.shape != (len(left), len(right)):
        raise InputError(
            f"a callable kernel takes two sets of rows and must return a matrix of shape "
            f"{(len(left), len(right))}, not {K.shape}"
        )
    if K.dtype.kind not in "biuf":
        raise InputError(f"a callable kernel must return real numbers, not {K.dtype}")
    if not np.isfinite(K).all():
        raise InputError("the callable kernel returned NaN or infinity")
    return np.ascontiguousarray(K, float)
