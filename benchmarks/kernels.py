"""Kernel matrices without refsvm: for checking models, and for peers that lack a kernel."""

import numpy as np

from refsvm import Spectrum, Subsequence

PEER_KERNELS = ("linear", "poly", "rbf", "precomputed")


def kernel_matrix(A, B, keywords, n_jobs=1):
    """K(A, B) in float64. Strings must have been through `string_features`."""
    kernel, gamma = keywords.get("kernel", "rbf"), keywords.get("gamma")
    if kernel == "chi2":
        from sklearn.metrics import pairwise_kernels

        return pairwise_kernels(A, B, metric="chi2", gamma=gamma, n_jobs=n_jobs)
    if kernel == "intersection":  # min(a, b) = (a + b - |a - b|) / 2
        from sklearn.metrics import pairwise_distances

        K = pairwise_distances(A, B, metric="manhattan", n_jobs=n_jobs)
        K *= -0.5
        K += A.sum(axis=1)[:, None] / 2
        K += B.sum(axis=1) / 2
        return K
    K = A @ B.T
    K = K.toarray() if hasattr(K, "toarray") else K
    if kernel == "poly":
        base = gamma * K + keywords["coef0"]
        return np.prod([base] * keywords["degree"], axis=0)
    if kernel == "rbf":
        K *= 2 * gamma
        K -= gamma * _squares(A)[:, None]
        K -= gamma * _squares(B)
        np.exp(K, out=K)
    return K


def string_features(kernel, training_strings):
    """A function from strings to rows whose dot products are the normalised string kernel.

    Listing the features is the quickest way to these matrices while the alphabet is small.
    """
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize

    if isinstance(kernel, Spectrum):
        lengths = (kernel.length, kernel.length)
        counter = CountVectorizer(analyzer="char", ngram_range=lengths, lowercase=False)
        counter.fit(training_strings)
        return lambda strings: normalize(counter.transform(strings)).toarray()
    assert isinstance(kernel, Subsequence)
    alphabet = np.array(sorted(set("".join(training_strings))))
    return lambda strings: normalize(_subsequence_weights(strings, alphabet, kernel))


def _subsequence_weights(strings, alphabet, kernel):
    """For each pattern, the sum of decay^span over its occurrences, in strings of one length."""
    count = len(strings)
    # begun[k]: the same sum for patterns of k letters, with the span running up to this place.
    begun = [np.ones((count, 1))]
    begun += [np.zeros((count, len(alphabet) ** k)) for k in range(1, kernel.length + 1)]
    for letters in np.array([list(string) for string in strings]).T:
        matches = kernel.decay * (letters[:, None] == alphabet)
        for k in range(kernel.length, 0, -1):
            if k < kernel.length:
                begun[k] *= kernel.decay
            begun[k] += (begun[k - 1][:, :, None] * matches[:, None, :]).reshape(count, -1)
    return begun[-1]


def _squares(X):
    if hasattr(X, "multiply"):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)
