"""`refsvm.svmutil` returns what LIBSVM's Python interface returns."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix

from refsvm import InputError, svmutil

RANDOM = np.random.default_rng(0)
CODES = np.arange(60) % 3
X = ((RANDOM.normal(size=(60, 3)) / 2 + np.eye(3)[CODES]) * (RANDOM.random((60, 3)) < 0.9)).round(4)
Y = np.array([4.0, -1, 2])[CODES].tolist()
DICTIONARIES = [{j + 1: v for j, v in reversed(list(enumerate(row))) if v} for row in X.tolist()]
QUERIES = (X[::-1] + 0.1).tolist()
TIGHT = " -q -e 1e-7"


@pytest.fixture(scope="module")
def libsvm():
    return pytest.importorskip("libsvm.svmutil")


def labels_for(flags):
    """LIBSVM's own svm_predict overruns a buffer for nu-SVC with more than two classes."""
    return np.sign(Y).tolist() if "-s 1" in flags else Y


def assert_same_results(ours, theirs, tolerance):
    assert [type(part) for part in ours] == [list, tuple, list]
    for our_part, their_part in zip(ours, theirs, strict=True):
        assert np.shape(our_part) == np.shape(their_part)
        assert_allclose(our_part, their_part, atol=tolerance)


@pytest.mark.parametrize("flags", ["-c 4 -w-1 2", "-s 1 -t 1 -r 1", "-s 2", "-s 3 -t 0", "-s 4"])
def test_models_and_predictions_match(libsvm, flags):
    y = labels_for(flags)
    ours, theirs = (each.svm_train(y, DICTIONARIES, flags + TIGHT) for each in (svmutil, libsvm))
    for getter in (
        "get_svm_type", "get_nr_class", "get_labels", "get_nr_sv", "get_sv_indices", "get_SV",
        "is_probability_model", "get_svr_probability",
    ):  # fmt: skip
        assert getattr(ours, getter)() == getattr(theirs, getter)()
    assert_allclose(ours.get_sv_coef(), theirs.get_sv_coef(), atol=2e-3)
    assert_allclose(ours.rho, theirs.rho[: len(ours.rho)], atol=1e-4)
    assert_same_results(
        svmutil.svm_predict(Y, QUERIES, ours), libsvm.svm_predict(Y, QUERIES, theirs), 1e-3
    )


@pytest.mark.parametrize("svm_type", range(5))
def test_saved_models_go_both_ways(libsvm, tmp_path, svm_type):
    path, training = str(tmp_path / "model"), f"-s {svm_type} -b 1 -q"
    for writer in (svmutil, libsvm):
        writer.svm_save_model(path, writer.svm_train(labels_for(training), X, training))
        ours, theirs = svmutil.svm_load_model(path), libsvm.svm_load_model(path)
        assert ours.get_sv_coef() == theirs.get_sv_coef()
        assert ours.get_svr_probability() == theirs.get_svr_probability()
        for flags in ("-q", "-b 1 -q"):
            our_results = svmutil.svm_predict(Y, QUERIES, ours, flags)
            assert_same_results(our_results, libsvm.svm_predict(Y, QUERIES, theirs, flags), 1e-9)


def decisions(model, rows=QUERIES):
    return svmutil.svm_predict([], rows, model, "-q")[2]


@pytest.mark.parametrize("x", [X, X.tolist(), tuple(X), csr_matrix(X)])
def test_every_form_of_rows_gives_the_same_model(x):
    expected = decisions(svmutil.svm_train(Y, DICTIONARIES, TIGHT), DICTIONARIES)
    problem, parameter = svmutil.svm_problem(Y, x), svmutil.svm_parameter(TIGHT)
    assert (problem.l, problem.n) == (60, 3)
    assert_allclose(decisions(svmutil.svm_train(problem, parameter), x), expected, atol=1e-6)


def test_a_precomputed_kernel_equals_the_linear_one():
    order = RANDOM.permutation(60)
    K = np.column_stack((np.arange(1, 61), X @ X.T))
    model = svmutil.svm_train(np.array(Y)[order], K[order].tolist(), "-t 4" + TIGHT)
    linear = svmutil.svm_train(np.array(Y)[order], X[order], "-t 0" + TIGHT)
    assert model.get_sv_indices() == linear.get_sv_indices()
    assert model.get_SV()[0] == {0: order[model.get_sv_indices()[0] - 1] + 1}
    assert_allclose(decisions(model, K), decisions(linear, X), atol=1e-5)


def test_a_parameter_can_be_changed_after_parsing():
    parameter = svmutil.svm_parameter("-q -w2 3")
    parameter.kernel_type, parameter.C, parameter.gamma = svmutil.kernel_names.POLY, 8, 2
    expected = svmutil.svm_train(Y, X, ["-q", "-t", 1, "-c", 8, "-g", 2, "-w2", 3])
    assert decisions(svmutil.svm_train(Y, X, parameter)) == decisions(expected)


@pytest.mark.parametrize("flags", ["-v 60 -c 4", "-v 99 -s 3"])
def test_cross_validation_returns_the_score(libsvm, flags):
    ours, theirs = (each.svm_train(Y, X, flags + TIGHT) for each in (svmutil, libsvm))
    assert ours == pytest.approx(theirs, 1e-5)


def test_only_quiet_calls_print_nothing(capsys):
    svmutil.svm_predict(Y, X, svmutil.svm_train(Y, X, "-q"), "-q")
    assert capsys.readouterr().out == ""
    svmutil.svm_predict(Y, X, svmutil.svm_train(Y, X))
    lines = capsys.readouterr().out.splitlines()
    assert lines[-2].startswith("Total nSV = ") and lines[-1].endswith("/60) (classification)")


def test_reading_a_problem(tmp_path):
    (tmp_path / "data").write_text(text := "1 1:0.5 3:0\n-1 2:2\n")
    expected = ([1, -1], [{1: 0.5, 3: 0}, {2: 2}])
    assert svmutil.svm_read_problem(tmp_path / "data") == expected
    assert svmutil.svm_read_problem(io.StringIO(text)) == expected
    y, x = svmutil.svm_read_problem(tmp_path / "data", return_scipy=True)
    assert_array_equal(np.column_stack((y, x.toarray())), [[1, 0.5, 0, 0], [-1, 0, 2, 0]])


def test_evaluations():
    assert svmutil.evaluations([1, 2, 3], [1, 2, 4]) == pytest.approx((200 / 3, 1 / 3, 27 / 28))
    assert np.isnan(svmutil.evaluations([1, 2, 3], [0.1, 0.1, 0.1])[2])


@pytest.mark.parametrize(
    ("y", "x", "flags", "message"),
    [
        ([1, 2], [{1: 1}], "", "1 rows, but y has shape"),
        ([1, 2], [{1: 1}, {-1: 1}], "", "the index -1"),
        ([1, 2], [{1: 1}, {1.5: 1}], "", "the index 1.5"),
        ([1, 2], [{1: 1}, {1: np.nan}], "", "no NaN"),
        ([1, 2], [1, 2], "", "x must be a list of rows"),
        ([1, 2], [[1], [2]], "-z 1", "there is no flag -z"),
    ],
)
def test_bad_input_is_named(y, x, flags, message):
    with pytest.raises(InputError, match=message):
        svmutil.svm_train(y, x, flags)
