"""Catch a label column that is not what the command takes it for."""

import warnings
from dataclasses import replace

import numpy as np

from refsvm.core.model import Model
from refsvm.core.scores import new_labels_advice
from refsvm.io.data_files import Data
from refsvm.records.arrays import Labels
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.parameters import REGRESSORS
from refsvm.records.table import FEW_CODES, Column, Table


def is_quantity(y: Labels | None) -> bool:
    """Fractions, or many whole numbers of which a quarter occur once, as prices do."""
    if y is None or y.dtype.kind != "f":
        return False
    counts = np.unique(y, return_counts=True)[1]
    is_scattered = len(counts) > FEW_CODES and 4 * np.sum(counts == 1) >= len(counts)
    return bool(is_scattered or (y % 1).any())


def check_table_labels(y: Labels, svm_type: str | None, name: str) -> None:
    """`svm_type` is None unless a flag chose it."""
    if svm_type is None and is_quantity(y):
        raise InputError(
            f"the labels of {name} look like a quantity, with {len(np.unique(y)):,} distinct "
            f"values in {len(y):,} rows; pass -s 3 for regression, -s 0 if they are classes, "
            "or --label for another column"
        )
    if svm_type in REGRESSORS and y.dtype.kind == "U":
        raise InputError(
            f"regression needs plain numbers, but the labels of {name} are text, such as "
            f"{y[0].item()[:40]!r}; correct them, or pass --label for another column"
        )


def without_label(data: Data) -> Data:
    """The table with its last column, which was read as the label, as one more feature."""
    table: Table = data.X
    last = Column(data.reading["columns"][-1], table.columns[-1].position + 1, data.y)
    note = f"label: none, as {last.title} holds a quantity"
    notes = tuple(note if each.startswith("label: ") else each for each in data.notes)
    X = replace(table, columns=(*table.columns, last))
    return Data(X, None, {**data.reading, "label": None}, notes)


def labels_to_score(y: Labels | None, model: Model, name: str) -> Labels | None:
    """A test file's labels, or None if no prediction could equal one."""
    if y is None:
        return None
    if (y.dtype.kind == "U") != (model.classes.dtype.kind == "U"):
        message = (
            f"the labels of {name}, such as {y[0].item()!r}, are not of the kind "
            "that the model predicts, so there is no score"
        )
        warnings.warn(message, DataWarning, stacklevel=1)
        return None
    return y


def warn_of_new_labels(y: Labels, model: Model) -> None:
    is_filler = y.dtype.kind == "f" and np.ptp(y) == 0  # LIBSVM text must give some label
    if not is_filler and (warning := new_labels_advice(y, model.classes)):
        warnings.warn(warning, stacklevel=1)
