"""Checked training data: features, targets and weights that agree with one another."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refsvm.core.features import check_features
from refsvm.preprocessing.conversion import as_array
from refsvm.records.arrays import EPSILON, Floats, Integers, Labels
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_CLASSES
from refsvm.records.parameters import Parameters
from refsvm.records.table import Features

# So many rows of a kernel matrix, or so many entries if that is more, meet their mirror images.
SYMMETRY_ROWS, SYMMETRY_ENTRIES = 32, 2**18


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row of weight zero is left out of everything, so a fold is this with other weights."""

    features: Features
    y: Labels  # labels, regression targets, or ones for one-class
    weights: Floats
    classes: Labels  # in the label order; empty unless the task is classification
    codes: Integers  # each row's place in `classes`; zeros if there are none

    def training_on(self, rows: Integers) -> "Dataset":
        return replace(self, weights=self.weights * np.bincount(rows, minlength=len(self.y)))


def check_dataset(X: Any, y: Any, sample_weight: Any, parameters: Parameters) -> Dataset:
    features = check_features(X, parameters)
    count = len(features)
    if count == 0:
        raise InputError("X has no rows")
    if getattr(features, "shape", (count, 1))[1] == 0:
        raise InputError("X has no features")
    if parameters.kernel == "precomputed":
        features = check_kernel_matrix(np.asarray(features))
    weights = check_weights(sample_weight, count)
    y = np.ones(count) if parameters.svm_type == "one_class" else check_y(y, count, parameters)
    if not parameters.is_classifier:
        return Dataset(features, y, weights, np.empty(0), np.zeros(count, dtype=np.intp))
    return Dataset(features, y, weights, *_order_classes(y, weights, parameters.label_order))


def check_y(y: Any, count: int, parameters: Parameters) -> Labels:
    """Labels for a classifier, else finite numbers."""
    if y is None:
        raise InputError(f"{parameters.svm_type} needs y, a target for each row")
    if parameters.is_classifier:
        return _labels(_one_for_each_row(y, count, "y"))
    return _numbers(_one_for_each_row(y, count, "y"), "y")


def check_weights(sample_weight: Any, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count)
    weights = _numbers(_one_for_each_row(sample_weight, count, "sample_weight"), "sample_weight")
    if weights.min() < 0:
        raise InputError(f"sample_weight[{weights.argmin()}] is negative: {weights.min()}")
    if not weights.any():
        raise InputError("every sample_weight is zero, so there are no rows to use")
    return weights


def check_kernel_matrix(K: Floats) -> Floats:
    """K, or its symmetric part if it is off by as little as float32 or a text file leaves."""
    if K.shape != (len(K), len(K)):
        raise InputError(f"the kernel matrix must have shape {(len(K), len(K))}, not {K.shape}")
    step = -(-len(K) // max(SYMMETRY_ROWS, SYMMETRY_ENTRIES // len(K)))
    gaps = np.abs(K[::step] - K[:, ::step].T)
    gap, size = gaps.max(), np.abs(K[::step]).max()
    if gap > 1e-5 * size:
        sampled, j = divmod(int(gaps.argmax()), len(K))
        i = sampled * step
        raise InputError(
            f"the kernel matrix must be symmetric, but [{i}, {j}] is {K[i, j]} "
            f"and [{j}, {i}] is {K[j, i]}"
        )
    if gap <= 256 * EPSILON * size:
        return K
    symmetric: Floats = K + K.T
    symmetric /= 2
    return symmetric


def _one_for_each_row(values: Any, count: int, name: str) -> Labels:
    try:
        array: Labels = as_array(values)
        if array.dtype.kind == "U" and isinstance(values, list | tuple):
            array = np.array(values, dtype=object)  # or a NaN among text would become "nan"
    except ValueError:
        raise InputError(f"{name} must hold one value for each row of X") from None
    if array.shape not in ((count,), (count, 1)):
        raise InputError(f"X has {count} rows, but {name} has shape {array.shape}")
    return array.reshape(count)


def _numbers(values: Labels, name: str) -> Floats:
    try:
        if values.dtype.kind not in "biufOUT":
            raise TypeError(f"its type is {values.dtype}")
        numbers = values.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        raise InputError(f"{name} must hold no NaN or infinity, but {name}[{row}] is {values[row]}")
    return numbers


def _labels(y: Labels) -> Labels:
    if y.dtype.kind in "OT":
        is_text = [isinstance(label, str) for label in y]
        if any(is_text) and not all(is_text):
            row = is_text.index(False)
            raise InputError(f"the labels are text, but y[{row}] is {y[row]!r}")
        y = np.array(y.tolist())
    if y.dtype.kind in "biuUS":
        return y.astype(str) if y.dtype.kind == "S" else y
    numbers = _numbers(y, "y")
    fractional = numbers % 1 != 0
    if fractional.any():
        row = fractional.argmax()
        raise InputError(
            f"class labels are whole numbers or text, but y[{row}] is {y[row]}; "
            "for continuous targets use regression (svm_type='epsilon_svr')"
        )
    return numbers if y.dtype.kind == "O" else y


def _order_classes(y: Labels, weights: Floats, label_order: str) -> tuple[Labels, Integers]:
    ordered = np.sort(y)  # np.unique takes as long as a small fit
    classes = ordered[np.concatenate(([True], ordered[1:] != ordered[:-1]))]
    codes = classes.searchsorted(y)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{len(classes):,} classes is past the limit of {MAX_CLASSES:,}; "
            "if y is a quantity, use regression (svm_type='epsilon_svr')"
        )
    if label_order == "sorted":
        return classes, codes
    first_rows = np.unique(codes[np.argsort(weights == 0, kind="stable")], return_index=True)[1]
    order = np.array([1, 0]) if classes.tolist() == [-1, 1] else np.argsort(first_rows)
    return classes[order], np.argsort(order)[codes]
