import json
from dataclasses import replace

import numpy as np
import pytest

import refsvm
from tests.agreement.problems import FORMULATIONS, KERNELS, make_problem, make_weights


def solved(svm_type="c_svc", kernel="rbf", **changes):
    X, y, keywords = make_problem(svm_type, kernel)
    keywords |= changes
    return X, y, keywords, refsvm.train(X, y, **keywords).solutions[0]


def with_machine(model, **changes):
    return replace(model, machine=replace(model.machine, **changes))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_it_recomputes_what_training_reports(svm_type, kernel):
    X, y, keywords = make_problem(svm_type, kernel, rows=30, classes=3)
    weights = make_weights(30)
    model = refsvm.train(X, y, sample_weight=weights, **keywords)
    certificate = refsvm.certify(model, X, y, weights)
    assert certificate.ok
    assert certificate.n_sv == len(model.support)
    assert certificate.obj == pytest.approx(sum(each.obj for each in model.solutions), rel=1e-9)
    worst = max(each.violation for each in model.solutions)
    if svm_type != "nu_svr":  # whose solver may hold both a and a* for one row
        assert certificate.pair_violation == pytest.approx(worst, abs=1e-9)
    assert not refsvm.certify(with_machine(model, rho=model.machine.rho + 0.5), X, y, weights).ok


@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_the_gap_brackets_the_optimum(svm_type):
    X, y, keywords = make_problem(svm_type, "rbf")
    loose, tight = (
        refsvm.certify(refsvm.train(X, y, tol=tol, **keywords), X, y) for tol in (0.1, 1e-11)
    )
    assert abs(tight.gap) < 1e-8
    assert loose.gap > 1e-4
    if svm_type != "nu_svc":  # whose objectives are each in the scale of their own margin
        assert loose.dual < tight.dual < loose.primal


def test_the_primal_is_the_hinge_loss():
    X, y, keywords = make_problem("c_svc", "linear")
    model = refsvm.train(X, y, tol=0.1, **keywords)
    hinge = np.maximum(0, 1 - (2 * y - 1) * model.decision_function(X)).sum()
    assert refsvm.certify(model, X, y).primal == pytest.approx(model.w @ model.w / 2 + 3 * hinge)


def test_hard_margin():
    X, y, keywords = [[-1], [1], [3]], [0, 1, 1], {"kernel": "linear", "C": np.inf}
    certificate = refsvm.certify(refsvm.train(X, y, **keywords), X, y)
    assert certificate.optimal
    assert (certificate.primal, certificate.dual) == pytest.approx((0.5, 0.5))
    assert refsvm.certify_solution(X, y, [0.5, 0.5, 0], 0, **keywords).optimal
    for alpha in ([0, 0, 0], [1, 1, 0], [0.25, 0.25, 0]):
        assert not refsvm.certify_solution(X, y, alpha, 0, **keywords).ok


@pytest.mark.parametrize("name", ["saved.npz", "saved.model"])
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_saved_models_with_weighted_duplicates(tmp_path, svm_type, name):
    X, y, keywords = make_problem(svm_type, "rbf", classes=3)
    X, y, weights = np.vstack((X, X)), np.concatenate((y, y[:20], y[:25])), make_weights(90)
    model = refsvm.train(X, y, sample_weight=weights, label_order="libsvm", **keywords)
    model.save(tmp_path / name)
    given = FORMULATIONS[svm_type] if name == "saved.model" else {}
    certificate = refsvm.certify(refsvm.load_model(tmp_path / name), X, y, weights, **given)
    assert certificate.optimal, certificate
    assert ("Assumed" in str(certificate)) == bool(given)


def test_steps_and_class_weights_come_from_the_model():
    X, y, _ = make_problem("c_svc", "rbf", classes=3)
    X, y = X * np.arange(1, 12) + 50, np.array(["b", "a", "b"])[y]
    model = refsvm.train(X, y, scale="standard", pca=4, class_weight="balanced")
    assert refsvm.certify(model, X, y).optimal
    assert not refsvm.certify(model, X, y, class_weight=None).ok


