"""Fixtures that the whole suite shares."""

import os
from pathlib import Path

import pytest

from tests.agreement.summary import pytest_terminal_summary  # noqa: F401

DATA = Path(os.environ.get("REFSVM_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def need():
    """`need(found, what)` skips where something is absent, except in CI, where it fails."""

    def require(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is absent")
        return found

    return require


@pytest.fixture(scope="session")
def data_file(need):
    """`data_file("heart_scale")` is the path of a public data set."""

    def find(name):
        need((DATA / name).exists(), f"the public data file {name} (set REFSVM_DATA)")
        return DATA / name

    return find


@pytest.fixture
def warm_starts(monkeypatch):
    """Small problems start warm too, as only large ones otherwise do."""
    monkeypatch.setattr("refsvm.core.solving.COLD_VARIABLES", 0)


@pytest.fixture(params=["cold", "warm"])
def either_start(request):
    if request.param == "warm":
        request.getfixturevalue("warm_starts")
