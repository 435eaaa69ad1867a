"""The library's own threads, as the system sees them."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import refsvm
from tests.agreement.problems import make_problem


def threads():
    return {int(task.name) for task in Path("/proc/self/task").iterdir()}


def allowed_cores(known):
    """By thread, for the threads that are not `known`."""
    cores = {}
    for thread in threads() - known:
        with suppress(ProcessLookupError):  # it has just ended
            cores[thread] = os.sched_getaffinity(thread)
    return cores


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has affinity")
def test_a_started_thread_may_run_on_every_core_of_the_caller():
    X, y, keywords = make_problem("epsilon_svr", "rbf", rows=15_000, width=4)
    known, last_seen = threads(), {}
    fit = threading.Thread(target=refsvm.train, args=(X, y), kwargs=keywords | {"n_jobs": 2})
    fit.start()
    while fit.is_alive():
        last_seen |= allowed_cores(known | {fit.native_id})
    assert last_seen
    assert all(cores == os.sched_getaffinity(0) for cores in last_seen.values())
