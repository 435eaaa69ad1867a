"""Pool the outcomes of a grid's tasks into scores, and say which cell wins."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from refsvm.records.arrays import Floats, Labels
from refsvm.records.errors import InputError
from refsvm.records.parameters import Parameters
from refsvm.selection.paths import complexity
from refsvm.selection.scoring import Measure, Scoring, choose_score
from refsvm.selection.study import Study
from refsvm.selection.tasks import Outcome, Path, Task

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


def _mean_auc(areas: Sequence[float]) -> float:
    if np.isnan(areas).all():
        raise InputError(NO_AUC)
    return float(np.nanmean(areas))
