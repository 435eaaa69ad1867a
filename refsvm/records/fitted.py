"""What training leaves behind, as plain data. Model files hold exactly this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.kernels import KernelSpec
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Status
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.steps import Step


@dataclass(frozen=True, eq=False)
class BinarySolution:
    """One machine, f(x) = sum_i coef[i] K(X[rows[i]], x) - rho, and how its solve went."""

    rows: Integers  # the training rows of this problem, support vectors or not
    coef: Floats
    rho: float
    obj: float
    n_bounded_sv: int
    iterations: int
    violation: float
    status: Status
    # The parameter of the sibling formulation that gives the same machine: nu for C-SVC and
    # epsilon-SVR, C for nu-SVC, epsilon for nu-SVR. None for one-class and a hard margin.
    equivalent: float | None

    @property
    def alpha(self) -> Floats:
        return np.abs(self.coef)

    @property
    def n_sv(self) -> int:
        return int(np.count_nonzero(self.coef))

    @property
    def converged(self) -> bool:
        return self.status is Status.CONVERGED


@dataclass(frozen=True, eq=False)
class Machine:
    """All of a model's decision functions, over the union of their support vectors."""

    kernel: KernelSpec
    support: Integers  # each vector's training row; from a LIBSVM file, its place in the file
    vectors: Rows  # after the steps; with a precomputed kernel they have no columns
    coef: SparseRows  # vectors x machines
    rho: Floats  # one for each machine
    vector_classes: Integers | None = None  # each vector's place in the label order


@dataclass(frozen=True, eq=False)
class Sigmoids:
    """For each machine, P(larger label | f) = 1 / (1 + exp(-(slope f + intercept)))."""

    slope: Floats
    intercept: Floats


@dataclass(frozen=True)
class LaplaceNoise:
    """Regression: target - prediction has the density exp(-|z| / scale) / (2 scale)."""

    scale: float


@dataclass(frozen=True, eq=False)
class DensityMarks:
    """One-class: ten ascending decision values; each one passed adds 0.1 to P(inside)."""

    marks: Floats


Calibration: TypeAlias = Sigmoids | LaplaceNoise | DensityMarks


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    parameters: Parameters
    steps: tuple[Step, ...]
    classes: Labels  # in the label order; empty unless this is a classifier
    machine: Machine
    calibration: Calibration | None = None
    solutions: tuple[BinarySolution, ...] = ()  # a LIBSVM file holds none
    # How the command line read the training file, as JSON values, to read the next one alike.
    reading: Mapping[str, Any] = field(default_factory=dict)


def class_pairs(classes: Labels) -> tuple[Integers, Integers, Floats]:
    """For each one-vs-one machine: its first and its second class, and the sign that means first.

    Machines come in the label order, (0, 1), (0, 2), ..., (1, 2), ..., and f > 0 always means the
    larger label. LIBSVM's f > 0 means the first class, so its values are ours times the sign.
    """
    first, second = _pairs_of_places(len(classes))
    return first, second, np.where(classes[first] > classes[second], 1.0, -1.0)


@lru_cache(maxsize=4)
def _pairs_of_places(count: int) -> tuple[Integers, Integers]:
    places = np.arange(count)
    first, second = np.array(np.nonzero(places[:, None] < places))
    first.flags.writeable = second.flags.writeable = False
    return first, second


def by_opponent(coef: SparseRows, vector_classes: Integers, classes: Labels) -> SparseRows:
    """Vectors x machines, packed as LIBSVM and scikit-learn hold it: vectors x (classes - 1).

    A vector has one coefficient against each other class, in the label order.
    """
    first, second, _ = class_pairs(classes)
    own = vector_classes[coef.entry_rows]
    other = first[coef.columns] + second[coef.columns] - own
    return SparseRows(coef.values, other - (other > own), coef.starts, len(classes) - 1)


def by_machine(packed: SparseRows, vector_classes: Integers, classes: Labels) -> SparseRows:
    """The inverse of `by_opponent`."""
    first, second, _ = class_pairs(classes)
    machine_of = np.zeros((len(classes), len(classes)), dtype=np.int32)
    machine_of[first, second] = machine_of[second, first] = np.arange(len(first))
    own = vector_classes[packed.entry_rows]
    machines = machine_of[own, packed.columns + (packed.columns >= own)]
    return SparseRows(packed.values, machines, packed.starts, len(first))
