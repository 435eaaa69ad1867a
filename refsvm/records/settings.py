"""What one running call may spend, and the handle that stops it."""

import math
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Settings:
    solver: str = "native"
    tol: float = 1e-3
    max_iter: int | None = None
    threads: int = 1
    cache_bytes: int = 0
    deadline: float = math.inf  # on the clock of time.monotonic; it binds solves only
    control: Control = field(default_factory=Control)
