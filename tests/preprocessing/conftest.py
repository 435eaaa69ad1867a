import numpy as np
import pytest

from refsvm.core.features import check_features
from refsvm.preprocessing.pipeline import apply_steps, fit_steps
from refsvm.records.parameters import Parameters


class Steps:
    """The steps fitted to X, as `train` fits them. Calling this transforms new rows."""

    def __init__(self, X, weights=None, **keywords):
        self.parameters = Parameters(**keywords)
        features = check_features(X, self.parameters)
        weights = np.ones(len(features)) if weights is None else np.asarray(weights, dtype=float)
        self.steps, self.rows = fit_steps(features, weights, self.parameters)

    def __call__(self, X):
        return apply_steps(self.steps, check_features(X, self.parameters))


@pytest.fixture
def fit():
    return Steps


@pytest.fixture
def X():
    """Columns of unlike size, some mostly zero and one full."""
    rng = np.random.default_rng(0)
    values = rng.normal(1, 1, size=(40, 5)) * [1, 10, 0.1, 3, 50]
    values *= rng.random(values.shape) < [0.3, 0.8, 0.4, 1, 0.2]
    values.flags.writeable = False
    return values
