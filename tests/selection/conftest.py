"""Small problems for the selection tests."""

import numpy as np
import pytest

import refsvm


@pytest.fixture(scope="session")
def dense(data_file):
    def read(name):
        data = refsvm.read_data(data_file(name))
        return data.X.toarray(), data.y

    return read


@pytest.fixture(scope="session")
def blobs():
    """`blobs(rows, classes)`: overlapping classes in four features of different sizes."""

    def make(rows=60, classes=2, seed=0):
        random = np.random.default_rng(seed)
        y = np.arange(rows) % classes
        X = random.normal(size=(rows, 4)) + 1.5 * np.eye(4)[y]
        return X * [1, 2, 0.5, 1], y

    return make


@pytest.fixture(scope="session")
def curve():
    random = np.random.default_rng(1)
    X = random.uniform(-2, 2, size=(60, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + random.normal(scale=0.2, size=60)
