"""Model files. The name chooses the format: refsvm's own for .npz, LIBSVM's text for any other."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from refsvm.io.libsvm_model import (
    KERNEL_TYPES,
    LABEL_RANGE,
    parse_libsvm_model,
    write_libsvm_model,
)
from refsvm.io.streams import FileName, atomic_write, display_name, plain_name, read_bytes
from refsvm.records.arrays import Labels
from refsvm.records.errors import InputError
from refsvm.records.fitted import Fitted
from refsvm.records.parameters import Parameters
from refsvm.records.steps import Encoding, Imputation, Projection, Scaling

STEP_NAMES = {
    Encoding: "the table's columns", Imputation: "the imputation", Scaling: "the scaling",
    Projection: "the PCA",
}  # fmt: skip


def write_model(model: Fitted, path: FileName) -> None:
    steps = [type(step) for step in model.steps]
    check_name(path, model.parameters, steps, model.classes, model.reading)
    with atomic_write(path) as file:
        if is_npz(path):
            from refsvm.io.npz_model import write_npz_model

            write_npz_model(model, file)
        else:
            write_libsvm_model(model, file)


def read_model(path: FileName) -> Fitted:
    """A file that was renamed still opens, since an .npz file shows what it is."""
    raw = read_bytes(path)
    if is_npz(path) or raw.startswith(b"PK"):
        from refsvm.io.npz_model import parse_npz_model

        return parse_npz_model(raw, display_name(path))
    return parse_libsvm_model(raw, display_name(path))


def is_npz(path: FileName) -> bool:
    return plain_name(path).lower().endswith(".npz")


def planned_steps(parameters: Parameters, is_table: bool) -> list[type]:
    """The kinds of step that training may fit, for `check_name` before it starts."""
    wanted = (is_table or parameters.ignore, parameters.impute, parameters.scale, parameters.pca)
    return [step for step, is_wanted in zip(STEP_NAMES, wanted, strict=True) if is_wanted]


def check_name(
    path: FileName,
    parameters: Parameters,
    steps: list[type],
    labels: Labels,
    reading: Mapping[str, Any],
) -> None:
    """Refuse a name whose format would lose a part of the model."""
    if callable(parameters.kernel):
        raise InputError(
            "a model with a callable kernel cannot be saved, since a model file holds no code; "
            "pickle it, or train on the matrix with kernel='precomputed'"
        )
    losses = [] if is_npz(path) else text_losses(parameters, steps, labels, reading)
    if losses:
        raise InputError(
            f"{display_name(path)} would get LIBSVM's format, which cannot hold "
            f"{', '.join(losses)}; choose a name that ends in .npz"
        )


def text_losses(
    parameters: Parameters, steps: list[type], labels: Labels, reading: Mapping[str, Any]
) -> list[str]:
    """What prediction needs and LIBSVM's format has no place for."""
    losses = [name for step, name in STEP_NAMES.items() if step in steps]
    if parameters.kernel not in KERNEL_TYPES:
        kernel = parameters.kernel
        losses.append(f"the {kernel if isinstance(kernel, str) else 'string'} kernel")
    if parameters.is_classifier and labels.dtype.kind not in "iuf":
        losses.append("labels that are not numbers")
    elif parameters.is_classifier and np.any((labels < LABEL_RANGE[0]) | (labels > LABEL_RANGE[1])):
        losses.append("labels beyond 32 bits")
    if reading.get("positive") is not None:
        losses.append("the choice of --positive")
    return losses
