"""On one instruction set, no bit depends on the threads, the cache or the batch."""

import pytest

import refsvm
from tests.agreement.problems import STORAGES, make_problem

pytestmark = pytest.mark.usefixtures("instruction_set")

PROBLEMS = {
    "narrow": (("c_svc", "rbf"), {"rows": 2200, "width": 4}),
    "wide": (("epsilon_svr", "rbf"), {"rows": 3600, "width": 110}),
    "stored": (("epsilon_svr", "rbf"), {"rows": 600, "width": 260}),
    "stored and narrowed": (("one_class", "chi2"), {"rows": 8400, "width": 33}),
    "sparse": (("nu_svc", "poly", "sparse"), {"rows": 2200, "width": 400, "density": 0.02}),
    "linear": (("c_svc", "linear"), {"rows": 2200, "width": 6}),
    "given": (("nu_svc", "precomputed"), {"rows": 900, "width": 6}),
    "pairs": (("c_svc", "chi2"), {"rows": 700, "width": 20, "classes": 5}),
    "strings": (("c_svc", "subsequence"), {"rows": 150, "classes": 3}),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_threads_and_cache_change_no_bit(name):
    kind, shape = PROBLEMS[name]
    X, y, keywords = make_problem(*kind, **shape)
    if name in ("wide", "stored"):
        keywords |= {"gamma": 2.2 / shape["width"], "epsilon": 0.7}
    if name == "stored and narrowed":
        keywords |= {"gamma": 0.02, "nu": 0.01}

    def outcome(n_jobs, cache_size):
        model = refsvm.train(X, y, n_jobs=n_jobs, cache_size=cache_size, **keywords)
        assert model.converged
        solutions = [(s.coef.tobytes(), s.rho, s.obj, s.iterations) for s in model.solutions]
        return solutions, model.decision_function(X[:500]).tobytes()

    assert outcome(1, 0) == outcome(2, 500) == outcome(5, 2)


@pytest.mark.parametrize(
    ("kernel", "storage", "width", "density"),
    [(kernel, storage, 11, 0.6) for kernel, storage in STORAGES if kernel != "callable"]
    + [(kernel, "dense", 130, 1) for kernel in ("linear", "rbf")]
    + [(kernel, "sparse", 500, 0.02) for kernel in ("linear", "rbf", "chi2")],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_row_predicts_the_same_alone_as_in_a_batch(kernel, storage, width, density, classes):
    shape = {"rows": 75, "width": width, "density": density, "classes": classes}
    X, y, keywords = make_problem("c_svc", kernel, storage, **shape)
    model = refsvm.train(X, y, **keywords | {"gamma": 2 / (width * density)})
    batch = model.decision_function(X)
    for row in range(0, 75, 7):
        assert model.decision_function(X[row : row + 1]).tobytes() == batch[row].tobytes()
    assert model.decision_function(X[5:]).tobytes() == batch[5:].tobytes()
