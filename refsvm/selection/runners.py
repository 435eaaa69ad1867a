"""Run a search's tasks: on threads, or through joblib if the caller has chosen a backend."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from refsvm.core.parallel import count_threads, divide, run_tasks
from refsvm.records.settings import Control, Settings
from refsvm.selection.leave_one_out import leave_one_out
from refsvm.selection.tasks import Outcome, Task
from refsvm.selection.walk import walk
from refsvm.selection.workspace import Workspace

Receiver: TypeAlias = Callable[[Task, Outcome], None]


def run(tasks: Sequence[Task], receive: Receiver, settings: Settings, n_jobs: int | None) -> None:
    """Start the tasks in order, and hand over each outcome as it comes, one at a time."""
    backend, backend_jobs = _chosen_backend()
    if backend is None:
        _run_on_threads(tasks, receive, settings)
    elif tasks:
        _run_through_joblib(tasks, receive, settings, backend, n_jobs or backend_jobs or -1)


def run_alone(index: int, task: Task, share: Settings, wall_deadline: float) -> tuple[int, Outcome]:
    """One task in another process, whose monotonic clock and stop flag are not the caller's."""
    deadline = time.monotonic() + wall_deadline - time.time()
    share = replace(share, deadline=deadline, control=Control())
    return index, _run_task(task, Workspace([task], share), share)


def _run_task(task: Task, workspace: Workspace, share: Settings) -> Outcome:
    return (leave_one_out if task.leaves_one_out else walk)(task, workspace, share)


def _run_on_threads(tasks: Sequence[Task], receive: Receiver, settings: Settings) -> None:
    workspace, receiving = Workspace(tasks, settings), threading.Lock()

    def run_one(task: Task, share: Settings) -> None:
        outcome = _run_task(task, workspace, share)
        workspace.release(task)
        with receiving:
            receive(task, outcome)

    run_tasks(run_one, tasks, settings)


def _chosen_backend() -> tuple[Any, int | None]:
    """The backend of an enclosing `joblib.parallel_config`, unless it stays in this process."""
    if "joblib" not in sys.modules:
        return None, None
    from joblib import parallel

    backend, _ = parallel.get_active_backend(prefer="threads")  # a choice overrides the preference
    if type(backend) in (parallel.ThreadingBackend, parallel.SequentialBackend):
        return None, None
    return parallel.get_active_backend()  # type: ignore[no-any-return]


def _run_through_joblib(
    tasks: Sequence[Task], receive: Receiver, settings: Settings, backend: Any, n_jobs: int
) -> None:
    from joblib import Parallel, delayed

    workers = backend.effective_n_jobs(n_jobs)
    # Workers past this machine's cores are on other machines, which have their own memory.
    share = divide(settings, max(1, min(workers, len(tasks), count_threads(None))))
    wall_deadline = time.time() + settings.deadline - time.monotonic()
    streams = backend.supports_return_generator
    wave = len(tasks) if streams else 4 * workers  # outcomes must not pile up
    return_as = "generator_unordered" if streams else "list"
    with Parallel(n_jobs=n_jobs, batch_size=1, return_as=return_as) as parallel:
        for first in range(0, len(tasks), wave):
            calls = (
                delayed(run_alone)(index, task, share, wall_deadline)
                for index, task in enumerate(tasks[first : first + wave], first)
            )
            for index, outcome in parallel(calls):
                receive(tasks[index], outcome)
