"""`refsvm verify` and `refsvm certify`."""

import json
from dataclasses import replace

import numpy as np
import pytest

import refsvm
from refsvm.cli import main
from tests.agreement.planting import plant, sound_solve


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, data_file):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "heart").write_bytes(data_file("heart_scale").read_bytes())

    def command(line):
        return main(line.split()), *capsys.readouterr()

    return command


def test_verify_has_three_statuses(run, monkeypatch):
    status, out, _ = run("verify -c 2 heart")
    assert (status, out.splitlines()[-1]) == (0, "Result: agree")
    status, out, _ = run("verify --json --max-iter 5 heart")
    assert (status, json.loads(out)["outcome"]) == (4, "inconclusive")
    plant(monkeypatch, lambda *given: replace(sound_solve(*given), rho=(0.4,)))
    assert run("verify -q heart") == (3, "", "")


def test_certify_a_file_of_alpha(run):
    data = refsvm.read_data("heart")
    solution = refsvm.train(data.X, data.y, C=2).solutions[0]
    np.savetxt("column", solution.alpha, header="alpha", encoding="utf-8-sig", newline="\r\n")
    np.savetxt("row", [solution.alpha], delimiter=", ")
    assert run(f"certify heart -c 2 --alpha column --b {-solution.rho}")[0] == 0
    status, out, _ = run(f"certify heart -c 2 --alpha row --rho {solution.rho} --json")
    assert (status, json.loads(out)["n_sv"]) == (0, solution.n_sv)
    status, out, _ = run(f"certify heart -c 2 --alpha row --b {solution.rho}")
    assert status == 3
    assert "b for rho" in out
    assert "counted from 1" in out


def test_a_table_with_its_own_model(run, tmp_path):
    random = np.random.default_rng(0)
    rows = [f"{'xyz'[i % 3]},{random.normal(i % 3):.3f},{'uv'[i % 2]}" for i in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["kind,size,shape", *rows]))
    flags = "--label kind --positive x --scale standard -c 4 --class-weight balanced"
    assert run(f"train {flags} t.csv t.npz")[0] == 0
    assert run(f"verify {flags} t.csv")[0] == 0
    assert run("certify t.csv --model t.npz")[0] == 0
    assert run(f"certify {flags} t.csv --model t.npz")[0] == 0
    assert run("certify -c 5 t.csv --model t.npz")[0] == 3


def test_a_precomputed_file_with_serial_numbers_out_of_order(run, tmp_path):
    data = refsvm.read_data("heart")
    X, y = data.X.toarray()[:40], data.y
    lines = [
        f"{y[i]:g} 0:{i + 1} " + " ".join(f"{j}:{k:.17g}" for j, k in enumerate(X @ X[i], 1))
        for i in reversed(range(40))
    ]
    (tmp_path / "gram").write_text("\n".join(lines))
    assert run("train -t 4 gram gram.model")[0] == 0
    assert run("certify --model gram.model gram")[0] == 0
    assert run("verify -t 4 gram")[0] == 0


@pytest.mark.parametrize(
    ("flags", "content", "status", "message"),
    [
        ("", "", 2, "either --model FILE, or --alpha"),
        ("--model a --b 1", "", 2, "holds its own bias"),
        ("--alpha a --b 1", "0\n1\nnan\n", 1, "a, line 3: 'nan' is not a finite number"),
        ("--alpha a --b 1", "\n", 1, "holds no numbers"),
        ("--alpha a --b 1", "0 1", 1, "each of the 270 rows"),
    ],
)
def test_certify_errors_are_one_line(run, tmp_path, flags, content, status, message):
    (tmp_path / "a").write_text(content)
    result, _, error = run(f"certify heart {flags}")
    assert (result, error.count("\n")) == (status, 1)
    assert message in error
