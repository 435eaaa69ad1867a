"""Step 3 of training: hand each dual to a solver, at the tolerance that its formulation needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from refsvm.core.batches import TASK_ROWS, batches
from refsvm.core.formulations import Dual
from refsvm.core.interpretation import interpret, is_rescaled, margin_level
from refsvm.core.parallel import run_tasks
from refsvm.core.solvers import iteration_budget, solve_problem, solve_problems
from refsvm.core.warm_start import warm_start
from refsvm.records.arrays import EPSILON
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import BinarySolution
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Kernel, Problem, Solution, Status
from refsvm.records.settings import Settings

COLD_VARIABLES = 400  # up to here, a warm start takes longer than a whole solve
LEVEL_ACCURACY = 0.1  # whatever `tol`, a margin level must be this sure to count as above zero


@dataclass(slots=True, eq=False)
class Solved:
    dual: Dual
    raw: Solution  # as the solver gave it
    parameters: Parameters
    solution: BinarySolution = field(init=False)

    def __post_init__(self) -> None:
        tol = tolerance(self.dual, self.parameters)
        self.solution = interpret(self.dual, self.raw, self.parameters, tol)


def solve(
    kernel: Kernel,
    duals: Sequence[Dual],
    parameters: Parameters,
    settings: Settings,
    previous: Sequence[Solved] | None = None,
) -> list[Solved]:
    """`previous` gives warm starts: the same pairs on this kernel, with these rows or more."""
    tol = tolerance(duals[0], parameters)  # it depends on the dual only where there is just one
    if tol != settings.tol:
        settings = replace(settings, tol=tol)

    def start(index: int, share: Settings) -> Problem:
        problem = duals[index].problem
        if previous is None or not starts_warm(duals[index]):
            return problem
        return warm_start(kernel, problem, previous[index].dual.problem, previous[index].raw, share)

    def finish(dual: Dual, problem: Problem, solution: Solution, share: Settings) -> Solved:
        if is_rescaled(parameters):
            solution = _with_margin(_tighten(kernel, problem, solution, share), dual, parameters)
        return Solved(dual, solution, parameters)

    def solve_batch(batch: range, share: Settings) -> list[Solved]:
        problems = [start(index, share) for index in batch]
        solutions = solve_problems(kernel, problems, share)
        return [
            finish(duals[index], problem, solution, share)
            for index, problem, solution in zip(batch, problems, solutions, strict=True)
        ]

    tasks = [range(len(duals))[run] for run in batches([len(d.rows) for d in duals], TASK_ROWS)]
    return [each for batch in run_tasks(solve_batch, tasks, settings) for each in batch]


def starts_warm(dual: Dual) -> bool:
    return len(dual.problem.rows) > COLD_VARIABLES


def tolerance(dual: Dual, parameters: Parameters) -> float:
    """The violation that `tol` allows. One-class's f shrinks with sum alpha = nu W."""
    if parameters.svm_type == "one_class":
        return parameters.tol * min(1.0, float(dual.problem.start.sum()))
    return parameters.tol


def _tighten(kernel: Kernel, problem: Problem, solution: Solution, settings: Settings) -> Solution:
    """`tol` holds after f is divided by its margin level, which only a solution can tell."""
    budget = iteration_budget(problem, settings)  # for all the rounds together
    tol = settings.tol
    while solution.status is Status.CONVERGED:
        wanted = min(settings.tol, LEVEL_ACCURACY) * margin_level(solution)
        if tol <= wanted:  # a solver vouches for its tol, not for a lucky figure below it
            break
        if _uncertainty(solution) == 0:
            return solution if wanted > 0 else replace(solution, status=Status.PRECISION)
        tol, spent = max(0.9 * wanted, _uncertainty(solution) / 100), solution.iterations
        problem = replace(problem, start=solution.beta, start_gradient=solution.gradient)
        rest = replace(settings, tol=tol, max_iter=max(budget - spent, 0))
        solution = solve_problem(kernel, problem, rest)
        solution = replace(solution, iterations=spent + solution.iterations)
    # With a large level, what float64 could not resolve may not matter after the division.
    is_met = _uncertainty(solution) <= settings.tol * margin_level(solution)
    if solution.status is Status.PRECISION and is_met:
        return replace(solution, status=Status.CONVERGED)
    return solution


def _with_margin(solution: Solution, dual: Dual, parameters: Parameters) -> Solution:
    """A solution whose margin level can be divided by, or the reason why there is none."""
    level, uncertainty = margin_level(solution), _uncertainty(solution)
    if solution.status.is_cut_short:
        if level > solution.rounding:
            return solution
        # No margin yet. Any positive level gives the same predictions, and so a usable model.
        middle = sum(solution.rho) / 2
        level = max(uncertainty, 4 * EPSILON * abs(middle)) or 1.0
        return replace(solution, rho=(middle + level, middle - level))
    if level > solution.rounding + 8 * uncertainty:
        return solution
    if parameters.svm_type == "nu_svc":
        raise UnsolvableError(
            f"nu = {parameters.nu:g} is too small to leave a margin{dual.name}: "
            "the classes overlap more than it allows; raise nu"
        )
    raise UnsolvableError(
        f"the classes overlap, so there is no hard margin{dual.name}; use a finite C"
    )


def _uncertainty(solution: Solution) -> float:
    return solution.violation + solution.rounding
