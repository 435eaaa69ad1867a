"""Step 3 of training: hand the duals to a solver, at the tolerance that their formulation needs."""

from dataclasses import replace

import numpy as np

from refsvm.core.batches import TASK_ROWS, batches
from refsvm.core.duals import Duals
from refsvm.core.formulations import tolerance
from refsvm.core.interpretation import Solved, is_rescaled, margin_level
from refsvm.core.parallel import run_tasks
from refsvm.core.solvers import iteration_budgets, solve_problems
from refsvm.core.warm_start import warm_start
from refsvm.records.arrays import EPSILON, Floats, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.parameters import Parameters
from refsvm.records.problem import CUT_SHORT, Kernel, Problems, Solutions, Status
from refsvm.records.runs import Runs, end_to_end, with_replaced
from refsvm.records.settings import Settings

COLD_VARIABLES = 400  # up to here, a warm start takes longer than a whole solve
LEVEL_ACCURACY = 0.1  # whatever `tol`, a margin level must be this sure to count as above zero


def solve(
    kernel: Kernel,
    duals: Duals,
    parameters: Parameters,
    settings: Settings,
    previous: Solved | None = None,
) -> Solved:
    """`previous` gives warm starts: the same pairs on this kernel, with these rows or more."""
    runs, tol = duals.variables, tolerance(duals.problem, parameters)
    budgets = iteration_budgets(runs.counts, settings)
    problems = Problems(runs, duals.problem, np.full(len(runs), tol, float), budgets)
    raw = _solve_in_batches(kernel, problems, settings, previous)
    if is_rescaled(parameters):
        raw = _with_margins(_tighten(kernel, problems, raw, settings), duals, parameters)
    return Solved(duals, raw, parameters)


def starts_warm(variables: Runs) -> Mask:
    return variables.counts > COLD_VARIABLES


def _solve_in_batches(
    kernel: Kernel, problems: Problems, settings: Settings, previous: Solved | None = None
) -> Solutions:
    def solve_batch(batch: slice, share: Settings) -> Solutions:
        part, first = problems.take(batch) if len(sizes) > 1 else problems, batch.start
        if previous is not None and starts_warm(part.runs)[0]:
            before, solution = previous.duals[first].problem, previous.raw[first]
            part = replace(part, joined=warm_start(kernel, part.joined, before, solution, share))
        return solve_problems(kernel, part, share)

    sizes = problems.runs.counts
    if previous is not None:  # a warm start is a task of its own
        sizes = sizes + TASK_ROWS * starts_warm(problems.runs)
    return end_to_end(run_tasks(solve_batch, batches(sizes.tolist(), TASK_ROWS), settings))


def _tighten(kernel: Kernel, problems: Problems, raw: Solutions, settings: Settings) -> Solutions:
    """`tol` holds after f is divided by its margin level, which only a solution can tell."""
    reached = problems.tol.copy()  # a solver vouches for its tol, not for a lucky figure below it
    while True:
        level, uncertainty = margin_level(raw), _uncertainty(raw)
        wanted = np.minimum(problems.tol, LEVEL_ACCURACY) * level
        is_loose = raw.ended(Status.CONVERGED) & (reached > wanted)
        loose = np.flatnonzero(is_loose & (uncertainty > 0))
        if not len(loose):
            break
        reached[loose] = np.maximum(0.9 * wanted, uncertainty / 100)[loose]
        again, before = problems.take(loose), raw.take(loose)
        start = replace(again.joined, start=before.beta, start_gradient=before.gradient)
        left = np.maximum(again.max_iter - before.iterations, 0)  # one budget for all the rounds
        after = _solve_in_batches(
            kernel, Problems(again.runs, start, reached[loose], left), settings
        )
        after = replace(after, iterations=before.iterations + after.iterations)
        raw = with_replaced(raw, loose, after)
    status = raw.status.copy()
    # With a large level, what float64 could not resolve may not matter after the division.
    status[raw.ended(Status.PRECISION) & (uncertainty <= problems.tol * level)] = Status.CONVERGED
    status[is_loose & (wanted <= 0)] = Status.PRECISION
    return replace(raw, status=status)


def _with_margins(raw: Solutions, duals: Duals, parameters: Parameters) -> Solutions:
    """Solutions whose margin levels can be divided by, or the reason why there are none."""
    level, uncertainty, is_cut_short = margin_level(raw), _uncertainty(raw), raw.ended(*CUT_SHORT)
    for pair in np.flatnonzero(~is_cut_short & ~(level > raw.rounding + 8 * uncertainty)):
        name = duals[int(pair)].name
        if parameters.svm_type == "nu_svc":
            raise UnsolvableError(
                f"nu = {parameters.nu:g} is too small to leave a margin{name}: "
                "the classes overlap more than it allows; raise nu"
            )
        raise UnsolvableError(
            f"the classes overlap, so there is no hard margin{name}; use a finite C"
        )
    rho = raw.rho.copy()
    # No margin yet. Any positive level gives the same predictions, and so a usable model.
    for pair in np.flatnonzero(is_cut_short & ~(level > raw.rounding)):
        middle = rho[pair].mean()
        stand_in = max(uncertainty[pair], 4 * EPSILON * abs(middle)) or 1.0
        rho[pair] = middle + stand_in, middle - stand_in
    return replace(raw, rho=rho)


def _uncertainty(raw: Solutions) -> Floats:
    return raw.violation + raw.rounding
