"""Parameters and tables of scores as text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from refsvm.records.arrays import Floats, Labels
from refsvm.selection.paths import Axes, cell_values
from refsvm.selection.scoring import Measure


def show_value(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(getattr(value, "__name__", value))


def show_values(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {show_value(value)}" for name, value in values.items())


def show_label(label: Any) -> str:
    """A class's name. Files give whole numbers as floats."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def show_columns(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)).rstrip() for line in lines)


def show_table(axes: Axes, scores: Floats, marks: Labels, measure: Measure) -> str:
    """The last axis runs across, and all the others down."""
    *down, across = axes or {"": []}
    heads = [show_value(value) for value in axes.get(across, [""])]
    lines = [[*down, f"{across}:", *(f"{head} " for head in heads)]]
    for first in range(0, scores.size, len(heads)):
        values = cell_values(axes, first)
        cells = [
            "- " if math.isnan(score) else measure.show(score) + ("*" if mark else " ")
            for score, mark in zip(
                scores.flat[first : first + len(heads)],
                marks.flat[first : first + len(heads)],
                strict=True,
            )
        ]
        lines.append([*(show_value(values[name]) for name in down), "", *cells])
    has_no_model = np.isnan(scores)
    keys = {"* not converged": (marks != "") & ~has_no_model, "- no model": has_no_model}
    return "\n".join([show_columns(lines), *(key for key, where in keys.items() if where.any())])
