"""The unit of a search's work, progress and resume: what goes in and what comes out."""

from dataclasses import dataclass

import numpy as np

from refsvm.core.dataset import Dataset
from refsvm.records.arrays import Floats, Labels, Mask
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Status
from refsvm.selection.folds import Fold


@dataclass(frozen=True, eq=False)
class Path:
    """Cells that differ only in C or only in nu, in the order in which one starts the next."""

    number: int
    places: tuple[int, ...]  # of the cells in the flattened grid
    cells: tuple[Parameters, ...]
    steps_key: tuple[int, ...]  # paths with equal keys have the same prepared rows in each fold
    kernel_key: tuple[int, ...]  # ... and the same kernel on them
    is_fixed: bool  # nothing in the kernel is fitted from the rows, so all folds can share it


@dataclass(frozen=True, eq=False)
class Task:
    """One path on one fold, or on a batch of leave-one-out's folds. It is pure, and it pickles."""

    dataset: Dataset
    classes: Labels  # sorted; -1 and +1 for one-class; empty for regression
    path: Path
    part: int  # which of the path's tasks this is
    folds: tuple[Fold, ...]
    leaves_one_out: bool
    wants_auc: bool
    wants_decisions: bool
    is_essential: bool  # its first cell is tried even past the time limit, to have a result

    @property
    def fits(self) -> int:
        return len(self.path.cells) * len(self.folds)


@dataclass(frozen=True, eq=False)
class Outcome:
    """For each cell of the path; the columns are the held-out rows, fold after fold."""

    predictions: Labels  # places in `Task.classes`, or regression values
    decisions: Floats  # no columns unless they are wanted
    auc: Floats  # NaN unless it is wanted and the fold holds two classes
    usable: Mask  # every fold gave a model
    marks: list[str]  # why a cell has no converged model; else empty

    @classmethod
    def blank(cls, task: Task) -> "Outcome":
        cells, rows = len(task.path.cells), sum(len(fold.test) for fold in task.folds)
        return cls(
            np.zeros((cells, rows), np.int16 if len(task.classes) else np.float64),
            np.full((cells, rows * task.wants_decisions), np.nan),
            np.full(cells, np.nan),
            np.ones(cells, dtype=bool),
            [""] * cells,
        )

    def mark(self, cell: int, reason: str, *, usable: bool) -> None:
        """The first reason stays, unless a later one loses the model or is the time limit."""
        if self.usable[cell] and (not usable or not self.marks[cell] or _is_about_time(reason)):
            self.marks[cell] = reason
        self.usable[cell] &= usable

    @property
    def ran_out_of_time(self) -> bool:
        """Such an outcome depends on the clock, so a resumed search must not reuse it."""
        return any(map(_is_about_time, self.marks))


def _is_about_time(mark: str) -> bool:
    return Status.TIME_LIMIT.value in mark
