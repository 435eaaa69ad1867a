"""Write into a task's outcome what one fit says about the rows that it did not see."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm.core.assembly import decisions_at
from refsvm.core.calibration import calibrate
from refsvm.core.dataset import Dataset
from refsvm.core.interpretation import Solved
from refsvm.core.model import CHUNK_VALUES
from refsvm.core.prediction import predictions
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import Integers
from refsvm.records.errors import InputError, KernelOverflowError
from refsvm.records.fitted import class_pairs
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Kernel, Status
from refsvm.records.settings import Settings
from refsvm.selection.folds import Fold
from refsvm.selection.metrics import roc_auc
from refsvm.selection.tasks import Outcome, Task


@dataclass(frozen=True, eq=False)
class Fit:
    kernel: Kernel
    prepared: Prepared
    solved: Solved


class Recorder:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.outcome = Outcome.blank(task)
        self.rows = np.concatenate([fold.test for fold in task.folds]).astype(np.int32)

    def record(self, cell: int, columns: Integers, fit: Fit, settings: Settings) -> None:
        """Predict the held-out rows at these columns of the outcome."""
        task, outcome, parameters = self.task, self.outcome, fit.prepared.parameters
        statuses = fit.solved.raw.status.tolist()
        # Places in the sorted classes compare as the labels do, so they can stand for them.
        classes = np.searchsorted(task.classes, fit.prepared.classes)
        calibration = None
        if parameters.probability and parameters.is_classifier:
            calibration, refits = calibrate(fit.kernel, fit.prepared, fit.solved, settings)
            statuses += [each for each in refits if each.is_cut_short]
        for status in statuses:
            if status is not Status.CONVERGED:
                outcome.mark(cell, f"not converged: {status.value}", usable=True)
        step = max(32, CHUNK_VALUES // len(fit.solved))
        for first in range(0, len(columns), step):
            chunk = columns[first : first + step]
            decisions = decisions_at(fit.kernel, self.rows[chunk], fit.solved, settings)
            if not np.isfinite(decisions).all():
                raise KernelOverflowError
            predicted = predictions(
                decisions, parameters.svm_type, classes, calibration, parameters.label_order
            )
            is_one_class = parameters.svm_type == "one_class"
            outcome.predictions[cell, chunk] = predicted > 0 if is_one_class else predicted
            if task.wants_decisions:
                outcome.decisions[cell, chunk] = decisions[:, 0]
        if task.wants_auc:
            outcome.auc[cell] = self._auc(fit, settings)

    def repeat(self, cell: int) -> None:
        """This cell has the model of the one before it."""
        for table in (self.outcome.predictions, self.outcome.decisions, self.outcome.auc):
            table[cell] = table[cell - 1]

    def record_if_single_class(self, fold: Fold, columns: Integers) -> bool:
        """A fold that trains on a single class predicts that class, in every cell."""
        training, parameters = fold.training(self.task.dataset), self.task.path.cells[0]
        if not training.weights.any():
            raise InputError("cv has a split in which no training row has weight")
        if not parameters.is_classifier:
            return False
        labels = trained_labels(training, parameters)
        if len(labels) == 1:
            self.outcome.predictions[:, columns] = np.searchsorted(self.task.classes, labels[0])
        return len(labels) == 1

    def _auc(self, fit: Fit, settings: Settings) -> float:
        """The mean over the machines whose two classes are both among the held-out rows."""
        dataset, classes = self.task.dataset, fit.prepared.classes
        if len(classes) == 0:
            classes = self.task.classes  # one-class: outside and inside
        rows = self.rows[dataset.weights[self.rows] > 0]
        truth, areas = dataset.y[rows], []
        for first, second, each in zip(*class_pairs(classes)[:2], fit.solved, strict=True):
            negative, positive = (truth == label for label in np.sort(classes[[first, second]]))
            if negative.any() and positive.any():
                pair = negative | positive
                values = decisions_at(fit.kernel, rows[pair], each, settings)[:, 0]
                areas.append(roc_auc(positive[pair], values, dataset.weights[rows[pair]]))
        return float(np.mean(areas)) if areas else np.nan


def trained_labels(dataset: Dataset, parameters: Parameters) -> list[Any]:
    """The classes that have weight, from their rows and from `class_weight` alike."""
    labels = dataset.classes[np.flatnonzero(np.bincount(dataset.codes, dataset.weights))].tolist()
    chosen = parameters.class_weight if isinstance(parameters.class_weight, Mapping) else {}
    return [label for label in labels if chosen.get(label, 1) > 0]
