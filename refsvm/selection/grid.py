"""`grid_search`: cross-validate every combination of some parameters' values."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from refsvm.records.arrays import Floats, Labels, Mask
from refsvm.records.checks import check_number
from refsvm.records.errors import ConvergenceWarning, InputError
from refsvm.records.limits import MAX_GRID_CELLS
from refsvm.records.parameters import PARAMETER_NAMES, Keywords, split_keywords
from refsvm.selection.engine import search
from refsvm.selection.paths import Axes, cell_values, check_axes
from refsvm.selection.progress import has_terminal
from refsvm.selection.scoring import Measure, Scoring
from refsvm.selection.study import Folder, Study, start_study
from refsvm.selection.wording import show_table, show_values

SHAPING_NAMES = (*PARAMETER_NAMES, "solver", "max_iter")  # the keywords that a model depends on


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    name: str  # such as "coarse grid"
    axes: Axes
    scores: Floats  # one axis for each key of `axes`; NaN where a cell has no model
    marks: Labels  # for each cell, why it has no converged model; else ""
    measure: Measure
    best_index: tuple[int, ...]
    best_params: dict[str, Any]  # the best cell and the fixed keywords: all that `train` needs
    predictions: Labels  # the best cell's, held out

    @property
    def best_score(self) -> float:
        return float(self.scores[self.best_index])

    @property
    def best_cell(self) -> dict[str, Any]:
        return {name: self.best_params[name] for name in self.axes}

    @property
    def converged(self) -> Mask:
        return np.asarray(self.marks == "")

    def headline(self) -> str:
        score = f"{self.measure.title} {self.measure.show(self.best_score)}"
        state = "" if self.converged[self.best_index] else " (not converged)"
        return f"{score}{state}" + (f" at {show_values(self.best_cell)}" if self.axes else "")

    def summary(self) -> str:
        """The table of scores, and the best cell."""
        table = show_table(self.axes, self.scores, self.marks, self.measure)
        return f"{table}\nbest: {self.headline()}"

    __str__ = summary

    def __repr__(self) -> str:
        return f"<refsvm.Grid: {self.scores.size} cells, best {self.headline()}>"


def powers_of_two(first: float, last: float, step: float = 1) -> Floats:
    """2^first, 2^(first + step), ... up to and including 2^last."""
    for name, exponent in (("first", first), ("last", last)):
        check_number(f"the {name} exponent", exponent, at_least=-1022, at_most=1023)
    check_number("the step", step)
    if step == 0 or (last - first) * step < 0:
        raise InputError(f"steps of {step:g} do not lead from {first:g} to {last:g}")
    steps = (last - first) / step + 1e-9  # 0.3 / 0.1 falls just short of 3
    if steps >= MAX_GRID_CELLS:
        raise InputError(f"steps of {step:g} give more than the limit of {MAX_GRID_CELLS:,} values")
    return np.exp2(np.round(first + step * np.arange(math.floor(steps) + 1.0), 12))


def grid_search(
    X: Any,
    y: Any,
    grid: Mapping[str, Iterable[Any]],
    cv: Any = 5,
    scoring: Scoring = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    resume: Folder = None,
    **keywords: Unpack[Keywords],
) -> Grid:
    """`cross_validate` for each cell of `grid`, which maps keywords of `train` to their values.

    Ties go to the smallest C, then the smallest gamma. A cell that did not converge wins only if
    none did. Finished work is kept in the folder `resume`, and the same call goes on from there.
    """
    axes = check_axes(grid, keywords)
    keywords.setdefault("progress", has_terminal())
    study = start_study(X, y, sample_weight, cv, groups, resume, keywords, axes)
    result = search_grid(study, keywords, axes, scoring, "grid")
    for warning in study.advice + marked_cell_advice(result):
        warnings.warn(warning, stacklevel=2)
    return result


def search_grid(
    study: Study,
    keywords: Mapping[str, Any],
    axes: Axes,
    scoring: Scoring,
    title: str,
    stage: int = 1,
) -> Grid:
    fixed = {name: value for name, value in keywords.items() if name in SHAPING_NAMES}
    base = split_keywords(fixed | cell_values(axes, 0))[0]
    board = search(study, base, axes, scoring, title=title, stage=stage)
    shape = tuple(len(values) for values in axes.values())
    return Grid(
        title,
        axes,
        board.scores.reshape(shape),
        np.array(board.marks, dtype=object).reshape(shape),
        board.measure,
        tuple(map(int, np.unravel_index(board.best, shape))),
        fixed | cell_values(axes, board.best),
        study.labelled(board.predictions),
    )


def marked_cell_advice(grid: Grid) -> list[Warning]:
    marked = np.flatnonzero(~grid.converged)
    if len(marked) == 0:
        return []
    example = f"{show_values(cell_values(grid.axes, int(marked[0])))}: {grid.marks.flat[marked[0]]}"
    effect = "cannot win" if grid.converged[grid.best_index] else "the best cell is one of them"
    return [ConvergenceWarning(
        f"{len(marked)} of {grid.scores.size} cells have no converged model, and {effect} "
        f"(the first is {example})"
    )]  # fmt: skip
