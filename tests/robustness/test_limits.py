"""Past each stated limit, the refusal names the limit and comes before the memory is spent."""

import gzip
import itertools
import os
import re
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, eye_array

import refsvm
from refsvm.records import limits
from tests.robustness.processes import in_new_process, memory_cap, needs_linux, outcome

SPARE_BYTES = 400_000_000
PACKED_MEGABYTE = gzip.compress(bytes(10**6))
X, Y, AXIS = [[0.0], [1.0]], [0, 1], range(1, 400)


def written(name, content):
    Path(name).write_bytes(content)
    return name


def huge_file():
    os.truncate(
        written("huge", b"1 1:1\n"), limits.MAX_FILE_BYTES + 1
    )  # a hole, which takes no disk
    return "huge"


def read_packed_zeros(megabytes):
    refsvm.read_data(written("zeros.gz", PACKED_MEGABYTE * megabytes))


def model_that_claims(classes, vectors):
    header = f"svm_type c_svc\nkernel_type linear\nnr_class {classes}\ntotal_sv {vectors}\n"
    return written("model", f"{header}rho 0\nlabel 1 2\nnr_sv 1 1\nSV\n1 1:1\n-1 1:2\n".encode())


def model_with_long_description():
    np.savez("model.npz", description=np.zeros(limits.MAX_DESCRIPTION_BYTES + 1, np.uint8))
    return "model.npz"


def train_on_shape(rows, width, **keywords):
    refsvm.train(np.broadcast_to(1.0, (rows, width)), svm_type="one_class", **keywords)


def train_on_diagonal(size, **keywords):
    refsvm.train(eye_array(size, format="csr"), svm_type="one_class", **keywords)


def train_on_file(name, content, **keywords):
    data = refsvm.read_data(written(name, content), **keywords)
    refsvm.train(data.X, data.y)


def train_on_string(kernel, length):
    refsvm.train(["a" * length, "b"], Y, kernel=kernel)


def many_categories():
    return b"kind,label\n" + b"".join(b"k%d,%d\n" % (i // 10, i % 2) for i in range(60_000))


def one_long_label():
    return b"x,label\n1," + b"a" * 100_000 + b"\n" + b"1,b\n" * 6000


# Each limit, and calls that go past it.
ATTEMPTS = [
    (limits.MAX_ROWS, lambda: train_on_shape(limits.MAX_ROWS + 1, 100)),
    (limits.MAX_ROWS, lambda: refsvm.load_model(model_that_claims(2, 10**12))),
    (limits.MAX_FEATURES, lambda: train_on_shape(2, limits.MAX_FEATURES + 1)),
    (limits.MAX_FEATURES, lambda: refsvm.train(csr_array((2, 2**40)), Y)),
    (limits.MAX_FEATURES, lambda: train_on_file("wide", b"1 1:1\n2 3000000000:1\n")),
    (limits.MAX_CLASSES, lambda: refsvm.train(np.ones((1001, 1)), np.arange(1001))),
    (limits.MAX_CLASSES, lambda: refsvm.load_model(model_that_claims(10**6, 2))),
    (limits.MAX_STRING_LENGTH, lambda: train_on_string(refsvm.Spectrum(), 10**7 + 1)),
    (limits.MAX_SUBSEQUENCE_STRING_LENGTH, lambda: train_on_string(refsvm.Subsequence(), 10_001)),
    (limits.MAX_PATTERN_LENGTH, lambda: refsvm.Spectrum(101)),
    (limits.MAX_PATTERN_LENGTH, lambda: refsvm.Subsequence(101)),
    (limits.MAX_DEGREE, lambda: refsvm.train(X, Y, kernel="poly", degree=1001)),
    (limits.MAX_CALLABLE_ROWS, lambda: train_on_shape(20_001, 1, kernel=np.inner)),
    (limits.MAX_DENSE_VALUES, lambda: train_on_diagonal(20_000, scale="minmax", kernel="poly")),
    (limits.MAX_DENSE_VALUES, lambda: train_on_diagonal(20_000, pca=0.9)),
    (limits.MAX_DENSE_VALUES, lambda: train_on_diagonal(20_000, kernel="precomputed")),
    (limits.MAX_DENSE_VALUES, lambda: refsvm.pca(eye_array(20_000))),
    (limits.MAX_DENSE_VALUES, lambda: train_on_file("kinds.csv", many_categories())),
    (2 * limits.MAX_DENSE_VALUES, lambda: train_on_file("labels.csv", one_long_label())),
    (limits.MAX_GRID_CELLS, lambda: refsvm.grid_search(X, Y, {"C": itertools.count(1)})),
    (limits.MAX_GRID_CELLS, lambda: refsvm.grid_search(X, Y, {"C": AXIS, "gamma": AXIS})),
    (limits.MAX_GRID_CELLS, lambda: refsvm.powers_of_two(0, 1, 1e-12)),
    (limits.MAX_THREADS, lambda: refsvm.train(X, Y, n_jobs=limits.MAX_THREADS + 1)),
    (limits.MAX_COLUMNS, lambda: train_on_file("wide.csv", b"1," * 10**6 + b"1\n")),
    (limits.MAX_FILE_BYTES, lambda: refsvm.read_data(huge_file())),
    (limits.UNPACKED_ALLOWANCE, lambda: read_packed_zeros(2000)),
    (limits.MAX_PACKING_RATIO * len(PACKED_MEGABYTE) * 2700, lambda: read_packed_zeros(2700)),
    (limits.MAX_DESCRIPTION_BYTES, lambda: refsvm.load_model(model_with_long_description())),
]  # fmt: skip


def attempt_each(folder):
    os.chdir(folder)
    return [outcome(memory_cap(SPARE_BYTES)(attempt)) for _, attempt in ATTEMPTS]


@needs_linux
def test_each_limit_under_a_memory_cap(tmp_path):
    outcomes = in_new_process(attempt_each, str(tmp_path))
    unclear = [
        f"attempt {index}, past {limit:,}, gave {text}"
        for index, ((limit, _), text) in enumerate(zip(ATTEMPTS, outcomes, strict=True))
        if not re.match(rf"InputError: .*\b({limit}|{limit:,})\b", text)
    ]
    assert not unclear, "\n".join(unclear)


def train_within_the_limits(folder):
    os.chdir(folder)
    with memory_cap(SPARE_BYTES):
        return [
            outcome(lambda: train_on_file("wide", b"1 2000000000:1\n-1 1:1\n")),
            outcome(lambda: refsvm.train(X, Y, n_jobs=limits.MAX_THREADS, cache_size=10**6)),
            outcome(lambda: refsvm.train(X, Y, kernel="poly", degree=limits.MAX_DEGREE)),
            outcome(lambda: train_on_string(refsvm.Spectrum(limits.MAX_PATTERN_LENGTH), 10**5)),
        ]


@needs_linux
def test_memory_follows_the_data_and_not_the_limits(tmp_path):
    assert in_new_process(train_within_the_limits, str(tmp_path)) == ["no error"] * 4


def test_every_limit_is_tried_and_documented():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    attempts = Path(__file__).read_text(encoding="utf-8")
    for name in filter(str.isupper, vars(limits)):
        assert f"    (limits.{name}" in attempts and f" {getattr(limits, name):,} " in page, name
