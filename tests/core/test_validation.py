"""Bad input gets an InputError that names the cause and the place."""

import re
from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import refsvm
from refsvm import InputError, svmutil
from refsvm.records import limits
from refsvm.records.parameters import Execution, Keywords, Parameters

pytestmark = pytest.mark.filterwarnings("error")

X, y = np.array([[0.0, 1], [1, 0], [2, 2], [3, 1]]), [0, 0, 1, 1]
SPECTRUM, REGRESSION = {"kernel": refsvm.Spectrum()}, {"svm_type": "epsilon_svr"}


def with_cell(value):
    changed = X.copy()
    changed[2, 1] = value
    return changed


def huge(*shape):
    """An array that takes no memory."""
    return np.broadcast_to(0.0, shape)


@pytest.mark.parametrize(
    ("rows", "keywords", "message"),
    [
        (with_cell(np.nan), {}, r"row 2, column 1 \(counted from 0\) is nan; .*impute='mean'"),
        (with_cell(np.inf).astype("f4").T.copy().T, {}, "row 2, column 1 .* is inf$"),
        (with_cell(-np.inf), {"impute": "mean"}, "row 2, column 1 .* is -inf"),
        (sparse.csr_array(with_cell(np.nan)), {}, "row 2, column 1 .* is nan"),
        (np.ma.masked_equal(with_cell(9), 9), {}, "row 2, column 1 .* is nan"),
        (pd.DataFrame(with_cell(np.nan), columns=["a", "b"]), {}, "row 2 .*column 'b'.*missing"),
        (with_cell(-1), {"kernel": "chi2"}, "negative bin: row 2, column 1"),
        (X, {"kernel": "intersection", "scale": "standard"}, "negative bin after scaling"),
        (X[:0], {}, "no rows"),
        (X[:, :0], {}, "no features"),
        (X[:, 0], {}, r"2 dimensions.*\(4,\)"),
        (X[:, :, None], {}, r"2 dimensions.*\(4, 2, 1\)"),
        ([[1, 2], [3]], {}, "differ in length"),
        (X * 1j, {}, "real numbers"),
        (None, {}, "not NoneType"),
        ("heart_scale", {}, "use read_data"),
        (list("abcd"), {}, "need kernel=Spectrum"),
        (X, SPECTRUM, "list of strings"),
        (set("abcd"), SPECTRUM, "list of strings"),
        (["a", "b", None, "d"], SPECTRUM, r"X\[2\] is None"),
        (list("abcd"), SPECTRUM | {"scale": "standard"}, "cannot apply to strings"),
        (X, {"kernel": "precomputed"}, r"shape \(4, 4\), not \(4, 2\)"),
        (np.tri(4), {"kernel": "precomputed"}, r"symmetric, but \[0, 1\] is 0.0"),
        (np.full((4, 4), "a"), {"kernel": "precomputed"}, "'a' is not a finite number"),
        (np.full((4, 4), np.nan), {"kernel": "precomputed"}, "row 0, column 0 .* is nan$"),
        (sparse.eye_array(10**6), {"kernel": "precomputed"}, "past the limit"),
        (huge(limits.MAX_ROWS + 1, 1), {}, "rows is past the limit"),
        (huge(4, limits.MAX_FEATURES + 1), {}, "features is past the limit"),
        (["a" * 10_001] * 4, {"kernel": refsvm.Subsequence()}, r"characters in X\[0\] is past"),
    ],
)
def test_bad_rows(rows, keywords, message):
    with pytest.raises(InputError, match=message):
        refsvm.train(rows, y, **keywords)


@pytest.mark.parametrize(
    ("targets", "keywords", "message"),
    [
        (None, {}, "c_svc needs y"),
        ([0, 1], {}, r"4 rows, but y has shape \(2,\)"),
        (np.eye(4), {}, r"y has shape \(4, 4\)"),
        ([[0], [1, 1], [0], [1]], {}, "one value for each row"),
        (["a"] * 4, {}, "only one class, 'a'"),
        ([10**30] * 4, {}, r"only one class, 1e\+30"),
        ([0, 1, np.nan, 1], {}, r"y\[2\] is nan"),
        ([0, 1, None, 1], {}, r"y\[2\] is None"),
        (["a", "b", np.nan, "a"], {}, r"text, but y\[2\] is nan"),
        (["a", 1, "a", 1], {}, r"text, but y\[1\] is 1"),
        (np.ma.masked_equal([0, 1, 9, 1], 9), {}, r"y\[2\] is nan"),
        ([0, 1, np.inf, 1], REGRESSION, r"y\[2\] is inf"),
        ([0, 1, 10**400, 1], REGRESSION, "y must hold real numbers"),
        (list("abab"), REGRESSION, "y must hold real numbers"),
        (y, {"sample_weight": [1, 1, 1]}, r"sample_weight has shape \(3,\)"),
        (y, {"sample_weight": [1, -2, 1, 1]}, r"sample_weight\[1\] is negative"),
        (y, {"sample_weight": [1, 1, np.nan, 1]}, r"sample_weight\[2\] is nan"),
        (y, {"sample_weight": [0] * 4}, "every sample_weight is zero"),
        (y, {"sample_weight": [1, 1, 0, 0]}, "only one class, 0, has rows with weight"),
        (y, {"class_weight": {0: 0, 1: 0}}, "no class has rows with weight"),
        (y, {"class_weight": {"1": 2}}, r"names '1', but the classes are \[0, 1\]"),
    ],
)
def test_bad_targets_and_weights(targets, keywords, message):
    with pytest.raises(InputError, match=message):
        refsvm.train(X, targets, **keywords)


