"""Fit what `probability=True` adds to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refsvm.core.assembly import decisions_in_chunks, decisions_of
from refsvm.core.formulations import formulate
from refsvm.core.parallel import run_tasks
from refsvm.core.platt import fit_sigmoids
from refsvm.core.preparation import Prepared
from refsvm.core.solving import BATCH_VARIABLES, Solved, solve
from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import Calibration, DensityMarks, LaplaceNoise
from refsvm.records.problem import Kernel, Status
from refsvm.records.settings import Settings

FOLDS = 5


def calibrate(
    kernel: Kernel, prepared: Prepared, solved: Sequence[Solved], settings: Settings
) -> tuple[Calibration, list[Status]]:
    """The calibration, and how each of the refits behind it ended."""
    rows = np.concatenate([each.dual.rows for each in solved])  # machine after machine
    weights = prepared.weights[rows]
    if prepared.parameters.svm_type == "one_class":
        return _density_marks(decisions_of(kernel, rows, solved[0].solution, settings), weights), []
    counts = np.array([len(each.dual.rows) for each in solved])
    values, statuses = _held_out_decisions(kernel, prepared, solved, rows, counts, settings)
    if prepared.parameters.is_regressor:
        return _laplace_noise(prepared.y[rows] - values, weights), statuses
    is_larger = np.concatenate([each.dual.problem.upper for each in solved]) > 0
    return fit_sigmoids(values, is_larger, weights, counts), statuses


def deal_folds(codes: Integers, count: int, seed: int) -> Integers:
    """Each row's fold: shuffle, then deal out class by class, so that folds are stratified."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    folds = np.empty(len(codes), dtype=np.intp)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(codes)) % count
    return folds


def _held_out_decisions(
    kernel: Kernel,
    prepared: Prepared,
    solved: Sequence[Solved],
    rows: Integers,
    counts: Integers,
    settings: Settings,
) -> tuple[Floats, list[Status]]:
    """Each machine's value at each of its rows, from a fit that did not see that row."""
    used = np.flatnonzero(prepared.weights)
    codes = prepared.codes[used]
    folds = deal_folds(codes, FOLDS, prepared.parameters.seed)
    has_company = np.bincount(codes)[codes] > 1  # a class's only row cannot be held out
    machines = np.repeat(np.arange(len(solved)), counts)
    places = np.argsort(rows, kind="stable").reshape(len(used), -1)  # of each used row, in `rows`
    values = np.empty(len(rows))

    def hold_out(fold: int, share: Settings) -> list[Status]:
        held = np.flatnonzero(folds == fold)
        weights = prepared.weights.copy()
        weights[used[held[has_company[held]]]] = 0
        fits = _refit(kernel, replace(prepared, weights=weights), solved, range(len(solved)), share)
        solutions = [each.solution for each in fits]
        for chunk, f in decisions_in_chunks(kernel, used[held], solutions, share):
            wanted = places[held[chunk]]
            values[wanted] = f[np.arange(len(f))[:, None], machines[wanted]]
        return [each.raw.status for each in fits]

    if FOLDS * len(rows) < BATCH_VARIABLES:
        settings = replace(settings, threads=1)
    by_fold = run_tasks(hold_out, range(min(FOLDS, len(used))), settings)
    return values, [status for statuses in by_fold for status in statuses]


def _refit(
    kernel: Kernel, fold: Prepared, solved: Sequence[Solved], pairs: range, settings: Settings
) -> Sequence[Solved]:
    """A machine whose nu is at a limit that the fold's rows do not reach stays as it is."""
    wholes = solved[pairs.start : pairs.stop]
    try:
        return solve(kernel, formulate(fold, pairs), fold.parameters, settings, wholes)
    except UnsolvableError:
        if len(pairs) == 1:
            return wholes
    halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
    return [fit for half in halves for fit in _refit(kernel, fold, solved, half, settings)]


def _laplace_noise(residuals: Floats, weights: Floats) -> LaplaceNoise:
    """The mean absolute residual, without those beyond five standard deviations."""
    sizes = np.abs(residuals)
    kept = sizes <= 5 * np.sqrt(2) * np.average(sizes, weights=weights)
    return LaplaceNoise(float(np.average(sizes[kept], weights=weights[kept])))


def _density_marks(values: Floats, weights: Floats) -> DensityMarks:
    """Cut the outside rows and the inside rows into fifths; a mark is the middle of each fifth."""

    def cuts(side: Mask, shares: Floats) -> Floats:
        if not side.any():
            return np.zeros(len(shares))
        return np.quantile(values[side], shares, weights=weights[side], method="inverted_cdf")

    fifths = np.linspace(0, 1, 6)
    edges = np.concatenate((cuts(values <= 0, fifths[:-1]), [0], cuts(values > 0, fifths[1:])))
    return DensityMarks((edges[:-1] + edges[1:]) / 2)
