"""Any library's KKT violation, recomputed from the data in float64 with no code of refsvm's."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.datasets import sample_of
from benchmarks.kernels import kernel_matrix, string_features

AT_BOUND = 1e-9  # of the box's width
BLOCK_ROWS = 128
WIDEST_DENSE = 1_000


def violation(machines, split, keywords, threads, most_entries=np.inf):
    """The worst violation of any machine, and whether only a sample of the rows was checked.

    A machine is (its training rows, their coefficients). Rows are sampled where all of them
    would take more than `most_entries` kernel values.
    """
    X = _float64_rows(split.X, keywords)
    worst, is_sampled = [], False
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for rows, coef in machines:
            y = split.y[rows]
            beta, linear, lower, upper, groups, excess = _dual(y, coef.astype(float), keywords)
            signed = beta.sum(axis=0)
            affordable = most_entries / max(np.count_nonzero(signed), 1)
            checked = sample_of(len(rows), int(min(len(rows), affordable)))
            is_sampled |= len(checked) < len(rows)
            f = _products(X, rows[checked], rows[signed != 0], signed[signed != 0], keywords, pool)
            gradient = np.broadcast_to(linear, beta.shape)[:, checked] - f
            slack = AT_BOUND * (upper - lower)
            can_rise, can_fall = beta < upper - slack, beta > lower + slack
            for group in groups:
                highest = gradient[(can_rise & group)[:, checked]].max(initial=-np.inf)
                lowest = gradient[(can_fall & group)[:, checked]].min(initial=np.inf)
                worst.append(highest - lowest)
            worst += [abs(excess), (beta - upper).max(), (lower - beta).max()]
    return float(np.max(worst)), bool(is_sampled)


def _dual(y, coef, keywords):
    """min 1/2 beta' K beta - linear' beta within a box, with a fixed sum over each group.

    Returns beta (one line, or for regression two: a and -a*), the linear term, the box, the
    groups' masks, and how far the sums are from what they must be.
    """
    svm_type, C, nu = keywords.get("svm_type", "c_svc"), keywords.get("C", 1), keywords.get("nu")
    if svm_type == "one_class":
        return coef[None], 0.0, 0.0, 1.0, [True], coef.sum() - nu * len(y)
    total = np.abs(coef).sum()
    if svm_type.endswith("svr"):
        sign = np.array([[1.0], [-1.0]])
        beta = np.array([coef.clip(min=0), coef.clip(max=0)])
        linear = y - sign * keywords.get("epsilon", 0.1) if svm_type == "epsilon_svr" else y
    else:
        linear = sign = np.where(y == y.max(), 1.0, -1.0)
        beta = (sign * np.abs(coef))[None]  # libraries differ in which class is the positive one
    if svm_type == "nu_svc":  # the model is rescaled, so that the sum of alpha is C nu n
        C = total / (nu * len(y))
    groups = [sign > 0, sign < 0] if svm_type.startswith("nu_") else [True]
    excess = abs(beta.sum()) + (abs(total - C * nu * len(y)) if svm_type == "nu_svr" else 0)
    return beta, linear, C * sign.clip(max=0), C * sign.clip(min=0), groups, excess


def _products(X, rows, support, coef, keywords, pool):
    is_precomputed = keywords.get("kernel") == "precomputed"
    vectors = None if is_precomputed else X[support]

    def product(block):
        K = X[block][:, support] if is_precomputed else kernel_matrix(X[block], vectors, keywords)
        return K @ coef

    blocks = np.split(rows, range(BLOCK_ROWS, len(rows), BLOCK_ROWS))
    return np.concatenate(list(pool.map(product, blocks)))


def _float64_rows(X, keywords):
    kernel = keywords.get("kernel", "rbf")
    if not isinstance(kernel, str):
        return string_features(kernel, X)(X)
    if hasattr(X, "toarray") and X.shape[1] <= WIDEST_DENSE:
        X = X.toarray()
    return X.astype(float, copy=False)
