"""Every form of the same rows gives the same model, and each kernel takes its own form."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import refsvm
from refsvm import InputError
from refsvm.records.rows import SparseRows
from tests.agreement.problems import FORMULATIONS, laplacian, make_problem

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).integers(0, 4, size=(30, 5)).astype(float)
y = X[:, 0] + X[:, 1] > 3


def read_only(array):
    array.flags.writeable = False
    return array


def untidy_csr(index_type):
    """Each value is split in two entries, and each row's entries descend."""
    values = np.repeat(X[:, ::-1].ravel() / 2, 2)
    columns = np.tile(np.repeat(np.arange(5)[::-1], 2), len(X)).astype(index_type)
    return sparse.csr_array((values, columns, np.arange(0, 301, 10, dtype=index_type)), X.shape)


FORMS = {
    "lists": X.tolist,
    "float16": lambda: X.astype(np.float16),
    "float32": lambda: X.astype(np.float32),
    "long double": lambda: X.astype(np.longdouble),
    "uint8": lambda: X.astype(np.uint8),
    "big-endian": lambda: X.astype(">f8"),
    "objects": lambda: X.astype(object),
    "column-major": lambda: np.asfortranarray(X),
    "strided": lambda: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda: X[::-1].copy()[::-1],
    "unaligned": lambda: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    "read-only": lambda: read_only(X.copy()),
    "nothing masked": lambda: np.ma.masked_array(X),
    "frame": lambda: pd.DataFrame(X, columns=list("abcde")),
    "csr matrix": lambda: sparse.csr_matrix(X.astype(np.float32)),
    "csc": lambda: sparse.csc_array(X.astype(np.int8)),
    "coo": lambda: untidy_csr(np.int32).tocoo(),
    "lil": lambda: sparse.lil_array(X),
    "unsorted and duplicate": lambda: untidy_csr(np.int32),
    "64-bit indices": lambda: untidy_csr(np.int64),
}


def contents(rows):
    is_compressed = hasattr(rows, "indptr")
    parts = (rows.data, rows.indices, rows.indptr) if is_compressed else (rows,)
    return [(p.toarray() if sparse.issparse(p) else np.asarray(p)).tolist() for p in parts]


@pytest.mark.parametrize("scale", [None, "standard"])
@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_rows_changes_nothing_and_is_not_changed(train, form, scale):
    rows, keywords = FORMS[form](), {"tol": 1e-10, "scale": scale}
    before, expected = contents(rows), train(X, y, **keywords)
    model = train(rows, read_only(y.copy()), sample_weight=read_only(np.ones(30)), **keywords)
    for fitted, queries in (model, rows), (model, X), (expected, rows):
        assert_allclose(fitted.decision_function(queries), expected.decision_function(X), atol=1e-8)
    assert contents(rows) == before


def test_a_model_does_not_depend_on_the_callers_arrays():
    rows, labels = X.copy(), y.copy()
    model = refsvm.train(rows, labels)
    rows[:], labels[:] = 0, False
    assert_array_equal(model.predict(X), refsvm.train(X, y).predict(X))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "chi2", "intersection", "callable"])
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_sparse_equals_dense(svm_type, kernel):
    rows, targets, keywords = make_problem(svm_type, kernel, "sparse")
    first, second = (refsvm.train(r, targets, tol=1e-9, **keywords) for r in (rows, rows.toarray()))
    assert_allclose(first.decision_function(rows), second.decision_function(rows), atol=1e-6)


@pytest.mark.parametrize("selection", [slice(3, 9), slice(25, 99), slice(9, 3), slice(None, 4, -2)])
def test_sparse_rows_are_sliced_like_an_array(selection):
    assert_array_equal(SparseRows.from_dense(X)[selection].toarray(), X[selection])


@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_a_callable_and_its_matrix_give_one_model(train, svm_type):
    rows, targets, keywords = make_problem(svm_type, "callable", classes=3)
    weights = np.arange(30) % 5 != 0
    called = train(rows[:30], targets[:30], sample_weight=weights, **keywords)
    K, keywords["kernel"] = laplacian(rows, rows[:30]), "precomputed"
    for form in (np.asarray, sparse.csr_array, pd.DataFrame, lambda K: K.astype(object)):
        twin = train(form(K[:30]), targets[:30], sample_weight=weights, **keywords)
        assert_allclose(twin.decision_function(form(K)), called.decision_function(rows), atol=1e-12)


def test_a_precomputed_test_kernel_needs_a_column_for_each_training_row(train):
    model = train(X @ X.T, y, kernel="precomputed")
    with pytest.raises(InputError, match=r"is \(4, 30\), but X has shape \(4, 5\)"):
        model.predict(X[:4])


def test_a_matrix_that_is_nearly_symmetric_counts_as_its_symmetric_part():
    K, labels, keywords = make_problem("c_svc", "precomputed")
    K += 1e-7 * np.random.default_rng(0).normal(size=K.shape)
    before = K.copy()
    assert refsvm.verify(K, labels, **keywords).ok
    model, twin = (refsvm.train(each, labels, **keywords) for each in (K, (K + K.T) / 2))
    assert_array_equal(model.solutions[0].coef, twin.solutions[0].coef)
    assert_array_equal(K, before)


def test_a_callable_takes_strings():
    def shared_letters(left, right):
        return [[len(set(a) & set(b)) for b in right] for a in left]

    model = refsvm.train(["ab", "abc", "xy", "xyz"], [0, 0, 1, 1], kernel=shared_letters)
    assert model.predict(["cab", "zyx"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda A, B: (A * B).sum(), r"shape \(30, 30\), not \(\)"),
        (lambda A, B: A @ B.T * np.nan, "NaN or infinity"),
        (lambda A, B: A @ B.T * 1j, "real numbers"),
        (lambda A, B: np.tril(A @ B.T), "symmetric"),
    ],
)
def test_a_faulty_callable_is_named(function, message):
    with pytest.raises(InputError, match=message):
        refsvm.train(X, y, kernel=function)


@pytest.mark.parametrize("kernel", [refsvm.Spectrum(3), refsvm.Subsequence(3)], ids=str)
def test_strings_may_be_short_and_in_any_script(train, kernel):
    strings = ["", "ab", "日本語です", "日本語かな", "🙂🙂🙂a", "b🙂🙂🙂"]
    labels = [0, 0, 1, 1, 2, 2]
    for form in (list, tuple, np.array, pd.Series):
        model = train(form(strings), labels, kernel=kernel, C=10)
        assert model.predict(form(["a", "日本語で", "🙂🙂🙂🙂"])).tolist() == [0, 1, 2]
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("kernel", [refsvm.Spectrum(5), refsvm.Subsequence(5)], ids=str)
def test_a_string_kernel_finds_promoters(data_file, kernel):
    data = refsvm.read_data(data_file("promoters.tsv"), text=2)
    assert refsvm.cross_validate(data.X, data.y, kernel=kernel, C=10).score > 0.88
