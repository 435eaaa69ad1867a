"""Read a solver's answer as a machine, in the scale and the terms of its formulation."""

import math

import numpy as np

from refsvm.core.formulations import Dual
from refsvm.records.fitted import BinarySolution
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Solution


def interpret(dual: Dual, solution: Solution, parameters: Parameters) -> BinarySolution:
    problem, coef = dual.problem, solution.beta
    caps = problem.upper - problem.lower
    if parameters.is_regressor:
        coef, caps = coef[::2] + coef[1::2], caps[::2]
    alpha = np.abs(coef)
    n_bounded = int(np.count_nonzero(alpha >= caps))
    rho = sum(solution.rho) / len(solution.rho)
    obj, violation = solution.obj, solution.violation
    equivalent: float | None = None

    if is_rescaled(parameters):
        level = margin_level(solution)
        coef, rho, obj, violation = coef / level, rho / level, obj / level**2, violation / level
        if parameters.svm_type == "nu_svc":
            equivalent = 1 / level
        else:
            obj -= float(alpha.sum()) / level  # C-SVC's objective has the term -sum alpha
    elif parameters.svm_type == "nu_svr":
        equivalent = (solution.rho[1] - solution.rho[0]) / 2
    elif parameters.svm_type == "one_class":
        # Of the rho that `tol` allows, take one that leaves every boundary row inside.
        lowest_inside = -solution.gradient.max(where=alpha < caps, initial=-np.inf)
        rho = min(rho, float(lowest_inside) - solution.rounding)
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
