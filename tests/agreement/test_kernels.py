"""The kernels that LIBSVM lacks, against independent accounts of them."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics.pairwise import additive_chi2_kernel, chi2_kernel

import refsvm
from refsvm.core.preparation import kernel_spec
from refsvm.core.solvers import make_kernel
from refsvm.records.parameters import Parameters
from refsvm.records.settings import Settings
from tests.agreement.problems import make_problem


def enumerated(strings, kernel):
    """Each string as an explicit vector, with one feature for each pattern."""
    vectors = []
    for string in strings:
        vectors.append({})
        for places in combinations(range(len(string)), kernel.length):
            span = places[-1] - places[0] + 1
            is_spectrum = isinstance(kernel, refsvm.Spectrum)
            weight = float(span == kernel.length) if is_spectrum else kernel.decay**span
            pattern = "".join(string[place] for place in places)
            vectors[-1][pattern] = vectors[-1].get(pattern, 0) + weight
    patterns = sorted(set().union(*vectors))
    features = np.array([[vector.get(pattern, 0) for pattern in patterns] for vector in vectors])
    if kernel.normalize:
        features /= np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-300)
    return features @ features.T


def independent_matrix(X, kernel):
    if kernel == "chi2":
        return chi2_kernel(X, gamma=0.5)
    if kernel == "additive_chi2":
        return additive_chi2_kernel(X)
    if kernel == "intersection":
        return np.array([[sum(map(min, x, z)) for z in X] for x in X])
    return enumerated(X, kernel)


@pytest.mark.parametrize("solver", ["native", "reference"])
@pytest.mark.parametrize(
    "kernel",
    [
        "chi2",
        "additive_chi2",
        "intersection",
        refsvm.Spectrum(2),
        refsvm.Spectrum(3, normalize=False),
        refsvm.Subsequence(3, 0.7),
        refsvm.Subsequence(2, 0.4, normalize=False),
    ],
    ids=str,
)
def test_values_and_the_precomputed_twin(kernel, solver):
    X, y, _ = make_problem("c_svc", kernel if isinstance(kernel, str) else "spectrum", rows=24)
    X[0] = X[0] * 0  # no bins, or no characters
    K, keywords = independent_matrix(X, kernel), {"solver": solver, "tol": 1e-10, "gamma": 0.5}

    settings, every = Settings(solver), np.arange(len(y), dtype=np.int32)
    spec = kernel_spec(Parameters(kernel=kernel, gamma=0.5), X, np.ones(len(y)))
    values = make_kernel(spec, X, settings).block(every, every, settings)
    np.testing.assert_allclose(values, K, rtol=1e-12, atol=1e-14)

    model = refsvm.train(X[:18], y[:18], kernel=kernel, **keywords)
    twin = refsvm.train(K[:18, :18], y[:18], kernel="precomputed", **keywords)
    assert model.solutions[0].obj == pytest.approx(twin.solutions[0].obj, rel=1e-9)
    assert model.decision_function(X) == pytest.approx(twin.decision_function(K[:, :18]), abs=1e-7)
