"""The binary problems of one fit: one for each pair of classes, or else a single one."""

from collections.abc import Iterator
from dataclasses import dataclass

from refsvm.records.arrays import Integers, Labels
from refsvm.records.problem import Problem
from refsvm.records.runs import Runs


@dataclass(slots=True, eq=False)
class Dual:
    problem: Problem
    rows: Integers  # its training rows, each once
    name: str  # for messages, such as " for classes 1 and 2"


@dataclass(slots=True, eq=False)
class Duals:
    """Side by side. Where there are several, each variable is one of `rows`."""

    runs: Runs  # of the rows
    rows: Integers
    problem: Problem
    labels: Labels  # for each, its two classes; none if the fit has no other pair

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, index: int) -> Dual:
        run = self.runs[index]
        problem = self.problem if len(self) == 1 else self.problem[run]
        return Dual(problem, self.rows[run], name_pair(self.labels[index]))

    def __iter__(self) -> Iterator[Dual]:
        return map(self.__getitem__, range(len(self)))

    def take(self, which: Integers | slice) -> "Duals":
        if len(self) == 1:
            return self
        runs, entries = self.runs.take(which)
        problem = self.problem[entries]
        return Duals(runs, problem.rows, problem, self.labels[which])

    @property
    def variables(self) -> Runs:
        count = len(self.problem.rows)
        return self.runs if count == len(self.rows) else Runs([count])

    @property
    def kernel_entries(self) -> float:
        """About how many their solves read."""
        return float(self.runs.counts @ self.runs.counts) / 2


def name_pair(labels: Labels) -> str:
    return " for classes {!r} and {!r}".format(*labels.tolist()) if len(labels) else ""
