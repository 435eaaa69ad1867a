"""Memory stays flat over many fits, and running out of it is an ordinary error."""

import ctypes
import gc
import sys
import warnings
from collections import Counter

import numpy as np

import refsvm
from tests.robustness.processes import (
    in_new_process,
    interrupted,
    memory_cap,
    needs_linux,
    noise,
    outcome,
)

pytestmark = needs_linux


class MallocFigures(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def memory_in_use():
    """Bytes from malloc, and Python's small objects. Resident size also counts what is free."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocFigures
    gc.collect()
    _, _, _, _, mapped, _, _, on_heaps, _, _ = mallinfo2().counts
    return np.array([mapped + on_heaps, sys.getallocatedblocks()])


def fit_many_times():
    warnings.simplefilter("ignore")
    (X, y), large = noise(60), noise(20_000)
    words = [f"{value:.12f}" for value in X[:, 0]]
    fits = [
        lambda: refsvm.train(X, y).predict(X),
        lambda: refsvm.train(X, X[:, 0], svm_type="nu_svr", kernel="linear").predict(X),
        lambda: refsvm.train(words, y, kernel=refsvm.Spectrum(2)).predict(words),
        lambda: refsvm.train(X, y, max_iter=3),
        lambda: refsvm.train(X * 1e200, y, kernel="poly"),
        lambda: refsvm.train(X[:, :1], y, svm_type="nu_svc", kernel="linear", nu=0.05),
    ]
    outcomes = Counter()

    def in_use_after(rounds):
        for _ in range(rounds):
            outcomes.update(outcome(fit).partition(":")[0] for fit in fits * 16)
            for _ in range(4):
                outcomes[interrupted(lambda: refsvm.train(*large, gamma=10, n_jobs=2), 0.01)] += 1
        return memory_in_use()

    settled = in_use_after(5)
    outcomes.clear()
    return (in_use_after(20) - settled).tolist(), outcomes


def test_memory_is_flat_over_2000_fits(need):
    need(hasattr(ctypes.CDLL(None), "mallinfo2"), "glibc's mallinfo2")
    (more_bytes, more_objects), outcomes = in_new_process(fit_many_times)
    assert outcomes == {
        "no error": 1280,
        "KernelOverflowError": 320,
        "UnsolvableError": 320,
        "KeyboardInterrupt: ": 80,
    }
    assert more_bytes < 100_000 and more_objects < 1000


def run_out_of_memory():
    X, y = noise(2000)

    def fit():
        return refsvm.train(X, y, n_jobs=1).rho

    refsvm.train(X[:20], y[:20])  # the imports
    with memory_cap(2_000_000):  # room for Python's arrays, but not for the solver's block
        failure = outcome(fit)
    return failure, outcome(fit)


def test_a_failed_allocation_in_c_is_a_memory_error():
    assert in_new_process(run_out_of_memory) == [
        "MemoryError: the C library: out of memory",
        "no error",
    ]
