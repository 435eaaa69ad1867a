"""A model's numbers in scikit-learn's order, shapes and signs, each built when first read."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config

from refsvm.core.hyperplanes import weight_vectors
from refsvm.core.model import Model
from refsvm.records.arrays import Integers
from refsvm.records.fitted import by_opponent
from refsvm.records.rows import SparseRows, take_rows


class Attributes:
    def __init__(self, model: Model) -> None:
        self.model = model
        # With two classes scikit-learn's f > 0 means the larger label, as ours does; with more,
        # it means the smaller label of the pair.
        self.sign = -1.0 if len(model.classes) > 2 else 1.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Attributes, (self.model,)

    @cached_property
    def vector_classes(self) -> Integers:
        classes = self.model.machine.vector_classes
        return np.zeros(len(self.model.support), np.intp) if classes is None else classes

    @cached_property
    def order(self) -> Integers:
        """The support vectors, class by class."""
        return np.argsort(self.vector_classes, kind="stable")

    @cached_property
    def support(self) -> Integers:
        return self.model.support[self.order].astype(np.int32)

    @cached_property
    def support_vectors(self) -> Any:
        kernel = self.model.parameters.kernel
        if kernel == "precomputed" or callable(kernel):
            return np.empty((0, 0))
        vectors = take_rows(self.model.support_vectors, self.order)
        return _sparse(vectors.tocsr()) if isinstance(vectors, SparseRows) else vectors

    @cached_property
    def dual_coef(self) -> Any:
        """A column for each vector, and a line for each class but the vector's own."""
        coef, classes = self.model.machine.coef, self.model.classes
        vectors, lines = coef.entry_rows, np.zeros_like(coef.columns)
        if len(classes) > 2:
            lines = by_opponent(coef, self.vector_classes, classes).columns
        matrix = np.zeros((max(len(classes) - 1, 1), len(coef)))
        matrix[lines, vectors] = self.sign * coef.values
        return self._stored_like_vectors(matrix[:, self.order])

    @cached_property
    def coef(self) -> Any:
        weights = weight_vectors(self.model.machine)
        matrix = weights.tocsr() if isinstance(weights, SparseRows) else weights
        return self._stored_like_vectors(self.sign * matrix)

    def _stored_like_vectors(self, matrix: Any) -> Any:
        """Read-only, since writing to it would not change the predictions."""
        is_sparse = isinstance(self.model.support_vectors, SparseRows)
        if is_sparse and not callable(self.model.parameters.kernel):
            matrix = _sparse(matrix)
        (matrix if isinstance(matrix, np.ndarray) else matrix.data).flags.writeable = False
        return matrix


def _sparse(matrix: Any) -> Any:
    return (csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix)(matrix)
