"""Fit the steps that the parameters ask for, and apply them to new rows."""

import numpy as np

from refsvm.preprocessing.column_rules import fit_encoding, holds_numbers
from refsvm.preprocessing.columns import Numeric, stored_values, within_unit_range
from refsvm.preprocessing.conversion import as_float64
from refsvm.preprocessing.descriptions import feature_titles
from refsvm.preprocessing.encoding import as_numbers, encode
from refsvm.preprocessing.imputation import apply_imputation, fit_imputation
from refsvm.preprocessing.layout import align, check_width
from refsvm.preprocessing.projection import apply_projection, fit_projection
from refsvm.preprocessing.scaling import apply_scaling, fit_scaling, moved_zeros
from refsvm.records.arrays import Floats
from refsvm.records.errors import InputError
from refsvm.records.parameters import Parameters
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.steps import Encoding, Imputation, Layout, Projection, Scaling, Step
from refsvm.records.table import Features, Table


def fit_steps(
    features: Features, weights: Floats, parameters: Parameters
) -> tuple[tuple[Step, ...], Rows]:
    """Learn the steps from the rows of positive weight, and return all rows transformed."""
    if isinstance(features, list):
        _refuse_steps(parameters, "strings")
        return (), features
    if parameters.kernel == "precomputed":
        _refuse_steps(parameters, "a precomputed kernel")
        layout = Layout(features.shape[1], is_kernel=True)
        return (layout,), _enter(layout, features, imputing=False)
    first, rows = _fit_first(features, weights, parameters)
    steps: list[Step] = [first]
    if parameters.impute is not None:
        steps.append(imputation := fit_imputation(rows, weights, parameters.impute))
        if empty := feature_titles(first, imputation.columns[np.isnan(imputation.fill)]):
            raise InputError(f"{empty[0]} has no values to impute from; ignore it")
        rows = _apply(steps[-1], rows)
    if parameters.scale is not None:
        steps.append(fit_scaling(rows, weights, parameters))
        rows = _apply(steps[-1], rows)
    if parameters.pca is not None:
        steps.append(fit_projection(rows, weights, parameters.pca))
        rows = _apply(steps[-1], rows)
    return tuple(steps), rows


def apply_steps(steps: tuple[Step, ...], features: Features) -> Rows:
    return apply_later_steps(steps, apply_first_step(steps, features))


def apply_first_step(steps: tuple[Step, ...], features: Features) -> Rows:
    """Check the width, or encode a table. Its messages speak of X as a whole."""
    if not steps:
        return as_numbers(features, imputing=False) if isinstance(features, Table) else features
    if isinstance(features, list):
        raise InputError("X holds strings, but the model was trained on rows of features")
    return _enter(steps[0], features, len(steps) > 1 and isinstance(steps[1], Imputation))


def apply_later_steps(steps: tuple[Step, ...], rows: Rows) -> Rows:
    """Impute, scale and project any part of the rows that the first step gave."""
    if isinstance(rows, list):
        return rows
    if isinstance(rows, np.ndarray):
        rows = as_float64(rows)
    for step in steps[1:]:
        rows = _apply(step, rows)
    return rows


def filled_columns(step: Step) -> int:
    """How many values the step gives a sparse row of zeros."""
    if isinstance(step, Projection):
        return int(step.coeff.shape[1])
    if isinstance(step, Scaling):
        return int(np.count_nonzero(moved_zeros(step)))
    return 0


def learns_from_rows(features: Features, parameters: Parameters) -> bool:
    """Whether other weights could give other steps."""
    if isinstance(features, list) or parameters.kernel == "precomputed":
        return False
    if parameters.pca is not None or parameters.impute is not None:
        return True
    if isinstance(features, Table):
        return parameters.scale is not None or not all(map(holds_numbers, features.columns))
    if parameters.scale == "auto":
        return not within_unit_range(features)
    return parameters.scale is not None


def _refuse_steps(parameters: Parameters, what: str) -> None:
    asked = {
        "scale": parameters.scale not in (None, "auto"),
        "pca": parameters.pca is not None,
        "impute": parameters.impute is not None,
        "ordinal or ignore": _names_columns(parameters),
    }
    for name, is_asked in asked.items():
        if is_asked:
            raise InputError(f"{name} needs columns of features, and cannot apply to {what}")


def _names_columns(parameters: Parameters) -> bool:
    return any(
        choice is not None and (not hasattr(choice, "__len__") or len(choice) > 0)
        for choice in (parameters.ordinal, parameters.ignore)
    )


def _fit_first(
    features: Numeric | Table, weights: Floats, parameters: Parameters
) -> tuple[Layout | Encoding, Numeric]:
    if not isinstance(features, Table):
        if not _names_columns(parameters):
            return Layout(features.shape[1], getattr(features, "first_index", None)), features
        if isinstance(features, SparseRows):
            raise InputError("ordinal and ignore apply to tables, not to sparse or LIBSVM data")
        features = Table.from_cells(features)
    encoding = fit_encoding(features, weights, parameters)
    return encoding, encode(encoding, features, parameters.impute is not None, is_training=True)


def _enter(first: Step, features: Numeric | Table, imputing: bool) -> Numeric:
    """Take any form of input to the columns that the first step puts out."""
    if isinstance(first, Layout):
        if not isinstance(features, Table):
            return align(first, features)
        check_width(first, features.shape)
        return as_numbers(features, imputing)
    if not isinstance(first, Encoding):
        raise InputError("the model's first step does not describe its input")
    if isinstance(features, Table):
        return encode(first, features, imputing)
    is_plain = all(rule.kind == "number" for rule in first.rules)
    if is_plain:
        return align(Layout(first.width), features)
    if getattr(features, "first_index", None) is not None:
        raise InputError(
            "the model was trained on a table with text or ignored columns, "
            "so it predicts tables, not LIBSVM text"
        )
    return encode(first, Table.from_cells(np.asarray(features)), imputing)


def _apply(step: Step, rows: Numeric) -> Numeric:
    if isinstance(step, Layout | Encoding) or step.columns.max(initial=-1) >= rows.shape[1]:
        raise InputError("the model's steps do not fit together")
    if isinstance(step, Projection):
        result: Numeric = apply_projection(step, rows)
    elif isinstance(step, Scaling):
        result = apply_scaling(step, rows)
    else:
        result = apply_imputation(step, rows)
    if result is not rows and not np.isfinite(stored_values(result)).all():
        raise InputError("a value of X is so large that scaling or PCA overflows float64")
    return result
