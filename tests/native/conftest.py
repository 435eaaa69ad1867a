import pytest

import refsvm


@pytest.fixture(params=refsvm.native.instruction_sets())
def instruction_set(request, monkeypatch):
    monkeypatch.setenv("REFSVM_INSTRUCTION_SET", request.param)
