"""Many small things side by side in one array, so that NumPy handles them all in one call."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from itertools import pairwise, starmap
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from refsvm.records.arrays import Floats, Integers

Record = TypeVar("Record")
Joined = TypeVar("Joined", bound="SideBySide")


class Runs:
    """Cuts an array into consecutive runs of so many entries. None is empty."""

    def __init__(self, counts: Integers | list[int]) -> None:
        self.counts = np.asarray(counts)
        self.starts = starts_from_lengths(self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def __iter__(self) -> Iterator[slice]:
        return starmap(slice, pairwise(self.starts.tolist()))

    def take(self, which: Integers | slice) -> tuple["Runs", Integers | slice]:
        """Some of the runs, and where their entries lie. A slice must have step 1."""
        taken, firsts = Runs(self.counts[which]), self.starts[:-1][which]
        if isinstance(which, slice):
            return taken, slice(firsts[0], firsts[0] + taken.starts[-1])
        return taken, entries_of_runs(firsts, taken.counts, taken.starts)

    def sum(self, values: Any) -> Any:
        """Of each run; a mask is counted."""
        return np.add.reduceat(values, self.starts[:-1])

    def cumsum(self, values: Floats) -> Floats:
        """Each run from zero, so that no run's rounding depends on another."""
        sums = np.empty(len(values))
        for run in self:
            np.add.accumulate(values[run], out=sums[run])
        return sums

    def spread(self, values: Any) -> Any:
        """Each run's value at all its entries."""
        return values.repeat(self.counts)


class SideBySide(Protocol):
    runs: Runs

    def take(self, which: Integers | slice) -> Self: ...


def starts_from_lengths(lengths: Any) -> Integers:
    starts = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def entries_of_runs(firsts: Integers, counts: Integers, starts: Integers) -> Integers:
    """The places of runs that begin at `firsts`, gathered into runs that begin at `starts`."""
    entries: Integers = (firsts - starts[:-1]).repeat(counts)
    entries += np.arange(len(entries))
    return entries


def end_to_end(parts: Sequence[Record]) -> Record:
    """Join arrays, runs, or dataclasses of them."""
    every: Any = parts
    first = every[0]
    if len(parts) == 1 or first is None:
        return parts[0]
    if isinstance(first, Runs):
        first = Runs(np.concatenate([part.counts for part in every]))
    elif is_dataclass(first):
        columns = ([getattr(part, each.name) for part in every] for each in fields(first))
        first = type(every[0])(*map(end_to_end, columns))
    else:
        first = np.concatenate(every)
    joined: Record = first
    return joined


def with_replaced(whole: Joined, which: Integers, new: Joined) -> Joined:
    """`whole`, with the runs of `new` at the ascending places `which`."""
    count = len(whole.runs)
    if len(which) == count:
        return new
    order = np.arange(count)
    order[which] = count + np.arange(len(which))
    return end_to_end((whole, new)).take(order)
