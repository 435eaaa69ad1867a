"""Cross-validate every cell of a grid. `cross_validate`, `grid_search` and `tune` all run this."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from refsvm.core.preparation import prepare
from refsvm.core.solvers import call_kernel
from refsvm.records.arrays import Floats, Labels
from refsvm.records.errors import InputError, UnsolvableError
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Status
from refsvm.records.rows import take_rows
from refsvm.selection.folds import Fold, leaves_one_out
from refsvm.selection.held_out import trained_labels
from refsvm.selection.journal import Journal
from refsvm.selection.paths import Axes, complexity, make_paths
from refsvm.selection.progress import counting_fits
from refsvm.selection.runners import run
from refsvm.selection.scoring import Measure, Scoring, choose_score
from refsvm.selection.study import Study
from refsvm.selection.tasks import Outcome, Path, Task

LEAST_BATCH, MOST_BATCHES = 16, 256  # how leave-one-out's folds are gathered into tasks
KERNEL_SAMPLE = 16  # rows on which a resumed search checks that a callable kernel is the same
NO_AUC = "ROC AUC is a mean over folds, and no fold holds out rows of two classes; use fewer folds"


class Scoreboard:
    """Scores a path when its last task is in, and keeps predictions for the leading cell only."""

    def __init__(self, study: Study, scoring: Scoring, cells: int, parts: int) -> None:
        self.measure, self._formula = choose_score(scoring, study.classes, study.weights)
        self.wants_auc = self._formula is None
        self.scores = np.full(cells, np.nan)
        self.marks = [""] * cells
        self.best = -1  # a place in the flattened grid
        self.predictions: Labels = np.empty(0)  # as `Study.truth` has them
        self.decisions: Floats = np.empty(0)
        self._best_rank: tuple[Any, ...] | None = None
        self._study, self._parts = study, parts
        self._waiting: dict[int, dict[int, Outcome]] = {}

    def add(self, task: Task, outcome: Outcome) -> None:
        arrived = self._waiting.setdefault(task.path.number, {})
        arrived[task.part] = outcome
        if len(arrived) == self._parts:
            del self._waiting[task.path.number]
            self._score_path(task.path, [arrived[part] for part in range(self._parts)])

    def _score_path(self, path: Path, outcomes: Sequence[Outcome]) -> None:
        study = self._study
        for cell, place in enumerate(path.places):
            failures = [each.marks[cell] for each in outcomes if not each.usable[cell]]
            marks = failures or [each.marks[cell] for each in outcomes if each.marks[cell]]
            self.marks[place] = marks[0] if marks else ""
            if failures:
                continue
            predictions = np.concatenate([each.predictions[cell] for each in outcomes])[study.order]
            if self._formula is None:
                score = _mean_auc([each.auc[cell] for each in outcomes])
            else:
                score = self._formula(study.truth, predictions, study.weights)
            self.scores[place] = score
            standing = (*rank(self.measure, score, not marks, path.cells[cell]), place)
            if self._best_rank is None or standing < self._best_rank:
                self.best, self._best_rank, self.predictions = place, standing, predictions
                self.decisions = np.concatenate([each.decisions[cell] for each in outcomes])


def rank(measure: Measure, score: float, converged: bool, cell: Parameters) -> tuple[Any, ...]:
    """The least rank wins. Scores that agree to 7 digits tie: the rest is the solver's noise."""
    if math.isnan(score):
        return True, not converged, 0.0, complexity(cell)
    loss = float(f"{score:.7g}") * (-1 if measure.greater_is_better else 1)
    return False, not converged, loss, complexity(cell)


def search(
    study: Study,
    base: Parameters,
    axes: Axes,
    scoring: Scoring,
    *,
    title: str,
    stage: int = 1,
    wants_decisions: bool = False,
) -> Scoreboard:
    """`stage` tells the grids of one study apart in the folder that they resume from."""
    batches = _batches(study.folds)
    board = Scoreboard(study, scoring, math.prod(map(len, axes.values())), len(batches))
    paths = make_paths(axes, base, study.dataset, len(study.rows))
    tasks = _tasks(study, paths, batches, board.wants_auc, wants_decisions)
    journal = None
    if study.resume is not None:
        identity = _identity(study, paths, (board.measure.name, wants_decisions))
        journal = Journal(study.resume, stage, identity)

    with counting_fits(title, sum(task.fits for task in tasks), study.execution.progress) as count:

        def receive(task: Task, outcome: Outcome) -> None:
            was_cut_short = any(Status.TIME_LIMIT.value in mark for mark in outcome.marks)
            if journal and not was_cut_short:
                journal.write(task, outcome)
            board.add(task, outcome)
            count(task.fits)

        pending = []
        for task in tasks:
            if journal and (outcome := journal.read(task)):
                board.add(task, outcome)
                count(task.fits)
            else:
                pending.append(task)
        run(pending, receive, study.settings, study.execution.n_jobs)
    if board.best < 0:
        raise UnsolvableError(
            f"{'no cell of the grid has a model: ' if axes else ''}{board.marks[0]}"
        )
    return board


def _batches(folds: list[Fold]) -> list[tuple[Fold, ...]]:
    size = max(LEAST_BATCH, -(-len(folds) // MOST_BATCHES)) if leaves_one_out(folds) else 1
    return [tuple(folds[first : first + size]) for first in range(0, len(folds), size)]


def _tasks(
    study: Study,
    paths: list[Path],
    batches: list[tuple[Fold, ...]],
    wants_auc: bool,
    wants_decisions: bool,
) -> list[Task]:
    dataset, one_out = study.dataset, leaves_one_out(study.folds)
    if wants_auc and one_out:
        raise InputError(NO_AUC)
    for cell in _one_for_each_preparation(paths):
        if cell.is_classifier and len(trained_labels(dataset, cell)) < 2:
            prepare(dataset, cell)  # refuses a single class in the words of `train`
    if math.isfinite(study.settings.deadline):  # the grid's edges are the best part to go without
        middle = len(paths) // 2
        paths = sorted(paths, key=lambda path: abs(path.number - middle))
    kinds = (one_out, wants_auc, wants_decisions)
    return [
        Task(dataset, study.classes, path, part, batch, *kinds, is_essential=path is paths[0])
        for path in paths
        for part, batch in enumerate(batches)
    ]


def _one_for_each_preparation(paths: Sequence[Path]) -> Iterable[Parameters]:
    return {path.steps_key: path.cells[0] for path in paths}.values()


def _mean_auc(areas: Sequence[float]) -> float:
    if np.isnan(areas).all():
        raise InputError(NO_AUC)
    return float(np.nanmean(areas))


def _identity(study: Study, paths: Sequence[Path], extras: Any) -> dict[str, Any]:
    """All that decides a task's outcome."""
    execution, samples = study.execution, []
    for cell in _one_for_each_preparation(paths):
        if callable(cell.kernel):
            rows = take_rows(prepare(study.dataset, cell).rows, slice(KERNEL_SAMPLE))
            samples.append(call_kernel(cell.kernel, rows, rows).astype(np.float32))
    return {
        "data": study.dataset,
        "folds": study.folds,
        "settings": (
            [path.cells for path in paths],
            samples,
            execution.solver,
            execution.max_iter,
            extras,
        ),
    }
