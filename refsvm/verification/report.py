"""What `verify` returns, and how it prints."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from refsvm.verification.certificate import Certificate

SHOWN_TABLES = 6


class Outcome(StrEnum):
    AGREE = "agree"
    INCONCLUSIVE = "inconclusive"
    DISAGREE = "disagree"


MARKS = {
    Outcome.AGREE: "ok",
    Outcome.INCONCLUSIVE: "unresolved",
    Outcome.DISAGREE: "FAILS",
    None: "not compared",
}


def worst_outcome(outcomes: Iterable[Outcome | None]) -> Outcome:
    return max(filter(None, outcomes), key=list(Outcome).index, default=Outcome.AGREE)


@dataclass(frozen=True)
class Line:
    """One quantity. Of an array, the values are those at the row where the solvers differ most."""

    name: str
    values: tuple[float, ...]  # one for each column
    difference: float | None = None
    bound: float | None = None
    outcome: Outcome | None = None  # None: shown, but not compared
    place: int = 0  # that row's place among the dual's rows

    def cells(self, columns: int) -> list[str]:
        sizes = ["" if size is None else f"{size:.2g}" for size in (self.difference, self.bound)]
        digits = 3 if self.difference is None and self.bound is not None else 12
        values = [f"{value:.{digits}g}" for value in self.values]
        values += [""] * (columns - len(values))
        mark = "" if self.difference is None and self.bound is None else MARKS[self.outcome]
        return [self.name, *values, *sizes, mark]


@dataclass(frozen=True)
class Table:
    """One machine, as each solver found it."""

    title: str
    columns: tuple[str, ...]
    lines: tuple[Line, ...]
    notes: tuple[str, ...]
    outcome: Outcome

    def __getitem__(self, name: str) -> Line:
        return {line.name: line for line in self.lines}[name]

    def __str__(self) -> str:
        grid = [line.cells(len(self.columns)) for line in self.lines]
        if grid:
            grid.insert(0, ["", *self.columns, "difference", "bound", ""])
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), mark]).rstrip()
            for name, *cells, mark in grid
        ]
        return "\n".join([self.title, *(f"  {line}" for line in (*lines, *self.notes))])


@dataclass(frozen=True, repr=False)
class Comparison:
    outcome: Outcome
    tables: tuple[Table, ...]  # one for each machine that both solvers found
    notes: tuple[str, ...] = ()
    all_rows: Table | None = None  # after a subsample: the native solution on the whole data
    candidate: Certificate | None = None

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.AGREE

    @property
    def alpha_compared(self) -> bool:
        """Whether alpha itself was held to its bound, in every machine."""
        return bool(self.tables) and all(table["alpha"].outcome for table in self.tables)

    def to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome.value,
            "ok": self.ok,
            "alpha_compared": self.alpha_compared,
            "tables": [asdict(table) for table in self.tables],
            "all_rows": self.all_rows and asdict(self.all_rows),
            "candidate": None if self.candidate is None else self.candidate.to_dict(),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        shown, notes = list(self.tables), list(self.notes)
        if len(shown) > SHOWN_TABLES:
            shown.sort(key=lambda table: -list(Outcome).index(table.outcome))
            agreeing = sum(table.outcome is Outcome.AGREE for table in shown)
            notes.append(f"The solvers agree on {agreeing} of {len(shown)} pairs of classes.")
            del shown[max(1, min(len(shown) - agreeing, SHOWN_TABLES)) :]
        parts = [str(table) for table in (*shown, self.all_rows) if table is not None]
        if self.candidate is not None:
            parts.append(f"The candidate is {self.candidate}")
        return "\n\n".join([*parts, "\n".join([*notes, f"Result: {self.outcome.value}"])])

    def __bool__(self) -> bool:
        return self.ok
