"""The linear kernel's machines as planes in the space of the features: w = sum_i coef_i x_i."""

from dataclasses import replace

import numpy as np

from refsvm.preprocessing.columns import Numeric, select_columns, used_columns
from refsvm.records.arrays import Floats
from refsvm.records.fitted import Machine
from refsvm.records.rows import SparseRows

SMALL_VALUES = 2**22


def weight_vectors(machine: Machine) -> Numeric:
    """Machines x features; sparse if the support vectors are."""
    vectors, coef = machine.vectors, machine.coef
    if machine.kernel.name != "linear" or isinstance(vectors, list):
        raise AttributeError("only a model with the linear kernel has w and a margin")
    if not isinstance(vectors, SparseRows):
        is_small = len(coef) * coef.width <= SMALL_VALUES  # too small to import SciPy for
        return np.asarray((coef.toarray() if is_small else coef.tocsr()).T @ vectors)
    used = used_columns(vectors)  # SciPy's product allocates by the width
    narrow = select_columns(vectors, used)
    assert isinstance(narrow, SparseRows)
    product = coef.tocsr().T.tocsr() @ narrow.tocsr()
    product.sort_indices()
    columns, starts = used[product.indices].astype(np.int32), product.indptr.astype(np.int64)
    return replace(vectors, values=product.data, columns=columns, starts=starts)


def margins(machine: Machine) -> Floats:
    """2 / |w| for each machine."""
    weights = weight_vectors(machine)
    if isinstance(weights, SparseRows):
        lengths = np.sqrt(np.bincount(weights.entry_rows, weights.values**2, len(weights)))
    else:
        lengths = np.linalg.norm(weights, axis=1)
    with np.errstate(divide="ignore"):
        return 2 / lengths