def test_rows_in_another_order_pass_and_other_rows_do_not():
    X, y, keywords = make_problem("c_svc", "rbf")
    model = refsvm.train(X, y, **keywords)
    assert refsvm.certify(model, X[::-1], y[::-1]).optimal
    X[model.support[0], 0] += 1e-5
    certificate = refsvm.certify(model, X, y)
    assert not certificate.feasible
    assert "1 support vector(s) are not among the rows" in str(certificate)


def test_keywords_cannot_contradict_the_model():
    X, y, keywords = make_problem("c_svc", "rbf")
    model = refsvm.train(X, y, **keywords)
    assert refsvm.certify(model, X, y, **keywords).ok
    with pytest.raises(refsvm.InputError, match=r"the model has gamma = 0\.7, not 2"):
        refsvm.certify(model, X, y, gamma=2)
    with pytest.raises(refsvm.InputError, match="the model's classes"):
        refsvm.certify(model, X, y + 1)
    with pytest.raises(refsvm.InputError, match="did you mean 'tol'"):
        refsvm.certify(model, X, y, toll=1)


@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_alpha_with_b_or_rho_or_neither(svm_type):
    X, y, keywords, solution = solved(svm_type)
    alpha = solution.coef if svm_type.endswith("svr") else solution.alpha
    for bias in ({"b": -solution.rho}, {"rho": solution.rho}, {}):
        certificate = refsvm.certify_solution(X, y, alpha, **bias, **keywords)
        assert certificate.optimal
        assert certificate.n_bounded_sv == solution.n_bounded_sv


def test_both_halves_of_a_regression_alpha():
    X, y, keywords, solution = solved("epsilon_svr")
    halves = np.array([solution.coef, -solution.coef]).clip(min=0)
    for alpha in (halves, halves.T, halves.reshape(-1)):
        assert refsvm.certify_solution(X, y, alpha, rho=solution.rho, **keywords).ok
    unsigned = refsvm.certify_solution(X, y, solution.alpha, rho=solution.rho, **keywords)
    assert "regression needs the signed values" in str(unsigned)


def test_nu_svc_in_any_scale():
    X, y, keywords, solution = solved("nu_svc")
    alpha, rho = solution.alpha / 70, solution.rho / 70
    assert refsvm.certify_solution(X, y, alpha, rho=rho, **keywords).optimal
    assert not refsvm.certify_solution(X, y, alpha, rho=2 * rho, **keywords).ok
    assert not refsvm.certify_solution(X, y, 0 * alpha, rho=0, **keywords).ok


@pytest.mark.parametrize("nu", [0.3, 0.6])
@pytest.mark.parametrize("svm_type", ["nu_svc", "one_class", "nu_svr"])
def test_the_optimum_for_another_nu_fails(svm_type, nu):
    X, y, keywords = make_problem(svm_type, "rbf")
    model = refsvm.train(X, y, **keywords | {"nu": 0.45})
    assert not refsvm.certify(model, X, y, nu=nu).ok


def test_one_class_is_held_to_its_smaller_tolerance():
    X, keywords = [[0], [0.1], [0.2]], {"svm_type": "one_class", "gamma": 1 / 3, "nu": 0.02}
    assert refsvm.certify(refsvm.train(X, **keywords), X).optimal
    assert not refsvm.certify_solution(X, None, [0.06, 0, 0], **keywords).ok


def test_an_alpha_for_each_pair_of_classes():
    X, y, keywords = make_problem("c_svc", "rbf", classes=3)
    model = refsvm.train(X, y, **keywords)
    alphas = [solution.alpha for solution in model.solutions]
    assert refsvm.certify_solution(X, y, alphas, rho=model.rho, **keywords).optimal
    failed = refsvm.certify_solution(X, y, alphas, rho=np.add(model.rho, [0, 0.1, 0]), **keywords)
    assert {worst.machine for worst in failed.worst_rows} == {"for classes 0 and 2"}


def test_rounding_counts_as_at_a_bound():
    X, y, keywords, solution = solved(C=0.7)
    noise = 1e-10 * np.random.default_rng(0).normal(size=len(y))
    for alpha in (solution.alpha + noise, solution.alpha.astype(np.float32)):
        certificate = refsvm.certify_solution(X, y, alpha, rho=solution.rho, **keywords)
        assert certificate.ok
        assert (certificate.n_sv, certificate.n_bounded_sv) == (
            solution.n_sv,
            solution.n_bounded_sv,
        )


