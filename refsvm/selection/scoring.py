"""Turn the `scoring` argument into a function of the pooled held-out predictions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from refsvm.records.arrays import Floats, Labels
from refsvm.records.checks import check_choice
from refsvm.records.errors import InputError
from refsvm.selection import metrics


@dataclass(frozen=True)
class WeightedAccuracy:
    """Accuracy in which each row counts by its class's weight too, as it does in training."""

    class_weight: Mapping[Any, float]


Scoring: TypeAlias = str | Callable[..., float] | WeightedAccuracy | None
Formula: TypeAlias = Callable[[Any, Any, Floats], float]


def _negated(formula: Formula) -> Formula:
    return lambda truth, predicted, weights: -formula(truth, predicted, weights)


CLASS_SCORES: dict[str, Formula | None] = {
    "accuracy": metrics.accuracy,
    "balanced_accuracy": metrics.balanced_accuracy,
    "f1": metrics.f1_of_larger,
    "f1_macro": metrics.f1_macro,
    "mcc": metrics.mcc,
    "roc_auc": None,  # each fold has its own rho, so decision values cannot be pooled
}
VALUE_SCORES: dict[str, Formula | None] = {
    "mean_squared_error": metrics.mean_squared_error,
    "mean_absolute_error": metrics.mean_absolute_error,
    "squared_correlation": metrics.squared_correlation,
    "r2": metrics.r2,
    "neg_mean_squared_error": _negated(metrics.mean_squared_error),
    "neg_mean_absolute_error": _negated(metrics.mean_absolute_error),
}
SYNONYMS = {
    "mse": "mean_squared_error",
    "mae": "mean_absolute_error",
    "auc": "roc_auc",
    "matthews_corrcoef": "mcc",
}
LOSSES = ("mean_squared_error", "mean_absolute_error")
PERCENTAGES = ("accuracy", "balanced_accuracy")
TITLES = {"f1": "F1", "f1_macro": "macro F1", "mcc": "MCC", "roc_auc": "ROC AUC", "r2": "R^2"}


@dataclass(frozen=True)
class Measure:
    """Which score is meant, and how people read it."""

    name: str
    greater_is_better: bool = True
    is_percentage: bool = False

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name.replace("_", " "))

    def show(self, score: float) -> str:
        return f"{100 * score:.2f}%" if self.is_percentage else f"{score:.5g}"


def choose_score(
    scoring: Scoring, classes: Labels, weights: Floats
) -> tuple[Measure, Formula | None]:
    """`classes` are sorted, and empty for regression. The formula is None for ROC AUC."""
    if isinstance(scoring, WeightedAccuracy):
        factors = np.array([scoring.class_weight.get(label, 1.0) for label in classes.tolist()])
        measure = Measure("weighted_accuracy", is_percentage=True)
        return measure, lambda truth, found, w: metrics.accuracy(truth, found, w * factors[truth])
    if callable(scoring):
        name = getattr(scoring, "__name__", "score").replace("<lambda>", "score")
        return Measure(name), _user_formula(scoring, classes, weights)
    formulas = CLASS_SCORES if len(classes) else VALUE_SCORES
    if scoring is None:
        scoring = next(iter(formulas))
    name = SYNONYMS.get(scoring, scoring) if isinstance(scoring, str) else scoring
    check_choice(f"scoring for {'classes' if len(classes) else 'regression'}", name, formulas)
    formula = metrics.f1_macro if name == "f1" and len(classes) > 2 else formulas[name]
    return Measure(name, name not in LOSSES, name in PERCENTAGES), formula


def _user_formula(function: Callable[..., float], classes: Labels, weights: Floats) -> Formula:
    takes_weights = _accepts(function, sample_weight=None)
    if not (takes_weights or _accepts(function)):
        raise InputError(
            "a scoring function is called as scoring(y_true, y_predicted), with sample_weight= "
            "if it takes one; pass a metric, not a scikit-learn scorer"
        )
    if not takes_weights and np.ptp(weights[weights > 0]) > 0:
        raise InputError("the rows have weights, so the scoring function must take sample_weight")

    def formula(truth: Any, predicted: Any, weights: Floats) -> float:
        used = weights > 0
        pair = [classes[side[used]] if len(classes) else side[used] for side in (truth, predicted)]
        return float(
            function(*pair, sample_weight=weights[used]) if takes_weights else function(*pair)
        )

    return formula


def _accepts(function: Callable[..., float], **keywords: Any) -> bool:
    try:
        inspect.signature(function).bind(None, None, **keywords)
    except TypeError:
        return False
    return True
