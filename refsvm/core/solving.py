"""Step 3 of training: hand each dual to a solver, at the tolerance that its formulation needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from refsvm.core.formulations import Dual
from refsvm.core.interpretation import interpret, is_rescaled, margin_level
from refsvm.core.parallel import run_tasks
from refsvm.core.solvers import solve_problem
from refsvm.core.warm_start import warm_start
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import BinarySolution
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Kernel, Problem, Solution, Status
from refsvm.records.settings import Settings

PARALLEL_VARIABLES = 2_000  # below this, starting threads costs more than it saves


@dataclass(frozen=True, eq=False)
class Solved:
    dual: Dual
    raw: Solution  # as the solver gave it
    parameters: Parameters

    @cached_property
    def solution(self) -> BinarySolution:
        return interpret(self.dual, self.raw, self.parameters)


def solve(
    kernel: Kernel,
    duals: Sequence[Dual],
    parameters: Parameters,
    settings: Settings,
    previous: Sequence[Solved] | None = None,
) -> list[Solved]:
    """`previous` gives warm starts: the same pairs on this kernel, with these rows or more."""

    def solve_one(index: int, share: Settings) -> Solved:
        dual = duals[index]
        problem = dual.problem
        if previous is not None:
            before = previous[index]
            problem = warm_start(kernel, problem, before.dual.problem, before.raw, share)
        return Solved(
            dual, _solve_to_tolerance(kernel, problem, dual, parameters, share), parameters
        )

    if sum(len(dual.rows) for dual in duals) < PARALLEL_VARIABLES:
        return [solve_one(index, settings) for index in range(len(duals))]
    return run_tasks(solve_one, range(len(duals)), settings)


def tolerance(dual: Dual, parameters: Parameters) -> float:
    """The violation that `tol` allows. One-class's f shrinks with sum alpha = nu W."""
    if parameters.svm_type == "one_class":
        return parameters.tol * min(1.0, float(dual.problem.start.sum()))
    return parameters.tol


def _solve_to_tolerance(
    kernel: Kernel, problem: Problem, dual: Dual, parameters: Parameters, settings: Settings
) -> Solution:
    tol = tolerance(dual, parameters)
    if tol != settings.tol:
        settings = replace(settings, tol=tol)
    solution = solve_problem(kernel, problem, settings)
    if not is_rescaled(parameters):
        return solution

    solution = _tighten(kernel, problem, solution, settings)
    level = margin_level(solution)
    out_of_budget = solution.status in (Status.MAX_ITER, Status.TIME_LIMIT)
    if level > solution.rounding + (0 if out_of_budget else 8 * _uncertainty(solution)):
        return solution
    if out_of_budget:  # no margin yet: leave f unscaled, so that the model is still usable
        middle = sum(solution.rho) / 2
        return replace(solution, rho=(middle + 1, middle - 1))
    if parameters.svm_type == "nu_svc":
        raise UnsolvableError(
            f"nu = {parameters.nu:g} is too small to leave a margin{dual.name}: "
            "the classes overlap more than it allows; raise nu"
        )
    raise UnsolvableError(
        f"the classes overlap, so there is no hard margin{dual.name}; use a finite C"
    )


def _tighten(kernel: Kernel, problem: Problem, solution: Solution, settings: Settings) -> Solution:
    """`tol` holds after f is divided by its margin level, which only a solution can tell."""
    while solution.status is Status.CONVERGED:
        wanted = settings.tol * margin_level(solution)
        if _uncertainty(solution) <= wanted:
            break
        if _uncertainty(solution) == 0:
            return replace(solution, status=Status.PRECISION)
        tol = max(0.9 * wanted, _uncertainty(solution) / 100)
        spent = solution.iterations
        budget = None if settings.max_iter is None else settings.max_iter - spent
        problem = replace(problem, start=solution.beta, start_gradient=solution.gradient)
        solution = solve_problem(kernel, problem, replace(settings, tol=tol, max_iter=budget))
        solution = replace(solution, iterations=spent + solution.iterations)
    return solution


def _uncertainty(solution: Solution) -> float:
    return solution.violation + solution.rounding
