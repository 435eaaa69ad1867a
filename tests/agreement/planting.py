"""Put another function in the native solver's place, for single problems and batches alike."""

from functools import partial

from refsvm.core.solvers import one_by_one
from refsvm.native import solver

_SOLVE_EACH = solver.solve_each


def sound_solve(kernel, problem, settings):
    """The native solver, whatever is planted."""
    return _SOLVE_EACH(kernel, solver.alone(problem, settings), settings)[0]


def plant(monkeypatch, solve):
    monkeypatch.setattr(solver, "solve_each", partial(one_by_one, solve))
