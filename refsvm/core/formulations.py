"""Step 2 of training: each formulation states its dual as the one `Problem` that solvers know.

Below, w is a row's weight and W their sum; y is +1 for the larger label of a pair, else -1.
All the class pairs are stated at once, each in a run of the arrays.
"""

import math

import numpy as np

from refsvm.core.duals import Duals, name_pair
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import EPSILON, Floats, Integers, Labels, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import class_pairs
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Problem
from refsvm.records.runs import Runs

NO_LABELS = np.empty((1, 0))


def c_svc(rows: Integers, y: Floats, w: Floats, parameters: Parameters) -> Problem:
    """min 1/2 |f|^2 - sum alpha,  0 <= alpha <= C w,  sum y alpha = 0"""
    return Problem(rows, y, *_signed_box(y * (parameters.C * w)), np.zeros(len(rows)))


def hard_margin(rows: Integers, y: Floats, runs: Runs) -> Problem:
    """min 1/2 |f|^2,  alpha >= 0,  sum alpha = 1 in each class

    C-SVC with C infinite has no minimum when the classes overlap. This problem, the nearest
    points of the two convex hulls, always has one, and is the same but for a factor.
    """
    start = _fill_each_class(1.0, y, np.ones(len(rows)), runs)
    return Problem(rows, np.zeros(len(rows)), *_signed_box(2 * y), start, second_group=y < 0)


def nu_svc(rows: Integers, y: Floats, w: Floats, parameters: Parameters, runs: Runs) -> Problem:
    """min 1/2 |f|^2,  0 <= alpha <= w,  sum alpha = nu W / 2 in each class"""
    start = _fill_each_class(runs.spread(parameters.nu * runs.sum(w) / 2), y, w, runs)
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


def formulate(prepared: Prepared, pairs: Integers | slice = slice(None)) -> Duals:
    """One dual for each of `class_pairs`, or for those at `pairs`; without classes a single one."""
    parameters, weights, codes = prepared.parameters, prepared.weights, prepared.codes
    used = np.flatnonzero(weights)
    _check_box(weights[used], parameters)
    if not parameters.is_classifier:
        return _state(prepared, used, prepared.y[used], Runs([len(used)]), NO_LABELS)
    classes, used_codes = prepared.classes, codes[used]
    if len(classes) == 2:
        y = np.where(used_codes == int(classes[1] > classes[0]), 1.0, -1.0)
        return _state(prepared, used, y, Runs([len(used)]), NO_LABELS)
    first, second, sign = class_pairs(classes)
    both, larger = np.column_stack((first, second))[pairs], np.where(sign > 0, first, second)[pairs]
    rows, runs = _rows_of_pairs(used, used_codes, both)
    y = np.where(codes.take(rows) == runs.spread(larger), 1.0, -1.0)
    return _state(prepared, rows, y, runs, classes[both])


def restrict(duals: Duals, kept: Mask, prepared: Prepared) -> Duals:
    """The same duals without the training rows that are not `kept`."""
    rows, is_kept = duals.rows, kept.take(duals.rows)
    y = signs(duals.problem) if prepared.parameters.is_classifier else prepared.y[rows]
    return _state(prepared, rows[is_kept], y[is_kept], Runs(duals.runs.sum(is_kept)), duals.labels)


def signs(problem: Problem) -> Floats:
    """For each variable, +1 if it lies above zero and -1 if below. For classes it is y."""
    return np.where(problem.upper > 0, 1.0, -1.0)


def tolerance(problem: Problem, parameters: Parameters) -> float:
    """The violation that `tol` allows. One-class's f shrinks with sum alpha = nu W."""
    if parameters.svm_type == "one_class":
        return parameters.tol * min(1.0, float(problem.start.sum()))
    return parameters.tol


def fill(amount: float | Floats, room: Floats, runs: Runs | None = None) -> Floats:
    """Pour `amount` into the variables in turn, each up to its room, and anew for each run."""
    left = amount - ((np.cumsum(room) if runs is None else runs.cumsum(room)) - room)
    crumb = 4 * EPSILON * amount  # rounding must not leave a variable just off its bound
    return np.where(left <= crumb, 0, np.where(left >= room - crumb, room, left))


def _state(prepared: Prepared, rows: Integers, y: Floats, runs: Runs, labels: Labels) -> Duals:
    parameters, w = prepared.parameters, prepared.weights.take(rows)
    rows = rows.astype(np.int32, copy=False)
    if parameters.svm_type == "nu_svc":
        _check_nu(parameters.nu, y, w, runs, labels)
        problem = nu_svc(rows, y, w, parameters, runs)
    elif math.isinf(parameters.C):
        problem = hard_margin(rows, y, runs)
    else:
        problem = _BY_TYPE[parameters.svm_type](rows, y, w, parameters)
    return Duals(runs, rows, problem, labels)


_BY_TYPE = {state.__name__: state for state in (c_svc, one_class, epsilon_svr, nu_svr)}


def _rows_of_pairs(used: Integers, codes: Integers, pairs: Integers) -> tuple[Integers, Runs]:
    """The rows of each pair of classes in turn, ascending within it."""
    by_class = used[np.argsort(codes, kind="stable")].astype(np.int32)
    sizes = np.bincount(codes)
    members = [by_class[run] for run in Runs(sizes)]
    rows = np.concatenate([members[code] for code in pairs.reshape(-1).tolist()])
    runs = Runs(sizes[pairs].sum(axis=1))
    for run in runs:
        rows[run].sort()
    return rows, runs


def _fill_each_class(amount: float | Floats, y: Floats, w: Floats, runs: Runs) -> Floats:
    return fill(amount, w * (y > 0), runs) - fill(amount, w * (y < 0), runs)


def _check_nu(nu: float, y: Floats, w: Floats, runs: Runs, labels: Labels) -> None:
    limits = 2 * np.minimum(runs.sum(w * (y > 0)), runs.sum(w * (y < 0))) / runs.sum(w)
    for pair in np.flatnonzero(nu > limits * (1 + 4 * EPSILON)):
        raise UnsolvableError(
            f"nu = {nu:g} is infeasible: it can be at most {limits[pair]:.6g}, "
            f"twice the smaller class's share of the weight{name_pair(labels[pair])}"
        )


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
