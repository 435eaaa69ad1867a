"""Put another function in the native solver's place, for single problems and batches alike."""

from refsvm.native import solver

_SOLVE_EACH = solver.solve_each


def sound_solve(kernel, problem, settings):
    """The native solver, whatever is planted."""
    return _SOLVE_EACH(kernel, [problem], settings)[0]


def plant(monkeypatch, solve):
    def solve_each(kernel, problems, settings):
        return [solve(kernel, problem, settings) for problem in problems]

    monkeypatch.setattr(solver, "solve_each", solve_each)
