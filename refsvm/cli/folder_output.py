"""What `tune`, `demo` and `pca` leave in their folder: tables and pictures."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from warnings import warn

from refsvm import plots
from refsvm.io.streams import atomic_write
from refsvm.plots.canvas import picture_file
from refsvm.plots.grids import varying_names
from refsvm.records.errors import InputError, MissingExtraError, RefsvmWarning
from refsvm.selection.grid import Grid
from refsvm.selection.paths import cell_values

Drawing: TypeAlias = Callable[..., object]  # called with ax=


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write into {folder}: it is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)


def write_table(path: Path, lines: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode("utf-8", "replace"))


def write_scores(path: Path, grids: Sequence[Grid]) -> None:
    """One line for each cell of each grid."""
    names = list(dict.fromkeys(name for grid in grids for name in grid.axes))
    lines: list[list[Any]] = [["grid", *names, "measure", "score", "converged", "note"]]
    for grid in grids:
        for place, score in enumerate(grid.scores.ravel().tolist()):
            values, mark = cell_values(grid.axes, place), grid.marks.flat[place]
            cell = [values.get(name, "") for name in names]
            outcome = ["" if math.isnan(score) else score, "no" if mark else "yes", mark]
            lines.append([grid.name, *cell, grid.measure.name, *outcome])
    write_table(path, lines)


def grid_drawings(grids: Sequence[Grid], step: float | None = None) -> dict[str, Drawing]:
    drawings: dict[str, Drawing] = {}
    for grid in grids:
        stem, sides = grid.name.removesuffix(" grid").replace(" ", "-"), len(varying_names(grid))
        if sides >= 1:
            drawings[f"{stem}-contour.png"] = partial(plots.contour, grid, step=step)
        if sides >= 2:
            drawings[f"{stem}-surface.png"] = partial(plots.surface, grid)
    return drawings


def save_pictures(folder: Path, drawings: Mapping[str, Drawing]) -> list[Path]:
    """The files written. Without Matplotlib there are none, and the command goes on."""
    try:
        for name, draw in drawings.items():
            with picture_file(folder / name, "3d" if name.endswith("-surface.png") else None) as ax:
                draw(ax=ax)
    except MissingExtraError as error:
        warn(str(error), RefsvmWarning, stacklevel=1)
        return []
    return [folder / name for name in drawings]


def files_line(folder: Path, files: Iterable[Path]) -> str:
    return f"Written to {folder}: {', '.join(file.name for file in files)}"
