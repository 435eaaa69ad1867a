"""Fixtures for the tests of training and prediction."""

from functools import partial

import pytest

import refsvm


@pytest.fixture(params=["native", "reference"])
def solver(request):
    return request.param


@pytest.fixture
def train(solver):
    """`refsvm.train`, with each solver in turn."""
    return partial(refsvm.train, solver=solver)


@pytest.fixture(scope="session")
def heart(data_file):
    data = refsvm.read_data(data_file("heart_scale"))
    return data.X.toarray(), data.y
