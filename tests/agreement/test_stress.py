"""Hostile problems. Each must end as a clear error, a marked model or a certified one.

REFSVM_STRESS_CASES sets how many run. A case depends on its number alone.
"""

import os
import warnings
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from tests.agreement.problems import FORMULATIONS, KERNELS, STRING_KERNELS, laplacian
from tests.agreement.summary import STRESS_ENDINGS

CASES = int(os.environ.get("REFSVM_STRESS_CASES", "400"))
BATCH = 100
ERROR, UNCONVERGED, CERTIFIED = STRESS_ENDINGS


def hostile_rows(random, rows):
    X = random.normal(size=(rows, random.integers(1, 9)))
    column = random.integers(X.shape[1], size=3)
    if random.random() < 0.25:
        X = X.round()  # ties, and rows exactly on the margin
    if random.random() < 0.25:
        X *= random.random(X.shape) < 0.4
    if random.random() < 0.25:
        X[:, column[0]] = random.choice([0, 1, 1000])
    if random.random() < 0.25:
        X[:, column[1]] *= 10 ** random.uniform(-8, 8)
    if random.random() < 0.1:
        X[:, column[2]] += 10 ** random.uniform(2, 8)
    return X


def hostile_problem(number):
    random = np.random.default_rng(number)
    svm_type, kernel = (str(random.choice(list(names))) for names in (FORMULATIONS, KERNELS))
    rows = int(random.integers(2, 16 if kernel == "subsequence" else 60))
    X = hostile_rows(random, rows)
    y = np.sign(X[:, 0] - np.median(X[:, 0])) + random.choice([0.01, 3]) * random.normal(size=rows)
    copied = random.integers(rows, size=rows) if random.random() < 0.35 else np.arange(rows)
    X, y = X[copied], y[copied] if random.random() < 0.5 else y
    if svm_type.endswith("svc"):
        y = np.digitize(y, [0] if random.random() < 0.75 else [-1, 0, 1])
    elif random.random() < 0.3:
        y = y.round() * 10 ** random.uniform(-6, 6)

    weights = np.ones(rows)
    if random.random() < 0.4:
        weights = random.integers(4, size=rows) * 10 ** (
            random.choice([0, 3]) * random.uniform(-1, 1, rows)
        )
    shares = np.bincount(y, weights) if svm_type == "nu_svc" and weights.any() else np.ones(2)
    shares = shares[shares > 0]
    most_nu = 2 * shares.min() / (shares.min() + shares.max())
    keywords = {
        "svm_type": svm_type,
        "kernel": KERNELS[kernel]["kernel"],
        "C": np.inf
        if svm_type == "c_svc" and random.random() < 0.08
        else 10 ** random.uniform(-8, 10),
        "gamma": 10 ** (random.choice([1, 10]) * random.uniform(-1, 1)),
        "degree": int(random.integers(1, 8)),
        "coef0": random.choice([0, 1, -1]),
        "nu": most_nu * random.choice([1e-9, 1e-3, 1 - 1e-12, 1, *random.random(4)]),
        "epsilon": random.choice([0, 1e-9, 0.1, 10]),
    }

    if kernel in STRING_KERNELS:
        X = ["".join("abé"[int(abs(3 * value)) % 3] * 2 for value in row if value) for row in X]
        shape = {"length": int(random.integers(1, 5)), "normalize": bool(random.integers(2))}
        keywords["kernel"] = type(keywords["kernel"])(**shape)
    elif kernel == "precomputed":
        X = (
            X @ X.T
            if random.random() < 0.5
            else laplacian(X, X) - random.integers(2) * np.eye(rows)
        )
    else:
        X = np.abs(X) if "chi2" in kernel or kernel == "intersection" else X
        X = csr_array(X) if random.random() < 0.3 else X
    return X, y, weights, keywords


def enlarged(number):
    """The same rows, repeated and shaken until the solver needs several blocks; else None."""
    X, y, weights, keywords = hostile_problem(number)
    if keywords["kernel"] not in ("linear", "poly", "rbf", "sigmoid"):
        return None
    random, X = np.random.default_rng(number), X.toarray() if isinstance(X, csr_array) else X
    # Blocks come row by row, in tiles, or from stored rows.
    width, variables = ((0, 2400), (110, 3700), (260, 700))[number % 3]
    count = variables // (2 if keywords["svm_type"].endswith("svr") else 1)
    rows = random.integers(len(X), size=count)
    X = X[rows] * (1 + random.choice([0, 1e-6, 0.3]) * random.random((count, X.shape[1])))
    X = np.tile(X, width // X.shape[1] + 1)
    return X, y[rows], np.where(weights > 0, weights, 1)[rows], keywords | {"max_iter": 20_000}


def ending(number, problem):
    X, y, weights, keywords = problem
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")  # NumPy's own warnings are no clear error
        warnings.simplefilter("always", refsvm.ConvergenceWarning)
        warnings.simplefilter("ignore", refsvm.DataWarning)
        try:
            model = refsvm.train(X, y, sample_weight=weights, **keywords)
        except refsvm.InputError:
            return ERROR
        assert np.isfinite(model.decision_function(X)).all(), f"case {number}"
        assert bool(caught) != model.converged, f"case {number}"
        if not model.converged:
            return UNCONVERGED
        certificate = refsvm.certify(model, X, y, weights)
    assert certificate.ok, f"case {number}: {keywords}\n{certificate}"
    return CERTIFIED


@pytest.mark.parametrize("first", range(0, CASES, BATCH))
def test_hostile_problems_end_well(first, record_property):
    counts = Counter(ending(n, hostile_problem(n)) for n in range(first, min(first + BATCH, CASES)))
    record_property("stress", dict(counts))
    if counts.total() == BATCH:  # to refuse or to mark everything would be no pass
        assert counts[CERTIFIED] > 0.7 * BATCH


@pytest.mark.parametrize("first", range(0, CASES // 2, BATCH))
def test_hostile_problems_of_several_blocks_end_well(first):
    problems = ((number, enlarged(number)) for number in range(first, first + BATCH))
    counts = Counter(ending(number, problem) for number, problem in problems if problem)
    assert counts[CERTIFIED] > counts.total() / 3


# Repeated rows, one-class's lowered rho, and a power of a wide dot product.
@pytest.mark.parametrize("number", [522, 21720, 60026, 70215, 66959, 77195, 91214])
def test_a_model_is_marked_or_certified_where_rounding_nears_tol(number):
    assert ending(number, enlarged(number)) in (UNCONVERGED, CERTIFIED)


@pytest.mark.parametrize("number", [14294, 32292, 33521])
def test_rho_lowered_by_unequal_roundings_is_no_disagreement(number):
    X, y, weights, keywords = hostile_problem(number)
    assert refsvm.verify(X, y, sample_weight=weights, **keywords).outcome == "inconclusive"


@pytest.mark.parametrize("first", range(0, CASES, BATCH))
def test_the_solvers_never_disagree_on_them(first):
    outcomes = Counter()
    for number in range(first, min(first + BATCH, CASES)):
        X, y, weights, keywords = hostile_problem(number)
        with suppress(refsvm.InputError):
            comparison = refsvm.verify(X, y, sample_weight=weights, max_iter=2000, **keywords)
            assert comparison.outcome != "disagree", f"case {number}: {keywords}\n{comparison}"
            outcomes[comparison.outcome] += 1
    if first + BATCH <= CASES:
        assert outcomes["agree"] > BATCH / 2
