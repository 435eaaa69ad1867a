"""Scores as LIBSVM's tools give them, in the lines that scripts look for."""

import math
from typing import Any

import numpy as np

from refsvm.records.arrays import Labels
from refsvm.records.errors import InputError
from refsvm.records.fitted import Fitted, LaplaceNoise


def usable_folds(asked: int | str, rows: int) -> int | str:
    """As many folds as rows, or more, is leave-one-out."""
    return asked if isinstance(asked, int) and asked < rows else "loo"


def accuracy(y: Labels, predicted: Labels) -> dict[str, Any]:
    right = int(np.count_nonzero(y == predicted))
    return {"accuracy": right / len(y), "right": right, "rows": len(y)}


def regression_errors(y: Labels, predicted: Labels) -> dict[str, Any]:
    """The squared correlation is NaN if either side is constant."""
    with np.errstate(all="ignore"):
        a, b = y - y.mean(), predicted - predicted.mean()
        varies = np.ptp(y) > 0 and np.ptp(predicted) > 0
        squared = (a * b).sum() ** 2 / ((a * a).sum() * (b * b).sum()) if varies else math.nan
        error = np.mean((y - predicted) ** 2)
    return {"mean_squared_error": float(error), "squared_correlation": float(squared)}


def evaluate(y: Labels, predicted: Labels, regression: bool) -> dict[str, Any]:
    return regression_errors(y, predicted) if regression else accuracy(y, predicted)


def prediction_lines(scores: dict[str, Any]) -> str:
    if "accuracy" in scores:
        counts = f"{scores['right']}/{scores['rows']}"
        return f"Accuracy = {100 * scores['accuracy']:g}% ({counts}) (classification)"
    return "\n".join(f"{line} (regression)" for line in _regression_lines(scores))


def validation_lines(scores: dict[str, Any]) -> str:
    if "accuracy" in scores:
        return f"Cross Validation Accuracy = {100 * scores['accuracy']:g}%"
    return "\n".join(f"Cross Validation {line}" for line in _regression_lines(scores))


def probability_notice(model: Fitted, asked: bool) -> str:
    """What is said about probabilities before the scores, if anything."""
    if asked and model.calibration is None:
        raise InputError("-b 1 needs a model that was trained with -b 1")
    if asked and isinstance(model.calibration, LaplaceNoise):
        return (
            "Prob. model for test data: target value = predicted value + z,\n"
            f"z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={model.calibration.scale:g}"
        )
    if model.calibration and not asked:
        return "Model supports probability estimates, but disabled in prediction."
    return ""


def _regression_lines(scores: dict[str, Any]) -> list[str]:
    return [
        f"Mean squared error = {scores['mean_squared_error']:g}",
        f"Squared correlation coefficient = {scores['squared_correlation']:g}",
    ]
