"""The seam between the solvers and all else: `solve(kernel, problem, settings) -> Solution`.

Nothing changes these records. They are not frozen, since that would slow thousands of tiny solves.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.rows import Rows, SparseRows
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


class Status(Enum):
    CONVERGED = "converged"
    MAX_ITER = "the iteration budget ran out"
    TIME_LIMIT = "the time limit ran out"
    PRECISION = "float64 cannot resolve a smaller violation"

    @property
    def is_cut_short(self) -> bool:
        """A larger budget would have given another answer."""
        return self in (Status.MAX_ITER, Status.TIME_LIMIT)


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
