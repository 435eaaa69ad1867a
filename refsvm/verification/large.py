"""The check of data too large for the oracle: fit it natively, then check each row's condition."""

import time
from collections.abc import Sequence

import numpy as np

from refsvm.core.formulations import formulate
from refsvm.core.interpretation import interpret
from refsvm.core.preparation import Prepared
from refsvm.core.solvers import training_kernel
from refsvm.core.solving import solve
from refsvm.records.arrays import Floats, Integers
from refsvm.records.settings import Settings
from refsvm.reference.matrix import TILE
from refsvm.verification.certificate import Certificate
from refsvm.verification.claims import Case, Claim
from refsvm.verification.conditions import Findings, examine_case
from refsvm.verification.evaluation import oracle_blocks
from refsvm.verification.report import Line, Outcome, Table, worst_outcome
from refsvm.verification.sampling import entry_cost

TILE_COST = 4e9  # in the unit of `entry_cost`; a dearer tile would run far past the deadline


def check_all_rows(prepared: Prepared, settings: Settings, candidate: Certificate | None) -> Table:
    parameters, duals = prepared.parameters, formulate(prepared)
    title = f"KKT conditions on all {np.count_nonzero(prepared.weights):,} rows"
    kernel = training_kernel(prepared, settings)
    kernel.expect(duals.kernel_entries, settings)
    solutions = interpret(solve(kernel, duals, parameters, settings))
    for solution in solutions:
        if not solution.converged:
            note = f"The native fit did not converge: {solution.status.value}."
            return Table(title, (), (), (note,), Outcome.INCONCLUSIVE)

    by_oracle = oracle_blocks(prepared)
    is_affordable = TILE**2 * entry_cost(prepared) <= TILE_COST
    from_oracle: list[int] = []

    def blocks(rows: Integers, columns: Integers, share: Settings) -> Floats:
        if not is_affordable or time.monotonic() > settings.deadline:
            return kernel.block(rows, columns, share)
        from_oracle.append(len(rows) * len(columns))
        return by_oracle(rows, columns, share)

    case = Case(prepared, duals, [Claim(solution.coef, solution.rho) for solution in solutions])
    machines = examine_case(case, settings, blocks)
    notes = [f"Infeasible: {f}{m.dual.name}." for m in machines for f in m.placement.faults]
    entries = sum(len(solution.rows) * solution.n_sv for solution in solutions)
    if sum(from_oracle) < entries:
        notes.append(
            f"The oracle had time for {100 * sum(from_oracle) // entries}% of the kernel values; "
            "the rest are the native kernel's. certify uses the oracle's at any size."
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
