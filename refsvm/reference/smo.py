"""Sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin, 2005).

    minimise    1/2 beta' K beta - linear' beta
    subject to  lower <= beta <= upper, and the sum of beta over each group is fixed

The objective falls along g = linear - K beta. Raising one variable and lowering another of its
group by the same amount keeps the sum, and pays while g[raised] > g[lowered]. SMO takes such
steps, one pair at a time, until no pair pays more than `tol`.
"""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from refsvm.records.arrays import EPSILON, Floats, Mask
from refsvm.records.errors import KernelOverflowError, StoppedError
from refsvm.records.problem import Kernel, Problem, Solution, Status
from refsvm.records.settings import Settings

Column: TypeAlias = Callable[[int], Floats]  # column(i) is K[:, i]

DEFAULT_MAX_ITER = 1_000_000
LEAST_CURVATURE = 1e-12  # stands in where the objective is flat or bends downward


def solve(kernel: Kernel, problem: Problem, settings: Settings) -> Solution:
    rows, lower, upper = problem.rows, problem.lower, problem.upper
    groups = constraint_groups(problem)

    @lru_cache(maxsize=max(2, settings.cache_bytes // (8 * len(rows))))
    def column(i: int) -> Floats:
        return kernel.block(rows, rows[i : i + 1], settings)[:, 0]

    pieces = np.array_split(rows, len(rows) // 16 + 1)
    diagonal = np.concatenate([kernel.block(piece, piece, settings).diagonal() for piece in pieces])
    beta = problem.start.copy()
    g, rounding = compute_gradient(problem, beta, column)
    iterations, g_is_fresh = 0, True
    while True:
        sides = [(group & (beta < upper), group & (beta > lower)) for group in groups]
        can_rise, can_fall = max(sides, key=lambda side: violation(g, *side))
        worst = violation(g, can_rise, can_fall)
        status = reason_to_stop(worst, rounding, iterations, settings)
        if status is None:
            i, j = select_pair(g, can_rise, can_fall, diagonal, column)
            take_step(i, j, beta, g, lower, upper, column)
            iterations += 1
        elif g_is_fresh:
            break
        # Each step leaves a rounding error in g: start afresh now and then, and before stopping.
        g_is_fresh = status is not None or iterations % (10 * len(rows)) == 0
        if g_is_fresh:
            g, rounding = compute_gradient(problem, beta, column)

    rho = tuple(compute_rho(g, *side) for side in sides)
    obj = float(-beta @ (problem.linear + g) / 2)  # since K beta = linear - g
    return Solution(beta, g, rho, obj, worst, rounding, iterations, status)


def violation(g: Floats, can_rise: Mask, can_fall: Mask) -> float:
    """max g over the variables that can rise - min g over those that can fall; 0 at the optimum"""
    highest = g.max(where=can_rise, initial=-np.inf)
    lowest = g.min(where=can_fall, initial=np.inf)
    return max(float(highest - lowest), 0.0)


def select_pair(
    g: Floats, can_rise: Mask, can_fall: Mask, diagonal: Floats, column: Column
) -> tuple[int, int]:
    """Raise the i of the largest g. Lower the j that then gains the most:

    gain = slope^2 / (2 curvature),  slope = g[i] - g[j],  curvature = K[i,i] + K[j,j] - 2 K[i,j]
    """
    i = last_argmax(np.where(can_rise, g, -np.inf))
    slope = g[i] - g
    curvature = diagonal[i] + diagonal - 2 * column(i)
    gain = slope**2 / (2 * np.where(curvature > 0, curvature, LEAST_CURVATURE))
    j = last_argmax(np.where(can_fall & (slope > 0), gain, -np.inf))
    return i, j


def take_step(
    i: int, j: int, beta: Floats, g: Floats, lower: Floats, upper: Floats, column: Column
) -> None:
    """Move to the bottom of the parabola, step = slope / curvature, or to the first bound."""
    curvature = column(i)[i] + column(j)[j] - 2 * column(i)[j]
    bottom = (g[i] - g[j]) / (curvature if curvature > 0 else LEAST_CURVATURE)
    room_up, room_down = upper[i] - beta[i], beta[j] - lower[j]
    step = min(bottom, room_up, room_down)
    # A variable that reaches its bound, but for rounding, is set to it: the counts rely on that.
    nearly = step + 4 * EPSILON * max(abs(beta[i]), abs(beta[j]), step)
    beta[i] = upper[i] if room_up <= nearly else beta[i] + step
    beta[j] = lower[j] if room_down <= nearly else beta[j] - step
    g -= step * (column(i) - column(j))


def compute_rho(g: Floats, can_rise: Mask, can_fall: Mask) -> float:
    """A free variable's row has f(x) = (K beta)[i] - rho = linear[i], and so rho = -g[i].

    With no free variable rho is only known to lie in an interval. Take its middle.
    """
    free = can_rise & can_fall
    if free.any():
        return float(-g[free].mean())
    ends = [g.max(where=can_rise, initial=-np.inf), g.min(where=can_fall, initial=np.inf)]
    return float(-np.mean([end for end in ends if np.isfinite(end)]))


def compute_gradient(problem: Problem, beta: Floats, column: Column) -> tuple[Floats, float]:
    """g = linear - K beta from scratch, and the size of the rounding error in that sum."""
    g, lost, magnitude = problem.linear, np.zeros(len(beta)), np.abs(problem.linear)
    coef = np.bincount(problem.rows, beta)  # the two variables of a row in regression add up
    for row, i in zip(*np.unique(problem.rows, return_index=True), strict=True):
        if coef[row] != 0:
            term = lost - coef[row] * column(int(i))
            before, g = g, g + term
            lost = term - (g - before)  # Kahan: what this addition rounded away joins the next
            magnitude += np.abs(term)
    if not np.isfinite(magnitude).all():
        raise KernelOverflowError
    return g + lost, float(2 * EPSILON * magnitude.max())


def reason_to_stop(
    worst: float, rounding: float, iterations: int, settings: Settings
) -> Status | None:
    settings.control.publish(iterations, worst)
    if settings.control.stopped:
        raise StoppedError
    if worst + rounding <= settings.tol:
        return Status.CONVERGED
    if worst <= rounding * (1 + iterations / 10_000):  # growing impatience ends a stall
        return Status.PRECISION
    if iterations >= (DEFAULT_MAX_ITER if settings.max_iter is None else settings.max_iter):
        return Status.MAX_ITER
    if time.monotonic() > settings.deadline:
        return Status.TIME_LIMIT
    return None


def constraint_groups(problem: Problem) -> list[Mask]:
    second = problem.second_group
    return [np.ones(len(problem.rows), dtype=bool)] if second is None else [~second, second]


def last_argmax(values: Floats) -> int:
    """Ties go to the highest index."""
    return len(values) - 1 - int(np.argmax(values[::-1]))
