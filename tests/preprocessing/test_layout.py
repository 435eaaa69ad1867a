import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import refsvm
from refsvm import InputError
from refsvm.io.libsvm_data import parse_libsvm
from refsvm.preprocessing.pipeline import apply_steps
from refsvm.records.steps import Layout, Scaling


def rows(text):
    return parse_libsvm(text.encode(), "rows")[0]


def test_no_step_copies_nothing(fit, X):
    steps = fit(X)
    assert steps.rows is X
    assert steps(X) is X


def test_bare_arrays_must_match(fit, X):
    with pytest.raises(InputError, match=r"expected shape is \(3, 5\), not \(3, 4\)"):
        fit(X)(X[:3, :4])
    with pytest.raises(InputError, match=r"\(n, n_train\) is \(3, 40\)"):
        fit(X @ X.T, kernel="precomputed")(X[:3])


def test_a_least_width_takes_wider_arrays(X):
    assert apply_steps((Layout(3, 1, exact=False),), X) is X
    with pytest.raises(InputError, match="or wider"):
        apply_steps((Layout(6, 1, exact=False),), X)


@pytest.mark.parametrize("keywords", [{"scale": "standard"}, {"pca": 1}])
def test_kernels_without_columns_take_no_steps(fit, keywords):
    for X, kernel in ((np.eye(2) * 5, "precomputed"), (["ab", "cd"], refsvm.Spectrum())):
        assert_array_equal(fit(X, kernel=kernel, scale="auto").rows, X)
        with pytest.raises(InputError, match="cannot apply"):
            fit(X, kernel=kernel, **keywords)


def test_an_index_is_the_same_feature_in_every_file(fit):
    assert_array_equal(fit(rows("1 0:1 1:2 2:3"))(rows("1 1:2")), [[0, 2, 0]])
    assert_array_equal(
        fit(rows("1 1:1 2:2"))(rows("1 0:7 1:2\n1 3:4")), [[2, 0, 0, 7], [0, 0, 4, 0]]
    )


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize(
    "keywords", [{}, {"pca": 2}, *({"scale": s} for s in ("standard", "minmax", "maxabs", "auto"))]
)
def test_an_unseen_index_is_a_column_of_zeros(keywords, kernel):
    training, y = rows("1 1:1 2:5\n1 1:2\n1 1:4 2:1\n1 2:3"), [0, 0, 1, 1]
    queries = rows("1 0:0.5 1:2\n1 2:1 4:1.5\n1")
    keywords = {**keywords, "kernel": kernel, "gamma": 0.3, "tol": 1e-9}
    padded = refsvm.train(np.pad(np.asarray(training), ((0, 0), (1, 2))), y, **keywords)
    assert_allclose(
        refsvm.train(training, y, **keywords).decision_function(queries),
        padded.decision_function(np.asarray(queries)),
        atol=1e-6,
    )


def test_arrays_frames_and_files_mix(fit):
    array = np.array([[1.0, 0], [3, 4]])
    forms = [array, pd.DataFrame(array, columns=["a", "b"]), rows("1 1:1\n1 1:3 2:4")]
    for training in forms:
        for new in forms:
            assert_array_equal(
                fit(training, scale="minmax", kernel="poly")(new), [[-1, -1], [1, 1]]
            )
    with pytest.raises(InputError, match="index 0"):
        fit(array)(rows("1 0:1 1:2"))
    with pytest.raises(InputError, match="column 'b': 'x' is not a finite number"):
        fit(array)(pd.DataFrame({"a": [1], "b": ["x"]}))
    with pytest.raises(InputError, match="predicts tables"):
        fit(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}))(forms[2])


def test_steps_that_disagree_are_refused(X):
    one = np.ones(1)
    with pytest.raises(InputError, match="one number for each"):
        Scaling("", np.array([0, 1]), one, one, one)
    with pytest.raises(InputError, match="do not fit together"):
        apply_steps((Layout(5), Scaling("", np.array([5]), one, one, one)), X)
