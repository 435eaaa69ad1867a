"""LIBSVM's text for data, as people save it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import refsvm
from refsvm import InputError
from refsvm.io.libsvm_data import format_rows, kernel_matrix, parse_libsvm
from refsvm.records.rows import SparseRows

CLEAN = b"1 1:0.5 3:-2\n-1 2:0.001\n"


def rows_of(text):
    return parse_libsvm(text, "data")[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b" ", b"\t"),
        CLEAN.replace(b" ", b"  "),
        b"\n" + CLEAN.replace(b"\n", b"\n \n"),
        b"# title\n" + CLEAN.replace(b"\n", b" # note 9:9\n"),
        CLEAN.rstrip(),
        b"+1 3:-2 1:.5\n-1.0 2:1e-3\n",
    ],
)
def test_harmless_differences_read_as_the_clean_file(text):
    rows, y = parse_libsvm(text, "data")
    assert_array_equal(rows.toarray(), [[0.5, 0, -2], [0, 0.001, 0]])
    assert_array_equal(rows.columns, [0, 2, 1])
    assert_array_equal(y, [1, -1])


def test_a_line_with_only_a_label_is_the_zero_vector():
    assert_array_equal(rows_of(b"1\n2 2:1\n3\n").toarray(), [[0, 0], [0, 1], [0, 0]])


@pytest.mark.parametrize("text", [b"", b"\n\n", b"# nothing\n"])
def test_a_file_without_rows_is_refused(text):
    with pytest.raises(InputError, match="data has no rows"):
        rows_of(text)


def test_an_index_is_the_same_feature_in_every_file():
    training, y = parse_libsvm(b"1 0:1 1:2\n-1 0:1 1:-2\n", "train")
    model = refsvm.train(training, y, kernel="linear")
    assert_allclose(model.decision_function(rows_of(b"1 1:2\n")), [1])


def test_a_huge_index_costs_only_its_value():
    rows = rows_of(b"1 2000000000:1\n")
    assert (rows.shape, rows.columns.tolist()) == ((1, 2_000_000_000), [1_999_999_999])


def test_written_rows_read_back_exactly():
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 6)) * 10.0 ** random.integers(-300, 300, (30, 6))
    X[random.random(X.shape) < 0.5], X[3], X[4] = 0, 0, [1, 10, 100, 1e16, 1e22, -1]
    y = np.append(random.normal(size=29), 0)
    rows, labels = parse_libsvm(format_rows(y[:, None], SparseRows.from_dense(X)), "data")
    assert_array_equal(rows.toarray(), X)
    assert_array_equal(labels, y)


def test_serial_numbers_choose_the_columns_of_a_training_kernel():
    rows = rows_of(b"1 0:3 1:31 2:0 3:33\n2 0:1 1:11 2:12 3:31\n")
    assert_array_equal(kernel_matrix(rows, training=True), [[33, 31], [31, 11]])
    assert_array_equal(kernel_matrix(rows), [[31, 0, 33], [11, 12, 31]])
    assert_array_equal(kernel_matrix(rows_of(b"1 1:5 2:6\n")), [[5, 6]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"1 1:1 2:0\n2 1:0 2:1\n", "must start with 0:N.*row 1"),
        (b"1 0:1 1:1 2:0\n2 0:3 1:0 2:1\n", "from 1 to 2.*row 2"),
        (b"1 0:1.5 1:1 2:0\n2 0:2 1:0 2:1\n", "must start with 0:N.*row 1"),
        (b"1 0:1 1:1 2:0\n2 0:2 2:1\n", "all 2 values, zeros too, but row 2 has 1"),
    ],
)
def test_a_faulty_kernel_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        kernel_matrix(rows_of(text), training=True)
