"""Fit what `probability=True` adds to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refsvm.core.assembly import decisions_at
from refsvm.core.batches import JOINED_ROWS, TASK_ROWS, batches
from refsvm.core.formulations import restrict, signs
from refsvm.core.parallel import run_tasks
from refsvm.core.platt import fit_sigmoids
from refsvm.core.preparation import Prepared
from refsvm.core.solving import Solved, solve
from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.fitted import Calibration, DensityMarks, LaplaceNoise, Sigmoids
from refsvm.records.problem import Kernel, Status
from refsvm.records.settings import Settings

FOLDS = 5


def calibrate(
    kernel: Kernel, prepared: Prepared, solved: Sequence[Solved], settings: Settings
) -> tuple[Calibration, list[Status]]:
    """The calibration, and how each of the refits behind it ended."""
    parameters, weights, rows = prepared.parameters, prepared.weights, solved[0].dual.rows
    if parameters.svm_type == "one_class":
        values = decisions_at(kernel, rows, [solved[0].solution], settings)[:, 0]
        return _density_marks(values, weights[rows]), []
    held_out = _HeldOut(kernel, prepared)
    if parameters.is_regressor:
        values, statuses = held_out.decisions(solved, settings)
        return _laplace_noise(prepared.y[rows] - values, weights[rows]), statuses

    def fit_group(group: Sequence[Solved], share: Settings) -> tuple[Floats, list[Status]]:
        values, statuses = held_out.decisions(group, share)
        duals = [each.dual for each in group]
        row_weights = weights[np.concatenate([dual.rows for dual in duals])]
        counts = np.array([len(dual.rows) for dual in duals])
        return fit_sigmoids(values, signs(*duals) > 0, row_weights, counts), statuses

    groups = [solved[run] for run in batches([len(each.dual.rows) for each in solved], JOINED_ROWS)]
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

    def decisions(
        self, solved: Sequence[Solved], settings: Settings
    ) -> tuple[Floats, list[Status]]:
        """Each machine's value at each of its rows, machine after machine."""
        rows = np.concatenate([each.dual.rows for each in solved])
        machines = np.arange(len(solved)).repeat([len(each.dual.rows) for each in solved])
        values, folds = np.empty(len(rows)), self.folds[rows]

        def hold_out(fold: int, share: Settings) -> list[Status]:
            fits = self._refit(solved, (self.folds != fold) | self.is_alone, share)
            places = np.flatnonzero(folds == fold)
            held = np.flatnonzero(np.bincount(rows[places]))
            f = decisions_at(self.kernel, held, [each.solution for each in fits], share)
            values[places] = f[held.searchsorted(rows[places]), machines[places]]
            return [each.raw.status for each in fits]

        if FOLDS * len(rows) < TASK_ROWS:
            settings = replace(settings, threads=1)
        by_fold = run_tasks(hold_out, np.flatnonzero(np.bincount(folds)).tolist(), settings)
        return values, [status for statuses in by_fold for status in statuses]

    def _refit(self, solved: Sequence[Solved], kept: Mask, settings: Settings) -> Sequence[Solved]:
        """A machine whose nu is at a limit that the kept rows do not reach stays as it is."""
        try:
            duals = restrict([each.dual for each in solved], kept, self.prepared)
            return solve(self.kernel, duals, self.prepared.parameters, settings, solved)
        except UnsolvableError:
            if len(solved) == 1:
                return solved
        return [self._refit([each], kept, settings)[0] for each in solved]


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
