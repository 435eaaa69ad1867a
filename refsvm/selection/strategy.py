"""Which grids `tune` searches, and which of them wins."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from refsvm.core.preparation import Prepared, prepare
from refsvm.preprocessing.descriptions import describe_steps
from refsvm.records.arrays import Floats
from refsvm.records.errors import ConvergenceWarning, DataWarning
from refsvm.records.parameters import Parameters, split_keywords
from refsvm.selection import metrics
from refsvm.selection.grid import Grid, search_grid
from refsvm.selection.paths import Axes, cell_values
from refsvm.selection.ranges import coarse_axes, fine_axes, target_deviation
from refsvm.selection.scoreboard import rank
from refsvm.selection.scoring import Scoring, WeightedAccuracy
from refsvm.selection.study import Study
from refsvm.selection.wording import show_values

EVEN_CLASSES = 1.2  # up to this ratio of class sizes, balanced weights would change little


@dataclass
class Strategy:
    """Runs the grids of one call, and keeps what there is to tell about them."""

    study: Study
    refine: bool
    grids: list[Grid] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    advice: list[Warning] = field(default_factory=list)

    def run(self, fixed: dict[str, Any], given: Axes, scoring: Scoring) -> Grid:
        fixed = {k: v for k, v in fixed.items() if k != "probability"}  # only the refit needs it
        prepared = self._prepare(fixed, given)
        self.notes += describe_steps(prepared.steps)
        if prepared.parameters.is_regressor:
            deviation = target_deviation(prepared)
            self.notes.append(
                f"C, epsilon and tol follow the target's standard deviation, {deviation:.6g}"
            )
            if "tol" not in given:
                fixed.setdefault("tol", Parameters.tol * deviation)
        kernels: list[dict[str, Any]] = [{}]
        rows = _row_count(self.study.dataset.weights)
        features = 0 if isinstance(prepared.rows, list) else prepared.rows.shape[1]
        if features > rows and not {"kernel", "gamma"} & {*fixed, *given}:
            self.notes.append(
                f"{features:,} features in {rows:,} rows, so the linear kernel is tried too"
            )
            kernels = [{"kernel": "rbf"}, {"kernel": "linear"}]

        if scoring is None and (chosen := fixed.get("class_weight")):
            # Plain accuracy would pick the C that cancels the caller's weights.
            scoring = "balanced_accuracy" if chosen == "balanced" else WeightedAccuracy(chosen)
            self.notes.append("the score weighs the classes as class_weight does")

        best = self._best_of(kernels, fixed, given, scoring, "")
        if scoring is None and self._has_time() and self._is_swamped(best):
            weights = {} if "class_weight" in given else {"class_weight": "balanced"}
            message = (
                f"searched again by balanced accuracy{', with balanced weights' * len(weights)}"
            )
            self.notes.append(message)
            self.advice.append(DataWarning(f"{self.notes[-2]}; {message}"))
            best = self._best_of(kernels, fixed | weights, given, "balanced_accuracy", "balanced ")
        if len(kernels) > 1:
            self.notes.append(f"kernel: {best.best_params['kernel']}")
        self._advise_on_marks(best)
        return best

    def _best_of(
        self,
        kernels: list[dict[str, Any]],
        fixed: dict[str, Any],
        given: Axes,
        scoring: Scoring,
        prefix: str,
    ) -> Grid:
        first = len(self.grids)
        for kernel in kernels:
            if self.grids[first:] and not self._has_time():
                break
            keywords, name = fixed | kernel, prefix + "linear " * (kernel.get("kernel") == "linear")
            prepared = self._prepare(keywords, given)
            axes = coarse_axes(prepared, keywords, given)
            coarse = self._grid(keywords, axes, scoring, f"{name}coarse grid")
            axes = fine_axes(prepared, coarse, given)
            has_choices = any(len(values) > 1 for values in axes.values())
            if self.refine and has_choices and self._has_time():
                self._grid(keywords, axes, scoring, f"{name}fine grid")
        return min(reversed(self.grids[first:]), key=_standing)

    def _grid(self, keywords: dict[str, Any], axes: Axes, scoring: Scoring, name: str) -> Grid:
        stage = len(self.grids) + 1
        self.grids.append(search_grid(self.study, keywords, axes, scoring, name, stage))
        return self.grids[-1]

    def _has_time(self) -> bool:
        return time.monotonic() < self.study.settings.deadline

    def _prepare(self, fixed: Mapping[str, Any], given: Axes) -> Prepared:
        return prepare(self.study.dataset, split_keywords({**fixed, **cell_values(given, 0)})[0])

    def _is_swamped(self, best: Grid) -> bool:
        """Whether the large class decided the search, which then did little better than chance."""
        study, baseline = self.study, class_figures(self.study, best)[0]
        if baseline is None or baseline == 1:
            return False
        # The best of many cells gains about two standard errors by luck alone.
        luck = 2 * math.sqrt(baseline * (1 - baseline) / _row_count(study.dataset.weights))
        if best.best_score - baseline >= np.clip(luck, (1 - baseline) / 10, (1 - baseline) / 2):
            return False
        self.notes.append(
            f"accuracy {best.best_score:.2%} hardly beats the baseline of {baseline:.2%}"
        )
        sizes = np.bincount(study.truth, study.weights)
        return bool(sizes.max() > EVEN_CLASSES * sizes[sizes > 0].min())

    def _advise_on_marks(self, best: Grid) -> None:
        """Hopeless corners are normal in a wide grid. Warn where a marked cell may have won."""
        sign = 1 if best.measure.greater_is_better else -1
        rivals = [grid for grid in self.grids if grid.measure == best.measure]
        leaders = sum(
            np.count_nonzero(~grid.converged & (sign * grid.scores > sign * best.best_score))
            for grid in rivals
        )
        choice = show_values(best.best_cell)
        if not self._has_time():
            message = f"the time limit ended the search; of the cells tried, {choice} is the best"
        elif not best.converged[best.best_index]:
            message = f"no cell converged; of those that did not, {choice} is the best"
        elif leaders:
            message = f"cells that did not converge ({leaders}) scored higher than {choice}"
        else:
            return
        self.notes.append(message)
        self.advice.append(ConvergenceWarning(message))


def _row_count(weights: Floats) -> int:
    """A row of weight 2 counts as two, but small weights do not make rows disappear."""
    return max(int(np.count_nonzero(weights)), round(weights.sum()))


def _standing(grid: Grid) -> tuple[Any, ...]:
    """As within a grid, but on a tie the linear kernel wins first."""
    cell = split_keywords(grid.best_params)[0]
    *quality, complexity = rank(
        grid.measure, grid.best_score, grid.converged[grid.best_index], cell
    )
    return *quality, cell.kernel != "linear", complexity


def class_figures(study: Study, best: Grid) -> tuple[float | None, dict[Any, float]]:
    """The baseline, and each class's recall."""
    if len(study.classes) == 0:
        return None, {}
    sizes = np.bincount(study.truth, study.weights)
    predicted = np.searchsorted(study.classes, best.predictions)
    recalls = metrics.recalls(study.truth, predicted, study.weights).tolist()
    found = zip(study.classes.tolist(), recalls, strict=False)
    return float(sizes.max() / sizes.sum()), {k: v for k, v in found if not math.isnan(v)}