@pytest.mark.parametrize(
    ("alpha", "weights", "fault"),
    [
        ([1.5, 1.5, 0], None, "outside their bounds, such as 1.5 outside [0, 1]"),
        ([0.5, 0.501, -0.001], None, "outside their bounds"),
        ([0.5, 0.5001, 0], None, "sum to 0.0001, not 0"),
        ([0.5, 0.5, 0.2], [1, 1, 0], "not among the rows"),
    ],
)
def test_infeasible_alpha(alpha, weights, fault):
    certificate = refsvm.certify_solution(
        [[-1], [1], [3]], [0, 1, 1], alpha, b=0, kernel="linear", sample_weight=weights
    )
    assert not certificate
    assert not certificate.feasible
    assert fault in str(certificate)


def test_the_worst_row_is_named():
    X, y, alpha = [[-1], [1], [3], [0.25], [0.5]], [0, 1, 1, 1, 1], [0.5, 0.5, 0, 0, 0]
    certificate = refsvm.certify_solution(X, y, alpha, b=0, kernel="linear")
    assert [(w.row, w.violation) for w in certificate.worst_rows] == [(3, 0.75), (4, 0.5)]
    assert (certificate.violation, certificate.gap, certificate.slip) == (0.75, 1.25, None)
    assert "row 3: alpha = 0 (zero), f(x) = 0.25, off by 0.75" in str(certificate)
    assert json.loads(json.dumps(certificate.to_dict()))["worst_rows"][0]["row"] == 3


def test_a_wrong_bias_fails_though_alpha_is_right():
    X, y, keywords, solution = solved(tol=1e-9)
    del keywords["tol"]
    assert refsvm.certify_solution(X, y, solution.alpha, rho=solution.rho + 9e-4, **keywords).ok
    failed = refsvm.certify_solution(X, y, solution.alpha, rho=solution.rho + 11e-4, **keywords)
    assert not failed.ok
    assert f"rho = {solution.rho:.5f}"[:-1] in str(failed)


def test_rounding_is_no_excuse_for_a_large_violation():
    X, y = [[1e9], [1e9 + 1]], [0, 1]
    certificate = refsvm.certify_solution(X, y, [0.5, 0.5], b=-5e8 + 3, kernel="linear")
    assert not certificate.ok
    assert "Rounding alone" in str(certificate)


def test_no_optimality_is_claimed_for_an_indefinite_kernel():
    X, y, keywords = make_problem("c_svc", "sigmoid")
    certificate = refsvm.certify(refsvm.train(X, y, **keywords), X, y)
    assert (certificate.ok, certificate.convex, certificate.optimal) == (True, False, False)
    assert "optimal" not in str(certificate)
    assert "indefinite" in str(certificate)


@pytest.mark.parametrize(
    ("alpha", "bias", "message"),
    [
        ([1, 1], {"b": 0}, "one value for each of the 3 rows"),
        ([1, np.nan, 1], {"b": 0}, "alpha must be finite, but its value 1"),
        (["a", "b", "c"], {"b": 0}, "alpha must hold real numbers"),
        ([1, 1, 0], {"b": np.inf}, "b must be finite"),
        ([1, 1, 0], {"b": [0, 1]}, "the bias needs 1 value"),
        ([1, 1, 0], {"b": 0, "rho": 0}, "not both"),
    ],
)
def test_bad_input(alpha, bias, message):
    with pytest.raises(refsvm.InputError, match=message):
        refsvm.certify_solution([[-1], [1], [3]], [0, 1, 1], alpha, **bias)


def test_more_rows_than_were_trained_on_are_named():
    X, y, keywords = make_problem("c_svc", "rbf", rows=40)
    model = refsvm.train(X[:30], y[:30], **keywords)
    assert "trained on 30 rows, but 40" in str(refsvm.certify(model, X, y))
    assert "trained on" not in str(refsvm.certify(model, X[:30], y[:30]))
