"""Faults planted in the native solver. The harness must fail on each, whatever it waives."""

from dataclasses import replace

import numpy as np
import pytest

import refsvm
from refsvm.native.kernel import NativeKernel
from refsvm.records.problem import Status
from tests.agreement.planting import plant, sound_solve
from tests.agreement.problems import FORMULATIONS, make_problem


def one_alpha_off(kernel, problem, settings):
    solution = sound_solve(kernel, problem, settings)
    beta = solution.beta.copy()
    beta[np.abs(beta).argmax()] *= 1 - 1e-5
    return replace(solution, beta=beta)


def two_alphas_off(kernel, problem, settings):
    """This one stays feasible."""
    solution = sound_solve(kernel, problem, settings)
    beta, step = solution.beta.copy(), 1e-4 * solution.beta.max()
    room = np.where(problem.upper > 0, problem.upper - beta, 0)
    room[beta.argmax()] = 0
    beta[[beta.argmax(), room.argmax()]] += -step, step
    return replace(solution, beta=beta)


def rho_off(size):
    def solve(kernel, problem, settings):
        solution = sound_solve(kernel, problem, settings)
        # One-class takes the lower of this and what its gradient allows, so lower it.
        return replace(solution, rho=tuple(rho - size for rho in solution.rho))

    return solve


def obj_off(kernel, problem, settings):
    solution = sound_solve(kernel, problem, settings)
    return replace(solution, obj=solution.obj * (1 + 1e-8))


def early_stop(kernel, problem, settings):
    """It stops at a loose tolerance, and blames rounding."""
    solution = sound_solve(kernel, problem, replace(settings, max_iter=12))
    return replace(solution, status=Status.PRECISION, violation=0.0)


def loose_stop(kernel, problem, settings):
    return replace(
        sound_solve(kernel, problem, replace(settings, tol=1e-3)), status=Status.PRECISION
    )


def gives_up(kernel, problem, settings):
    return sound_solve(kernel, problem, replace(settings, max_iter=12))


FAULTS = {
    "one alpha": one_alpha_off,
    "two alphas": two_alphas_off,
    "rho": rho_off(1e-5),
    "obj": obj_off,
    "early stop": early_stop,
    "gives up": gives_up,
}


def duplicated():
    X, y, keywords = make_problem("c_svc", "rbf")
    return np.vstack((X, X)), np.concatenate((y, 1 - y[:5], y[5:])), keywords


def indefinite():
    return make_problem("c_svc", "sigmoid")


def without_free_variables():
    X, y, keywords = make_problem("c_svc", "rbf", rows=44)
    return X, y, keywords | {"C": 0.01}


WAIVED = {
    "alpha is not unique": duplicated,
    "indefinite": indefinite,
    "no free variable": without_free_variables,
}


def plant_wrong_gamma(monkeypatch):
    build = NativeKernel.__init__

    def wrongly(self, spec, *rest):
        build(self, replace(spec, gamma=spec.gamma * 1.0001), *rest)

    monkeypatch.setattr(NativeKernel, "__init__", wrongly)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_a_fault_fails(monkeypatch, svm_type, fault):
    X, y, keywords = make_problem(svm_type, "rbf")
    plant(monkeypatch, FAULTS[fault])
    comparison = refsvm.verify(X, y, **keywords)
    assert comparison.outcome == "disagree"
    assert not comparison.ok


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_a_batch_of_class_pairs_fails(monkeypatch, fault):
    X, y, keywords = make_problem("c_svc", "rbf", classes=3)
    plant(monkeypatch, FAULTS[fault])
    assert refsvm.verify(X, y, **keywords).outcome == "disagree"


@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_a_wrong_gamma_fails(monkeypatch, svm_type):
    X, y, keywords = make_problem(svm_type, "rbf")
    plant_wrong_gamma(monkeypatch)
    assert refsvm.verify(X, y, **keywords).outcome == "disagree"


@pytest.mark.parametrize("fault", [*FAULTS, "gamma"])
@pytest.mark.parametrize("waiver", WAIVED)
def test_no_exception_swallows_a_fault(monkeypatch, waiver, fault):
    X, y, keywords = WAIVED[waiver]()
    sound = refsvm.verify(X, y, **keywords)
    assert sound.ok
    assert waiver in str(sound)
    if fault == "gamma":
        plant_wrong_gamma(monkeypatch)
    elif fault == "rho" and waiver == "no free variable":
        plant(monkeypatch, rho_off(2.0))  # any rho in its interval is right
    else:
        plant(monkeypatch, FAULTS[fault])
    assert refsvm.verify(X, y, **keywords).outcome == "disagree"


def test_the_usual_tolerance_is_an_early_stop(monkeypatch, data_file):
    data = refsvm.read_data(data_file("heart_scale"))
    plant(monkeypatch, loose_stop)
    table = refsvm.verify(data.X, data.y).tables[0]
    assert table["rho"].values == pytest.approx((0.424508, 0.424462), abs=1e-6)
    for name in ("obj", "rho", "alpha", "f(x)", "KKT violation"):
        assert table[name].outcome == "disagree"


def test_a_fault_in_prediction_alone_fails(monkeypatch):
    product = NativeKernel.product
    monkeypatch.setattr(NativeKernel, "product", lambda *given: product(*given) + 1e-4)
    for X, y, keywords in (duplicated(), indefinite()):
        assert refsvm.verify(X, y, **keywords).outcome == "disagree"


def test_a_fault_that_only_large_problems_have_fails(monkeypatch):
    def solve(kernel, problem, settings):
        return (rho_off(0.01) if len(problem.rows) > 1100 else sound_solve)(
            kernel, problem, settings
        )

    X, y, keywords = make_problem("c_svc", "rbf", rows=1200)
    plant(monkeypatch, solve)
    comparison = refsvm.verify(X, y, **keywords | {"C": 0.3})
    assert comparison.tables[0].outcome == "agree"
    assert comparison.outcome == comparison.all_rows.outcome == "disagree"


def test_a_wrong_refusal_fails(monkeypatch):
    def no_margin(kernel, problem, settings):
        return replace(sound_solve(kernel, problem, settings), rho=(0.0, 0.0))

    X, y, keywords = make_problem("nu_svc", "rbf")
    plant(monkeypatch, no_margin)
    comparison = refsvm.verify(X, y, **keywords)
    assert comparison.outcome == "disagree"
    assert "native solver refused" in str(comparison)
