"""Ctrl-C ends work that would take many minutes, leaves no thread, and spoils no later call."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import refsvm
from refsvm.records.parameters import Execution
from tests.robustness.processes import (
    in_new_process,
    interrupted,
    needs_linux,
    noise,
    threads_left,
)

pytestmark = needs_linux

VECTORS = {"native": 500_000, "reference": 20_000}


def large_model(folder, count, **running):
    path = Path(folder) / "large.model"
    header = f"svm_type one_class\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv {count}\nrho 1\n"
    path.write_text(f"{header}SV\n" + "1 1:0.5\n" * count)
    return replace(refsvm.load_model(path), execution=Execution(**running))


def interrupt_each_call(solver, folder):
    running = {"solver": solver, "n_jobs": 2}
    X, y = noise(200_000, 3)
    model, queries = large_model(folder, VECTORS[solver], **running), np.ones((2_000_000, 1))
    classes = y + 2 * (X[:, 0] > 0.5)
    grid = {"C": [1e3, 1e4], "gamma": [1e3, 1e4]}
    calls = {
        "fit": lambda: refsvm.train(X, y, C=1e4, gamma=1e3, progress=True, **running),
        "fit of several pairs": lambda: refsvm.train(X, classes, C=1e4, gamma=1e3, **running),
        "prediction": lambda: model.predict(queries),
        "search": lambda: refsvm.grid_search(X, y, grid, cv=2, **running),
    }

    def next_calls():
        search = refsvm.grid_search(X[:20], y[:20], {"C": [1, 2]}, cv=2, **running)
        fitted = refsvm.train(X[:20], y[:20], **running)
        return search.best_score, fitted.rho, model.decision_function([[0.5]]).tolist()

    before = next_calls()
    return {
        name: (interrupted(call, 0.15), threads_left(), next_calls() == before)
        for name, call in calls.items()
    }


@pytest.mark.parametrize("solver", ["native", "reference"])
def test_ctrl_c_stops_a_fit_a_prediction_and_a_search(solver, tmp_path):
    results = in_new_process(interrupt_each_call, solver, str(tmp_path))
    assert list(results.values()) == [["KeyboardInterrupt: ", 0, True]] * 4, results
