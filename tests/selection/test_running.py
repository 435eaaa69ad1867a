"""One table, however the search runs: on threads, through joblib, on Dask, or resumed."""

import os
import signal
import threading

import joblib
import numpy as np
import pytest

import refsvm
from refsvm.core import calibration
from refsvm.records.problem import Status
from refsvm.selection import runners

AXES = {"C": [0.5, 4, 64], "gamma": [0.01, 0.1, 1, 4]}


@pytest.fixture(scope="module")
def search(curve):
    """Regression, whose scores show a change in the last bit."""

    def run(X=curve[0], axes=AXES, **keywords):
        return refsvm.grid_search(X, curve[1], axes, svm_type="epsilon_svr", **keywords).scores

    return run


@pytest.fixture
def walks(monkeypatch):
    """The tasks that ran. Set `walks.limit` to press Ctrl-C after so many."""

    class Walks(list):
        limit = None

    def counted(task, *rest):
        if len(done) == done.limit:
            raise KeyboardInterrupt
        done.append(task)
        return walk(task, *rest)

    done, walk = Walks(), runners.walk
    monkeypatch.setattr(runners, "walk", counted)
    return done


@pytest.mark.parametrize("keywords", [{}, {"scale": "standard"}, {"cv": "loo"}])
def test_threads_and_cache_change_no_bit(keywords):
    X = np.random.default_rng(0).normal(size=(70, 200))  # entries dear enough to be kept
    axes = {"C": [1, 8], "gamma": [0.001, 0.01]}
    tables = [
        refsvm.grid_search(X, X[:, 0], axes, svm_type="epsilon_svr", **keywords, **running).scores
        for running in ({"n_jobs": 1}, {"n_jobs": 7}, {"n_jobs": 2, "cache_size": 0})
    ]
    assert tables[0].tolist() == tables[1].tolist() == tables[2].tolist()


def test_a_chosen_joblib_backend_does_the_work(search, walks):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        remote = search()
    joblib.externals.loky.get_reusable_executor().shutdown()
    assert not walks
    assert remote.tolist() == search().tolist()


def test_two_dask_workers_share_a_search(search):
    from distributed import Client, LocalCluster

    def tasks_done(dask_worker):
        return os.getpid(), dask_worker.state.executed_count

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )  # fmt: skip
    with cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            remote = search()
        processes, counts = zip(*client.run(tasks_done).values(), strict=True)
    assert len({os.getpid(), *processes}) == 3
    assert min(counts) > 0
    assert remote.tolist() == search().tolist()


def test_an_interrupted_search_resumes(search, walks, tmp_path):
    walks.limit = 7
    with pytest.raises(KeyboardInterrupt):
        search(resume=tmp_path, n_jobs=1)
    next(tmp_path.glob("*.npz")).write_bytes(b"PK")  # a damaged file is done again
    walks.limit = None
    resumed = search(resume=tmp_path, n_jobs=2)
    assert len(walks) == 4 * 5 + 1
    assert resumed.tolist() == search().tolist()


def test_tune_resumes_in_its_second_grid(blobs, walks, tmp_path):
    walks.limit = 60
    with pytest.raises(KeyboardInterrupt):
        refsvm.tune(*blobs(), resume=tmp_path, n_jobs=1)
    walks.limit = None
    resumed = refsvm.tune(*blobs(), resume=tmp_path)
    assert len(walks) == (10 + 9) * 5
    assert resumed.grids[1].scores.tolist() == refsvm.tune(*blobs()).grids[1].scores.tolist()


def test_another_search_cannot_resume(search, curve, tmp_path):
    search(resume=tmp_path)
    changed = curve[0].copy()
    changed[-1, -1] += 1e-9
    others = [
        ("data", {"X": changed}),
        ("data", {"sample_weight": np.arange(1, 61)}),
        ("folds", {"cv": 4}),
        ("settings", {"tol": 0.01}),
        ("settings", {"scoring": "mae"}),
        ("settings", {"axes": {**AXES, "C": [0.5, 4, 65]}}),
    ]
    for what, keywords in others:
        with pytest.raises(refsvm.InputError, match=f"cannot resume.*other {what}"):
            search(resume=tmp_path, **keywords)


def test_another_callable_kernel_cannot_resume(search, tmp_path):
    for _ in range(2):
        search(resume=tmp_path, axes={"C": [1]}, kernel=lambda a, b: a @ b.T)
    with pytest.raises(refsvm.InputError, match="other settings"):
        search(resume=tmp_path, axes={"C": [1]}, kernel=lambda a, b: 2 * a @ b.T)


def test_cells_that_ran_out_of_time_are_done_again(search, tmp_path):
    with pytest.warns(refsvm.ConvergenceWarning):
        search(resume=tmp_path, time_limit=1e-9)
    assert search(resume=tmp_path).tolist() == search().tolist()


def test_refits_for_probabilities_that_ran_out_of_time_count_too(blobs, monkeypatch, tmp_path):
    def late(*given):
        solved = solve(*given)
        solved.raw.status[:] = Status.TIME_LIMIT
        return solved

    solve = calibration.solve
    monkeypatch.setattr(calibration, "solve", late)
    for keywords in ({}, {"max_iter": 1}):  # the second has another mark before that one
        with pytest.warns(refsvm.ConvergenceWarning, match="time limit"):
            folder = tmp_path / str(len(keywords))
            result = refsvm.cross_validate(*blobs(), probability=True, resume=folder, **keywords)
        assert not result.converged
        assert not list(folder.glob("*.npz"))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_leaves_no_thread(search, n_jobs, capsys):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    scored, before = [], set(threading.enumerate())

    def interrupting(truth, predicted):
        if not scored:
            os.kill(os.getpid(), signal.SIGINT)
        scored.append(1)
        return 0

    axes = {"gamma": np.linspace(1, 2, 200)}
    with pytest.raises(KeyboardInterrupt):
        refsvm.grid_search(X, X[:, 0] > 0, axes, 5, interrupting, n_jobs=n_jobs, progress=True)
    assert len(scored) < 100
    assert set(threading.enumerate()) <= before
    assert "0/1000" in capsys.readouterr().err
    assert np.isfinite(search()).all()
