"""The native solver against the oracle, on every instruction set that this machine has."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import refsvm
from tests.agreement.problems import FORMULATIONS, KERNELS, STORAGES, make_problem, make_weights


@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize(("kernel", "storage"), STORAGES)
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_every_formulation_and_kernel(agree, svm_type, kernel, storage, weighted):
    X, y, keywords = make_problem(svm_type, kernel, storage)
    comparison = agree(X, y, sample_weight=make_weights(len(y)) if weighted else None, **keywords)
    assert comparison.alpha_compared or kernel in ("sigmoid", "spectrum", "subsequence")


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("svm_type", ["c_svc", "nu_svc"])
def test_several_classes(agree, svm_type, kernel):
    X, y, keywords = make_problem(svm_type, kernel, rows=48, classes=4, seed=1)
    labels = np.array(["b", "d", "a", "c"])[y]
    comparison = agree(X, labels, class_weight={"a": 1.5}, label_order="libsvm", **keywords)
    assert len(comparison.tables) == 6


@pytest.mark.parametrize("kernel", KERNELS)
def test_alpha_itself_is_compared_for_each_kernel(agree, kernel):
    # With more features than rows even the sigmoid kernel is definite.
    X, y, keywords = make_problem("c_svc", kernel, rows=16, width=40, density=0.3)
    assert agree(X, y, **keywords).alpha_compared


@pytest.mark.parametrize("C", [0.01, 1, 20])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
def test_heart_scale_over_c(agree, data_file, kernel, C):
    data = refsvm.read_data(data_file("heart_scale"))
    rows = 120 if kernel == "linear" and C > 1 else 270  # plain SMO is slow there
    agree(data.X[:rows], data.y[:rows], kernel=kernel, C=C)


@pytest.mark.parametrize("kernel", ["poly", "rbf", "intersection", "precomputed"])
def test_hard_margin(agree, kernel):
    X, y, keywords = make_problem("c_svc", kernel)
    assert agree(X, y, **keywords | {"C": np.inf}).alpha_compared


@pytest.mark.parametrize(
    ("svm_type", "kernel", "storage", "rows", "changes"),
    [
        ("c_svc", "rbf", "dense", 2300, {"C": 1}),
        ("c_svc", "linear", "dense", 2200, {"C": 0.05}),
        ("nu_svc", "rbf", "sparse", 2200, {}),
        ("one_class", "poly", "dense", 2200, {}),
        ("epsilon_svr", "rbf", "dense", 1100, {"C": 0.3}),
        ("nu_svr", "chi2", "dense", 1100, {"C": 0.2}),
    ],
)
def test_more_variables_than_one_block(agree, svm_type, kernel, storage, rows, changes):
    X, y, keywords = make_problem(svm_type, kernel, storage, rows=rows, width=7, density=0.9)
    weights = np.random.default_rng(0).uniform(0.5, 2, rows)
    assert agree(X, y, sample_weight=weights, **keywords | changes).alpha_compared


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "chi2", "intersection"])
@pytest.mark.parametrize("svm_type", ["c_svc", "nu_svr"])
@pytest.mark.parametrize(
    ("storage", "width", "density"), [("dense", 150, 1.0), ("sparse", 3000, 0.004)]
)
def test_wide_rows(agree, svm_type, kernel, storage, width, density):
    X, y, keywords = make_problem(svm_type, kernel, storage, rows=70, width=width, density=density)
    assert agree(X, y, **keywords | {"gamma": 3 / (width * density)}).alpha_compared


@pytest.mark.parametrize(
    ("storage", "width", "density"), [("dense", 130, 1.0), ("sparse", 1500, 0.01)]
)
def test_many_wide_rows(agree, storage, width, density):
    X, y, keywords = make_problem("c_svc", "rbf", storage, rows=2150, width=width, density=density)
    agree(X, y, **keywords | {"gamma": 0.1 / (width * density), "C": 0.5})


@pytest.mark.parametrize("svm_type", FORMULATIONS)
@settings(
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    layout=st.sampled_from(STORAGES),
    rows=st.integers(6, 30),
    width=st.integers(3, 20),
    log2_c=st.integers(-6, 4),
    nu=st.sampled_from([0.05, 0.25, 0.5]),
    weighted=st.booleans(),
    seed=st.integers(0, 2**16),
)
def test_random_problems(agree, svm_type, layout, rows, width, log2_c, nu, weighted, seed):
    X, y, keywords = make_problem(svm_type, *layout, rows=rows, width=width, seed=seed)
    keywords |= {"C": 2.0**log2_c, "nu": nu}
    keywords["sample_weight"] = make_weights(rows, seed) if weighted else None
    try:
        agree(X, y, **keywords)
    except refsvm.UnsolvableError:  # verify raises this only if both solvers do
        assert svm_type == "nu_svc"
