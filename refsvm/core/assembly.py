"""Step 4 of training: join the binary solutions into one machine over shared support vectors."""

from collections.abc import Sequence

import numpy as np

from refsvm.core.preparation import Prepared
from refsvm.records.arrays import Floats, Integers
from refsvm.records.fitted import BinarySolution, Machine
from refsvm.records.problem import Kernel
from refsvm.records.rows import SparseRows, take_rows
from refsvm.records.settings import Settings


def assemble(prepared: Prepared, solutions: Sequence[BinarySolution]) -> Machine:
    support, coef, rho = join_solutions(solutions)
    if prepared.parameters.kernel == "precomputed":
        vectors = take_rows(np.empty((len(prepared.rows), 0)), support)
    else:
        vectors = take_rows(prepared.rows, support)
    classes = prepared.codes[support] if prepared.parameters.is_classifier else None
    return Machine(prepared.spec, support, vectors, coef, rho, classes)


def join_solutions(solutions: Sequence[BinarySolution]) -> tuple[Integers, SparseRows, Floats]:
    """The union of the support rows, their coefficients in each machine, and each machine's rho."""
    rho = np.array([solution.rho for solution in solutions])
    if len(solutions) == 1:  # the common case, in a quarter of the time
        entries = np.flatnonzero(solutions[0].coef)
        columns, starts = np.zeros(len(entries), np.int32), np.arange(len(entries) + 1)
        coef = SparseRows(solutions[0].coef[entries], columns, starts, 1)
        return solutions[0].rows[entries].astype(np.intp), coef, rho
    values = np.concatenate([solution.coef for solution in solutions])
    entries = np.flatnonzero(values)
    rows = np.concatenate([solution.rows for solution in solutions])[entries]
    counts = [len(solution.rows) for solution in solutions]
    machines = np.arange(len(solutions), dtype=np.int32).repeat(counts)[entries]
    is_support = np.bincount(rows) > 0
    support, places = np.flatnonzero(is_support), (is_support.cumsum() - 1)[rows]
    coef = SparseRows.from_entries(places, machines, values[entries], (len(support), len(rho)))
    return support, coef, rho


def decisions_at(
    kernel: Kernel, rows: Integers, solutions: Sequence[BinarySolution], settings: Settings
) -> Floats:
    """Decision values, rows x machines, for rows that the training kernel holds."""
    support, coef, rho = join_solutions(solutions)
    return kernel.product_at(rows, support, coef, settings) - rho
