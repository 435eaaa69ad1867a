"""Run a function in a process of its own, and look at that process from inside."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

TIMEOUT = 60  # seconds; it only ends a hang, and the work that must be cut short takes far longer

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def in_new_process(function, *arguments):
    """`function(*arguments)`. The arguments are literals, and the result travels as JSON."""
    code = (
        f"import json; from {function.__module__} import {function.__name__} as function; "
        f"print(json.dumps(function(*{arguments!r})))"
    )
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # its pool would blur threads and memory
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def noise(rows, width=8):
    """Random labels: nearly every row becomes a support vector, so the fit is slow for its size."""
    random = np.random.default_rng(0)
    return random.random((rows, width)), random.integers(2, size=rows)


def threads_left():
    """The system's threads beside this one. It lists a joined one for a moment longer."""
    for _ in range(100):
        count = len(list(Path("/proc/self/task").iterdir())) - 1
        if count == 0:
            break
        time.sleep(0.002)
    return count


def mapped_bytes():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


@contextmanager
def memory_cap(spare_bytes):
    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = mapped_bytes() + spare_bytes
    resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def outcome(call):
    """The error that the call raises, as "Type: message"."""
    try:
        call()
    except (Exception, KeyboardInterrupt) as error:
        return f"{type(error).__name__}: {error}"
    return "no error"


def interrupted(call, cpu_seconds):
    """The outcome of a call that gets a SIGINT once it has done so much work."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    due, finished = time.process_time() + cpu_seconds, threading.Event()

    def press_ctrl_c():
        while not finished.wait(0.002):
            if time.process_time() >= due:
                os.kill(os.getpid(), signal.SIGINT)
                return

    keyboard = threading.Thread(target=press_ctrl_c)
    try:
        return outcome(lambda: (keyboard.start(), call()))
    finally:
        finished.set()
        keyboard.join()
