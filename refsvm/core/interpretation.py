"""Read a solver's answer as a machine, in the scale and the terms of its formulation."""

import math

import numpy as np

from refsvm.core.formulations import Dual
from refsvm.records.arrays import EPSILON, Mask
from refsvm.records.fitted import BinarySolution
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Solution, Status

CUSHION = 1_000  # roundings: prediction sums in another order than the solver's gradient did


def interpret(dual: Dual, solution: Solution, parameters: Parameters, tol: float) -> BinarySolution:
    problem, coef = dual.problem, solution.beta
    caps = problem.upper - problem.lower
    if parameters.is_regressor:
        coef, caps = coef[::2] + coef[1::2], caps[::2]
    alpha = np.abs(coef)
    n_bounded = int(np.count_nonzero(alpha >= caps))
    rho = sum(solution.rho) / len(solution.rho)
    obj, violation = solution.obj, solution.violation
    if solution.status is not Status.CONVERGED:
        violation += solution.rounding  # which alone may be what exceeds `tol`
    equivalent: float | None = None

    if is_rescaled(parameters):
        level = margin_level(solution)
        coef, rho, violation = coef / level, rho / level, violation / level
        obj = obj / level / level  # the square of a level may not fit in float64
        if parameters.svm_type == "nu_svc":
            equivalent = 1 / level
        else:
            obj -= float(alpha.sum()) / level  # C-SVC's objective has the term -sum alpha
    elif parameters.svm_type == "nu_svr":
        equivalent = (solution.rho[1] - solution.rho[0]) / 2
    elif parameters.svm_type == "one_class":
        rho = _inclusive_rho(solution, alpha < caps, tol)
    else:
        equivalent = float(alpha.sum() / caps.sum())
    return BinarySolution(
        dual.rows, coef, rho, obj, n_bounded, solution.iterations, violation, solution.status,
        equivalent,
    )  # fmt: skip


def is_rescaled(parameters: Parameters) -> bool:
    """nu-SVC and the hard margin find f up to a factor, and then scale its margins to +-1."""
    return parameters.svm_type == "nu_svc" or math.isinf(parameters.C)


def margin_level(solution: Solution) -> float:
    """The value of |f| on the margins before that scaling."""
    return (solution.rho[0] - solution.rho[1]) / 2


def _inclusive_rho(solution: Solution, is_inside: Mask, tol: float) -> float:
    """One-class: of the rho that `tol` allows, one that gives each row on the boundary f > 0."""
    rho = min(solution.rho[0], -float(solution.gradient.max(where=is_inside, initial=-np.inf)))
    spare = max(tol - solution.violation - solution.rounding, 0.0)
    if solution.rounding == 0:  # the kernel is all zeros, so every row is on the boundary
        return rho - EPSILON if spare > EPSILON else rho
    shift = solution.rounding + min(CUSHION * solution.rounding, spare / 2)
    return rho - min(shift, max(tol, 1e-9 * abs(rho)))  # `rounding` is a bound, at times far off
