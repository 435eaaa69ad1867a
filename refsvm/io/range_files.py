"""The range files of `svm-scale`: what to map to what, for the features and for the labels.

y                    these three lines only if the labels are scaled
LOWER UPPER
MINIMUM MAXIMUM
x
LOWER UPPER
INDEX MINIMUM MAXIMUM    for each feature that is not constant
"""

from dataclasses import dataclass

import numpy as np

from refsvm.io.libsvm_data import finite_number
from refsvm.io.streams import FileName, atomic_write, display_name, read_bytes
from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_FEATURES


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each column's minimum goes to `lower` and its maximum to `upper`."""

    lower: float
    upper: float
    indices: Integers  # ascending
    minimum: Floats
    maximum: Floats


def write_ranges(path: FileName, features: Ranges, labels: Ranges | None) -> None:
    def line(*numbers: float) -> str:
        return " ".join(f"{number:.17g}" for number in numbers)

    lines = ["x", line(features.lower, features.upper)]
    lines += map(line, features.indices, features.minimum, features.maximum)
    if labels:
        lines[:0] = "y", line(labels.lower, labels.upper), line(*labels.minimum, *labels.maximum)
    with atomic_write(path) as file:
        file.write("\n".join([*lines, ""]).encode())


def read_ranges(path: FileName) -> tuple[Ranges, Ranges | None]:
    """The features' ranges, and the labels' if the file has them."""
    name, text = display_name(path), read_bytes(path).decode("utf-8-sig", "replace")
    lines = [
        (f"{name}, line {number}", words)
        for number, line in enumerate(text.splitlines(), 1)
        if (words := line.partition("#")[0].split())
    ]
    labels = None
    if len(lines) >= 3 and lines[0][1] == ["y"]:
        ends, (minimum, maximum) = _target(*lines[1]), _span(*lines[2], "minimum maximum")
        labels = Ranges(*ends, np.zeros(1, dtype=int), np.array([minimum]), np.array([maximum]))
        lines = lines[3:]
    if len(lines) < 2 or lines[0][1] != ["x"]:
        raise InputError(f"{name} is not a range file: it needs a line x, and the limits below it")
    spans: dict[int, list[float]] = {}
    for place, words in lines[2:]:
        index, *span = _span(place, words, "index minimum maximum")
        if index % 1 or not 0 <= index <= MAX_FEATURES or index in spans:
            raise InputError(f"{place}: {words[0]!r} is no feature index, or comes twice")
        spans[int(index)] = span
    indices = sorted(spans)
    minima, maxima = np.array([spans[index] for index in indices]).reshape(-1, 2).T
    return Ranges(*_target(*lines[1]), np.array(indices, dtype=int), minima, maxima), labels


def _target(place: str, words: list[str]) -> tuple[float, float]:
    lower, upper = _span(place, words, "lower upper")
    if lower == upper:
        raise InputError(f"{place}: lower and upper are equal")
    return lower, upper


def _span(place: str, words: list[str], form: str) -> list[float]:
    """The numbers of a line, whose last two are the ends of a range."""
    names = form.split()
    if len(words) != len(names):
        raise InputError(f"{place}: expected {form!r}, not {' '.join(words)[:60]!r}")
    try:
        numbers = [finite_number(word) for word in words]
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if numbers[-2] > numbers[-1]:
        raise InputError(f"{place}: {names[-2]} is above {names[-1]}")
    return numbers
