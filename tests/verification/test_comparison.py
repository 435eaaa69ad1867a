import json

import numpy as np
import pytest

import refsvm
from refsvm.reference import smo
from refsvm.verification import comparison, large, sampling
from tests.agreement.problems import FORMULATIONS, make_problem


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 40)


def test_the_table_of_heart_scale(data_file):
    data = refsvm.read_data(data_file("heart_scale"))
    result = refsvm.verify(data.X, data.y)
    table = result.tables[0]
    assert result.ok
    assert result.alpha_compared
    assert table["rho"].values == pytest.approx((0.424508, 0.424508), abs=1e-6)
    assert (table["nSV"].values, table["nBSV"].values) == ((132, 132), (107, 107))
    bounds = [table[name].bound for name in ("obj", "rho", "alpha", "nSV", "nBSV")]
    assert bounds == pytest.approx([100.877292e-9, 1e-6, 1e-6, 0, 0])
    assert str(result).splitlines()[1].split() == ["oracle", "native", "difference", "bound"]
    assert json.loads(json.dumps(result.to_dict()))["outcome"] == "agree"


def test_the_oracle_starts_from_nothing(monkeypatch):
    problems, solve = [], smo.solve
    monkeypatch.setattr(smo, "solve", lambda k, p, s: problems.append(p) or solve(k, p, s))
    X, y, keywords = make_problem("c_svc", "rbf")
    assert refsvm.verify(X, y, **keywords).ok
    assert [(p.start.any(), p.start_gradient) for p in problems] == [(False, None)]


def test_duplicate_rows_leave_alpha_open():
    X, y, keywords = make_problem("c_svc", "rbf")
    result = refsvm.verify(np.vstack((X, X)), np.concatenate((y, 1 - y[:5], y[5:])), **keywords)
    assert result.ok
    assert not result.alpha_compared
    assert "alpha is not unique" in str(result)
    assert [result.tables[0][name].outcome for name in ("obj", "rho", "f(x)")] == ["agree"] * 3


def test_a_row_on_the_margin_with_alpha_zero_waives_only_its_count():
    result = refsvm.verify([[-1, 0], [1, 0], [1, 1], [4, 0]], [0, 1, 1, 1], kernel="linear")
    assert result.ok
    assert result.alpha_compared
    assert result.tables[0]["nSV"].bound == 1
    assert "on the margin with alpha at a bound" in str(result)


@pytest.mark.parametrize(
    "keywords", [{"C": 0.01}, {"svm_type": "nu_svc", "nu": 1}, {"svm_type": "one_class", "nu": 1}]
)
def test_no_free_variable_waives_only_rho(keywords):
    X, y, _ = make_problem("c_svc", "rbf", rows=20)
    result = refsvm.verify(X, y, **keywords)
    assert result.ok
    assert result.alpha_compared
    assert result.tables[0]["rho"].outcome is None


def test_regression_without_support_vectors():
    assert refsvm.verify([[0], [1], [2]], [1, 1, 1.1], svm_type="epsilon_svr", epsilon=0.5).ok


def test_an_oracle_out_of_budget_is_inconclusive(monkeypatch):
    X, y, keywords = make_problem("c_svc", "rbf")
    assert refsvm.verify(X, y, max_iter=5, **keywords).outcome == "inconclusive"
    monkeypatch.setattr(smo, "DEFAULT_MAX_ITER", 5)
    result = refsvm.verify(X, y, **keywords)
    assert (result.outcome, result.ok, result.alpha_compared) == ("inconclusive", False, False)
    assert "The oracle solver stopped after 5 steps" in str(result)


def test_what_float64_cannot_resolve_is_inconclusive():
    X, y, keywords = make_problem("c_svc", "linear", rows=12, width=3)
    result = refsvm.verify(X + 1e6, y, **keywords)
    assert result.outcome == "inconclusive"
    assert "no more than rounding can explain" in str(result)


def test_the_default_time_limit_binds_unless_full(monkeypatch):
    X, y, keywords = make_problem("c_svc", "rbf")
    monkeypatch.setattr(comparison, "SECONDS", -1)
    assert refsvm.verify(X, y, **keywords).outcome == "inconclusive"
    assert refsvm.verify(X, y, full=True, **keywords).ok


def test_what_both_solvers_refuse_is_an_error():
    with pytest.raises(refsvm.UnsolvableError, match="no hard margin"):
        refsvm.verify([[0], [1], [2]], [0, 1, 0], kernel="linear", C=np.inf)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed", "callable", "spectrum"])
@pytest.mark.parametrize("svm_type", FORMULATIONS)
def test_large_data_is_sampled_and_checked_whole(small_samples, svm_type, kernel):
    X, y, keywords = make_problem(svm_type, kernel, rows=80)
    result = refsvm.verify(X, y, **keywords)
    assert result.ok
    assert "subsample of 40 rows" in str(result)
    assert "on all 80 rows" in str(result.all_rows)


def test_the_sample_follows_the_seed_and_full_takes_none(small_samples):
    X, y, keywords = make_problem("c_svc", "rbf", rows=80)
    texts = [str(refsvm.verify(X, y, seed=seed, **keywords).tables[0]) for seed in (0, 0, 1)]
    assert texts[0] == texts[1] != texts[2]
    assert refsvm.verify(X, y, full=True, **keywords).all_rows is None


def test_a_sample_keeps_rare_classes_and_a_feasible_nu(small_samples):
    X, y, _ = make_problem("c_svc", "rbf", rows=200, classes=9)
    y = np.where(np.arange(200) < 2, 2, y < 2)
    assert refsvm.verify(X, y, class_weight={2: 5}).ok
    assert refsvm.verify(X[2:], y[2:], svm_type="nu_svc", nu=2 * y[2:].mean()).ok


def test_many_classes_are_sampled_and_printed_briefly(small_samples):
    X, y, keywords = make_problem("c_svc", "rbf", rows=60, classes=15)
    result = refsvm.verify(X, y, **keywords)
    assert "agree on 45 of 45 pairs" in str(result)
    assert "over 105 pairs" in str(result)
    assert len(str(result).splitlines()) < 30


def test_it_says_when_the_whole_is_checked_with_native_kernels(small_samples, monkeypatch):
    X, y, keywords = make_problem("c_svc", "rbf", rows=80)
    assert "native kernel's" not in str(refsvm.verify(X, y, **keywords))
    monkeypatch.setattr(large, "TILE_COST", 0)
    result = refsvm.verify(X, y, **keywords)
    assert result.ok
    assert "native kernel's" in str(result)


@pytest.mark.parametrize("rows", [40, 80])
def test_a_candidate_is_a_further_column(small_samples, rows):
    X, y, keywords = make_problem("c_svc", "rbf", rows=rows)
    model = refsvm.train(X, y, **keywords)
    alpha, rho = model.solutions[0].alpha, model.rho
    results = [refsvm.verify(X, y, candidate=model)] + [
        refsvm.verify(X, y, candidate=candidate, **keywords)
        for candidate in ((alpha, -rho), {"alpha": alpha, "rho": rho}, alpha)
    ]
    for result in results:
        table = result.all_rows or result.tables[0]
        assert result.ok
        assert table.columns[-1] == "candidate"
        assert table["obj"].values[-1] == pytest.approx(model.solutions[0].obj, rel=1e-12)
    wrong = refsvm.verify(X, y, candidate=(alpha, rho), **keywords)
    assert wrong.outcome == "disagree"
    assert "b for rho" in str(wrong)
