"""`read_data`: LIBSVM text or a table, told apart by their content."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from refsvm.io.streams import FileName, display_name, plain_name, read_bytes
from refsvm.records.arrays import Labels
from refsvm.records.checks import hint
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.fitted import Fitted
from refsvm.records.parameters import ColumnName
from refsvm.records.table import list_briefly, parse_number, spell_number, tidy

SNIFFED_BYTES, SNIFFED_LINES, SNIFFED_WORDS = 2**16, 20, 8
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .zip start, and .xls


@dataclass(frozen=True, eq=False)
class Data:
    X: Any  # SparseRows from LIBSVM text, a Table, or with `text=` a list of strings
    y: Any  # float64 or text; None if the table has no labels
    reading: dict[str, Any] = field(default_factory=dict)  # JSON values, for `like=`
    notes: tuple[str, ...] = ()  # the choices that were made, one line each


def read_data(
    path: FileName,
    *,
    label: ColumnName | None = None,
    text: ColumnName | None = None,
    positive: str | float | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    like: Data | Fitted | Mapping[str, Any] | None = None,
) -> Data:
    """Read LIBSVM text, or a CSV or TSV table. The file may be packed; "-" is standard input.

    `label` and `text` choose a table's columns by name or by position from 1. The label is the
    last column by default, and `label=False` says that there is none. `text` gives that column's
    strings as X. `positive` turns one label into +1 and all others into -1. `header` overrules the
    guess whether the first row holds names.

    `like` is the training data, its `.reading`, or a model. A new file is then read as that one
    was, with or without its label column, and with named columns in any order.
    """
    name, raw = display_name(path), read_bytes(path)
    earlier = like if isinstance(like, Mapping) else {} if like is None else like.reading
    if raw.startswith(WORKBOOK_MARKS):
        raise InputError(f"{name} is a workbook or an archive, not text; save the table as CSV")
    if encoding != "utf-8":
        raw = _decode(raw, encoding, name).encode(errors="replace")
    expects_table = plain_name(path).lower().endswith((".csv", ".tsv")) or "columns" in earlier
    if not _is_libsvm(raw, expects_table):
        from refsvm.io.tables import Request, read_table

        request = Request(label, text, header, like if isinstance(like, Fitted) else earlier)
        data = Data(*read_table(_decode(raw, "utf-8", name), name, request))
    elif text is not None or (label is not None and label is not False):
        raise InputError(f"{name} is LIBSVM text, which has no label or text column to choose")
    else:
        from refsvm.io.libsvm_data import parse_libsvm

        data = Data(*parse_libsvm(raw, name))
    positive = earlier.get("positive") if positive is None else positive
    return data if positive is None else _against_the_rest(data, positive, name, like is None)


def _decode(raw: bytes, encoding: str, name: str) -> str:
    advice = "save it as UTF-8, or name its encoding, such as --encoding cp1252 or utf-16"
    try:
        text = raw.decode(encoding)
    except LookupError:
        raise InputError(f"there is no text encoding {encoding!r}") from None
    except ValueError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text; {advice}") from None
    if "\0" in text:
        raise InputError(f"{name} holds zero bytes, so it is not {encoding} text; {advice}")
    return text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")


def _is_libsvm(raw: bytes, expects_table: bool) -> bool:
    """Faulty LIBSVM text must count too, so that its own reader names the fault."""
    start = raw[:SNIFFED_BYTES].removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    lines = (
        line.partition("#")[0].split(None, SNIFFED_WORDS) for line in re.split("[\r\n]", start)
    )
    votes: list[bool] = []
    for words in lines:
        if len(words) > 1:
            votes.append(_has_pairs(words[0], words[1:SNIFFED_WORDS]))
        elif words and not re.fullmatch(r"[-+.\deE]+", words[0]):  # a bare label is a zero row
            votes.append(False)
        if len(votes) == SNIFFED_LINES:
            break
    if expects_table:
        return bool(votes) and all(votes)
    return 2 * sum(votes) >= len(votes)


def _has_pairs(label: str, words: list[str]) -> bool:
    pairs = [word for word in words if re.match(r"(qid|-?\d+):", word)]
    # A table's "2027-01-02 12:30,5" has the same shape, but no number in front.
    has_cells = re.search("[,;]", label + "".join(words)) and np.isnan(parse_number(label))
    return 2 * len(pairs) >= len(words) and not has_cells


def _against_the_rest(data: Data, positive: Any, name: str, is_training: bool) -> Data:
    wanted = spell_number(positive) if isinstance(positive, float) else tidy(str(positive))
    reading = {**data.reading, "positive": wanted}
    if data.y is None:
        return replace(data, reading=reading)
    y: Labels = data.y
    is_positive = y == (wanted if y.dtype.kind == "U" else parse_number(wanted))
    if not is_positive.any():
        labels = [x if isinstance(x, str) else spell_number(x) for x in np.unique(y).tolist()]
        message = f"no row of {name} has the label {wanted!r}: {list_briefly(labels)}"
        if is_training:
            raise InputError(message)
        if hint(wanted, labels):  # a few new rows may well lack it, but one is spelt much like it
            warnings.warn(DataWarning(message), stacklevel=3)
    note = f"classes: +1 for {wanted!r} ({is_positive.sum():,} of {len(y):,} rows), -1 for the rest"
    return Data(data.X, np.where(is_positive, 1.0, -1.0), reading, (*data.notes, note))
