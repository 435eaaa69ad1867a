"""The fitted steps that turn a user's features into a kernel's rows.

The first step, a `Layout` or an `Encoding`, describes the input; strings need no step. Later
steps list the `columns` that they read, ascending, so that wide sparse data pays only for those
in use. Steps also come from model files, so each checks that its fields agree.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from refsvm.records.arrays import Floats, Integers
from refsvm.records.checks import check_choice, check_whole
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_FEATURES
from refsvm.records.table import column_title


@dataclass(frozen=True)
class Layout:
    """The columns of training rows that came as an array or from a LIBSVM file."""

    width: int
    first_index: int | None = None
    is_kernel: bool = False  # precomputed: one column for each training row
    exact: bool = True  # a LIBSVM model file shows only a least width, so arrays may be wider

    def __post_init__(self) -> None:
        check_whole("the number of features", self.width, 0, MAX_FEATURES + 1)
        if self.first_index is not None:
            check_whole("the first index", self.first_index, 0, 1)


@dataclass(frozen=True)
class ColumnRule:
    """What becomes of one column of a table."""

    name: str  # empty without a header
    position: int  # from 1, in the training file
    kind: str  # "number", "ordinal" (1, 2, ... in the order of `categories`), "one-hot", "ignored"
    categories: tuple[str, ...] = ()
    fill: int | None = None  # the category that a missing cell gets, if imputation was asked for
    is_given: bool = False  # the user chose this: listed the categories, or had it ignored

    def __post_init__(self) -> None:
        check_choice("a column's kind", self.kind, ("number", "ordinal", "one-hot", "ignored"))
        if not all(isinstance(text, str) for text in (self.name, *self.categories)):
            raise InputError("a column's name and categories must be text")
        if self.fill is not None:
            check_whole("the category of missing cells", self.fill, 0, len(self.categories) - 1)

    @property
    def title(self) -> str:
        return column_title(self.name, self.position)

    @property
    def width(self) -> int:
        return len(self.categories) if self.kind == "one-hot" else int(self.kind != "ignored")


@dataclass(frozen=True)
class Encoding:
    """The columns of training rows that came as a table."""

    rules: tuple[ColumnRule, ...]

    @property
    def width(self) -> int:
        return sum(rule.width for rule in self.rules)


@dataclass(frozen=True, eq=False)
class Imputation:
    """NaN becomes the column's `fill`; in a column that is not listed, zero."""

    method: str
    columns: Integers
    fill: Floats

    def __post_init__(self) -> None:
        _check_columns(self.columns, self.fill)


@dataclass(frozen=True, eq=False)
class Scaling:
    """x becomes (x - centre) / spread + offset. A column that is not listed stays as it is."""

    choice: str  # what was done, in words
    columns: Integers
    centre: Floats
    spread: Floats
    offset: Floats

    def __post_init__(self) -> None:
        _check_columns(self.columns, self.centre, self.spread, self.offset)


@dataclass(frozen=True, eq=False)
class Projection:
    """PCA: x becomes (x[columns] - mean) @ coeff."""

    columns: Integers
    mean: Floats
    coeff: Floats  # columns x components
    share: float  # of the variance, that the components keep

    def __post_init__(self) -> None:
        _check_columns(self.columns, self.mean)
        if np.ndim(self.coeff) != 2 or len(self.coeff) != len(self.columns):
            raise InputError("the components of PCA do not match its columns")


Step: TypeAlias = Layout | Encoding | Imputation | Scaling | Projection


def _check_columns(columns: Integers, *per_column: Floats) -> None:
    if not (
        all(isinstance(array, np.ndarray) for array in (columns, *per_column))
        and (columns.ndim, columns.dtype.kind) == (1, "i")
        and (np.diff(columns, prepend=-1) > 0).all()
        and all(array.shape == columns.shape and array.dtype == float for array in per_column)
    ):
        raise InputError("a step needs ascending columns, and one number for each")
