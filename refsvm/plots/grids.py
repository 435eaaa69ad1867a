"""A grid's scores over two of its parameters."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm.plots.canvas import MARKED, PLAIN, Axes, add_legend, axes_for
from refsvm.records.arrays import Floats, Mask
from refsvm.records.checks import check_number
from refsvm.records.errors import InputError
from refsvm.selection.grid import Grid
from refsvm.selection.ranges import has_logarithm
from refsvm.selection.wording import show_value, show_values

LOGARITHMIC = ("C", "nu", "gamma", "epsilon")  # in the order in which they are chosen for a picture
MOST_LEVELS, MOST_TICKS = 100, 13
STAR = {"marker": "*", "s": 220, "color": "white", "edgecolors": "black", "zorder": 5}


@dataclass(frozen=True, eq=False)
class Side:
    """One parameter along one side of a picture."""

    name: str
    places: Floats  # ascending
    order: Any  # the grid's index at each place
    words: list[str] | None  # None if the places are log2 of the values

    @classmethod
    def of(cls, name: str, values: list[Any]) -> "Side":
        if name in LOGARITHMIC and all(map(has_logarithm, values)):
            places = np.log2(np.array(values, dtype=float))
            return cls(name, np.sort(places), np.argsort(places), None)
        order = np.arange(len(values))
        return cls(name, order.astype(float), order, list(map(show_value, values)))

    def place_of(self, index: int) -> float:
        return float(self.places[self.order == index][0])

    def label(self, axis: Any) -> None:
        axis.set_label_text(self.name if self.words else f"log2 {self.name}")
        if self.words:
            axis.set_ticks(self.places, self.words, **PLAIN)
        elif len(self.places) <= MOST_TICKS and np.allclose(self.places, self.places.round(2)):
            axis.set_ticks(self.places, [f"{place:g}" for place in self.places.round(2)])


@dataclass(frozen=True, eq=False)
class Plane:
    """The cut through the best cell along at most two parameters; the first is the last axis."""

    sides: list[Side]
    heights: Floats  # in the unit that is shown
    marked: Mask
    best: tuple[float, ...]  # its places, then its height

    @classmethod
    def of(cls, grid: Grid) -> "Plane":
        names = list(grid.axes)
        shown = varying_names(grid)[:2]
        if not shown:
            raise InputError("a grid of one cell has no picture")
        sides = [Side.of(name, grid.axes[name]) for name in shown]
        index: list[Any] = list(grid.best_index)
        for side, mesh in zip(sides, np.meshgrid(*(side.order for side in sides)), strict=True):
            index[names.index(side.name)] = mesh
        unit = 100 if grid.measure.is_percentage else 1
        best = [side.place_of(grid.best_index[names.index(side.name)]) for side in sides]
        heights, marked = unit * grid.scores[tuple(index)], ~grid.converged[tuple(index)]
        return cls(sides, heights, marked, (*best, unit * grid.best_score))

    @property
    def mesh(self) -> tuple[Floats, ...]:
        return tuple(np.meshgrid(*(side.places for side in self.sides)))


def varying_names(grid: Grid) -> list[str]:
    names = [name for name, values in grid.axes.items() if len(values) > 1]
    return sorted(names, key=lambda name: (*LOGARITHMIC, name).index(name))


def contour(grid: Grid, ax: Axes | None = None, *, step: float | None = None) -> Axes:
    """Labelled lines of equal score; for a grid over one parameter, a curve.

    `step` is the gap between lines, for accuracy in percentage points. By default the gaps are
    small at the best cell and grow away from it. A grid over more than two parameters is cut
    through its best cell.
    """
    plane = Plane.of(grid)
    levels = _levels(plane, grid.measure.greater_is_better, step)
    ax = axes_for(ax)
    if len(plane.sides) == 1:
        points = (*plane.mesh, np.nan_to_num(plane.heights, nan=np.nanmin(plane.heights)))
        ax.plot(plane.mesh[0], plane.heights, marker="o", markersize=4)
        ax.set_ylabel(_score_title(grid), **PLAIN)
        ax.grid(alpha=0.3)
        best = plane.best
    else:
        points, best, heights = plane.mesh, plane.best[:2], np.ma.masked_invalid(plane.heights)
        bands = ax.contourf(*points, heights, **_colouring(grid, plane, levels, for_bands=True))
        ticks = levels[:: len(levels) // MOST_TICKS + 1] if len(levels) else [plane.best[2]]
        key = ax.figure.colorbar(bands, ax=ax, ticks=ticks, format="%.6g")
        key.set_label(_score_title(grid), **PLAIN)
        if len(levels):
            lines = ax.contour(
                *points, heights, levels, colors="black", linewidths=0.6, linestyles="solid"
            )
            _hide_overlaps(ax.clabel(lines, fmt="%.6g", fontsize=8, inline=False))
        ax.scatter(*points, s=3, color="black", alpha=0.3, linewidths=0)
        plane.sides[1].label(ax.yaxis)
    plane.sides[0].label(ax.xaxis)
    _finish(ax, grid, best, [each[plane.marked] for each in points])
    return ax


def surface(grid: Grid, ax: Axes | None = None) -> Axes:
    """The scores as a surface, on axes made with `projection="3d"`."""
    plane = Plane.of(grid)
    if len(plane.sides) < 2:
        raise InputError("a surface needs a grid over two parameters; contour draws one as a curve")
    if ax is not None and ax.name != "3d":
        raise InputError("a surface needs axes made with projection='3d'")
    ax = axes_for(ax, "3d")
    ax.computed_zorder = False  # the marks stay in front
    colouring = _colouring(grid, plane, _levels(plane, grid.measure.greater_is_better, None))
    ax.plot_surface(*plane.mesh, plane.heights, edgecolor="0.25", linewidth=0.3, **colouring)
    plane.sides[0].label(ax.xaxis)
    plane.sides[1].label(ax.yaxis)
    ax.set_zlabel(_score_title(grid), labelpad=10, **PLAIN)
    ax.zaxis.set_major_formatter("{x:.6g}")
    ax.tick_params(labelsize=8)
    ax.view_init(elev=28, azim=_view_from_below(plane, grid.measure.greater_is_better))
    ax.set_box_aspect(None, zoom=0.92)
    heights = np.nan_to_num(plane.heights, nan=np.nanmin(plane.heights))
    _finish(ax, grid, plane.best, [each[plane.marked] for each in (*plane.mesh, heights)])
    return ax


def _levels(plane: Plane, greater_is_better: bool, step: float | None) -> Floats:
    """Ascending, and strictly between the least and the greatest score."""
    if step is not None:
        check_number("the contour step", step, above=0)
    sign = 1 if greater_is_better else -1
    merits = sign * plane.heights[np.isfinite(plane.heights)]
    gaps = merits.max() - merits
    gaps = gaps[gaps > 1e-9 * np.abs(merits).max()]
    if len(gaps) == 0:
        return np.empty(0)
    if step is None:
        # The best tenth of the cells spans two bands or more. Farther off, each line is a round
        # number of a larger step: 99.5, 99.4, 99.2, 99, 98, 96, 90.
        finest = max(float(np.quantile(gaps, 0.1)) / 2, gaps.max() / 500)
        steps = np.outer(10.0 ** (math.floor(math.log10(finest)) + np.arange(4)), (1, 2, 5)).ravel()
        steps = steps[np.searchsorted(steps, finest * (1 + 1e-9)) - 1 :]
        steps, below = np.append(steps[0], steps), np.append(1, np.full(len(steps), 2))
    else:
        steps, below = np.full(MOST_LEVELS, step), np.arange(1, MOST_LEVELS + 1)
    levels = (np.ceil(merits.max() / steps - 1e-6) - below) * steps
    levels = levels[levels > merits.min() + 1e-6 * steps[0]]
    return np.unique([float(f"{level:.12g}") for level in sign * levels + 0.0])


def _hide_overlaps(labels: list[Any]) -> None:
    """On a steep slope the lines crowd together, and so would their numbers."""
    from matplotlib.patheffects import withStroke

    taken: list[Any] = []
    for label in labels:
        label.set(path_effects=[withStroke(linewidth=2.5, foreground="white")], clip_on=False)
        box = label.get_window_extent()
        if box.count_overlaps(taken):
            label.set_visible(False)
        else:
            taken.append(box)


def _colouring(grid: Grid, plane: Plane, levels: Floats, for_bands: bool = False) -> dict[str, Any]:
    """Each band between two levels gets its own colour, the best one the brightest."""
    from matplotlib import colormaps
    from matplotlib.colors import BoundaryNorm, ListedColormap

    finite = plane.heights[np.isfinite(plane.heights)]
    room = 0 if np.ptp(finite) > 1e-9 * np.abs(finite).max() else abs(finite[0]) / 100 or 1
    edges = np.concatenate(([finite.min() - room], levels, [finite.max() + room]))
    shades = np.linspace(1, 0.3, len(edges) - 1)[:: -1 if grid.measure.greater_is_better else 1]
    colours = ListedColormap(colormaps["viridis"](shades))
    colouring = {"cmap": colours, "norm": BoundaryNorm(edges, colours.N)}
    return colouring | {"levels": edges} if for_bands else colouring


def _view_from_below(plane: Plane, greater_is_better: bool) -> float:
    """The azimuth of the lowest corner, from which the surface hides the least of itself."""
    fill = np.nanmin(plane.heights) if greater_is_better else np.nanmax(plane.heights)
    halves = np.array_split(np.nan_to_num(plane.heights, nan=fill), 2)
    quarters = [part.mean() for half in halves for part in np.array_split(half, 2, axis=1)]
    return (-130, -50, 130, 50)[int(np.argmin(quarters))]


def _finish(ax: Axes, grid: Grid, best: tuple[float, ...], marked: list[Floats]) -> None:
    ax.scatter(*best, clip_on=False, **STAR)
    if len(marked[0]):
        crosses = ax.scatter(*marked, marker="x", s=30, color=MARKED, clip_on=False, zorder=4)
        add_legend(ax, [crosses], ["no converged model"], loc="best")
    state = "" if grid.converged[grid.best_index] else " (not converged)"
    score = f"{grid.measure.title} {grid.measure.show(grid.best_score)}{state}"
    title = f"{grid.name.capitalize()}: best {score}\nat {show_values(grid.best_cell)}"
    ax.set_title(title, fontsize=11, pad=10, **PLAIN)


def _score_title(grid: Grid) -> str:
    return f"cross-validated {grid.measure.title}{' (%)' * grid.measure.is_percentage}"
