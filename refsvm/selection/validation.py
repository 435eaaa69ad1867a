"""`cross_validate`: how well do these parameters predict rows that the model has not seen?"""

import warnings
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import ConvergenceWarning
from refsvm.records.parameters import Keywords, split_keywords
from refsvm.selection.engine import search
from refsvm.selection.scoring import Measure, Scoring
from refsvm.selection.study import Folder, start_study


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """The arrays have one entry for each time that a row was held out, in the order of the rows."""

    score: float
    measure: Measure
    predictions: Labels
    decisions: Floats | None  # f(x); None with more than two classes
    rows: Integers  # 0, 1, 2, ... unless the splits skip or repeat rows
    folds: Integers  # the fold that held the row out, from 0
    converged: bool

    def __repr__(self) -> str:
        state = "" if self.converged else ", not converged"
        score = f"{self.measure.title} {self.measure.show(self.score)}"
        return f"<refsvm.Validation: {score} over {self.folds.max() + 1} folds{state}>"


def cross_validate(
    X: Any,
    y: Any = None,
    cv: Any = 5,
    scoring: Scoring = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    resume: Folder = None,
    **keywords: Unpack[Keywords],
) -> Validation:
    """Train on each fold's other rows, predict the fold, and score the pooled predictions.

    `cv` is a number of stratified folds, "loo", a list of (train, test) index pairs, or a splitter.
    Rows of one of the `groups` stay in one fold. `scoring` is a name or a function of
    (y_true, y_predicted); the defaults are accuracy and mean squared error. Other keywords are
    those of `train`, and scaling and PCA are fitted inside each fold.
    """
    study = start_study(X, y, sample_weight, cv, groups, resume, keywords, {})
    parameters, has_one_machine = split_keywords(keywords)[0], len(study.classes) <= 2
    board = search(
        study, parameters, {}, scoring, title="cross-validation", wants_decisions=has_one_machine
    )
    advice = list(study.advice)
    if mark := board.marks[0]:
        advice.append(ConvergenceWarning(f"a fold is {mark}; the score may be off"))
    for warning in advice:
        warnings.warn(warning, stacklevel=2)
    sizes = [len(fold.test) for fold in study.folds]
    return Validation(
        float(board.scores[0]),
        board.measure,
        study.labelled(board.predictions),
        board.decisions[study.order] if has_one_machine else None,
        study.rows,
        np.repeat(np.arange(len(sizes)), sizes)[study.order],
        not mark,
    )
