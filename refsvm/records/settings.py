"""What one running call may spend, and the handle that stops it."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


class Control:
    """Shared by all the work of one call: a stop flag going in, progress coming out."""

    def __init__(self) -> None:
        self.cells = np.zeros(3)  # laid out as refsvm_control, so that C reads it in place

    def stop(self) -> None:
        self.cells[0] = 1

    @property
    def stopped(self) -> bool:
        return bool(self.cells[0])

    def publish(self, iterations: int, violation: float) -> None:
        self.cells[1:] = iterations, violation

    @property
    def progress(self) -> tuple[int, float]:
        """The iterations and the violation of the solve that published last."""
        return int(self.cells[1]), float(self.cells[2])

    def run_threads(self, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
        """Run each job on a thread and wait. Ctrl-C stops them all; none outlives the call."""
        results: list[Any] = [None] * len(jobs)
        errors: list[BaseException] = []
        finished = threading.Semaphore(0)

        def run(index: int) -> None:
            try:
                results[index] = jobs[index]()
            except BaseException as error:
                errors.append(error)
            finally:
                finished.release()

        threads = [threading.Thread(target=run, args=(i,), name="refsvm") for i in range(len(jobs))]
        try:
            for thread in threads:
                thread.start()
            for _ in threads:  # an interrupted `join` would forget that its thread is alive
                while not finished.acquire(timeout=0.1):  # a signal may reach another thread
                    pass
        except BaseException:
            self.stop()
            raise
        finally:
            for thread in threads:
                if thread.ident is not None:
                    thread.join()
        if errors:
            raise errors.pop(0)
        return results


@dataclass(frozen=True)
class Settings:
    solver: str = "native"
    tol: float = 1e-3
    max_iter: int | None = None
    threads: int = 1
    cache_bytes: int = 0
    deadline: float = math.inf  # on the clock of time.monotonic; it binds solves only
    control: Control = field(default_factory=Control)
