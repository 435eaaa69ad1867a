"""The C library's tokeniser of LIBSVM text."""

import re
from dataclasses import dataclass

import numpy as np

from refsvm.native._library import ffi, lib
from refsvm.native.calls import check, pointer
from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError


class TokenError(InputError):
    def __init__(self, line: int, token: str, reason: str) -> None:
        super().__init__(line, token, reason)
        self.line, self.token, self.reason = line, token, reason

    def __str__(self) -> str:
        return f"line {self.line}, token {self.token!r}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Tokens:
    labels: Floats  # rows x leading, or flat if there is one for each row
    starts: Integers
    indices: Integers  # as written, in the file's order
    values: Floats
    lines: Integers  # each row's line, from 1
    ascending: bool  # whether every row's indices strictly ascend


def tokenize(raw: bytes, leading: int = 1) -> Tokens:
    """Lines of `leading` numbers and then index:value pairs. It skips blank lines and comments."""
    line_ends = raw.count(b"\n") + (raw.count(b"\r") if b"\r" in raw else 0)
    max_rows = min(line_ends, len(raw) // max(2 * leading, 1)) + 1
    max_entries = min(raw.count(b":"), len(raw) // 4 + 1)
    labels, values = np.empty((max_rows, leading)), np.empty(max_entries)
    starts, lines = np.empty(max_rows + 1, np.int64), np.empty(max_rows, np.int64)
    indices = np.empty(max_entries, np.int32)
    c_types = ("double", "int64_t", "int64_t", "int32_t", "double")
    arrays = tuple(map(pointer, c_types, (labels, starts, lines, indices, values)))
    out = ffi.new("refsvm_tokens *", (max_rows, max_entries, *arrays))
    status = lib.refsvm_tokenize(ffi.from_buffer(raw), len(raw), leading, out)
    if status == lib.REFSVM_BAD_TOKEN:
        token = re.split(rb"[ \t\r\n]", raw[out.error_offset : out.error_offset + 60])[0]
        reason = ffi.string(out.error_reason).decode()
        raise TokenError(out.error_line, token.decode(errors="replace"), reason)
    check(status)
    rows, entries = out.rows, starts[out.rows]
    labels = labels[:rows, 0] if leading == 1 else labels[:rows]
    return Tokens(
        labels,
        starts[: rows + 1],
        indices[:entries],
        values[:entries],
        lines[:rows],
        bool(out.ascending),
    )
