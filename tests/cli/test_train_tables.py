"""`refsvm train` and `refsvm predict` on tables."""

from pathlib import Path

import pytest

import refsvm
from refsvm.cli import train

KINDS = ["=1+1", "a,b", "très bon"]
ROWS = [(f"r{i}", ["low", "mid", "high"][i % 3], i % 2, KINDS[i % 3]) for i in range(24)]
EXPECTED = [row[3] for row in ROWS]


def write(name, columns, encoding="utf-8"):
    titles = ("id", "size", "flag", "kind")
    lines = ("\t".join(str(row[j]) for j in columns) + "\n" for row in [titles, *ROWS])
    Path(name).write_text("".join(lines), encoding)


def predictions():
    return Path("out").read_text("utf-8").splitlines()


@pytest.fixture(autouse=True)
def table(command):
    write("t.tsv", [0, 1, 2, 3])


def test_the_choices_are_printed_and_kept(command):
    out = command("train -c 9 --ignore id --ordinal size=low,mid,high --scale standard t.tsv").out
    for choice in ("column 4, 'kind'", "low < mid < high", "scaling", "written to t.tsv.npz"):
        assert choice in out
    write("shuffled.tsv", [3, 2, 1], "cp1252")
    assert "100% (24/24)" in command("predict --encoding cp1252 shuffled.tsv t.tsv.npz out").out
    assert predictions() == EXPECTED
    write("unlabelled.tsv", [2, 1])
    assert "without labels" in command("predict unlabelled.tsv t.tsv.npz out").out
    assert predictions() == EXPECTED


def test_probabilities_quote_only_labels_with_spaces(command):
    command("train -b 1 --ignore 1 t.tsv")
    command("predict -b 1 t.tsv t.tsv.npz out")
    assert predictions()[0] == 'labels =1+1 a,b "très bon"'
    assert predictions()[3].startswith('"très bon" 0.')


def test_one_class_against_the_rest(command):
    command("train --label size --positive mid --ignore id,flag t.tsv")
    assert "100% (24/24)" in command("predict t.tsv t.tsv.npz out").out
    assert predictions() == ["-1", "1", "-1"] * 8


def test_text_feeds_a_string_kernel(command):
    assert "kernel: spectrum" in command("train --text size --length 2 --ignore id t.tsv").out
    assert refsvm.load_model("t.tsv.npz").parameters.kernel == refsvm.Spectrum(2)
    command("predict t.tsv t.tsv.npz out")
    assert predictions() == EXPECTED


def test_a_table_without_labels(command):
    write("t.tsv", [1, 2])
    command("train -s 2 --label none t.tsv")
    assert refsvm.load_model("t.tsv.npz").support_vectors.shape[1] == 4
    assert "without labels" in command("predict t.tsv t.tsv.npz out").out


@pytest.mark.parametrize(
    "line",
    [
        "--ignore id t.tsv",
        "--pca 1 data",
        "--scale maxabs data",
        "-t chi2 data",
        "--positive 1 data",
    ],
)
def test_a_name_that_would_lose_something_is_refused_before_training(command, monkeypatch, line):
    Path("data").write_text("1 1:1\n2 2:1\n")
    assert command("train", line).out.endswith(".npz\n")
    monkeypatch.setattr(train, "train", None)
    assert "choose a name that ends in .npz" in command("train", line, "m.model", status=1).err
