"""Fits and predictions from several Python threads, and after a fork."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import refsvm
from tests.robustness.processes import TIMEOUT, in_new_process, needs_linux, noise


def decisions(C, solver="native"):
    X, y = noise(2200 if solver == "native" else 80)  # enough for the C library to start threads
    return refsvm.train(X, y, C=C, solver=solver, n_jobs=2).decision_function(X).tolist()


@pytest.mark.parametrize("solver", ["native", "reference"])
def test_fits_at_once_give_what_they_give_alone(solver):
    costs = [0.5, 1, 2, 4]
    alone = [decisions(C, solver) for C in costs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(decisions, costs * 2, [solver] * 8)) == alone * 2


def test_threads_share_a_model_from_its_first_prediction():
    X, y = noise(1000)
    model, together = refsvm.train(X, y), threading.Barrier(4)

    def predict(rows):
        together.wait(TIMEOUT)
        return model.decision_function(rows)

    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(predict, np.split(X, 4)))
    assert np.array_equal(np.concatenate(parts), model.decision_function(X))


def fork_during_fits():
    X, y = noise(2200)
    model = refsvm.train(X, y, n_jobs=2)
    expected, finished = model.decision_function(X).tolist(), threading.Event()

    def keep_fitting():
        while not finished.is_set():
            refsvm.train(X, y, n_jobs=2)

    def child():
        assert decisions(1) == expected == model.decision_function(X).tolist()

    busy = threading.Thread(target=keep_fitting)
    busy.start()
    children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(4)]
    for process in children:
        process.start()
    finished.set()
    busy.join()
    for process in children:
        process.join(TIMEOUT / 5)
        process.kill()
    return [process.exitcode for process in children]


@needs_linux
def test_a_forked_child_fits_and_predicts():
    assert in_new_process(fork_during_fits) == [0] * 4
