"""Step 4 of training: join the binary solutions into one machine over shared support vectors."""

import numpy as np

from refsvm.core.interpretation import Solved
from refsvm.core.preparation import Prepared
from refsvm.records.arrays import Floats, Integers
from refsvm.records.fitted import Machine
from refsvm.records.problem import Kernel
from refsvm.records.rows import SparseRows, take_rows
from refsvm.records.settings import Settings


def assemble(prepared: Prepared, solved: Solved) -> Machine:
    support, coef = _by_support_vector(solved)
    if prepared.parameters.kernel == "precomputed":
        vectors = take_rows(np.empty((len(prepared.rows), 0)), support)
    else:
        vectors = take_rows(prepared.rows, support)
    classes = prepared.codes[support] if prepared.parameters.is_classifier else None
    return Machine(prepared.spec, support, vectors, coef, solved.rho, classes)


def decisions_at(kernel: Kernel, rows: Integers, solved: Solved, settings: Settings) -> Floats:
    """Decision values, rows x machines, for rows that the training kernel holds."""
    return kernel.product_at(rows, *_by_support_vector(solved), settings) - solved.rho


def _by_support_vector(solved: Solved) -> tuple[Integers, SparseRows]:
    """The union of the support rows, and their coefficients in each machine."""
    entries, count = np.flatnonzero(solved.coef != 0), len(solved)
    rows, values = solved.duals.rows[entries].astype(np.intp), solved.coef[entries]
    if count == 1:  # the common case, in a quarter of the time
        return rows, SparseRows(values, np.zeros(len(rows), np.int32), np.arange(len(rows) + 1), 1)
    machines = solved.duals.runs.spread(np.arange(count, dtype=np.int32))[entries]
    is_support = np.bincount(rows) > 0
    support, places = np.flatnonzero(is_support), (is_support.cumsum() - 1)[rows]
    return support, SparseRows.from_entries(places, machines, values, (len(support), count))
