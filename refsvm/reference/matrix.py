"""The oracle's kernel matrix: any part of it, computed from the formulas when asked for."""

from collections.abc import Callable

import numpy as np

from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import KernelOverflowError, StoppedError
from refsvm.records.kernels import KernelSpec
from refsvm.records.rows import Rows, SparseRows, take_rows
from refsvm.records.settings import Settings
from refsvm.reference.kernels import FORMULAS

TILE = 512  # rows and columns evaluated at once, so that memory stays small


class ReferenceKernel:
    def __init__(self, spec: KernelSpec, rows: Rows) -> None:
        self.spec = spec
        self.rows = rows

    def block(self, rows: Integers, columns: Integers, settings: Settings) -> Floats:
        K = np.empty((len(rows), len(columns)))
        for down in tiles(len(rows)):
            for across in tiles(len(columns)):
                K[down, across] = self._at(rows[down], columns[across], settings)
        return K

    def product(
        self, queries: Rows, sources: Integers, coef: SparseRows, settings: Settings
    ) -> Floats:
        def tile(down: slice, across: slice) -> Floats:
            return self._against(take_rows(queries, down), sources[across], settings)

        return multiply(tile, len(queries), coef)

    def product_at(
        self, rows: Integers, sources: Integers, coef: SparseRows, settings: Settings
    ) -> Floats:
        def tile(down: slice, across: slice) -> Floats:
            return self._at(rows[down], sources[across], settings)

        return multiply(tile, len(rows), coef)

    def expect(self, entries: float, settings: Settings) -> None:
        """The oracle shares no work between solves."""

    def _at(self, rows: Integers, columns: Integers, settings: Settings) -> Floats:
        if self.spec.name == "precomputed":
            K: Floats = np.asarray(self.rows)[np.ix_(rows, columns)]
            return K
        return self._against(take_rows(self.rows, rows), columns, settings)

    def _against(self, queries: Rows, columns: Integers, settings: Settings) -> Floats:
        if settings.control.stopped:
            raise StoppedError
        if self.spec.name == "precomputed":
            return np.asarray(queries)[:, columns]
        X, Z = align(queries, take_rows(self.rows, columns))
        with np.errstate(over="ignore", invalid="ignore"):
            K = FORMULAS[self.spec.name](X, Z, self.spec)
        if not np.isfinite(K).all():
            raise KernelOverflowError
        return K


def tiles(count: int) -> list[slice]:
    return [slice(first, first + TILE) for first in range(0, count, TILE)]


def multiply(tile: Callable[[slice, slice], Floats], count: int, coef: SparseRows) -> Floats:
    result = np.zeros((count, coef.width))
    for across in tiles(len(coef)):
        weights = coef[across].toarray()
        for down in tiles(count):
            result[down] += tile(down, across) @ weights
    return result


def align(X: Rows, Z: Rows) -> tuple[Rows, Rows]:
    """Two tiles as dense arrays over the same columns. A column of zeros changes no kernel."""
    if isinstance(X, list) or isinstance(Z, list):
        return X, Z
    if isinstance(X, np.ndarray) and isinstance(Z, np.ndarray) and X.shape[1] == Z.shape[1]:
        return X, Z
    sides = [
        side if isinstance(side, SparseRows) else SparseRows.from_dense(side) for side in (X, Z)
    ]
    used = np.union1d(sides[0].columns, sides[1].columns)
    first, second = (
        SparseRows(side.values, np.searchsorted(used, side.columns), side.starts, len(used))
        for side in sides
    )
    return first.toarray(), second.toarray()
