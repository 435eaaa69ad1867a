"""The conditions of optimality for one machine, the same for all five formulations.

Each variable has an alpha between 0 and its cap, and a pull: how fast the objective would fall,
at the claimed bias, if that alpha grew. In C-SVC the pull is 1 - y f(x). At the optimum

    alpha < cap  implies  pull <= 0,        alpha > 0  implies  pull >= 0.
"""

from dataclasses import dataclass, replace

import numpy as np

from refsvm.core.duals import Dual
from refsvm.core.formulations import signs, tolerance
from refsvm.core.interpretation import is_rescaled
from refsvm.records.arrays import EPSILON, Floats, Mask
from refsvm.records.parameters import Parameters
from refsvm.records.settings import Settings
from refsvm.reference import smo
from refsvm.verification.claims import Case, Claim
from refsvm.verification.evaluation import Blocks, Sums, kernel_sums, oracle_blocks


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a claim puts each variable in its box. It takes no kernel values to tell."""

    alpha: Floats
    caps: Floats
    start: Floats  # a point that has the sums which the constraints ask for
    at_zero: Mask
    at_cap: Mask
    unspent: bool  # nu-SVR: the alphas sum to less than they may, so the tube has no width
    faults: tuple[str, ...]  # the constraints that do not hold


@dataclass(frozen=True, eq=False)
class Findings:
    """One machine, recomputed from the data. Arrays have an entry for each of the dual's rows."""

    dual: Dual
    placement: Placement
    pull: Floats  # for each variable
    coef: Floats
    rho: float
    best_rho: float  # the one that suits coef
    decisions: Floats
    violations: Floats  # by how much each row misses its condition
    pair_violation: float  # the solvers' measure, which does not depend on the bias
    obj: float  # the dual as it is minimised, and as the log prints it
    primal: float
    tol: float
    rounding: float  # how far rounding alone may move a decision value

    @property
    def violation(self) -> float:
        return float(self.violations.max())

    @property
    def allowed(self) -> float:
        """The check's own rounding is not held against a claim, nor may it excuse much."""
        return self.tol + min(self.rounding, self.tol)

    @property
    def ok(self) -> bool:
        return not self.placement.faults and self.violation <= self.allowed

    @property
    def is_support(self) -> Mask:
        return any_in_row(~self.placement.at_zero, self.dual)

    @property
    def is_bounded(self) -> Mask:
        return any_in_row(self.placement.at_cap, self.dual)


def examine_case(case: Case, settings: Settings, blocks: Blocks | None = None) -> list[Findings]:
    """Every machine at the parameters' `tol`, with the oracle's kernels unless others are given."""
    parameters, blocks = case.prepared.parameters, blocks or oracle_blocks(case.prepared)
    findings = []
    for dual, claim in zip(case.duals, case.claims, strict=True):
        sums = kernel_sums(blocks, dual.rows, dual.rows, claim.coef, settings)
        findings.append(examine(dual, claim, sums, parameters, tolerance(dual.problem, parameters)))
    return findings


def any_in_row(mask: Mask, dual: Dual) -> Mask:
    """From variables to rows. Regression has two variables for each row."""
    return np.asarray(mask.reshape(len(dual.rows), -1).any(axis=1))


def rounding_error(dual: Dual, sums: Sums) -> float:
    return float(2 * EPSILON * (sums.magnitudes.max() + np.abs(dual.problem.linear).max()))


