"""`refsvm tune`."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import refsvm

SMALL = "tune -log2c 0,2,2 -log2g -3,-5,-2 -v 3 --no-refine"


@pytest.fixture
def no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)


def predicted_in_a_new_process(data):
    line = [sys.executable, "-m", "refsvm", "predict", "--json", data, "refsvm-tune/model.npz", "p"]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)["accuracy"]


@pytest.mark.usefixtures("no_matplotlib")
def test_the_raw_king_rook_table(command, data_file):
    data = data_file("krkopt.data")
    run = command("tune", data, "--ordinal 1,3,5 --positive draw --train-size 5000 --json")
    test = json.loads(run.out)["test"]
    assert test["rows"] == np.sum(test["confusion_matrix"]) == 23056
    assert test["accuracy"] >= 0.991
    assert run.err.count("\n") == 1 and "refsvm[plot]" in run.err
    assert predicted_in_a_new_process(data) >= 0.991


@pytest.mark.usefixtures("no_matplotlib")
def test_a_column_of_dna(command, data_file):
    data = data_file("splice.data")
    run = command("tune", data, "--label 1 --text 3 --length 5 --train-size 0.2 --json")
    results = json.loads(run.out)
    assert results["test"]["accuracy"] > results["baseline"] + 0.05
    assert predicted_in_a_new_process(data) > results["test"]["accuracy"]


def test_the_report_and_the_files(command, data_file):
    data = data_file("heart_scale")
    out = command(SMALL, "--out a/b", data, data).out
    heart = refsvm.read_data(data)
    right = np.sum(refsvm.load_model("a/b/model.npz").predict(heart.X) == heart.y)
    for line in ("scaling: none", "baseline", "recall", f"({right}/270)", "true \\ predicted"):
        assert line in out
    pictures = {"coarse-contour.png", "coarse-surface.png", "confusion.png", "roc.png"}
    assert {path.name for path in Path("a/b").glob("*.png")} == pictures
    cells = list(csv.DictReader(Path("a/b/scores.csv").read_text().splitlines()))
    axes = {"C": [1, 4], "gamma": [1 / 32, 1 / 8]}
    grid = refsvm.grid_search(heart.X, heart.y, axes, 3, label_order="libsvm")
    assert [float(cell["score"]) for cell in cells] == grid.scores.ravel().tolist()


@pytest.mark.usefixtures("no_matplotlib")
def test_resume(command, data_file):
    data = data_file("heart_scale")
    first = command(SMALL, data).out
    stamps = {path: path.stat().st_ino for path in Path("refsvm-tune/progress").iterdir()}
    assert command(SMALL, "--resume", data).out == first
    assert stamps == {path: path.stat().st_ino for path in stamps}
    assert "other settings" in command(SMALL, "--resume -e 0.1", data, status=1).err
    command(SMALL, "-e 0.1", data)


@pytest.mark.usefixtures("no_matplotlib")
def test_regression_with_a_fixed_gamma(command, data_file):
    flags = "tune -s 3 -log2g null --score mae --pca 4 --train-size 200 --json"
    results = json.loads(command(flags, data_file("abalone_scale")).out)
    assert list(results["grids"][0]["axes"]) == ["C", "epsilon"]
    assert results["score"] == "mean_absolute_error" and results["test"]["r2"] > 0.3


@pytest.mark.usefixtures("no_matplotlib")
def test_a_precomputed_kernel_is_split_on_both_axes(command):
    x = np.r_[1:11, -10:0]
    lines = [
        f"{np.sign(a)} 0:{i} " + " ".join(f"{j}:{a * b}" for j, b in enumerate(x, 1))
        for i, a in enumerate(x, 1)
    ]
    Path("kernel").write_text("\n".join(lines))
    results = json.loads(command("tune -t 4 -c 9 -v 2 --train-size 14 --json kernel").out)
    whole = json.loads(command("predict --json kernel refsvm-tune/model.npz out").out)
    assert results["test"]["accuracy"] == whole["accuracy"] == 1


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("-log2c 1,2", 2, "FIRST,LAST,STEP"),
        ("-log2c 1,5,-1", 2, "do not lead"),
        ("-c 1 -log2c 1,2,1", 2, "not both"),
        ("--train-size 270", 2, "1 to 269 rows"),
        ("--score best", 1, "must be one of"),
        ("-s 2", 1, "one_class"),
        ("absent", 1, "absent"),
    ],
)
def test_refusals(command, data_file, flags, status, message):
    assert message in command("tune", data_file("heart_scale"), flags, status=status).err


def test_the_input_is_never_overwritten(command):
    Path("scores.csv").write_text("x,y\n" + "1,a\n2,b\n" * 5)
    assert "is an input" in command("tune --out . scores.csv", status=1).err
