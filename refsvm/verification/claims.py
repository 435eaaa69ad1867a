"""A claimed solution, whoever found it, beside the problems that it claims to solve."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm.core.duals import Dual, Duals
from refsvm.core.formulations import formulate, signs
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import Floats
from refsvm.records.errors import InputError

# How near a bound, as a share of it, an alpha counts as at it.
OWN_PRECISION = 1e-11  # float64, after the drift of many steps
FOREIGN_PRECISION = 2.0**-23  # another solver may have worked in float32


@dataclass(frozen=True, eq=False)
class Claim:
    """That f(x) = sum_i coef[i] K(x_i, x) - rho solves one dual."""

    coef: Floats  # one for each of the dual's rows
    rho: float | None  # None: whichever suits coef best
    precision: float = OWN_PRECISION
    strays: int = 0  # support vectors that are none of the dual's rows
    any_scale: bool = False  # f need not be scaled so that its margins are at +-1


@dataclass(frozen=True, eq=False)
class Case:
    prepared: Prepared
    duals: Duals
    claims: list[Claim]  # one for each dual
    notes: tuple[str, ...] = ()


def case_of_alpha(prepared: Prepared, alpha: Any, b: Any = None, rho: Any = None) -> Case:
    if b is not None and rho is not None:
        raise InputError("give b or rho, not both: b is -rho")
    duals = formulate(prepared)
    rhos: list[Any] = [None] * len(duals)
    if b is not None or rho is not None:
        given = -_finite(b, "b") if rho is None else _finite(rho, "rho")
        if given.size != len(duals):
            raise InputError(f"the bias needs {len(duals)} value(s), but has {given.size}")
        rhos = given.reshape(-1).tolist()
    if len(duals) > 1 and not (hasattr(alpha, "__len__") and len(alpha) == len(duals)):
        raise InputError(
            f"{len(prepared.classes)} classes need {len(duals)} arrays of alpha, one for each "
            "pair in the order (0, 1), (0, 2), ..., (1, 2), ..."
        )
    alphas = alpha if len(duals) > 1 else [alpha]
    claims = [_claim(prepared, *each) for each in zip(duals, alphas, rhos, strict=True)]
    notes = ("No bias was given, so the one that suits alpha best is used.",) * (rhos[0] is None)
    return Case(prepared, duals, claims, notes)


def _claim(prepared: Prepared, dual: Dual, alpha: Any, rho: float | None) -> Claim:
    parameters, count = prepared.parameters, len(prepared.rows)
    values = _finite(alpha, "alpha")
    if parameters.is_regressor and values.size == 2 * count:
        above, below = values.T if values.shape == (count, 2) else values.reshape(2, count)
        values = above - below
    if values.size not in (count, len(dual.rows)) or np.squeeze(values).ndim > 1:
        raise InputError(
            f"alpha needs one value for each of the {count} rows, zeros included, "
            f"but its shape is {values.shape}"
        )
    values = values.reshape(-1)
    coef = values[dual.rows] if len(values) == count else values
    least = FOREIGN_PRECISION * np.abs(values).max()
    strays = np.count_nonzero(np.abs(values) > least) - np.count_nonzero(np.abs(coef) > least)
    if parameters.is_classifier:
        coef = coef * signs(dual.problem)
    return Claim(coef, rho, FOREIGN_PRECISION, int(strays), parameters.svm_type == "nu_svc")


def _finite(values: Any, name: str) -> Floats:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None
    if not np.isfinite(numbers).all():
        place = np.isfinite(numbers).argmin()
        raise InputError(f"{name} must be finite, but its value {place} is {numbers.flat[place]}")
    return numbers
