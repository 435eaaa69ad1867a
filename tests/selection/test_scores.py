"""Each score against scikit-learn's, on weighted rows."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics as theirs

import refsvm
from refsvm.selection import metrics

WEIGHTS = np.random.default_rng(0).uniform(0.5, 3, 60)


@pytest.mark.parametrize(
    ("name", "classes", "expected"),
    [
        ("accuracy", 3, theirs.accuracy_score),
        ("balanced_accuracy", 3, theirs.balanced_accuracy_score),
        ("f1", 2, theirs.f1_score),
        ("f1", 3, partial(theirs.f1_score, average="macro")),
        ("mcc", 2, theirs.matthews_corrcoef),
        ("mcc", 3, theirs.matthews_corrcoef),
        (theirs.cohen_kappa_score, 3, theirs.cohen_kappa_score),
        ("mse", 0, theirs.mean_squared_error),
        ("mae", 0, theirs.mean_absolute_error),
        ("r2", 0, theirs.r2_score),
    ],
)
def test_pooled_scores(blobs, curve, name, classes, expected):
    X, y = blobs(60, classes) if classes else curve
    svm_type = "c_svc" if classes else "epsilon_svr"
    result = refsvm.cross_validate(X, y, 5, name, sample_weight=WEIGHTS, svm_type=svm_type)
    assert result.score == pytest.approx(expected(y, result.predictions, sample_weight=WEIGHTS))


def test_roc_auc_is_a_mean_over_folds(blobs):
    X, y = blobs()
    result = refsvm.cross_validate(X, y, 3, "roc_auc", sample_weight=WEIGHTS)
    areas = [
        theirs.roc_auc_score(y[held], result.decisions[held], sample_weight=WEIGHTS[held])
        for held in result.folds == np.arange(3)[:, None]
    ]
    assert result.score == pytest.approx(np.mean(areas))


def test_roc_auc_of_three_classes_is_a_mean_over_pairs(blobs):
    X, y = blobs(60, 3)
    pairs = [
        refsvm.cross_validate(X[y != c], y[y != c], [(range(20), range(20, 40))], "auc")
        for c in range(3)
    ]
    result = refsvm.cross_validate(X, y, [(range(30), range(30, 60))], "auc")
    assert result.score == pytest.approx(np.mean([pair.score for pair in pairs]))


def test_tied_decision_values_count_half():
    assert (
        metrics.roc_auc(np.array([True, False, False]), np.array([1.0, 1, 0]), np.ones(3)) == 0.75
    )


def test_a_negative_correlation_scores_zero(curve):
    score = partial(refsvm.cross_validate, *curve, 5, "squared_correlation", svm_type="nu_svr")
    good, constant = score(), score(C=1e-9)
    assert good.score == pytest.approx(np.corrcoef(curve[1], good.predictions)[0, 1] ** 2)
    assert np.corrcoef(curve[1], constant.predictions)[0, 1] < 0
    assert constant.score == 0


def test_a_function_gets_the_labels_themselves(blobs):
    X, y = blobs()
    labels = np.array(["no", "yes"])[y]
    result = refsvm.cross_validate(X, labels, scoring=lambda _, found: np.sum(found == "yes"))
    assert result.score == np.sum(result.predictions == "yes") > 0
