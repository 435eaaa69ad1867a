"""Small seeded problems for every formulation and kernel."""

import numpy as np
from scipy.sparse import csr_array

import refsvm


def laplacian(A, B):
    A, B = (side.toarray() if hasattr(side, "toarray") else side for side in (A, B))
    return np.exp(-0.4 * np.abs(A[:, None] - B).sum(axis=2))


FORMULATIONS = {
    "c_svc": {"C": 3},
    "nu_svc": {"nu": 0.55},
    "one_class": {"nu": 0.3},
    "epsilon_svr": {"C": 2, "epsilon": 0.15},
    "nu_svr": {"C": 2, "nu": 0.45},
}
KERNELS = {
    "linear": {"kernel": "linear"},
    "poly": {"kernel": "poly", "gamma": 0.6, "coef0": 1},
    "rbf": {"kernel": "rbf", "gamma": 0.7},
    "sigmoid": {"kernel": "sigmoid", "gamma": 0.2, "coef0": -0.5},
    "chi2": {"kernel": "chi2", "gamma": 0.5},
    "additive_chi2": {"kernel": "additive_chi2"},
    "intersection": {"kernel": "intersection"},
    "callable": {"kernel": laplacian},
    "precomputed": {"kernel": "precomputed"},
    "spectrum": {"kernel": refsvm.Spectrum(3, normalize=False)},
    "subsequence": {"kernel": refsvm.Subsequence(3, decay=0.6)},
}
STRING_KERNELS = ("spectrum", "subsequence")
STORAGES = [(kernel, "dense") for kernel in KERNELS] + [
    (kernel, "sparse") for kernel in KERNELS if kernel not in ("precomputed", *STRING_KERNELS)
]


def make_problem(
    svm_type, kernel, storage="dense", *, rows=45, width=11, density=0.6, classes=2, seed=0
):
    """X, y and keywords. The features are histograms, which every kernel takes."""
    random = np.random.default_rng(seed)
    X = random.random((rows, width)) * (random.random((rows, width)) < density)
    signal = X @ random.normal(size=width)
    y = (signal - signal.mean()) / (signal.std() or 1) + 0.3 * random.normal(size=rows)
    if svm_type.endswith("svc"):
        y = y.argsort().argsort() * classes // rows
    if kernel in STRING_KERNELS:
        X = ["".join("acé語"[int(8 * value) % 4] for value in row if value) * 2 for row in X]
    elif kernel == "precomputed":
        X = laplacian(X, X)
    elif storage == "sparse":
        X = csr_array(X)
    return X, y, {"svm_type": svm_type, **FORMULATIONS[svm_type], **KERNELS[kernel]}


def make_weights(rows, seed=0):
    """Fractional weights, with some rows left out."""
    weights = np.random.default_rng(seed).uniform(0.5, 2, rows)
    weights[2::9] = 0
    return weights