def test_too_many_classes_or_rows_for_a_callable():
    with pytest.raises(InputError, match=r"1,001 classes is past the limit.*regression"):
        refsvm.train(huge(1001, 1), np.arange(1001))
    with pytest.raises(InputError, match="20,001 rows for a callable kernel"):
        refsvm.train(huge(20_001, 1), np.arange(20_001) % 2, kernel=pytest.fail)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"c": 1}, "no parameter 'c'; did you mean 'C'"),
        ({"gama": 1}, "did you mean 'gamma'"),
        ({"kernel": "RBF"}, "did you mean 'rbf'"),
        ({"kernel": "spectrum"}, r"write refsvm.Spectrum\(\)"),
        ({"kernel": refsvm.Spectrum}, r"write Spectrum\(\)"),
        ({"svm_type": "nu-svc"}, "did you mean 'nu_svc'"),
        ({"C": np.inf, **REGRESSION}, "C must be a finite number above 0"),
        ({"class_weight": "balanced", **REGRESSION}, "no classes to weigh"),
        ({"class_weight": {0: -1}}, "weight of class 0"),
    ],
)
def test_a_slip_in_the_keywords_gets_a_hint(keywords, message):
    with pytest.raises(InputError, match=message):
        refsvm.train(X, y, **keywords)


OUT_OF_RANGE = {
    "svm_type": [0], "kernel": [2, None], "C": [0, np.nan, "1", True, 10**400, [1, 2]],
    "gamma": [-1, np.inf, "big"], "degree": [-1, 2.5, 1001], "coef0": [np.nan], "nu": [0, 1.1],
    "epsilon": [-0.1], "tol": [0], "class_weight": ["even", [1, 2]],
    "probability": ["no", None, np.ones(2)], "seed": [-1, None], "label_order": ["any"],
    "scale": [True], "scale_range": [(1, 0), 1], "pca": [0, 1.5, 3], "ordinal": [["z"]],
    "ignore": [[9]], "impute": [0], "solver": ["c"], "n_jobs": [0, 1.5], "cache_size": [-1],
    "max_iter": [-1], "time_limit": [0, np.nan], "progress": ["no"],
}  # fmt: skip


@pytest.mark.parametrize("name", get_type_hints(Keywords))
def test_every_keyword_refuses_a_value_out_of_range_by_name(name):
    for value in OUT_OF_RANGE[name]:
        with pytest.raises(InputError, match=name):
            refsvm.train(X, y, **{name: value})


@pytest.mark.parametrize("shape", [{"length": 0}, {"decay": 0}, {"decay": 2}, {"normalize": "no"}])
def test_a_string_kernel_checks_its_shape(shape):
    with pytest.raises(InputError, match=next(iter(shape))):
        refsvm.Subsequence(**shape)


def test_numpy_scalars_are_numbers():
    keywords = {"C": np.float32(2), "degree": np.int8(2), "pca": np.float32(0.5)}
    assert refsvm.train(X, y, kernel="poly", probability=np.True_, **keywords).converged


@pytest.mark.parametrize(
    "call",
    [
        refsvm.train, refsvm.verify, refsvm.cross_validate, refsvm.tune,
        lambda X, y: refsvm.grid_search(X, y, {"C": [1]}),
        lambda X, y: refsvm.certify_solution(X, y, np.zeros(4)),
        lambda X, y: refsvm.SVC().fit(X, y),
        lambda X, y: refsvm.pca(X),
        lambda X, y, model=refsvm.train: model(np.nan_to_num(X), y).predict(X),
        lambda X, y: svmutil.svm_train(y, X, "-q"),
    ],
)  # fmt: skip
def test_every_interface_names_a_nan_alike(call):
    with pytest.raises(InputError, match="row 2, column 1"):
        call(with_cell(np.nan), y)


def test_a_score_names_labels_that_the_model_lacks():
    model = refsvm.train(X, ["no", "no", "yes", "yes"], C=100)
    with pytest.warns(refsvm.DataWarning, match="2 of 4 rows .* no class 'Yes'; it has 'no'"):
        assert model.score(X, ["no", "no", "Yes", "Yes"]) == 0.5
    assert model.score(X, ["no", "no", "Yes", "yes"], sample_weight=[1, 1, 0, 1]) == 1


def test_bad_input_to_a_model():
    model = refsvm.train(X, y)
    with pytest.raises(InputError, match=r"3 features, but .* on 2.*\(4, 2\), not \(4, 3\)"):
        model.predict(np.ones((4, 3)))
    with pytest.raises(InputError, match=r"write one row as \[\[a, b\]\]"):
        model.predict(X[0])
    with pytest.raises(InputError, match=r"y holds '0', but the classes are \[0 1\]"):
        model.score(X, list("0011"))
    with pytest.raises(InputError, match="no rows"):
        model.score(X[:0], [])


def test_the_typed_keywords_are_the_fields_of_the_two_dataclasses():
    assert get_type_hints(Keywords) == get_type_hints(Parameters) | get_type_hints(Execution)


def test_the_manual_gives_every_keyword_its_default():
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text(encoding="utf-8")
    documented = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", page, re.MULTILINE))
    for field in (*fields(Parameters), *fields(Execution)):
        assert documented[field.name] == repr(field.default).replace("'", '"')
