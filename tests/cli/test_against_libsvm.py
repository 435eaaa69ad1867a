"""Files and result lines go both ways between refsvm and LIBSVM's own programs."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

HEART_LOG = """optimization finished, #iter = 162
nu = 0.431029
obj = -100.87728, rho = 0.424462
nSV = 132, nBSV = 107
Total nSV = 132
Model written to heart_scale.model
"""


@pytest.mark.parametrize("solver", ["native", "reference"])
def test_the_log_of_heart_scale(command, data_file, solver):
    out = command("train --solver", solver, data_file("heart_scale")).out
    last_digit = out.index(", rho") - 1  # LIBSVM rounds kernel values to float32
    assert out[:last_digit] + out[last_digit + 1 :] == HEART_LOG
    assert Path("heart_scale.model").read_text().startswith("svm_type c_svc\n")


def write_data(path, seed, labels=(5, -3, 8, 2)):
    """Four overlapping classes whose labels first appear unsorted."""
    random = np.random.default_rng(seed)
    codes = np.arange(80) % len(labels)
    X = (random.normal(size=(80, 4)) / 2 + np.eye(4)[codes]) * (random.random((80, 4)) < 0.9)
    lines = (
        " ".join([str(labels[code]), *(f"{j + 1}:{v:.4f}" for j, v in enumerate(row) if v)])
        for code, row in zip(codes, X, strict=True)
    )
    Path(path).write_text("\n".join([*lines, ""]))
    return X, np.array(labels)[codes]


def assert_same_predictions(command, libsvm_tool, flags, model):
    ours = command("predict", flags, "test", model, "ours").out
    assert ours == libsvm_tool("svm-predict", flags, "test", model, "theirs")
    lines = [Path(name).read_text().splitlines() for name in ("ours", "theirs")]
    if lines[1][0].startswith("labels"):
        assert lines[0].pop(0) == lines[1].pop(0)
    assert_allclose(*map(np.loadtxt, lines), rtol=0, atol=2e-6 if flags else 1e-10)


TRAINING_FLAGS = (
    "-s 0 -c 4 -w-3 2", "-s 0 -t 0", "-s 1 -n 0.3 -t 1 -d 2 -r 1", "-s 3 -t 3 -r -0.5 -g 0.1",
    "-s 4 -g 0 -h 0 -m 50",
)  # fmt: skip


# One-class probabilities came after LIBSVM 3.24, so they have a test of their own.
@pytest.mark.parametrize(
    ("flags", "probability"), [*product(TRAINING_FLAGS, ["", "-b 1"]), ("-s 2 -n 0.2", "")]
)
def test_models_go_both_ways(command, libsvm_tool, flags, probability):
    write_data("train", 0)
    write_data("test", 1)
    command("train -e 1e-7", flags, probability, "train our.model")
    libsvm_tool("svm-train -e 1e-7", flags, probability, "train their.model")
    for model in ("our.model", "their.model"):
        for predicting in {"", probability}:
            assert_same_predictions(command, libsvm_tool, predicting, model)
    ours, theirs = (header(name) for name in ("our.model", "their.model"))
    assert list(ours) == list(theirs)
    for key in ours.keys() & {"gamma", "rho", "label", "nr_sv"}:
        assert_allclose(np.float64(ours[key]), np.float64(theirs[key]), atol=1e-3)


def header(path):
    lines = Path(path).read_text().partition("\nSV\n")[0].splitlines()
    return {key: values for key, *values in map(str.split, lines)}


@pytest.mark.parametrize("labels", [(-1, 1), (0, 1), (2, 1)])
def test_two_classes_get_libsvms_order_and_signs(command, libsvm_tool, labels):
    write_data("test", 0, labels)
    log = command("train -e 1e-7 -b 1 test our.model").out
    libsvm_tool("svm-train -e 1e-7 test their.model")
    assert header("our.model")["label"] == header("their.model")["label"]
    rho = float(log.split("rho = ")[1].split()[0])
    assert rho == pytest.approx(float(header("their.model")["rho"][0]), abs=1e-5)
    assert_same_predictions(command, libsvm_tool, "-b 1", "our.model")


def test_one_class_probabilities_go_both_ways(command):
    libsvm = pytest.importorskip("libsvm.svmutil")
    write_data("train", 0)
    write_data("test", 1)
    command("train -s 2 -b 1 train our.model")
    their_model = libsvm.svm_train(*libsvm.svm_read_problem("train"), "-s 2 -b 1 -q")
    libsvm.svm_save_model("their.model", their_model)
    for model in ("our.model", "their.model"):
        command("predict -b 1 test", model, "ours")
        loaded = libsvm.svm_load_model(model)
        labels, _, values = libsvm.svm_predict(*libsvm.svm_read_problem("test"), loaded, "-b 1 -q")
        assert Path("ours").read_text().startswith("label normal outlier\n")
        assert_allclose(np.loadtxt("ours", skiprows=1), np.column_stack((labels, values)))


@pytest.mark.parametrize("probability", ["", "-b 1"])
def test_libsvms_model_of_a_single_class(command, libsvm_tool, probability):
    write_data("train", 0, labels=(7,))
    write_data("test", 1, labels=(7, 8))
    libsvm_tool("svm-train", probability, "train model")
    assert_same_predictions(command, libsvm_tool, probability, "model")


def test_precomputed_kernels_go_by_serial_numbers(command, libsvm_tool):
    X, y = write_data("train", 0)
    subset = np.random.default_rng(0).permutation(80)[:50]
    for name, rows in (("train", subset), ("test", range(80))):
        values = (" ".join(f"{j + 1}:{v}" for j, v in enumerate(X @ X[i])) for i in rows)
        lines = (f"{y[i]} 0:{i + 1} {text}\n" for i, text in zip(rows, values, strict=True))
        Path(name).write_text("".join(lines))
    libsvm_tool("svm-train -t 4 -e 1e-6 train their.model")
    command("train -t 4 -e 1e-6 train our.model")
    command("train -t 4 -e 1e-6 train our.npz")
    command("predict test our.npz from_npz")
    for model in ("our.model", "their.model"):
        assert_same_predictions(command, libsvm_tool, "", model)
        assert_array_equal(np.loadtxt("from_npz"), np.loadtxt("theirs"))
    Path("short").write_text("1 0:1 1:1 2:0\n")
    assert "(1, 80)" in command("predict short our.npz out", status=1).err


@pytest.mark.parametrize("flags", ["-c 2", "-s 3"])
def test_leave_one_out_prints_libsvms_lines(command, libsvm_tool, flags):
    write_data("train", 0)
    ours = command("train -q -v 80 -e 1e-7", flags, "train").out.splitlines()
    theirs = libsvm_tool("svm-train -q -v 80 -e 1e-7", flags, "train").splitlines()
    for pair in zip(ours, theirs, strict=True):
        (title, value), (their_title, their_value) = (line.split(" = ") for line in pair)
        assert title == their_title and value.endswith("%") == their_value.endswith("%")
        assert float(value.rstrip("%")) == pytest.approx(float(their_value.rstrip("%")), 1e-4)
    assert [path.name for path in Path().iterdir()] == ["train"]


@pytest.mark.parametrize("flags", ["", "-l 0", "-l -2.5 -u -25e-2 -y -1 1"])
def test_scaling_matches_to_the_byte(command, libsvm_tool, flags):
    Path("train").write_text("3 1:2 2:7 4:-1 6:1e-3\n-1.5 1:0.3 2:7 6:5\n0.1 1:9 2:7 4:-3\n")
    Path("test").write_text("9 1:-4 2:8 3:1 4:-1 9:2\n0\n")
    scaled = libsvm_tool("svm-scale", flags, "-s theirs train")
    assert command("scale", flags, "-s ours train").out == scaled
    assert Path("ours").read_text() == Path("theirs").read_text()
    result = command("scale -r theirs test")
    assert result.out == libsvm_tool("svm-scale -r ours test")
    assert "were dropped: 2, 3, 9" in result.err


def test_the_practical_guides_recipe(command, libsvm_tool, data_file):
    command("scale -l -1 -u 1 -s range -o train.gz", data_file("svmguide1"))
    test = command("scale -r range", data_file("svmguide1.t")).out
    assert test == libsvm_tool("svm-scale -r range", data_file("svmguide1.t"))
    Path("test").write_text(test)
    command("train -c 2 -g 2 train.gz model")
    assert command("predict test model out").out.startswith("Accuracy = 96.875% (3875/4000)")
