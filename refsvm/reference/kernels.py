"""Each kernel's formula. A function takes m rows and n rows, and returns the m x n matrix."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from refsvm.records.arrays import Floats
from refsvm.records.kernels import KernelSpec


def linear(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = x . z"""
    return X @ Z.T


def poly(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = (gamma x . z + coef0) ^ degree"""
    return (spec.gamma * (X @ Z.T) + spec.coef0) ** spec.degree


def rbf(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = exp(-gamma |x - z|^2)"""
    return np.exp(-spec.gamma * squared_distances(X, Z))


def sigmoid(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = tanh(gamma x . z + coef0)"""
    return np.tanh(spec.gamma * (X @ Z.T) + spec.coef0)


def additive_chi2(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = -sum_k (x_k - z_k)^2 / (x_k + z_k), where a bin empty in both adds nothing"""
    K = np.zeros((len(X), len(Z)))
    for x, z in zip(X.T, Z.T, strict=True):
        total = np.add.outer(x, z)
        K -= np.subtract.outer(x, z) ** 2 / np.where(total > 0, total, 1)
    return K


def chi2(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = exp(-gamma sum_k (x_k - z_k)^2 / (x_k + z_k))"""
    return np.exp(spec.gamma * additive_chi2(X, Z, spec))


def intersection(X: Floats, Z: Floats, spec: KernelSpec) -> Floats:
    """K(x, z) = sum_k min(x_k, z_k)"""
    K = np.zeros((len(X), len(Z)))
    for x, z in zip(X.T, Z.T, strict=True):
        K += np.minimum.outer(x, z)
    return K


def spectrum(S: list[str], T: list[str], spec: KernelSpec) -> Floats:
    """K(s, t) = sum over the strings u of k characters of count(u in s) count(u in t)"""
    k = spec.length
    counts = {s: Counter(s[i : i + k] for i in range(len(s) - k + 1)) for s in S + T}

    def shared(s: str, t: str) -> float:
        return sum(counts[s][u] * counts[t][u] for u in counts[s].keys() & counts[t].keys())

    return compare_strings(shared, S, T, spec.normalize)


def subsequence(S: list[str], T: list[str], spec: KernelSpec) -> Floats:
    """K(s, t) = sum over equal subsequences of k characters of decay ^ (span in s + span in t)"""
    longest = np.arange(max(map(len, S + T)))
    gaps = np.subtract.outer(longest, longest) - 1  # characters skipped between two positions
    fade = np.where(gaps >= 0, spec.decay ** np.abs(gaps), 0)

    def shared(s: str, t: str) -> float:
        match = spec.decay**2 * np.equal.outer([*map(ord, s)], [*map(ord, t)])
        ending = match  # [i, j]: the weight of the shared subsequences that end at s[i] and t[j]
        for _ in range(spec.length - 1):
            ending = match * (fade[: len(s), : len(s)] @ ending @ fade[: len(t), : len(t)].T)
        return float(ending.sum())

    return compare_strings(shared, S, T, spec.normalize)


def compare_strings(
    shared: Callable[[str, str], float], S: list[str], T: list[str], normalize: bool
) -> Floats:
    """Normalised, K(s, t) becomes K(s, t) / sqrt(K(s, s) K(t, t)); 0 for a string too short."""
    K = np.array([[shared(s, t) for t in T] for s in S], dtype=float)
    if normalize:
        K /= np.outer(*(np.sqrt([shared(s, s) or 1.0 for s in side]) for side in (S, T)))
    return K


def squared_distances(X: Floats, Z: Floats) -> Floats:
    """|x - z|^2 = |x|^2 + |z|^2 - 2 x . z, or term by term where that would cancel."""
    lengths = np.add.outer((X**2).sum(axis=1), (Z**2).sum(axis=1))
    distances: Floats = lengths - 2 * (X @ Z.T)
    cancelled = ~(distances > lengths / 64)
    for j in np.flatnonzero(cancelled.any(axis=0)):
        near = cancelled[:, j]
        distances[near, j] = ((X[near] - Z[j]) ** 2).sum(axis=1)
    return distances


FORMULAS: dict[str, Callable[[Any, Any, KernelSpec], Floats]] = {
    formula.__name__: formula
    for formula in (
        linear, poly, rbf, sigmoid, additive_chi2, chi2, intersection, spectrum, subsequence
    )
}  # fmt: skip
