"""The seam between the solvers and all else: `solve(kernel, problem, settings) -> Solution`.

Nothing changes these records. They are not frozen, since that would slow a small fit.
"""

from dataclasses import dataclass, fields
from enum import Enum
from typing import Any, Protocol

import numpy as np

from refsvm.records.arrays import Floats, Integers, Labels, Mask
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.runs import Runs
from refsvm.records.settings import Settings


@dataclass(slots=True, eq=False)
class Problem:
    """The one dual problem that every formulation becomes, in signed variables beta = y * alpha.

        minimise    1/2 beta' K beta - linear' beta,    K[i, j] = kernel(rows[i], rows[j])
        subject to  lower <= beta <= upper
                    the sum of beta over each group stays what it is in `start`

    "Gradient" always means g = linear - K beta, the direction in which the objective falls.
    """

    rows: Integers  # the kernel's row for each variable; regression names each row twice
    linear: Floats
    lower: Floats
    upper: Floats
    start: Floats
    second_group: Mask | None = None  # None: all variables share one sum constraint
    start_gradient: Floats | None = None  # saves a warm start the work of computing it

    def __getitem__(self, variables: Integers | slice) -> "Problem":
        arrays = (getattr(self, each.name) for each in fields(self))
        parts: list[Any] = [None if array is None else array[variables] for array in arrays]
        return Problem(*parts)


@dataclass(slots=True, eq=False)
class Problems:
    """Independent problems side by side: Python's work for a small one would outweigh its solve."""

    runs: Runs
    joined: Problem
    tol: Floats  # each has its own, in place of the one in the settings
    max_iter: Integers

    def take(self, which: Integers | slice) -> "Problems":
        runs, variables = self.runs.take(which)
        return Problems(runs, self.joined[variables], self.tol[which], self.max_iter[which])


class Status(Enum):
    CONVERGED = "converged"
    MAX_ITER = "the iteration budget ran out"
    TIME_LIMIT = "the time limit ran out"
    PRECISION = "float64 cannot resolve a smaller violation"

    @property
    def is_cut_short(self) -> bool:
        """A larger budget would have given another answer."""
        return self in CUT_SHORT


CUT_SHORT = (Status.MAX_ITER, Status.TIME_LIMIT)


@dataclass(slots=True, eq=False)
class Solution:
    beta: Floats
    gradient: Floats
    rho: tuple[float, ...]  # for each group: minus the gradient of its free variables
    obj: float
    violation: float  # of the worst pair
    rounding: float  # how far rounding alone may move one entry of the gradient
    iterations: int
    status: Status


@dataclass(slots=True, eq=False)
class Solutions:
    """The fields of several `Solution`s: beta and gradient side by side, the rest a row each."""

    runs: Runs
    beta: Floats
    gradient: Floats
    rho: Floats
    obj: Floats
    violation: Floats
    rounding: Floats
    iterations: Integers
    status: Labels

    @classmethod
    def of(cls, one: Solution) -> "Solutions":
        figures = one.rho, one.obj, one.violation, one.rounding, one.iterations, one.status
        return cls(Runs([len(one.beta)]), one.beta, one.gradient, *(np.array([f]) for f in figures))

    def __getitem__(self, index: int) -> Solution:
        run, rho = self.runs[index], tuple(self.rho[index].tolist())
        figures = (array.item(index) for array in self._figures)
        return Solution(self.beta[run], self.gradient[run], rho, *figures)

    def take(self, which: Integers | slice) -> "Solutions":
        runs, at = self.runs.take(which)
        figures = (array[which] for array in self._figures)
        return Solutions(runs, self.beta[at], self.gradient[at], self.rho[which], *figures)

    def ended(self, *statuses: Status) -> Mask:
        """Which of them have one of these statuses."""
        return np.array([status in statuses for status in self.status.tolist()])

    @property
    def _figures(self) -> tuple[Labels, ...]:
        return self.obj, self.violation, self.rounding, self.iterations, self.status


class Kernel(Protocol):
    """Rows and a kernel function. For "precomputed", the rows are those of the kernel matrix."""

    def block(self, rows: Integers, columns: Integers, settings: Settings) -> Floats:
        """K[rows][:, columns]."""

    def product(
        self, queries: Rows, sources: Integers, coef: SparseRows, settings: Settings
    ) -> Floats:
        """K(queries, sources) @ coef for new rows: one output column for each machine."""

    def product_at(
        self, rows: Integers, sources: Integers, coef: SparseRows, settings: Settings
    ) -> Floats:
        """The same for rows that the kernel holds."""

    def expect(self, entries: float, settings: Settings) -> None:
        """Say about how many entries will be read, so that shared ones can be computed once."""
