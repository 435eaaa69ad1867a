import pytest
from threadpoolctl import threadpool_limits

import refsvm
from refsvm.reference import smo


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    """More of them spin when test workers share the cores, and slow the oracle down."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture
def agree(monkeypatch, record_property):
    """`agree(X, y, **keywords)` verifies on every instruction set, and solves the oracle once."""

    def check(X, y, **keywords):
        answers, solve, comparisons = [], smo.solve, []

        def record(*arguments):
            answers.append(solve(*arguments))
            return answers[-1]

        def replay():
            remaining = iter(answers)
            return lambda *_: next(remaining)

        for name in refsvm.native.instruction_sets():
            with monkeypatch.context() as patch:
                patch.setenv("REFSVM_INSTRUCTION_SET", name)
                patch.setattr(smo, "solve", replay() if comparisons else record)
                comparisons.append(refsvm.verify(X, y, full=True, **keywords))
            assert comparisons[-1].ok, f"on {name}:\n{comparisons[-1]}"
        record_property("alpha compared", all(each.alpha_compared for each in comparisons))
        return comparisons[0]

    return check
