"""Step 1 of training: settle the weights, fit the steps and fix the kernel's parameters."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from refsvm.core.dataset import Dataset
from refsvm.core.features import check_kernel_domain
from refsvm.preprocessing.pipeline import fit_steps
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import InputError
from refsvm.records.kernels import KernelSpec, StringKernel, kernel_keywords
from refsvm.records.parameters import Parameters
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.steps import Step


@dataclass(frozen=True, eq=False)
class Prepared:
    """Every row is here, transformed; those of weight zero take no part in training."""

    parameters: Parameters
    steps: tuple[Step, ...]
    rows: Rows
    spec: KernelSpec
    y: Labels
    weights: Floats  # row weight times class weight
    classes: Labels  # those with some weight, in the label order
    codes: Integers  # each row's place in `classes`, or -1


def prepare(dataset: Dataset, parameters: Parameters) -> Prepared:
    weights, classes, codes = dataset.weights, dataset.classes, dataset.codes
    if parameters.is_classifier:
        weights = weights * _class_weights(dataset, parameters)[codes]
        present = np.bincount(codes, weights, len(classes)) > 0
        if not present.all():
            classes, codes = classes[present], np.where(present, present.cumsum() - 1, -1)[codes]
        if len(classes) < 2:
            found = f"only one class, {classes[0].item()!r}," if len(classes) else "no class"
            raise InputError(f"classification needs two classes, but {found} has rows with weight")
    row_weights = np.where(weights > 0, dataset.weights, 0)  # class weights do not bend the steps
    steps, rows = fit_steps(dataset.features, row_weights, parameters)
    check_kernel_domain(rows, parameters)
    spec = kernel_spec(parameters, rows, row_weights)
    return Prepared(parameters, steps, rows, spec, dataset.y, weights, classes, codes)


def kernel_spec(parameters: Parameters, rows: Rows, weights: Floats) -> KernelSpec:
    kernel, gamma = parameters.kernel, parameters.gamma
    if isinstance(kernel, StringKernel):
        return KernelSpec(type(kernel).__name__.lower(), **asdict(kernel))
    if not isinstance(kernel, str) or isinstance(rows, list):
        return KernelSpec("precomputed")
    if "gamma" not in kernel_keywords(kernel):
        return KernelSpec(kernel)
    if isinstance(gamma, str):
        variance = _variance(rows, weights) if gamma == "scale" else 1.0
        gamma = 1 / (rows.shape[1] * variance) if variance > 1e-300 else 1.0
    return KernelSpec(kernel, float(gamma), int(parameters.degree), float(parameters.coef0))


def _class_weights(dataset: Dataset, parameters: Parameters) -> Floats:
    chosen, labels = parameters.class_weight, dataset.classes.tolist()
    if chosen is None:
        return np.ones(len(labels))
    if isinstance(chosen, Mapping):
        for label in chosen:
            if label not in labels:
                raise InputError(f"class_weight names {label!r}, but the classes are {labels}")
        return np.array([chosen.get(label, 1.0) for label in labels], dtype=float)
    # "balanced": every class gets the same total weight, and the total of all stays.
    totals = np.bincount(dataset.codes, dataset.weights, len(labels))
    share: Floats = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    return share


def _variance(rows: Floats | SparseRows, weights: Floats) -> float:
    """The variance of all the values in the matrix, each row counted by its weight."""
    total = weights.sum() * rows.shape[1]
    with np.errstate(over="ignore", invalid="ignore"):
        if isinstance(rows, SparseRows):
            stored = weights[rows.entry_rows]
            mean = (stored * rows.values).sum() / total
            squares = (stored * (rows.values - mean) ** 2).sum() + (total - stored.sum()) * mean**2
            return float(squares / total)
        mean = np.einsum("i,ij->", weights, rows) / total
        squares, step = 0.0, max(1, 2**16 // rows.shape[1])
        for first in range(0, len(rows), step):  # in pieces, to need no copy of the matrix
            centred = rows[first : first + step] - mean
            squares += (
                weights[first : first + step] * np.einsum("ij,ij->i", centred, centred)
            ).sum()
        return float(squares / total)
