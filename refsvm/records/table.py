"""Data with named columns, parsed but not encoded."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refsvm.records.arrays import Floats, Integers, Mask
from refsvm.records.checks import hint
from refsvm.records.errors import InputError
from refsvm.records.parameters import ColumnName
from refsvm.records.rows import Rows

# In lower case. The second kind are fair categories, so they mean "missing" only among numbers.
MISSING = frozenset(("", "?", "n/a", "#n/a", "nan", "null", "<na>"))
MISSING_NUMBER = MISSING | {"na", "none", "-", "--", "."}
TRUTH = {"false": 0.0, "true": 1.0}
FEW_CODES = 10  # so many distinct values may be categories even if they seldom repeat


def parse_number(text: str) -> float:
    """NaN if the text is no number."""
    try:
        return math.nan if "_" in text else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def tidy(text: str) -> str:
    """One spelling for texts that look the same: accents composed, and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def spell_number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def column_title(name: str, position: int) -> str:
    return f"column {name!r}" if name else f"column {position}"


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or cells of text stored as codes: row i holds `texts[codes[i]]`."""

    name: str  # empty without a header
    position: int  # from 1, in the original file
    numbers: Floats  # NaN where a cell holds no number
    texts: tuple[str, ...] = ()
    codes: Integers | None = None
    is_categorical: bool = False  # by a data frame's own type, whatever the cells look like
    is_ordered: bool = False  # the same, and `texts` are in the frame's order

    @classmethod
    def from_texts(
        cls,
        name: str,
        position: int,
        cells: Sequence[str],
        parse: Callable[[str], float] = parse_number,
        clean: Callable[[str], str] = tidy,
    ) -> "Column":
        """Each distinct cell is cleaned and parsed once."""
        places: dict[str, int] = {}
        code_of = {
            cell: places.setdefault(clean(cell), len(places)) for cell in dict.fromkeys(cells)
        }
        codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
        if all(text.lower() in TRUTH or text.lower() in MISSING for text in places):
            numbers = np.array([TRUTH.get(text.lower(), math.nan) for text in places])
        else:
            numbers = np.fromiter(map(parse, places), np.float64, len(places))
        return cls(name, position, numbers[codes], tuple(places), codes)

    @classmethod
    def from_values(cls, name: str, position: int, values: NDArray[Any]) -> "Column":
        """From an array of any type. None and NaN are missing cells."""
        if values.dtype.kind in "biuf":
            return cls(name, position, values.astype(np.float64, copy=False))
        if values.dtype.kind == "O" and not any(isinstance(cell, str) for cell in values):
            with suppress(TypeError, ValueError, OverflowError):
                return cls(name, position, values.astype(np.float64))
        if values.dtype.kind in "mM":
            values = np.where(np.isnat(values), "", values.astype(str))
        cells = (values if values.dtype.kind == "O" else values.astype(str)).tolist()
        return cls.from_texts(name, position, ["" if cell is None else str(cell) for cell in cells])

    @property
    def title(self) -> str:
        return column_title(self.name, self.position)

    @cached_property
    def words(self) -> Mask:
        """The rows whose cell is neither a number nor a mark for a missing one."""
        if self.codes is None:
            return np.zeros(len(self.numbers), dtype=bool)
        is_mark = np.array([text.lower() in MISSING_NUMBER for text in self.texts], dtype=bool)
        words: Mask = np.isnan(self.numbers) & ~is_mark[self.codes]
        return words

    @property
    def is_mostly_distinct(self) -> bool:
        """Whether the cells are text that repeats too little to be categories."""
        if self.codes is None:
            return False
        codes = self.codes[self.words | ~np.isnan(self.numbers)]
        distinct = int(np.count_nonzero(np.bincount(codes)))
        return distinct > max(FEW_CODES, len(codes) / 2) or distinct > max(4, 0.8 * len(codes))

    def coded(self) -> tuple[tuple[str, ...], Integers]:
        """The distinct cells as text and each row's place among them, also for numbers."""
        if self.codes is not None:
            return self.texts, self.codes
        distinct, codes = np.unique(self.numbers, return_inverse=True)
        return tuple(map(spell_number, distinct)), codes

    def take(self, rows: Integers) -> "Column":
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, numbers=self.numbers[rows], codes=codes)

    def cell(self, row: int) -> str:
        if self.codes is None:
            return spell_number(self.numbers[row])
        return self.texts[int(self.codes[row])]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    columns: tuple[Column, ...]
    source: str = ""  # the file's name
    lines: Integers | None = None  # each row's line in that file, from 1

    @classmethod
    def from_frame(cls, frame: Any) -> "Table":
        """A frame whose columns are merely numbered 0, 1, 2, ... counts as having no header."""
        keys = list(frame.columns)
        is_named = keys != list(range(len(keys)))
        names = [tidy(str(key)) if is_named else "" for key in keys]
        if len(set(keys)) < len(keys):
            twice = next(key for key in keys if keys.count(key) > 1)
            raise InputError(f"X has two columns named {twice!r}")
        if all(getattr(dtype, "kind", "O") in "biuf" for dtype in getattr(frame, "dtypes", "O")):
            return cls.from_cells(np.asarray(frame), names)
        return cls(tuple(_from_series(names[j], j + 1, frame[key]) for j, key in enumerate(keys)))

    @classmethod
    def from_cells(cls, cells: NDArray[Any], names: Sequence[str] = ()) -> "Table":
        names = names or [""] * cells.shape[1]
        return cls(tuple(Column.from_values(n, j + 1, cells[:, j]) for j, n in enumerate(names)))

    @property
    def names(self) -> tuple[str, ...]:
        """The header; a column without a name goes by its position."""
        return tuple(column.name or str(column.position) for column in self.columns)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __len__(self) -> int:
        return len(self.columns[0].numbers) if self.columns else 0

    def __repr__(self) -> str:
        return f"<refsvm table: {len(self):,} rows; columns {list_briefly(self.names)}>"

    def __getitem__(self, selection: Any) -> "Table":
        """Select rows by a slice, a mask or indices."""
        if isinstance(selection, str | tuple):
            raise InputError(f"a table is indexed by rows, not by {selection!r}")
        rows = np.atleast_1d(np.arange(len(self))[selection])
        columns = tuple(column.take(rows) for column in self.columns)
        return Table(columns, self.source, None if self.lines is None else self.lines[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Floats, or objects if a column holds text."""
        parts = [
            np.array(c.texts, dtype=object)[c.codes] if c.words.any() else c.numbers
            for c in self.columns
        ]
        return np.asarray(np.stack(parts, axis=1), dtype=dtype)

    def place(self, row: int, column: Column) -> str:
        """Where a cell is, for a message."""
        if self.lines is None:
            return f"row {row} (counted from 0), {column.title}"
        return f"{self.source}, line {self.lines[row]}, {column.title}"


Features: TypeAlias = Rows | Table


def find_column(key: ColumnName, names: Sequence[str], positions: Sequence[int], role: str) -> int:
    """Which column a name or a position means. A name wins over a position spelt the same."""
    if isinstance(key, str) and tidy(key) and tidy(key) in names:
        return names.index(tidy(key))
    if str(key).strip() in (spelt := [str(position) for position in positions]):
        return spelt.index(str(key).strip())
    known = [f"{position} {name}".strip() for position, name in zip(positions, names, strict=True)]
    raise InputError(
        f"{role} names {key!r}, which is not among the columns it can take "
        f"(counted from 1): {list_briefly(known)}{hint(key, names)}"
    )


def match_names(wanted: Sequence[str], names: Sequence[str]) -> dict[int, int]:
    """For each wanted name that is among `names`, its place. Case counts only where it decides."""
    exact = {name: j for j, name in enumerate(names) if name}
    places = {i: exact.pop(name) for i, name in enumerate(wanted) if name in exact}
    loose = {name.casefold(): j for name, j in exact.items()}
    if len(loose) == len(exact):
        for i, name in enumerate(wanted):
            if i not in places and name.casefold() in loose:
                places[i] = loose.pop(name.casefold())
    return places


def list_briefly(items: Sequence[str], separator: str = ", ", most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def _from_series(name: str, position: int, series: Any) -> Column:
    if hasattr(series.dtype, "ordered"):  # pandas' categorical type, where code -1 is missing
        kinds = Column.from_texts(name, position, [*map(str, series.cat.categories), ""])
        rows, is_ordered = np.asarray(series.cat.codes), bool(series.dtype.ordered)
        return replace(kinds.take(rows), is_categorical=True, is_ordered=is_ordered)
    return Column.from_values(name, position, np.asarray(series))
