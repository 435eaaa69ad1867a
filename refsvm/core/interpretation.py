"""Read the solver's answers as machines, in the scale and the terms of their formulation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from refsvm.core.duals import Duals
from refsvm.core.formulations import tolerance
from refsvm.records.arrays import EPSILON, Floats, Integers, Mask
from refsvm.records.fitted import BinarySolution
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Solution, Solutions, Status

CUSHION = 1_000  # roundings: prediction sums in another order than the solver's gradient did


@dataclass(slots=True, eq=False)
class Solved:
    """For each dual, f(x) = sum coef K(X[rows], x) - rho, over its run of the rows."""

    duals: Duals
    raw: Solutions  # as the solver gave them
    parameters: Parameters
    coef: Floats = field(init=False)
    rho: Floats = field(init=False)

    def __post_init__(self) -> None:
        raw, parameters = self.raw, self.parameters
        self.coef, self.rho = self.net_beta, sum(raw.rho.T) / raw.rho.shape[1]
        if is_rescaled(parameters):
            level = margin_level(raw)
            with np.errstate(over="ignore"):
                self.coef, self.rho = self.coef / raw.runs.spread(level), self.rho / level
        elif parameters.svm_type == "one_class":
            tol = tolerance(self.duals.problem, parameters)
            self.rho[0] = _inclusive_rho(raw[0], self.coef < self.caps, tol)

    def __len__(self) -> int:
        return len(self.duals)

    def __iter__(self) -> Iterator["Solved"]:
        return (self.take(slice(pair, pair + 1)) for pair in range(len(self)))

    def take(self, which: Integers | slice) -> "Solved":
        if len(self) == 1:
            return self
        return Solved(self.duals.take(which), self.raw.take(which), self.parameters)

    @property
    def net_beta(self) -> Floats:
        """For each row; in regression that is a - a*."""
        beta = self.raw.beta
        return beta[::2] + beta[1::2] if self.parameters.is_regressor else beta

    @property
    def caps(self) -> Floats:
        problem, step = self.duals.problem, 1 + self.parameters.is_regressor
        return problem.upper[::step] - problem.lower[::step]

    @property
    def n_bounded_sv(self) -> Integers:
        counts: Integers = self.duals.runs.sum(np.abs(self.net_beta) >= self.caps)
        return counts


def interpret(solved: Solved) -> tuple[BinarySolution, ...]:
    """Each machine, with the figures of its solve."""
    raw, parameters, runs = solved.raw, solved.parameters, solved.duals.runs
    obj, sum_alpha = raw.obj, runs.sum(np.abs(solved.net_beta))
    # Rounding alone may be what exceeds `tol`.
    violation = np.where(raw.ended(Status.CONVERGED), raw.violation, raw.violation + raw.rounding)
    equivalent = None
    if is_rescaled(parameters):
        level = margin_level(raw)
        with np.errstate(over="ignore", invalid="ignore"):
            # The square of a level may not fit in float64.
            obj, violation = obj / level / level, violation / level
            if parameters.svm_type == "nu_svc":
                equivalent = 1 / level
            else:
                obj -= sum_alpha / level  # C-SVC's objective has the term -sum alpha
    elif parameters.svm_type == "nu_svr":
        equivalent = (raw.rho[:, 1] - raw.rho[:, 0]) / 2
    elif parameters.svm_type != "one_class":
        equivalent = sum_alpha / runs.sum(solved.caps)
    figures = solved.rho, obj, solved.n_bounded_sv, raw.iterations, violation, raw.status
    last = [None] * len(runs) if equivalent is None else equivalent.tolist()
    rows, coef, spans = solved.duals.rows, solved.coef, list(runs)
    parts = [rows[run] for run in spans], [coef[run] for run in spans]
    return tuple(map(BinarySolution, *parts, *[array.tolist() for array in figures], last))


def is_rescaled(parameters: Parameters) -> bool:
    """nu-SVC and the hard margin find f up to a factor, and then scale its margins to +-1."""
    return parameters.svm_type == "nu_svc" or math.isinf(parameters.C)


def margin_level(solutions: Solutions) -> Floats:
    """The value of |f| on the margins before that scaling."""
    return (solutions.rho[:, 0] - solutions.rho[:, 1]) / 2


def _inclusive_rho(solution: Solution, is_inside: Mask, tol: float) -> float:
    """One-class: of the rho that `tol` allows, one that gives each row on the boundary f > 0."""
    rho = min(solution.rho[0], -float(solution.gradient.max(where=is_inside, initial=-np.inf)))
    spare, rounding = tol - solution.violation, solution.rounding
    if rounding == 0:  # the kernel is all zeros, so every row is on the boundary
        return rho - EPSILON if spare > EPSILON else rho
    if rounding <= spare:  # rounding may go either way, so it keeps half
        return rho - min(CUSHION * rounding, spare / 2)
    return rho - min(rounding, max(tol, 1e-9 * abs(rho)))  # it is a bound, at times far off
