"""Run one library on one workload in a process of its own, with a clock that can stop it."""

import os
import pickle
import re
import signal
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Each of these would hold a library to fewer cores or slower instructions than the machine has.
HANDICAPS = (
    "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
)  # fmt: skip
MOST_RUNS = 2_000


@dataclass(frozen=True)
class Job:
    workload: str
    library: str
    threads: int
    folder: Path  # holds the input, and takes the output
    repeat_seconds: float
    limits: dict  # the seconds that one run of each phase may take
    cells: list | None = None  # the grid cells that refsvm's `tune` chose to try


class Recorder:
    """The child's side. It saves after every step, since the process may be stopped in the next."""

    def __init__(self, job):
        self.job, self.result = job, {"seconds": {}, "runs": {}}

    def time(self, phase, work):
        """Record the median time of `work()`, repeated while it is quick, and return its value."""
        self.note(running=phase)
        times = []
        while not times or self._wants_more(times):
            # The alarm's default action ends the process, even in the middle of C code.
            signal.setitimer(signal.ITIMER_REAL, 0 if times else self.job.limits.get(phase, 0))
            start = time.perf_counter()
            value = work()
            times.append(time.perf_counter() - start)
            signal.setitimer(signal.ITIMER_REAL, 0)
        self.result["seconds"][phase] = statistics.median(times)
        self.result["runs"][phase] = len(times)
        self.note(running=None)
        return value

    def note(self, **facts):
        self.result.update(facts)
        (self.job.folder / "result").write_bytes(pickle.dumps(self.result))

    def _wants_more(self, times):
        budget = self.job.repeat_seconds
        if len(times) < 3:
            return times[0] < budget
        return sum(times) < budget / 2 and len(times) < MOST_RUNS


def memory_mb(field):
    """This process's "VmRSS" (now) or "VmHWM" (peak). getrusage would include the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6


def run_job(job):
    """The parent's side: what the child recorded, with "stopped" or "error" if it ended early."""
    Recorder(job).note(running=None)
    (job.folder / "job").write_bytes(pickle.dumps(job))
    environment = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    log = job.folder / "log"
    with log.open("wb") as output:
        child = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.measurements", job.folder],
            cwd=Path(__file__).parents[1], env=environment, stdout=output, stderr=output,
            start_new_session=True,
        )  # fmt: skip
        try:
            status = child.wait()
        finally:
            with suppress(ProcessLookupError):  # joblib's workers must not run into the next job
                os.killpg(child.pid, signal.SIGTERM)
    result = pickle.loads((job.folder / "result").read_bytes())
    phase = result.pop("running")
    if status == -signal.SIGALRM:
        result["stopped"] = {phase: job.limits[phase]}
    elif status != 0:
        last_lines = log.read_text(errors="replace").strip().splitlines()[-1:]
        result["error"] = " ".join([f"status {status}:", *last_lines])
    return result
