"""`refsvm pca`."""

import json
import sys
from pathlib import Path

import numpy as np

import refsvm


def test_the_four_outputs(command, data_file):
    assert "running sum" in command("pca", data_file("heart_scale")).out
    expected = refsvm.pca(refsvm.read_data(data_file("heart_scale")).X)
    for name in ("coeff", "score", "latent", "tsquare"):
        written = np.loadtxt(f"refsvm-pca/{name}.csv", delimiter=",")
        assert written.tolist() == getattr(expected, name).tolist()
    assert Path("refsvm-pca/variance.png").read_bytes().startswith(b"\x89PNG")


def test_a_scaled_table_without_labels_or_matplotlib(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    Path("t.csv").write_text("id,a,b\nw,1,100\nx,2,200\ny,3,300\nz,4,400\n")
    run = command("pca --label none --ignore id --scale standard --components 1 --json t.csv")
    np.testing.assert_allclose(json.loads(run.out)["explained"], [1, 0], atol=1e-12)
    np.testing.assert_allclose(np.loadtxt("refsvm-pca/coeff.csv"), [0.5**0.5] * 2)
    assert "refsvm[plot]" in run.err


def test_the_input_is_never_overwritten(command):
    Path("score.csv").write_text("1,2,0\n3,5,1\n")
    assert "is an input" in command("pca --out . score.csv", status=1).err
