"""Whether the parts of a loaded model agree. A file is untrusted, and C will index by them."""

import math
from typing import Any

import numpy as np

from refsvm.records.arrays import Integers
from refsvm.records.checks import check_number, check_whole
from refsvm.records.errors import InputError
from refsvm.records.fitted import DensityMarks, Fitted, LaplaceNoise, Sigmoids, class_pairs
from refsvm.records.kernels import StringKernel
from refsvm.records.limits import (
    MAX_CLASSES,
    MAX_DEGREE,
    MAX_FEATURES,
    MAX_PATTERN_LENGTH,
    MAX_ROWS,
)
from refsvm.records.rows import SparseRows
from refsvm.records.steps import Encoding, Layout, Projection, Scaling


def require(condition: Any, what: str) -> None:
    if not condition:
        raise InputError(f"there is damage in {what}")


def check_model(model: Fitted) -> None:
    machine = model.machine
    machines = _check_classes(model)
    support = machine.support
    require(support.ndim == 1 and _within(support, MAX_ROWS), "its support rows")
    require(machine.rho.shape == (machines,) and _finite(machine.rho), "its rho")
    require(len(model.solutions) in (0, machines), "its solutions")
    has_equivalent = any(each.equivalent is not None for each in model.solutions)
    require(not (has_equivalent and model.parameters.svm_type == "one_class"), "its solutions")
    _check_sparse(machine.coef, "its coefficients")
    require(machine.coef.shape == (len(support), machines), "its coefficients")
    _check_vector_classes(model)
    _check_kernel(model)
    _check_vectors(model)
    _check_calibration(model, machines)


def check_starts(starts: Integers, total: int, what: str) -> None:
    is_closed = starts.ndim == 1 and len(starts) > 0 and (starts[0], starts[-1]) == (0, total)
    require(is_closed and (starts[1:] >= starts[:-1]).all(), what)


def _check_classes(model: Fitted) -> int:
    """Also gives the number of machines."""
    classes = model.classes
    require(classes.ndim == 1 and len(classes) <= MAX_CLASSES, "its classes")
    require((len(classes) > 0) == model.parameters.is_classifier, "its classes")
    require(classes.dtype.kind != "f" or _finite(classes), "its classes")
    require(len(set(classes.tolist())) == len(classes), "its classes")
    return math.comb(len(classes), 2) if len(classes) else 1


def _check_vector_classes(model: Fitted) -> None:
    own, coef, what = model.machine.vector_classes, model.machine.coef, "its vectors' classes"
    require((own is not None) == model.parameters.is_classifier, what)
    if own is not None:
        require(own.shape == (len(coef),) and _within(own, len(model.classes)), what)
        first, second, _ = class_pairs(model.classes)
        own = own[coef.entry_rows]
        require(((first[coef.columns] == own) | (second[coef.columns] == own)).all(), what)


def _check_kernel(model: Fitted) -> None:
    spec, chosen = model.machine.kernel, model.parameters.kernel
    name = chosen if isinstance(chosen, str) else type(chosen).__name__.lower()
    require(spec.name == name, "its kernel")
    check_number("gamma", spec.gamma, at_least=0)
    check_number("coef0", spec.coef0)
    check_whole("degree", spec.degree, 0, MAX_DEGREE)
    check_number("decay", spec.decay, above=0, at_most=1)
    check_whole("length", spec.length, 1, MAX_PATTERN_LENGTH)


def _check_vectors(model: Fitted) -> None:
    vectors, support, what = model.machine.vectors, model.machine.support, "its support vectors"
    if isinstance(model.parameters.kernel, StringKernel):
        require(isinstance(vectors, list) and len(vectors) == len(support), what)
        require(not model.steps, "its steps")
        return
    width = _check_steps(model)
    if isinstance(vectors, SparseRows):
        _check_sparse(vectors, what)
    else:
        require(isinstance(vectors, np.ndarray) and _finite(vectors), what)
    if model.parameters.kernel == "precomputed":
        require(isinstance(vectors, np.ndarray) and _within(support, width), what)
        width = 0
    require(getattr(vectors, "shape", None) == (len(support), width), what)


def _check_steps(model: Fitted) -> int:
    """Also gives the width of the rows that leave the last step."""
    first, *later = model.steps or (None,)
    if not isinstance(first, Layout | Encoding):
        raise InputError("there is damage in its steps")
    is_kernel = model.parameters.kernel == "precomputed"
    require(getattr(first, "is_kernel", False) == is_kernel, "its steps")
    require(not (is_kernel and later), "its steps")
    width = first.width
    for step in later:
        if isinstance(step, Layout | Encoding):
            raise InputError("there is damage in its steps")
        arrays = [each for each in vars(step).values() if isinstance(each, np.ndarray)]
        require(_within(step.columns, width) and all(map(_finite, arrays)), "its steps")
        require(not isinstance(step, Scaling) or step.spread.all(), "its scaling")
        width = step.coeff.shape[1] if isinstance(step, Projection) else width
    return width


def _check_calibration(model: Fitted, machines: int) -> None:
    parameters, what = model.parameters, "its probabilities"
    match model.calibration:
        case Sigmoids(slope, intercept):
            require(parameters.is_classifier and _finite(slope) and _finite(intercept), what)
            require(slope.shape == intercept.shape == (machines,), what)
        case LaplaceNoise(scale):
            require(parameters.is_regressor and 0 <= scale < math.inf, what)
        case DensityMarks(marks):
            require(parameters.svm_type == "one_class" and marks.shape == (10,), what)
            require(_finite(marks) and (marks[1:] >= marks[:-1]).all(), what)


def _check_sparse(rows: SparseRows, what: str) -> None:
    require(rows.values.ndim == 1 and rows.values.shape == rows.columns.shape, what)
    require(0 <= rows.width <= MAX_FEATURES and rows.first_index in (None, 0, 1), what)
    check_starts(rows.starts, len(rows.values), what)
    require(_finite(rows.values) and _within(rows.columns, rows.width), what)
    require((np.diff(rows.entry_rows * rows.width + rows.columns) > 0).all(), what)


def _within(indices: Integers, count: int) -> bool:
    return indices.size == 0 or 0 <= int(indices.min()) <= int(indices.max()) < count


def _finite(values: Any) -> bool:
    return bool(np.isfinite(values).all())
