"""What all the grids of one call have in common: checked data, folds, and the call's budget."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from refsvm.core.dataset import Dataset, check_dataset
from refsvm.core.features import check_features
from refsvm.core.parallel import start_call
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.parameters import Execution, Parameters, split_keywords
from refsvm.records.settings import Settings
from refsvm.selection.folds import Fold, make_folds, rare_class_advice
from refsvm.selection.paths import Axes, cell_values

Folder: TypeAlias = str | os.PathLike[str] | None


@dataclass(frozen=True, eq=False)
class Study:
    dataset: Dataset
    classes: Labels  # sorted; -1 and +1 for one-class; empty for regression
    folds: list[Fold]
    execution: Execution
    settings: Settings
    resume: Folder
    advice: list[Warning]

    @cached_property
    def order(self) -> Integers:
        """Takes the held-out rows from the order of the folds to their own."""
        return np.argsort(np.concatenate([fold.test for fold in self.folds]), kind="stable")

    @cached_property
    def rows(self) -> Integers:
        """The row of each pooled prediction."""
        return np.concatenate([fold.test for fold in self.folds])[self.order]

    @cached_property
    def truth(self) -> Labels:
        """For each pooled prediction, the right place in `classes` or the right value."""
        y = self.dataset.y[self.rows]
        return np.searchsorted(self.classes, y) if len(self.classes) else y

    @cached_property
    def weights(self) -> Floats:
        return self.dataset.weights[self.rows]

    def labelled(self, predictions: Labels) -> Labels:
        return self.classes[predictions] if len(self.classes) else predictions


def start_study(
    X: Any,
    y: Any,
    sample_weight: Any,
    cv: Any,
    groups: Any,
    resume: Folder,
    keywords: Mapping[str, Any],
    axes: Axes,
) -> Study:
    parameters, execution = split_keywords({**keywords, **cell_values(axes, 0)})
    if not isinstance(resume, str | os.PathLike | None):
        raise InputError(f"resume must be the name of a folder, not {resume!r}")
    settings = start_call(execution, parameters.tol)
    dataset = check_dataset(X, y, sample_weight, parameters)
    _check_one_task(X, dataset, parameters, axes)
    classes, advice = np.sort(dataset.classes), list[Warning]()
    if parameters.svm_type == "one_class":
        classes = np.array([-1, 1])
        dataset = _with_one_class_truth(dataset, y, advice)
    folds = make_folds(cv, X, dataset, groups, parameters.seed)
    advice += rare_class_advice(dataset, folds)
    return Study(dataset, classes, folds, execution, settings, resume, advice)


def _check_one_task(X: Any, dataset: Dataset, first: Parameters, axes: Axes) -> None:
    """The data were checked for the first cell, so every other must read them in the same way."""

    def kind(parameters: Parameters) -> tuple[bool, ...]:
        return parameters.is_classifier, parameters.is_regressor, parameters.kernel == "precomputed"

    for name in ("svm_type", "kernel", "impute"):
        for value in axes.get(name, [])[1:]:
            other = replace(first, **{name: value})
            is_read_alike = type(check_features(X, other)) is type(dataset.features)
            if kind(other) != kind(first) or not is_read_alike:
                raise InputError(
                    f"{name} = {axes[name][0]!r} and {value!r} take different data, "
                    "so one grid cannot hold both"
                )


def _with_one_class_truth(dataset: Dataset, y: Any, advice: list[Warning]) -> Dataset:
    """Training never reads y, but the score can. Without it every row counts as inside."""
    if y is None:
        return dataset
    truth = np.asarray(y).reshape(-1)
    if len(truth) != len(dataset.y):
        raise InputError(f"X has {len(dataset.y)} rows, but y has shape {np.shape(y)}")
    if truth.dtype.kind in "iuf" and (np.abs(truth) == 1).all():
        return replace(dataset, y=truth.astype(np.float64))
    advice.append(DataWarning(
        "y is not +1 (inside) and -1 (outside), so the score counts every row as inside"
    ))  # fmt: skip
    return dataset
