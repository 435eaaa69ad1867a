"""Start a problem from the solution of a near one: another C or nu, or a few rows more."""

from dataclasses import replace

import numpy as np

from refsvm.core.formulations import fill
from refsvm.records.arrays import EPSILON, Floats, Integers, Mask
from refsvm.records.problem import Kernel, Problem, Solution, Status
from refsvm.records.rows import SparseRows
from refsvm.records.settings import Settings


def warm_start(
    kernel: Kernel, problem: Problem, before: Problem, solution: Solution, settings: Settings
) -> Problem:
    """`problem` with a better start. Its variables must be among those of `before`."""
    if solution.status is not Status.CONVERGED:
        return problem
    kept: Integers | slice = slice(None)
    if len(problem.rows) < len(before.rows):
        kept = np.searchsorted(before.rows, problem.rows)  # rows ascend
        kept[1:] += problem.rows[1:] == problem.rows[:-1]  # the second variable of a row
    beta = solution.beta[kept]
    caps, old_caps = problem.upper - problem.lower, (before.upper - before.lower)[kept]
    ratio = float(caps[0] / old_caps[0])
    if ratio > 1 and not _grows_with_the_box(before, solution):
        ratio, start = 1.0, beta.clip(problem.lower, problem.upper)
    else:  # scaling keeps beta feasible, and scales K beta alike
        scaled = (ratio * beta).clip(problem.lower, problem.upper)
        start = np.where(np.abs(beta) == old_caps, np.copysign(caps, beta), scaled)
    second = problem.second_group
    for group in (slice(None),) if second is None else (~second, second):
        start[group] = _restore_sum(start, problem, group)

    K_beta = ratio * (before.linear - solution.gradient)[kept]
    change = -ratio * solution.beta
    change[kept] += start
    moved = np.flatnonzero(np.abs(change) > 4 * EPSILON * ratio * np.abs(solution.beta))
    if len(moved):
        steps = SparseRows.from_dense(change[moved, None])
        K_beta += kernel.product_at(problem.rows, before.rows[moved], steps, settings)[:, 0]
    return replace(problem, start=start, start_gradient=problem.linear - K_beta)


def _grows_with_the_box(problem: Problem, solution: Solution) -> bool:
    """Whether beta should be scaled up for a larger C, or is nearer the optimum as it stands.

    Along r beta the objective is least at r = linear' beta / beta' K beta. That is 1 when no
    variable is at C, and large when most are.
    """
    if problem.second_group is not None:  # the sums grow with the box
        return True
    gain = float((problem.linear * solution.beta).sum())
    return gain > 1.5 * 2 * (solution.obj + gain)


def _restore_sum(start: Floats, problem: Problem, group: Mask | slice) -> Floats:
    """Give a group the sum that its constraint asks for, moving free variables first."""
    beta = start[group]
    missing = float(problem.start[group].sum() - beta.sum())
    if abs(missing) <= 16 * EPSILON * np.abs(beta).sum():
        return beta
    lower, upper = problem.lower[group], problem.upper[group]
    goal = upper if missing > 0 else lower
    order = np.argsort((beta == lower) | (beta == upper), kind="stable")
    room = np.abs(goal - beta)
    poured = np.empty(len(beta))
    poured[order] = fill(abs(missing), room[order])
    return np.where(poured == room, goal, (beta + np.copysign(poured, missing)).clip(lower, upper))
