"""Platt's sigmoids, their coupling, and the estimates for regression and one-class."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

import refsvm
from refsvm import InputError
from refsvm.core.calibration import FOLDS, deal_folds
from refsvm.core.probability import couple
from refsvm.records.fitted import Sigmoids
from tests.agreement.problems import make_problem

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("seed", range(12))
def test_the_probability_rises_with_f_for_every_seed(train, seed):
    X, y = [[-2], [-1], [1], [2]], [0, 0, 1, 1]
    model = train(X, y, kernel="linear", probability=True, seed=seed)
    assert (np.diff(model.predict_proba(X)[:, 1]) > 0).all()
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize("label_order", ["sorted", "libsvm"])
def test_predict_is_the_most_probable_class(train, label_order):
    X, y = load_iris(return_X_y=True)
    model = train(X[::-5], y[::-5], probability=True, label_order=label_order)
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.predict(X), model.classes[probabilities.argmax(axis=1)])
    assert model.score(X, y) > 0.85
    plain = train(X[::-5], y[::-5], label_order=label_order)
    assert_array_equal(model.decision_function(X), plain.decision_function(X))


def test_balanced_weights_keep_the_recall_of_a_rare_class(train):
    def sample(seed, rows):
        y = np.arange(rows) % 20 == 0
        return np.random.default_rng(seed).normal(size=(rows, 2)) + 1.2 * y[:, None], y

    (X, y), (new, is_rare) = sample(0, 400), sample(1, 10_000)
    keywords = {"class_weight": "balanced", "gamma": 0.05}
    plain, calibrated = (
        train(X, y, probability=asked, **keywords).predict(new[is_rare]).mean()
        for asked in (False, True)
    )
    assert plain > 0.65
    assert calibrated == pytest.approx(plain, abs=0.08)


@pytest.mark.parametrize("svm_type", ["c_svc", "nu_svc"])
@pytest.mark.parametrize("classes", [2, 4])
def test_each_sigmoid_is_the_best_for_separate_fits_of_the_folds(svm_type, classes, either_start):
    X, y, keywords = make_problem(svm_type, "rbf", rows=60, classes=classes)
    X[:, 0] += y  # every pair then has a slope above the least
    keywords["tol"], weights = 1e-9, np.resize([1, 2, 0.5], 60)
    model = refsvm.train(X, y, sample_weight=weights, probability=True, seed=3, **keywords)
    pairs = list(itertools.combinations(model.classes, 2))
    folds, f = deal_folds(y, FOLDS, 3), np.empty((60, len(pairs)))
    for held in (folds == fold for fold in range(FOLDS)):
        refit = refsvm.train(X[~held], y[~held], sample_weight=weights[~held], **keywords)
        f[held] = refit.decision_function(X[held]).reshape(-1, len(pairs))
    p = 1 / (1 + np.exp(-(model.calibration.slope * f + model.calibration.intercept)))
    n = 60 / classes
    for machine, pair in enumerate(pairs):
        targets = np.where(y == pair[1], (n + 1) / (n + 2), 1 / (n + 2))
        residuals = np.isin(y, pair) * weights * (p[:, machine] - targets)
        gradient = residuals.sum(), residuals @ f[:, machine]  # of the likelihood
        assert_allclose(gradient, 0, atol=1e-4)


def test_a_pair_at_the_limit_of_nu_leaves_the_others_their_folds():
    X, y, keywords = make_problem("nu_svc", "rbf", rows=60, classes=3)
    X[:, 0] += y
    kept = (y < 2) | (np.cumsum(y == 2) <= 6)
    keywords |= {"nu": 12 / 26, "tol": 1e-9, "probability": True}  # 6 rows against 20
    at_limit = refsvm.train(X[kept], y[kept], **keywords).calibration
    folds = deal_folds(y[kept], FOLDS, 0)[y[kept] < 2]
    del keywords["probability"]
    pair = y < 2
    f = refsvm.cross_validate(
        X[pair], y[pair], [(folds != k, folds == k) for k in range(FOLDS)], **keywords
    ).decisions
    p = 1 / (1 + np.exp(-(at_limit.slope[0] * f + at_limit.intercept[0])))
    residuals = p - np.where(y[pair] == 1, 21 / 22, 1 / 22)
    assert_allclose([residuals.sum(), residuals @ f], 0, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_seed_alone_decides_the_probabilities(classes):
    X, y, keywords = make_problem("c_svc", "rbf", rows=700, classes=classes)
    one, three, other = (
        refsvm.train(X, y, probability=True, **keywords, **more).predict_proba(X)
        for more in ({"n_jobs": 1}, {"n_jobs": 3}, {"seed": 1})
    )
    assert_array_equal(one, three)
    assert 0 < np.abs(one - other).max() < 0.2


@pytest.mark.parametrize(
    ("y", "keywords"),
    [
        ([0, 1], {}),
        ([0, 0, 0, 0, 1, 2], {}),
        ([0, 0, 0, 0, 0, 0, 1, 1], {"svm_type": "nu_svc", "nu": 0.5}),  # nu is at its limit
        ([0, 0, 0, 1, 1, 1], {"C": np.inf}),
    ],
)
def test_tiny_classes_still_get_probabilities(train, y, keywords):
    X = np.array(y)[:, None] + np.linspace(0, 0.1, len(y))[:, None]
    probabilities = train(X, y, probability=True, **keywords).predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[-1, -1] > probabilities[0, -1]


@pytest.mark.parametrize("k", [3, 5, 40])
def test_coupling_recovers_consistent_probabilities(k):
    p = np.random.default_rng(0).dirichlet(np.full(k, 3), size=20)
    first, second = np.triu_indices(k, 1)
    for_first = np.ascontiguousarray((p[:, first] / (p[:, first] + p[:, second])).T)
    together = couple(for_first, k)
    assert_allclose(together, p, atol=0.05 / k)
    assert_array_equal([couple(for_first[:, [row]], k)[0] for row in range(20)], together)


def test_an_absurd_slope_gives_certainty_without_a_warning():
    model = refsvm.train([[-1], [1]], [0, 1], kernel="linear")
    steep = replace(model, calibration=Sigmoids(np.array([1e308]), np.array([0.0])))
    assert_allclose(steep.predict_proba([[-50], [50]]), np.eye(2), atol=1e-6)


def test_regression_estimates_its_noise():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 1))
    y = 2 * X[:, 0] + random.laplace(scale=0.3, size=1000)
    y[0] = 40  # an outlier, which must not count
    model = refsvm.train(X, y, svm_type="epsilon_svr", kernel="linear", probability=True)
    assert model.noise_scale == pytest.approx(0.3, abs=0.025)
    with pytest.raises(InputError, match="noise_scale"):
        model.predict_proba(X)


def test_one_class_probabilities_rise_with_f_and_pass_a_half_at_the_boundary(train):
    X, _, keywords = make_problem("one_class", "rbf", rows=100)
    model = train(X, probability=True, **keywords)
    f, inside = model.decision_function(X), model.predict_proba(X)[:, 1]
    assert (np.diff(inside[f.argsort()]) >= 0).all()
    assert inside[f <= 0].max() <= 0.5 <= inside[f > 0].min()
    assert (inside.min(), inside.max()) == (0.001, 0.999)


def test_probabilities_must_be_asked_for():
    model = refsvm.train([[0], [1]], [0, 1])
    with pytest.raises(InputError, match="probability=True"):
        model.predict_proba([[0]])
    assert not hasattr(model, "noise_scale")
