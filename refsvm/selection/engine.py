"""Cross-validate every cell of a grid. `cross_validate`, `grid_search` and `tune` all run this."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from refsvm.core.preparation import prepare
from refsvm.core.solvers import call_kernel
from refsvm.records.errors import InputError, UnsolvableError
from refsvm.records.parameters import Parameters
from refsvm.records.rows import take_rows
from refsvm.selection.folds import Fold, leaves_one_out
from refsvm.selection.held_out import trained_labels
from refsvm.selection.journal import Journal
from refsvm.selection.paths import Axes, make_paths
from refsvm.selection.progress import counting_fits
from refsvm.selection.runners import run
from refsvm.selection.scoreboard import NO_AUC, Scoreboard
from refsvm.selection.scoring import Scoring
from refsvm.selection.study import Study
from refsvm.selection.tasks import Outcome, Path, Task

LEAST_BATCH, MOST_BATCHES = 16, 256  # how leave-one-out's folds are gathered into tasks
KERNEL_SAMPLE = 16  # rows on which a resumed search checks that a callable kernel is the same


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
            if journal and not outcome.ran_out_of_time:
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
