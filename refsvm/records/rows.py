"""The three forms of rows that a kernel takes: dense, sparse and strings."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from refsvm.records.arrays import Floats, Integers
from refsvm.records.limits import MAX_DENSE_VALUES, check_limit
from refsvm.records.runs import entries_of_runs, starts_from_lengths


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Compressed sparse rows, without the start-up cost of SciPy.

    Row i holds `values[starts[i]:starts[i + 1]]`, in columns that ascend and never repeat.
    Rows from a LIBSVM file have a `first_index`: column j is the file's index `first_index + j`.
    """

    values: Floats
    columns: Integers  # int32
    starts: Integers  # int64, one more than there are rows
    width: int
    first_index: int | None = None

    @classmethod
    def from_entries(
        cls, rows: Integers, columns: Integers, values: Floats, shape: tuple[int, int]
    ) -> "SparseRows":
        """Gather entries into rows. The entries of one row must come in ascending columns."""
        narrow = rows.astype(np.min_scalar_type(shape[0]))  # NumPy sorts 16 bits by radix
        order = np.argsort(narrow, kind="stable")
        starts = starts_from_lengths(np.bincount(rows, minlength=shape[0]))
        return cls(values[order], columns[order].astype(np.int32), starts, shape[1])

    @classmethod
    def from_dense(cls, matrix: Floats) -> "SparseRows":
        rows, columns = np.nonzero(matrix)
        return cls.from_entries(rows, columns, matrix[rows, columns], matrix.shape)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def entry_rows(self) -> Integers:
        """The row of each stored value."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, selection: Any) -> "SparseRows":
        """Select rows by a slice, a mask or indices."""
        if isinstance(selection, slice) and (span := range(len(self))[selection]).step == 1:
            starts = self.starts[span.start : span.start + len(span) + 1]
            run = slice(starts[0], starts[-1])  # neighbouring rows need no copy
            return replace(
                self, values=self.values[run], columns=self.columns[run], starts=starts - starts[0]
            )
        firsts = np.atleast_1d(self.starts[:-1][selection])
        lengths = self.starts[1:][selection] - firsts
        starts = starts_from_lengths(lengths)
        entries = entries_of_runs(firsts, lengths, starts)
        return replace(
            self, values=self.values[entries], columns=self.columns[entries], starts=starts
        )

    def toarray(self) -> Floats:
        check_limit(len(self) * self.width, MAX_DENSE_VALUES, "values in a dense copy")
        matrix = np.zeros(self.shape)
        matrix[self.entry_rows, self.columns] = self.values
        return matrix

    def tocsr(self) -> Any:
        """The same rows as a SciPy array."""
        from scipy.sparse import csr_array

        starts = self.starts.astype(np.int32) if len(self.values) < 2**31 else self.starts
        return csr_array((self.values, self.columns, starts), shape=self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.toarray(), dtype=dtype)


Rows: TypeAlias = Floats | SparseRows | list[str]


def take_rows(rows: Rows, selection: Integers | slice) -> Rows:
    if not isinstance(rows, list):
        return rows[selection]
    return rows[selection] if isinstance(selection, slice) else [rows[i] for i in selection]
