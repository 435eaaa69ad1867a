"""The benchmark's own checks must be able to fail. Nothing here asserts a time."""

import json
from contextlib import nullcontext
from importlib.util import find_spec

import numpy as np
import pytest

import refsvm
from benchmarks import report
from benchmarks.__main__ import main
from benchmarks.comparison import close_rivals
from benchmarks.datasets import itself
from benchmarks.libraries import open_library
from benchmarks.optimality import violation
from benchmarks.ratios import ratio, serial_share

KEYWORDS = [
    {"C": 4, "gamma": 0.5},
    {"svm_type": "nu_svc", "nu": 0.6, "gamma": 0.5},
    {"svm_type": "one_class", "nu": 0.2, "gamma": 0.5},
    {"svm_type": "epsilon_svr", "C": 2, "gamma": 0.5, "epsilon": 0.2},
    {"svm_type": "nu_svr", "C": 2, "nu": 0.4, "gamma": 0.5},
]


@pytest.fixture(scope="module")
def split():
    X = np.random.default_rng(0).normal(size=(120, 3))
    return itself(X, X.argmax(axis=1).astype(float))


@pytest.mark.parametrize("keywords", KEYWORDS)
def test_the_recomputed_violation_is_the_solvers(split, keywords):
    for max_iter in (None, 25):
        with pytest.warns() if max_iter else nullcontext():
            model = refsvm.train(split.X, split.y, max_iter=max_iter, **keywords)
        machines = [(solution.rows, solution.coef) for solution in model.solutions]
        worst, is_sampled = violation(machines, split, keywords, threads=1)
        assert not is_sampled
        assert (worst <= 1e-3) == (max_iter is None)
        if max_iter is None:
            assert worst == pytest.approx(max(s.violation for s in model.solutions), abs=1e-9)


@pytest.mark.parametrize("name", ["scikit-learn", "LIBSVM"])
def test_a_peers_model_is_read_rightly(split, name, need):
    need(find_spec("libsvm"), "libsvm-official")
    library = open_library(name, KEYWORDS[0], threads=1)
    library.fit(library.convert(split))
    machines = library.machines(split.y)
    assert violation(machines, split, KEYWORDS[0], threads=1)[0] < 1.1e-3
    assert violation(machines, split, {"C": 4, "gamma": 0.6}, threads=1)[0] > 1e-2


def test_a_ratio_is_to_the_fastest_peer_and_needs_convergence():
    times = {"refsvm": {"fit": 1.0}, "LIBSVM": {"fit": 8.0}, "oneDAL": {"fit": 3.0}, "other": {}}
    row = {"results": {library: {"seconds": seconds} for library, seconds in times.items()}}
    assert ratio(row, "fit") == 3
    row["results"]["refsvm"]["converged"] = False
    assert ratio(row, "fit") is None
    assert (serial_share(2), serial_share(1)) == (0, 1)


def test_a_run_becomes_a_table(data_file, tmp_path, capsys):
    folder, path = str(data_file("heart_scale").parent), str(tmp_path / "result.json")
    assert main([folder, "--quick", "--no-peers", "--only", "main/heart", "--json", path]) == 0
    rows = json.loads((tmp_path / "result.json").read_text())["rows"]
    assert rows["main/heart_scale"]["results"]["refsvm"]["support_vectors"] == 132
    report.main([path])
    assert "| heart_scale | 270 x 13 |" in capsys.readouterr().out


def test_only_the_fastest_peer_of_a_close_phase_takes_turns():
    times = {
        "refsvm": {"fit": 1.0, "predict": 1.0},
        "LIBSVM": {"fit": 30.0, "predict": 3.0},
        "oneDAL": {"fit": 9.0, "predict": 3.5},
    }
    row = {"results": {library: {"seconds": seconds} for library, seconds in times.items()}}
    assert close_rivals(row) == ["LIBSVM"]
    del row["results"]["LIBSVM"], row["results"]["oneDAL"]
    assert close_rivals(row) == []