def place(dual: Dual, claim: Claim, parameters: Parameters) -> Placement:
    problem, coef = dual.problem, claim.coef
    if parameters.is_regressor:
        alpha = np.column_stack((coef, -coef)).clip(min=0).reshape(-1)
    else:
        alpha = coef * signs(dual.problem)
    total, budget = float(np.abs(coef).sum()), float(np.abs(problem.start).sum())
    # A rescaled machine was divided by its margin level. The sum of its alphas tells by what.
    scale = total / budget if is_rescaled(parameters) and total > 0 else 1.0
    caps, start = scale * (problem.upper - problem.lower), scale * problem.start
    near_zero = claim.precision * np.minimum(caps, np.abs(coef).max())
    near_cap = claim.precision * caps
    near_sum = claim.precision * total + 64 * EPSILON * scale * budget

    faults = []
    if claim.strays:
        faults.append(f"{claim.strays} support vector(s) are not among the rows of this problem")
    outside = np.maximum(-alpha - near_zero, alpha - caps - near_cap)
    if outside.max() > 0:
        worst = outside.argmax()
        faults.append(
            f"{np.count_nonzero(outside > 0)} alpha(s) lie outside their bounds, "
            f"such as {alpha[worst]:.9g} outside [0, {caps[worst]:.9g}]"
        )
    wanted = float(start.sum()) if parameters.svm_type == "one_class" else 0.0
    if abs(coef.sum() - wanted) > near_sum:
        faults.append(f"the signed alphas sum to {coef.sum():.9g}, not {wanted:.9g}")
    if is_rescaled(parameters) and total == 0:
        faults.append("every alpha is zero")
    is_nu_svr = parameters.svm_type == "nu_svr"
    if is_nu_svr and total > budget + near_sum:
        faults.append(f"the alphas sum to {total:.9g}, above C nu n = {budget:.9g}")
    unspent = is_nu_svr and total < budget - near_sum
    at_zero, at_cap = alpha <= near_zero, alpha >= caps - near_cap
    return Placement(alpha, caps, start, at_zero, at_cap, unspent, tuple(faults))


def examine(
    dual: Dual,
    claim: Claim,
    sums: Sums,
    parameters: Parameters,
    tol: float,
    only: Mask | None = None,
) -> Findings:
    """With `only`, the other rows' sums are ignored, and so the objectives mean nothing."""
    problem, side = dual.problem, signs(dual.problem)
    per_row = len(problem.rows) // len(dual.rows)
    placement = place(dual, claim, parameters)
    checked = np.ones(len(side), dtype=bool) if only is None else only.repeat(per_row)
    can_grow, can_shrink = checked & ~placement.at_cap, checked & ~placement.at_zero
    g = problem.linear - sums.values.repeat(per_row)
    can_rise, can_fall = np.where(side > 0, (can_grow, can_shrink), (can_shrink, can_grow))
    groups = [(group & can_rise, group & can_fall) for group in smo.constraint_groups(problem)]
    best_rho = -float(np.mean([_middle(g, *group) for group in groups]))
    rho = best_rho if claim.rho is None else claim.rho

    # The second constraint has a multiplier too: the margin's level, or minus the tube's width.
    level = 1.0 if is_rescaled(parameters) else 0.0
    best_level = -_middle(side * (g + rho), can_grow, can_shrink)
    if parameters.svm_type == "nu_svr":
        level = max(best_level, -tol) if placement.unspent else best_level
    pull = side * (g + rho) + level
    misses = np.maximum(pull * can_grow, -pull * can_shrink).clip(min=0)
    if claim.any_scale and misses.max() > tol and best_level > 0:
        scaled = replace(claim, coef=claim.coef / best_level, rho=rho / best_level, any_scale=False)
        sums = Sums(sums.values / best_level, sums.magnitudes / best_level)
        return examine(dual, scaled, sums, parameters, tol, only)

    with np.errstate(over="ignore", invalid="ignore"):
        half_norm = float(claim.coef @ sums.values) / 2
        obj = half_norm - float(problem.linear @ (side * placement.alpha))
        loss = placement.caps @ pull.clip(min=0)
        primal = half_norm + float(loss - (rho + side * level) @ placement.start)
    if is_rescaled(parameters) and parameters.svm_type == "c_svc":
        total = float(placement.alpha.sum())  # the hard margin is stated in C-SVC's terms
        obj, primal = obj - total, primal + total
    return Findings(
        dual, placement, pull, claim.coef, rho, best_rho, sums.values - rho,
        misses.reshape(-1, per_row).max(axis=1),
        max(smo.violation(g, *group) for group in groups),
        obj, primal, tol, rounding_error(dual, sums),
    )  # fmt: skip


def _middle(values: Floats, at_most: Mask, at_least: Mask) -> float:
    """The t that best meets values[at_most] <= t <= values[at_least]."""
    ends = [values.max(where=at_most, initial=-np.inf), values.min(where=at_least, initial=np.inf)]
    return float(np.mean([end for end in ends if np.isfinite(end)] or 0.0))
