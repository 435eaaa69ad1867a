"""The check of data too large for the oracle: fit it natively, then check each row's condition."""

from collections.abc import Sequence

import numpy as np

from refsvm.core.formulations import formulate
from refsvm.core.preparation import Prepared
from refsvm.core.solvers import training_kernel
from refsvm.core.solving import solve
from refsvm.records.settings import Settings
from refsvm.verification.certificate import Certificate
from refsvm.verification.claims import Case, Claim
from refsvm.verification.conditions import Findings, examine_case
from refsvm.verification.report import Line, Outcome, Table, worst_outcome
from refsvm.verification.sampling import entry_cost

CHECK_COST = 15e9  # what the oracle's kernels may cost here, in the unit of `entry_cost`


def check_all_rows(prepared: Prepared, settings: Settings, candidate: Certificate | None) -> Table:
    parameters, duals = prepared.parameters, formulate(prepared)
    title = f"KKT conditions on all {np.count_nonzero(prepared.weights):,} rows"
    kernel = training_kernel(prepared, settings)
    kernel.expect(sum(len(dual.rows) ** 2 for dual in duals) / 2, settings)
    solutions = [solved.solution for solved in solve(kernel, duals, parameters, settings)]
    for solution in solutions:
        if not solution.converged:
            note = f"The native fit did not converge: {solution.status.value}."
            return Table(title, (), (), (note,), Outcome.INCONCLUSIVE)

    entries = sum(len(solution.rows) * solution.n_sv for solution in solutions)
    is_dear = entries * entry_cost(prepared) > CHECK_COST
    case = Case(prepared, duals, [Claim(solution.coef, solution.rho) for solution in solutions])
    machines = examine_case(case, settings, kernel.block if is_dear else None)
    notes = [f"Infeasible: {f}{m.dual.name}." for m in machines for f in m.placement.faults]
    if is_dear:
        notes.append(
            f"The oracle is too slow for {entries:.2g} kernel values, so these are the native "
            "kernel's; certify uses the oracle's at any size."
        )
    outcome = worst_outcome(Outcome.AGREE if m.ok else Outcome.DISAGREE for m in machines)
    columns = {"native": machines} | (
        {} if candidate is None else {"candidate": candidate.machines}
    )
    violations, *others = zip(*map(_figures, columns.values()), strict=True)
    names = ("obj", "duality gap", "nSV", "nBSV")
    lines = [
        *map(Line, names, others),
        Line("KKT violation", violations, None, machines[0].tol, outcome),
    ]
    if len(machines) > 1:
        title += f", over {len(machines):,} pairs of classes"
    return Table(title, tuple(columns), tuple(lines), tuple(notes), outcome)


def _figures(machines: Sequence[Findings]) -> tuple[float, ...]:
    return (
        max(m.violation for m in machines),
        sum(m.obj for m in machines),
        sum(m.primal + m.obj for m in machines),
        sum(int(m.is_support.sum()) for m in machines),
        sum(int(m.is_bounded.sum()) for m in machines),
    )
