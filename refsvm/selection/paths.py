"""Check a grid, and cut it into the paths along which warm starts work."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from refsvm.core.dataset import Dataset
from refsvm.preprocessing.pipeline import learns_from_rows
from refsvm.records.errors import InputError
from refsvm.records.kernels import kernel_keywords
from refsvm.records.limits import MAX_GRID_CELLS, check_limit
from refsvm.records.parameters import EXECUTION_NAMES, PARAMETER_NAMES, Parameters, check_keyword
from refsvm.selection.tasks import Path

Axes: TypeAlias = dict[str, list[Any]]

SOLVE_NAMES = ("C", "nu", "epsilon", "tol")  # these leave the kernel as it is
KERNEL_NAMES = ("gamma", "degree", "coef0")  # these leave the prepared rows as they are
UNSEARCHABLE = (*EXECUTION_NAMES, "seed", "label_order")
PATH_VALUES = 2**23  # predictions of one path, which are held until its last fold is in


def check_axes(grid: Any, fixed: Mapping[str, Any]) -> Axes:
    if not isinstance(grid, Mapping):
        raise InputError("the grid must map parameter names to lists, such as {'C': [1, 10]}")
    axes = {}
    for name, values in grid.items():
        if name in UNSEARCHABLE:
            raise InputError(f"{name} cannot be searched; pass it as a keyword")
        check_keyword(name, PARAMETER_NAMES)
        if name in fixed:
            raise InputError(f"{name} is given both in the grid and as a keyword")
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"the grid needs a list of values for {name}, not {values!r}")
        limited = itertools.islice(values, MAX_GRID_CELLS + 1)
        axes[name] = [value.item() if isinstance(value, np.generic) else value for value in limited]
        if not axes[name]:
            raise InputError(f"the grid has no values for {name}")
    check_limit(math.prod(map(len, axes.values())), MAX_GRID_CELLS, "grid cells")
    return axes


def cell_values(axes: Axes, place: int) -> dict[str, Any]:
    """The parameters of the cell at this place in the flattened grid."""
    values = {}
    for name in reversed(axes):
        place, index = divmod(place, len(axes[name]))
        values[name] = axes[name][index]
    return {name: values[name] for name in axes}


def make_paths(axes: Axes, base: Parameters, dataset: Dataset, held_rows: int) -> list[Path]:
    """The dearest paths come first, and those that share a kernel come together."""
    along = "C" if "C" in axes else "nu"
    lines: dict[tuple[int, ...], list[tuple[int, Parameters]]] = {}
    across = [name for name in axes if name != along]
    for place, indices in enumerate(itertools.product(*(range(len(v)) for v in axes.values()))):
        key = tuple(index for name, index in zip(axes, indices, strict=True) if name != along)
        lines.setdefault(key, []).append((place, replace(base, **cell_values(axes, place))))

    def without(key: tuple[int, ...], names: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(index for name, index in zip(across, key, strict=True) if name not in names)

    def turn(key: tuple[int, ...]) -> tuple[Any, ...]:
        # A large gamma makes most rows support vectors.
        gamma = _number(lines[key][0][1].gamma)
        return without(key, SOLVE_NAMES + KERNEL_NAMES), -gamma, without(key, SOLVE_NAMES)

    paths: list[Path] = []
    learns: dict[tuple[int, ...], bool] = {}
    longest = max(16, PATH_VALUES // held_rows)
    for key in sorted(lines, key=turn):
        line = sorted(lines[key], key=lambda entry: (entry[1].C, -entry[1].nu))
        first = line[0][1]
        # Under gamma="scale", sparse rows are scaled in another way.
        steps_key = (*without(key, SOLVE_NAMES + KERNEL_NAMES), first.gamma == "scale")
        if steps_key not in learns:
            learns[steps_key] = learns_from_rows(dataset.features, first)
        fits_gamma = first.gamma == "scale" and "gamma" in kernel_keywords(first.kernel)
        is_fixed = not (learns[steps_key] or fits_gamma)
        for start in range(0, len(line), longest):
            places, cells = zip(*line[start : start + longest], strict=True)
            kernel_key = without(key, SOLVE_NAMES)
            paths.append(Path(len(paths), places, cells, steps_key, kernel_key, is_fixed))
    return paths


def complexity(parameters: Parameters) -> tuple[float, ...]:
    """Of two cells with one score the lesser wins: the smaller C, then the smaller gamma."""
    nu = -parameters.nu if parameters.svm_type == "nu_svc" else parameters.nu
    return parameters.C, nu, _number(parameters.gamma), -parameters.epsilon


def _number(gamma: Any) -> float:
    return float(gamma) if isinstance(gamma, Real) else 0.0
