"""Step 2 of training: each formulation states its dual as the one `Problem` that solvers know.

Below, w is a row's weight and W their sum; y is +1 for the larger label of a pair, else -1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from refsvm.core.batches import JOINED_ROWS, batches
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import EPSILON, Floats, Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import class_pairs
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Problem


@dataclass(slots=True, eq=False)
class Dual:
    problem: Problem
    rows: Integers  # its training rows, each once
    name: str = ""  # for messages, such as " for classes 1 and 2"


def signs(*duals: Dual) -> Floats:
    """For each variable in turn, +1 if it lies above zero and -1 if below. For classes it is y."""
    return np.where(np.concatenate([dual.problem.upper for dual in duals]) > 0, 1.0, -1.0)


def c_svc(rows: Integers, y: Floats, w: Floats, parameters: Parameters) -> Problem:
    """min 1/2 |f|^2 - sum alpha,  0 <= alpha <= C w,  sum y alpha = 0"""
    if math.isinf(parameters.C):
        return hard_margin(rows, y)
    return Problem(rows, y, *_signed_box(y * (parameters.C * w)), np.zeros(len(rows)))


def hard_margin(rows: Integers, y: Floats) -> Problem:
    """min 1/2 |f|^2,  alpha >= 0,  sum alpha = 1 in each class

    C-SVC with C infinite has no minimum when the classes overlap. This problem, the nearest
    points of the two convex hulls, always has one, and is the same but for a factor.
    """
    start = np.zeros(len(rows))
    start[[y.argmax(), y.argmin()]] = 1, -1
    return Problem(rows, np.zeros(len(rows)), *_signed_box(2 * y), start, second_group=y < 0)


def nu_svc(rows: Integers, y: Floats, w: Floats, parameters: Parameters) -> Problem:
    """min 1/2 |f|^2,  0 <= alpha <= w,  sum alpha = nu W / 2 in each class"""
    positive, negative = w * (y > 0), w * (y < 0)
    limit = 2 * min(positive.sum(), negative.sum()) / w.sum()
    if parameters.nu > limit * (1 + 4 * EPSILON):
        raise UnsolvableError(
            f"nu = {parameters.nu:g} is infeasible: it can be at most {limit:.6g}, "
            "twice the smaller class's share of the weight"
        )
    half = parameters.nu * w.sum() / 2
    start = fill(half, positive) - fill(half, negative)
    return Problem(rows, np.zeros(len(rows)), *_signed_box(y * w), start, second_group=y < 0)


def one_class(rows: Integers, y: Floats, w: Floats, parameters: Parameters) -> Problem:
    """min 1/2 |f|^2,  0 <= alpha <= w,  sum alpha = nu W"""
    return Problem(rows, np.zeros(len(rows)), *_signed_box(w), fill(parameters.nu * w.sum(), w))


def epsilon_svr(rows: Integers, y: Floats, w: Floats, parameters: Parameters) -> Problem:
    """min 1/2 |f|^2 - sum y (a - a*) + epsilon sum (a + a*),  0 <= a, a* <= C w,  sum a - a* = 0"""
    linear = np.repeat(y, 2) - _both_signs(np.full(len(rows), float(parameters.epsilon)))
    box = _signed_box(_both_signs(parameters.C * w))
    return Problem(np.repeat(rows, 2), linear, *box, np.zeros(2 * len(rows)))


def nu_svr(rows: Integers, y: Floats, w: Floats, parameters: Parameters) -> Problem:
    """min 1/2 |f|^2 - sum y (a - a*),  0 <= a, a* <= C w,  sum a = sum a* = C nu W / 2"""
    caps = parameters.C * w
    start = _both_signs(fill(parameters.nu * caps.sum() / 2, caps))
    bounds = _both_signs(caps)
    return Problem(np.repeat(rows, 2), np.repeat(y, 2), *_signed_box(bounds), start, bounds < 0)


FORMULATIONS = {state.__name__: state for state in (c_svc, nu_svc, one_class, epsilon_svr, nu_svr)}


def formulate(prepared: Prepared, pairs: Sequence[int] | None = None) -> list[Dual]:
    """One dual for each of `class_pairs`, or for those at `pairs`; without classes a single one."""
    parameters, weights, codes = prepared.parameters, prepared.weights, prepared.codes
    used = np.flatnonzero(weights)
    _check_box(weights[used], parameters)
    if not parameters.is_classifier:
        return _state_each(prepared, used, prepared.y[used], [len(used)], [""])
    classes, used_codes = prepared.classes, codes[used]
    if len(classes) == 2:
        y = np.where(used_codes == int(classes[1] > classes[0]), 1.0, -1.0)
        return _state_each(prepared, used, y, [len(used)], [""])
    labels = [repr(label) for label in classes.tolist()]
    members = [used[used_codes == code] for code in range(len(classes))]
    first, second, sign = class_pairs(classes)
    if pairs is not None:
        first, second, sign = first[pairs], second[pairs], sign[pairs]
    larger, sizes = np.where(sign > 0, first, second), np.bincount(used_codes)
    wanted = list(zip(first.tolist(), second.tolist(), strict=True))
    counts, duals = (sizes[first] + sizes[second]).tolist(), []
    for run in batches(counts, JOINED_ROWS):
        rows = np.concatenate([_merge(members[a], members[b]) for a, b in wanted[run]])
        y = np.where(codes[rows] == larger[run].repeat(counts[run]), 1.0, -1.0)
        names = [f" for classes {labels[a]} and {labels[b]}" for a, b in wanted[run]]
        duals += _state_each(prepared, rows, y, counts[run], names)
    return duals


def restrict(duals: Sequence[Dual], kept: Mask, prepared: Prepared) -> list[Dual]:
    """The same duals without the training rows that are not `kept`."""
    rows = np.concatenate([dual.rows for dual in duals])
    y = signs(*duals) if prepared.parameters.is_classifier else prepared.y[rows]
    is_kept, starts = kept.take(rows), [0, *accumulate(len(dual.rows) for dual in duals[:-1])]
    counts = np.add.reduceat(is_kept, starts).tolist()
    return _state_each(prepared, rows[is_kept], y[is_kept], counts, [dual.name for dual in duals])


def _state_each(
    prepared: Prepared, rows: Integers, y: Floats, counts: list[int], names: list[str]
) -> list[Dual]:
    """A dual for each run of so many `rows`."""
    parameters, w, rows = prepared.parameters, prepared.weights.take(rows), rows.astype(np.int32)
    state, joined = FORMULATIONS[parameters.svm_type], None
    if len(counts) > 1 and state is c_svc and math.isfinite(parameters.C):
        joined = c_svc(rows, y, w, parameters)  # it treats each row alone
    duals = []
    for end, count, name in zip(accumulate(counts), counts, names, strict=True):
        run = slice(end - count, end)
        own = rows[run]
        try:
            problem = (
                Problem(own, y[run], joined.lower[run], joined.upper[run], joined.start[run])
                if joined
                else state(own, y[run], w[run], parameters)
            )
        except UnsolvableError as error:
            raise UnsolvableError(f"{error}{name}") from None
        duals.append(Dual(problem, own, name))
    return duals


def _merge(first: Integers, second: Integers) -> Integers:
    rows = np.concatenate((first, second))
    rows.sort(kind="stable")
    return rows


def fill(amount: float, room: Floats) -> Floats:
    """Pour `amount` into the variables in turn, each up to its room."""
    left = amount - (np.cumsum(room) - room)
    crumb = 4 * EPSILON * amount  # rounding must not leave a variable just off its bound
    return np.where(left <= crumb, 0, np.where(left >= room - crumb, room, left))


def _check_box(weights: Floats, parameters: Parameters) -> None:
    """Each bound C w must be above 0 in float64, and their sum below infinity."""
    has_C = parameters.svm_type not in ("nu_svc", "one_class") and math.isfinite(parameters.C)
    C = float(parameters.C) if has_C else 1.0
    least, most = C * float(weights.min()), C * float(weights.max())
    if not (least > 1e-300 and most * len(weights) < 1e300):
        what = "C times the weights" if has_C else "the weights"
        raise UnsolvableError(f"{what}, from {least:g} to {most:g}, are too extreme for float64")


def _signed_box(bounds: Floats) -> tuple[Floats, Floats]:
    """Each variable lies between 0 and its bound, whichever side of 0 that is on."""
    return np.minimum(bounds, 0), np.maximum(bounds, 0)


def _both_signs(values: Floats) -> Floats:
    """Regression has the variables a and -a* side by side for each row."""
    return np.column_stack((values, -values)).reshape(-1)
