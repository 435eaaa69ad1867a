"""The one place that divides cores and cache among tasks. It does so at the outermost level."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from refsvm.records.errors import StoppedError
from refsvm.records.parameters import Execution
from refsvm.records.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")


def start_call(execution: Execution, tol: float = 1e-3) -> Settings:
    """What a call may spend from now on."""
    limit = math.inf if execution.time_limit is None else execution.time_limit
    threads = count_threads(execution.n_jobs)
    cache_bytes = int(execution.cache_size * 1e6)
    deadline = time.monotonic() + limit
    return Settings(execution.solver, tol, execution.max_iter, threads, cache_bytes, deadline)


def count_threads(n_jobs: int | None) -> int:
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    # joblib, Dask and batch schedulers tell their workers their share through this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdecimal() and int(share) > 0:
        cores = min(cores, int(share))
    return max(1, cores + 1 + int(n_jobs or -1))


def divide(settings: Settings, workers: int) -> Settings:
    """The share of one among `workers` that run at once."""
    threads = max(1, settings.threads // workers)
    return replace(settings, threads=threads, cache_bytes=settings.cache_bytes // workers)


def run_tasks(
    task: Callable[[Item, Settings], Result], items: Sequence[Item], settings: Settings
) -> list[Result]:
    """Run `task(item, its share)` for each item, on threads. Results come in the items' order.

    After an error no new task starts. Ctrl-C stops the running ones too, and no
    thread outlives the call.
    """
    workers = min(settings.threads, len(items))
    if workers <= 1:
        return [task(item, settings) for item in items]
    share = divide(settings, workers)
    results: list[Any] = [None] * len(items)
    queue = deque(range(len(items)))

    def work() -> None:
        while not settings.control.stopped:
            try:
                index = queue.popleft()
            except IndexError:
                return
            try:
                results[index] = task(items[index], share)
            except BaseException:
                queue.clear()
                raise
        raise StoppedError

    settings.control.run_threads([work] * workers)
    return results
