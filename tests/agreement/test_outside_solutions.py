"""The certificate on the work of other solvers."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn import svm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import refsvm
from tests.agreement.problems import make_problem, make_weights

ESTIMATORS = {
    "c_svc": svm.SVC,
    "nu_svc": svm.NuSVC,
    "one_class": svm.OneClassSVM,
    "epsilon_svr": svm.SVR,
    "nu_svr": svm.NuSVR,
}


def test_king_rook_at_large_c_parts_float64_from_float32():
    X, y = refsvm.datasets.king_rook()
    rows = np.random.default_rng(0).permutation(len(y))[:5000]
    X, y = StandardScaler().fit_transform(X[rows]), y[rows]
    keywords = {"C": 2.0**15, "gamma": 2.0**-13}
    assert refsvm.certify(refsvm.train(X, y, **keywords), X, y).optimal
    theirs = refsvm.certify(svm.SVC(**keywords).fit(X, y), X, y)
    assert theirs.feasible
    assert not theirs.ok
    assert theirs.pair_violation > 0.01


def test_slsqp_optimum_of_heart_scale(data_file):
    data = refsvm.read_data(data_file("heart_scale"))
    X, y = data.X.toarray(), data.y
    K = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 13)
    Q = K * np.outer(y, y)
    alpha = minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(len(y)),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(y),
        constraints={"type": "eq", "fun": lambda a: a @ y, "jac": lambda a: y},
        options={"ftol": 1e-10, "maxiter": 500},
    ).x
    b = (y - K @ (y * alpha))[(alpha > 1e-3) & (alpha < 1 - 1e-3)].mean()
    certificate = refsvm.certify_solution(X, y, alpha, b=b)
    assert certificate.optimal
    assert (certificate.n_sv, certificate.n_bounded_sv) == (132, 107)
    assert certificate.obj == pytest.approx(-100.877292, abs=1e-6)


@pytest.mark.parametrize(
    ("kernel", "storage"),
    [("rbf", "dense"), ("poly", "sparse"), ("precomputed", "dense"), ("callable", "dense")],
)
@pytest.mark.parametrize("svm_type", ESTIMATORS)
def test_scikit_learn_models(svm_type, kernel, storage):
    X, y, keywords = make_problem(svm_type, kernel, storage, rows=60, classes=4)
    weights = make_weights(60) + 0.1
    del keywords["svm_type"]
    model = ESTIMATORS[svm_type](tol=1e-5, **keywords | {"gamma": "scale"}).fit(X, y, weights)
    certificate = refsvm.certify(model, X, y, weights, tol=1e-3)
    assert certificate.optimal
    assert certificate.n_sv == len(model.support_)
    assert not refsvm.certify(model, X, y, tol=1e-3).ok


def test_a_search_over_a_pipeline_with_class_weights():
    X, y, _ = make_problem("c_svc", "rbf", rows=60, classes=3)
    y = np.array(["rare", "common", "common"], dtype=object)[y]
    pipeline = make_pipeline(StandardScaler(), svm.SVC(class_weight="balanced"))
    search = GridSearchCV(pipeline, {"svc__C": [0.5, 2]}, cv=2).fit(X, y)
    assert refsvm.certify(search, X, y).optimal


def test_an_unfitted_estimator_is_refused():
    with pytest.raises(refsvm.InputError, match="no fitted support vector machine"):
        refsvm.certify(svm.SVC(), [[0], [1]], [0, 1])
