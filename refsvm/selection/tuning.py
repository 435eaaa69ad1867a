"""`tune`: from raw rows to a tuned model in one call."""

import math
import sys
import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from refsvm.core.dataset import Dataset
from refsvm.core.model import Model
from refsvm.core.training import fit
from refsvm.records.errors import InputError
from refsvm.records.parameters import Keywords, split_keywords
from refsvm.selection.grid import Grid
from refsvm.selection.paths import check_axes
from refsvm.selection.progress import has_terminal
from refsvm.selection.scoring import Measure, Scoring
from refsvm.selection.strategy import Strategy, class_figures
from refsvm.selection.study import Folder, start_study
from refsvm.selection.wording import show_label

SEARCH_SHARE = 0.75  # of a time limit; the rest is kept for the refit
MANY_CLASSES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    grids: tuple[Grid, ...]  # in the order searched
    best_grid: Grid
    best_params: dict[str, Any]  # `train(X, y, **best_params)` gives `model`
    model: Model
    baseline: float | None  # the accuracy of always predicting the largest class
    recalls: dict[Any, float]  # of each class, on the held-out rows; empty for regression
    notes: tuple[str, ...]  # the choices that were made, one line each

    @property
    def best_score(self) -> float:
        return self.best_grid.best_score

    @property
    def measure(self) -> Measure:
        return self.best_grid.measure

    def summary(self) -> str:
        lines = list(self.notes)
        for grid in self.grids:
            marked = np.count_nonzero(~grid.converged)
            failures = f" ({marked} without a converged model)" if marked else ""
            lines.append(f"{grid.name}, {grid.scores.size} cells{failures}: {grid.headline()}")
        lines.append(f"best in cross-validation: {self.best_grid.headline()}")
        if self.baseline is not None:
            recalls = (f"{show_label(label)} {each:.2%}" for label, each in self.recalls.items())
            lines.append(f"baseline (always the largest class): accuracy {self.baseline:.2%}")
            lines.append(f"recall: {', '.join(recalls)}")
        return "\n".join(lines)

    __str__ = summary

    def __repr__(self) -> str:
        return f"<refsvm.Tuning: {self.best_grid.headline()}>"


def tune(
    X: Any,
    y: Any,
    cv: Any = 5,
    scoring: Scoring = None,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    refine: bool = True,
    sample_weight: Any = None,
    groups: Any = None,
    resume: Folder = None,
    **keywords: Unpack[Keywords],
) -> Tuning:
    """Search a coarse grid, then a fine one around its best cell, and train on all rows.

    The search covers C or nu, gamma, and regression's tube. A keyword fixes one of them, and
    `grid` gives coarse values of your own, for these or others. `scale` defaults to "auto".
    The other arguments are those of `grid_search`. The choices that were made are printed on
    standard error, unless `progress=False`.
    """
    result, advice = run_tuning(
        X, y, cv, scoring,
        grid=grid, refine=refine, sample_weight=sample_weight, groups=groups, resume=resume,
        **keywords,
    )  # fmt: skip
    if keywords.get("progress", True):
        print("\n".join(result.notes), end="\n" * bool(result.notes), file=sys.stderr)
    for warning in advice:
        warnings.warn(warning, stacklevel=2)
    return result


def run_tuning(
    X: Any,
    y: Any,
    cv: Any = 5,
    scoring: Scoring = None,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    refine: bool = True,
    sample_weight: Any = None,
    groups: Any = None,
    resume: Folder = None,
    **keywords: Unpack[Keywords],
) -> tuple[Tuning, list[Warning]]:
    """`tune`, for a caller that decides how its users get the notes and the warnings."""
    given = check_axes({} if grid is None else grid, keywords)
    fixed: dict[str, Any] = {"progress": has_terminal(), **keywords}
    if "scale" not in given:
        fixed.setdefault("scale", "auto")
    if fixed.get("svm_type") == "one_class" or "svm_type" in given:
        raise InputError(
            "tune takes one svm_type, and not one_class, whose accuracy only grows as nu falls; "
            "use grid_search, for one-class with y = -1 on known outliers"
        )
    study = start_study(X, y, sample_weight, cv, groups, resume, fixed, given)
    if "svm_type" not in fixed:
        _refuse_quantity(study.dataset)
    started, deadline = time.monotonic(), study.settings.deadline
    search_end = started + SEARCH_SHARE * (deadline - started)
    search = Strategy(replace(study, settings=replace(study.settings, deadline=search_end)), refine)
    best = search.run(fixed, given, scoring)

    best_params = best.best_params | {k: v for k, v in fixed.items() if k == "probability"}
    execution = study.execution
    if math.isfinite(deadline):
        left = deadline - min(time.monotonic(), search_end)
        execution = replace(execution, time_limit=max(left, 1e-6))
    model, advice = fit(study.dataset, split_keywords(best_params)[0], execution)
    model = replace(model, execution=replace(study.execution, progress=False))
    baseline, recalls = class_figures(study, best)
    grids, notes = tuple(search.grids), tuple(search.notes)
    result = Tuning(grids, best, best_params, model, baseline, recalls, notes)
    return result, [*study.advice, *search.advice, *advice]


def _refuse_quantity(dataset: Dataset) -> None:
    """Whole-number prices pass for classes, and would cost a search over each pair of them."""
    sizes = np.bincount(dataset.codes)
    lone = np.count_nonzero(sizes == 1)
    if dataset.y.dtype.kind in "iuf" and len(sizes) > MANY_CLASSES and 2 * lone > len(sizes):
        raise InputError(
            f"y looks like a quantity: {lone:,} of its {len(sizes):,} values occur once; pass "
            "svm_type='epsilon_svr' for regression, or svm_type='c_svc' if they are classes"
        )
