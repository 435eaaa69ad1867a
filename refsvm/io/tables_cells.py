"""Cut a table's text into rows and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError

DELIMITERS = "\t;,|"  # on a tie, the first wins
SNIFFED_LINES = 200

Record: TypeAlias = tuple[int, list[str]]  # the row's first line, from 1, and its cells
Cells: TypeAlias = list[str] | Floats  # one column


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    lines: list[str]
    delimiter: str
    is_quoted: bool

    @classmethod
    def from_text(cls, text: str, name: str) -> "Sheet":
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = text.removesuffix("\x1a")  # the end-of-file mark of old exports
        if stated := re.match(r'"?sep=([\t;,|])"?\n', text):  # Excel's hint
            delimiter, text = stated[1], text[stated.end() - 1 :]
        else:
            delimiter = _find_delimiter(text[: 2**20].split("\n", SNIFFED_LINES)[:SNIFFED_LINES])
        if '"' in text and _quotes_are_idle(text, delimiter):
            text = text.replace('"', "")
        is_quoted = '"' in text
        if is_quoted and delimiter == "\t":
            # TSV has no rule for quotes. They are syntax only if all wrap a cell within its line.
            is_quoted = '"' not in _quoted_cell(delimiter, r'[^"\n]').sub("", text)
        if is_quoted and '" ' in text:  # the csv module takes no spaces after a closing quote
            text = _quoted_cell(delimiter, '[^"]').sub(r"\1", text)
        return cls(name, text.split("\n"), delimiter, is_quoted)

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """The rows that are not empty."""
        lines = self.lines[first_line - 1 :]
        if not self.is_quoted:
            for number, line in enumerate(lines, first_line):
                if line.replace(self.delimiter, "").strip():
                    yield number, line.split(self.delimiter)
            return
        csv.field_size_limit(2**31 - 1)
        ended = (line + "\n" for line in lines)
        reader = csv.reader(ended, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        number = first_line
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield number, cells
                number = first_line + reader.line_num
        except csv.Error:
            raise self._open_quote(number) from None

    def columns(
        self, first_line: int, is_numeric: Sequence[bool], header: list[str] | None
    ) -> tuple[list[Cells], Integers]:
        """The cells of each column, and each row's line. `is_numeric` is a guess, for speed."""
        if not self.is_quoted and any(is_numeric):
            try:
                return self._typed_columns(first_line, is_numeric)
            except ValueError:
                pass  # some cell or row is unlike the first ones; the general way finds it
        width, numbers, flat = len(is_numeric), [], []
        for number, cells in self.records(first_line):
            if len(cells) != width:
                cells = self._fit(number, cells, width, header)
            if cells != header:  # joined files repeat it
                numbers.append(number)
                flat += cells
        columns = [flat[j::width] for j in range(width)]
        if self.is_quoted:
            self._check_merged_rows(columns, numbers)
        return list(columns), np.array(numbers, dtype=np.int64)

    def _typed_columns(
        self, first_line: int, is_numeric: Sequence[bool]
    ) -> tuple[list[Cells], Integers]:
        """NumPy's parser makes no Python object for a number, which is several times quicker."""
        lines, blank = self.lines[first_line - 1 :], self.delimiter + " \t"
        kept = [index for index, line in enumerate(lines) if line.lstrip(blank)]
        fields = [(str(j), float if numeric else object) for j, numeric in enumerate(is_numeric)]
        rows = np.loadtxt(
            [lines[index] for index in kept], fields, None, self.delimiter, ndmin=1
        )  # fmt: skip
        columns = [
            rows[key].copy() if kind is float else rows[key].tolist() for key, kind in fields
        ]
        return columns, np.array(kept) + first_line

    def _fit(
        self, number: int, cells: list[str], width: int, header: list[str] | None
    ) -> list[str]:
        """A row may have more or fewer delimiters at its end, where no column is meant."""
        if len(cells) > width and not "".join(cells[width:]).strip():
            return cells[:width]
        if len(cells) < width and header and not "".join(header[len(cells) :]).strip():
            return cells + [""] * (width - len(cells))
        advice = f"; put a cell that holds {self.delimiter!r} in quotes" * (len(cells) > width)
        raise InputError(
            f"{self.name}, line {number} has {len(cells)} cell{'s' * (len(cells) != 1)}, but the "
            f"table has {width} columns: {self.lines[number - 1][:60]!r}{advice}"
        )

    def _check_merged_rows(self, columns: list[list[str]], numbers: list[int]) -> None:
        """Two stray quotes make one cell of all that is between; then each line is a whole row."""
        spans = [
            (numbers[row], cell.count("\n"))
            for cells in columns
            if "\n" in "".join(cells)
            for row, cell in enumerate(cells)
            if "\n" in cell
        ]
        lines = (line for first, more in spans for line in self.lines[first - 1 : first + more])
        counts = {line.count(self.delimiter) for line in lines if line.strip()}
        if counts == {len(columns) - 1}:
            raise self._open_quote(min(spans)[0])

    def _open_quote(self, number: int) -> InputError:
        return InputError(
            f"{self.name}, line {number}: a quote opens a cell but does not close at its end; "
            'put the whole cell in quotes, and write each quote inside it as ""'
        )


def _quotes_are_idle(text: str, delimiter: str) -> bool:
    """Whether all quotes wrap cells that need none, as R's do. Such text is read faster without."""
    ends = re.escape(delimiter) + r"\n"
    return '"' not in re.sub(rf'"(?<![^{ends}]")[^"{ends}]*+"(?![^{ends}])', "", text)


def _quoted_cell(delimiter: str, inside: str) -> re.Pattern[str]:
    other = rf"[^{re.escape(delimiter)}\n]"
    return re.compile(rf'(?<!{other}) *+("(?:{inside}++|"")*+") *+(?!{other})')


def _find_delimiter(lines: list[str]) -> str:
    """The one that most lines hold equally often, outside quotes."""
    text = "\n".join(lines)
    plain = [line for line in re.sub(r'"[^"\t]*"', "q", text).split("\n") if line.strip()]

    def agreement(delimiter: str) -> tuple[int, int]:
        counts = Counter(line.count(delimiter) for line in plain if delimiter in line)
        return max(((rows, count) for count, rows in counts.items()), default=(0, 0))

    found = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    # A title or a faulty row must not let decimal commas, or commas in text, pass for delimiters.
    if 2 * found["\t"][0] > len(plain):
        return "\t"
    if found[";"][0] and not re.search(r"\D,|,\D", "\n".join(plain[len(plain) // 2 :])):
        return ";" if 2 * found[";"][0] > found[","][0] else ","
    best = max(DELIMITERS, key=found.__getitem__)
    return best if found[best][0] else ","
