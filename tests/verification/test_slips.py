import numpy as np
import pytest

import refsvm
from tests.agreement.problems import make_problem


def slip_of(svm_type, make_alpha, sign=1, **changes):
    X, y, keywords = make_problem(svm_type, "rbf", rows=90)
    solution = refsvm.train(X, y, tol=1e-6, **keywords).solutions[0]
    certificate = refsvm.certify_solution(
        X, y, make_alpha(solution.coef), rho=sign * solution.rho, **keywords | changes
    )
    assert not certificate.ok
    return certificate.slip


def test_b_for_rho():
    assert "b for rho" in slip_of("c_svc", np.abs, -1)
    assert "labels" not in slip_of("epsilon_svr", np.positive, -1)


def test_swapped_labels():
    X, y, keywords = make_problem("c_svc", "rbf")
    model = refsvm.train(X, 1 - y, **keywords)
    assert refsvm.certify(model, X, y).slip.startswith("swapped labels")
    alpha = model.solutions[0].alpha
    assert "swapped labels" in refsvm.certify_solution(X, y, alpha, rho=model.rho, **keywords).slip


def test_signed_alpha():
    assert slip_of("c_svc", np.positive).startswith("signed alpha: ")
    assert slip_of("nu_svc", np.negative, -1).startswith("signed alpha with swapped labels")


@pytest.mark.parametrize("gamma", [1.4**-0.5, 0.7**-0.5, 1 / (2 * 0.7**2), 0.35])
def test_sigma_for_gamma(gamma):
    assert slip_of("c_svc", np.abs, gamma=gamma).startswith("sigma for gamma: it fits gamma = 0.7,")


def test_another_c_or_nu():
    assert slip_of("c_svc", np.abs, C=1) == "another C: it fits C = 3"
    assert slip_of("one_class", np.abs, nu=0.5) == "another nu: it fits nu = 0.3"


def test_one_class_that_sums_to_one():
    assert "multiply it and the bias by 27" in slip_of("one_class", lambda c: c / 27, 1 / 27)


def test_an_interior_point():
    assert "interior-point" in slip_of("c_svc", lambda coef: np.abs(coef).clip(1e-5, 3 - 1e-5))


def test_several_at_once():
    slip = slip_of("c_svc", np.positive, -1, gamma=1.4**-0.5)
    assert all(words in slip for words in ("signed alpha", "b for rho", "sigma for gamma"))


def test_none_is_named_unless_it_fits():
    assert slip_of("c_svc", np.abs, -1, gamma=0.9) is None
