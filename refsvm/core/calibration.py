"""Fit what `probability=True` adds to a model."""

from dataclasses import replace

import numpy as np

from refsvm.core.assembly import decisions_at
from refsvm.core.batches import GROUP_ROWS, TASK_ROWS, batches
from refsvm.core.formulations import restrict, signs
from refsvm.core.interpretation import Solved
from refsvm.core.parallel import run_tasks
from refsvm.core.platt import fit_sigmoids
from refsvm.core.preparation import Prepared
from refsvm.core.solving import solve
from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import Calibration, DensityMarks, LaplaceNoise, Sigmoids
from refsvm.records.problem import Kernel, Status
from refsvm.records.runs import end_to_end
from refsvm.records.settings import Settings

FOLDS = 5


def calibrate(
    kernel: Kernel, prepared: Prepared, solved: Solved, settings: Settings
) -> tuple[Calibration, list[Status]]:
    """The calibration, and how each of the refits behind it ended."""
    parameters, weights, rows = prepared.parameters, prepared.weights, solved.duals.rows
    if parameters.svm_type == "one_class":
        values = decisions_at(kernel, rows, solved, settings)[:, 0]
        return _density_marks(values, weights[rows]), []
    held_out = _HeldOut(kernel, prepared)
    if parameters.is_regressor:
        values, statuses = held_out.decisions(solved, settings)
        return _laplace_noise(prepared.y[rows] - values, weights[rows]), statuses

    def fit_group(pairs: slice, share: Settings) -> tuple[Floats, list[Status]]:
        group = solved.take(pairs)
        duals, (values, statuses) = group.duals, held_out.decisions(group, share)
        is_larger = signs(duals.problem) > 0
        return fit_sigmoids(values, is_larger, weights[duals.rows], duals.runs), statuses

    groups = batches(solved.duals.runs.counts.tolist(), GROUP_ROWS)
    sigmoids, by_group = zip(*run_tasks(fit_group, groups, settings), strict=True)
    return Sigmoids(*np.hstack(sigmoids)), [status for group in by_group for status in group]


def deal_folds(codes: Integers, count: int, seed: int) -> Integers:
    """Each row's fold: shuffle, then deal out class by class, so that folds are stratified."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    folds = np.empty(len(codes), dtype=np.intp)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(codes)) % count
    return folds


class _HeldOut:
    """Decision values from fits that did not see the row."""

    def __init__(self, kernel: Kernel, prepared: Prepared) -> None:
        self.kernel, self.prepared = kernel, prepared
        used = np.flatnonzero(prepared.weights)
        codes = prepared.codes[used]
        self.folds = np.full(len(prepared.weights), -1)
        self.folds[used] = deal_folds(codes, FOLDS, prepared.parameters.seed)
        self.is_alone = np.zeros(len(self.folds), dtype=bool)  # a class's only row must stay in
        self.is_alone[used] = np.bincount(codes)[codes] == 1

    def decisions(self, solved: Solved, settings: Settings) -> tuple[Floats, list[Status]]:
        """Each machine's value at each of its rows, machine after machine."""
        rows, machines = solved.duals.rows, solved.duals.runs.spread(np.arange(len(solved)))
        values, folds = np.empty(len(rows)), self.folds[rows]

        def hold_out(fold: int, share: Settings) -> list[Status]:
            fits = self._refit(solved, (self.folds != fold) | self.is_alone, share)
            places = np.flatnonzero(folds == fold)
            held = np.flatnonzero(np.bincount(rows[places]))
            f = decisions_at(self.kernel, held, fits, share)
            values[places] = f[held.searchsorted(rows[places]), machines[places]]
            return list(fits.raw.status)

        if FOLDS * len(rows) < TASK_ROWS:
            settings = replace(settings, threads=1)
        by_fold = run_tasks(hold_out, np.flatnonzero(np.bincount(folds)).tolist(), settings)
        return values, [status for statuses in by_fold for status in statuses]

    def _refit(self, solved: Solved, kept: Mask, settings: Settings) -> Solved:
        """A machine whose nu is at a limit that the kept rows do not reach stays as it is."""
        try:
            duals = restrict(solved.duals, kept, self.prepared)
            return solve(self.kernel, duals, self.prepared.parameters, settings, solved)
        except UnsolvableError:
            if len(solved) == 1:
                return solved
        fits = [self._refit(each, kept, settings) for each in solved]
        duals, raw = end_to_end([f.duals for f in fits]), end_to_end([f.raw for f in fits])
        return Solved(duals, raw, solved.parameters)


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
