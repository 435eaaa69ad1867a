"""The usual slips of convention. A slip is named only if undoing it makes the solution pass."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from refsvm.core.formulations import formulate, signs, tolerance
from refsvm.records.errors import InputError
from refsvm.records.settings import Settings
from refsvm.verification.claims import Case, Claim
from refsvm.verification.conditions import any_in_row, examine, examine_case, place
from refsvm.verification.evaluation import Sums, kernel_sums, oracle_blocks

Slip: TypeAlias = tuple[str, Callable[[Case], Case]]  # what to say, and how to undo it

PROBE_ROWS = 64  # a guess must pass on these before it is tried on all
INTERIOR_PRECISION = 1e-4  # how far from its bound an interior-point solver may leave an alpha


def find_slip(case: Case, failed: int, settings: Settings) -> str | None:
    """The fewest slips that explain the failure. `failed` is the place of a machine that fails."""
    kinds = (_alpha_slips(case), _bias_slips(case), _parameter_slips(case))
    guesses = [[slip for slip in each if slip] for each in product(*([None, *k] for k in kinds))]
    for guess in sorted(guesses, key=len)[1:]:
        with suppress(InputError):  # the guess states no valid problem, or overflows
            mended = reduce(lambda so_far, slip: slip[1](so_far), guess, case)
            if _passes_probe(mended, failed, settings) and all(
                findings.ok for findings in examine_case(mended, settings)
            ):
                return "; and ".join(words for words, _ in guess)
    return None


def _alpha_slips(case: Case) -> Iterator[Slip]:
    def signed(before: Case) -> Case:
        pairs = zip(before.duals, before.claims, strict=True)
        return replace(
            before, claims=[replace(c, coef=c.coef * signs(d.problem)) for d, c in pairs]
        )

    def swapped(before: Case) -> Case:
        return _each_claim(before, lambda claim: _times(claim, -1))

    parameters = case.prepared.parameters
    if parameters.is_classifier:
        yield "signed alpha: these are y * alpha, so give their absolute values", signed
        yield "swapped labels: f > 0 must mean the larger label", swapped
        yield (
            "signed alpha with swapped labels: give absolute values, and let f > 0 mean the "
            "larger label",
            lambda before: swapped(signed(before)),
        )
    elif parameters.is_regressor:
        yield (
            "swapped signs: a coefficient is positive where the target lies above f",
            lambda before: _each_claim(before, lambda claim: replace(claim, coef=-claim.coef)),
        )
    else:
        total = float(case.duals[0].problem.start.sum())
        yield (
            f"alpha sums to 1: here it sums to nu n, so multiply it and the bias by {total:g}",
            lambda before: _each_claim(before, lambda claim: _times(claim, total)),
        )


def _bias_slips(case: Case) -> Iterator[Slip]:
    def negate(claim: Claim) -> Claim:
        return replace(claim, rho=_times(claim, -1).rho)

    # Swapping two labels leaves alpha as it is and negates the bias, so the two look alike.
    alike = ", or swapped labels (f > 0 must mean the larger)"
    yield (
        "the bias has the wrong sign: b for rho (b = -rho)"
        + alike * case.prepared.parameters.is_classifier,
        lambda before: _each_claim(before, negate),
    )


def _parameter_slips(case: Case) -> Iterator[Slip]:
    parameters, spec = case.prepared.parameters, case.prepared.spec
    if spec.name == "rbf" and 1e-100 < spec.gamma < 1e100:
        g = spec.gamma
        for gamma, reading in (
            (1 / (2 * g**2), f"1 / (2 sigma^2) with sigma = {g:g}"),
            (1 / g**2, f"1 / sigma^2 with sigma = {g:g}"),
            (1 / (2 * g), f"1 / (2 sigma^2) with sigma^2 = {g:g}"),
            ((2 * g) ** -0.5, f"the sigma of 1 / (2 sigma^2) = {g:g}"),
            (g**-0.5, f"the sigma of 1 / sigma^2 = {g:g}"),
            (2 * g, "1 / sigma^2 in place of 1 / (2 sigma^2)"),
            (g / 2, "1 / (2 sigma^2) in place of 1 / sigma^2"),
        ):
            yield f"sigma for gamma: it fits gamma = {gamma:.9g}, {reading}", _with_gamma(gamma)

    weights = [case.prepared.weights[dual.rows] for dual in case.duals]
    alphas = [np.abs(claim.coef) for claim in case.claims]
    C = max(float((alpha / w).max()) for alpha, w in zip(alphas, weights, strict=True))
    if parameters.svm_type not in ("nu_svc", "one_class"):
        yield f"another C: it fits C = {C:.9g}", _with_parameters(C=C)
    elif alphas[0].any():
        nu = float(alphas[0].sum() / weights[0].sum() / (alphas[0] / weights[0]).max())
        yield f"another nu: it fits nu = {nu:.9g}", _with_parameters(nu=nu)
    yield (
        "alphas near their bounds but not at them, as an interior-point solver leaves them: "
        "tighten its tolerance",
        lambda before: _each_claim(before, lambda c: replace(c, precision=INTERIOR_PRECISION)),
    )


def _passes_probe(case: Case, index: int, settings: Settings) -> bool:
    dual, claim, parameters = case.duals[index], case.claims[index], case.prepared.parameters
    placement = place(dual, claim, parameters)
    if placement.faults:
        return False
    # Free variables have conditions on both sides, so they tell the most.
    is_free = any_in_row(~placement.at_zero & ~placement.at_cap, dual)
    only = np.zeros(len(dual.rows), dtype=bool)
    only[np.argsort(~is_free, kind="stable")[:PROBE_ROWS]] = True
    probe = kernel_sums(
        oracle_blocks(case.prepared), dual.rows[only], dual.rows, claim.coef, settings
    )
    sums = Sums(np.zeros(len(only)), np.zeros(len(only)))
    sums.values[only], sums.magnitudes[only] = probe.values, probe.magnitudes
    return examine(dual, claim, sums, parameters, tolerance(dual.problem, parameters), only).ok


def _times(claim: Claim, factor: float) -> Claim:
    rho = None if claim.rho is None else factor * claim.rho
    return replace(claim, coef=factor * claim.coef, rho=rho)


def _each_claim(case: Case, change: Callable[[Claim], Claim]) -> Case:
    return replace(case, claims=[change(claim) for claim in case.claims])


def _with_gamma(gamma: float) -> Callable[[Case], Case]:
    def undo(case: Case) -> Case:
        spec = replace(case.prepared.spec, gamma=gamma)
        return replace(case, prepared=replace(case.prepared, spec=spec))

    return undo


def _with_parameters(**changes: Any) -> Callable[[Case], Case]:
    def undo(case: Case) -> Case:
        parameters = replace(case.prepared.parameters, **changes)
        prepared = replace(case.prepared, parameters=parameters)
        return replace(case, prepared=prepared, duals=formulate(prepared))

    return undo
