"""What the tasks of one process share: prepared folds, kernels, and one budget of memory.

Sharing only saves time. A task gives the same outcome in a workspace of its own.
"""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from refsvm.core.preparation import Prepared, kernel_spec, prepare
from refsvm.core.solvers import training_kernel
from refsvm.records.problem import Kernel
from refsvm.records.rows import SparseRows
from refsvm.records.settings import Settings
from refsvm.selection.folds import Fold
from refsvm.selection.tasks import Task

Value = TypeVar("Value")

# The most of `cache_size` that each kind of shared thing may hold. The solves divide the rest.
SHARES = {"fold": 0.2, "kernel": 0.8}


class Workspace:
    """Builds a shared thing for the first task that asks, and frees it after the last."""

    def __init__(self, tasks: Sequence[Task], settings: Settings) -> None:
        self._settings = settings
        self._users = Counter(key for task in tasks for key in _keys(task).values())
        self._fits: Counter[Hashable] = Counter()
        for task in tasks:
            self._fits[task.path.kernel_key] += task.fits
        self._building = {key: threading.Lock() for key in self._users}
        self._values: dict[Hashable, Any] = {}
        self._held: dict[tuple[str, Hashable], int] = {}  # bytes
        self._books = threading.Lock()

    def prepared(self, task: Task, fold: Fold) -> Prepared:
        """The fold, ready for the first cell of the task's path."""
        parameters, key = task.path.cells[0], _keys(task)["fold"]
        if task.leaves_one_out:
            return prepare(fold.training(task.dataset), parameters)
        with self._building[key]:
            prepared: Prepared | None = self._values.get(key)
            if prepared is None:
                prepared = prepare(fold.training(task.dataset), parameters)
                if self._users[key] > 1 and self._reserve(key, _size(prepared, task)):
                    self._values[key] = prepared
                return prepared
        weights = prepared.weights
        if parameters.gamma == "scale":
            weights = np.where(weights > 0, fold.training(task.dataset).weights, 0)
        spec = kernel_spec(parameters, prepared.rows, weights)
        return replace(prepared, parameters=parameters, spec=spec)

    def kernel(self, task: Task, prepared: Prepared, share: Settings) -> Kernel:
        key, entries_per_fit = _keys(task)["kernel"], np.count_nonzero(prepared.weights) ** 2 / 2
        if not task.path.is_fixed:
            kernel = training_kernel(prepared, share)
            kernel.expect(len(task.path.cells) * entries_per_fit, share)
            return kernel

        def build() -> Kernel:
            size = 8 * (len(prepared.weights) + 64) ** 2  # the whole matrix, with its padding
            # The tasks that wait for this kernel lend it their threads.
            threads = min(self._settings.threads, share.threads * self._users[key])
            lent = replace(share, threads=threads, cache_bytes=size * self._reserve(key, size))
            kernel = training_kernel(prepared, lent)
            kernel.expect(self._fits[task.path.kernel_key] * entries_per_fit, lent)
            return kernel

        return self._once(key, build)

    def for_path(self, task: Task, build: Callable[[], Value]) -> Value:
        """`build()`, once for all the tasks of this path."""
        return self._once(_keys(task)["path"], build)

    def left_of(self, share: Settings) -> Settings:
        """A task's share, less its part of what is held for all."""
        with self._books:
            free = 1 - sum(self._held.values()) / max(self._settings.cache_bytes, 1)
        return replace(share, cache_bytes=int(share.cache_bytes * max(free, 0)))

    def release(self, task: Task) -> None:
        with self._books:
            for key in _keys(task).values():
                self._users[key] -= 1
                if self._users[key] == 0:
                    self._values.pop(key, None)
                    self._held.pop(key, None)

    def _once(self, key: tuple[str, Hashable], build: Callable[[], Value]) -> Value:
        with self._building[key]:
            if key not in self._values:
                self._values[key] = build()
            value: Value = self._values[key]
            return value

    def _reserve(self, key: tuple[str, Hashable], size: int) -> bool:
        kind = key[0]
        with self._books:
            held = sum(amount for other, amount in self._held.items() if other[0] == kind)
            fits = held + size <= SHARES[kind] * self._settings.cache_bytes
            if fits:
                self._held[key] = size
            return fits


def _keys(task: Task) -> dict[str, tuple[str, Hashable]]:
    path = task.path
    names = {"fold": (path.steps_key, task.part), "kernel": path.kernel_key, "path": path.number}
    return {kind: (kind, name) for kind, name in names.items()}


def _size(prepared: Prepared, task: Task) -> int:
    rows, size = prepared.rows, 2 * prepared.weights.nbytes
    if rows is task.dataset.features or isinstance(rows, list):
        return size
    return size + (2 * rows.values.nbytes if isinstance(rows, SparseRows) else rows.nbytes)
