"""Cut a problem down to what the oracle can solve in seconds. Counts decide, never clocks."""

import math
from dataclasses import replace

import numpy as np

from refsvm.core.preparation import Prepared
from refsvm.records.kernels import HISTOGRAM_KERNELS
from refsvm.records.rows import SparseRows, take_rows
from refsvm.reference.matrix import TILE

MOST_ROWS = 1_000
MOST_VARIABLES = 6_000  # over all pairs of classes
MOST_CLASSES = 10  # in a subsample
MATRIX_COST = 4e9  # what the oracle's kernel matrix may cost, in the unit of `entry_cost`


def entry_cost(prepared: Prepared) -> float:
    """Roughly the nanoseconds that the oracle takes for one kernel value."""
    rows, spec = prepared.rows, prepared.spec
    if spec.name == "precomputed":
        return 10
    if isinstance(rows, list):
        lengths = np.array([len(string) for string in rows], dtype=float)
        if spec.name == "spectrum":
            return float(2_000 + 150 * lengths.mean())
        products = (lengths**2).mean() * lengths.mean()
        return float(10_000 + 200 * lengths.mean() + spec.length * (5_000 + products / 5))
    width = float(rows.shape[1])
    if isinstance(rows, SparseRows):  # a tile is made dense over the columns that it uses
        width = min(width, 2 * TILE * len(rows.values) / len(rows))
    return 15 + width * (10 if spec.name in HISTOGRAM_KERNELS else 0.06)


def subsample(prepared: Prepared) -> Prepared | None:
    """A seeded sample with each class in its proportion, or None if the whole is small enough."""
    used = np.flatnonzero(prepared.weights)
    classes = max(1, len(prepared.classes))
    most = min(MOST_ROWS, max(8, int(math.sqrt(MATRIX_COST / entry_cost(prepared)))))
    if len(used) <= most and len(used) * (classes - 1) <= MOST_VARIABLES:
        return None

    random = np.random.default_rng(prepared.parameters.seed)
    kept = np.sort(random.permutation(classes)[:MOST_CLASSES])
    members = [used[prepared.codes[used] == code] for code in kept]
    share = min(most, MOST_VARIABLES // max(1, len(kept) - 1)) / sum(map(len, members))
    chosen = [random.permutation(rows)[: max(2, round(share * len(rows)))] for rows in members]
    weights = prepared.weights.copy()
    if prepared.parameters.svm_type == "nu_svc":  # nu stays feasible if the shares stay exact
        for whole, part in zip(members, chosen, strict=True):
            weights[part] *= min(share, 1) * weights[whole].sum() / weights[part].sum()

    picked = np.sort(np.concatenate(chosen))
    if prepared.parameters.kernel == "precomputed":
        rows = np.asarray(prepared.rows)[np.ix_(picked, picked)]
    else:
        rows = take_rows(prepared.rows, picked)
    return replace(
        prepared,
        rows=rows,
        y=prepared.y[picked],
        weights=weights[picked],
        classes=prepared.classes[kept] if len(prepared.classes) else prepared.classes,
        codes=np.searchsorted(kept, prepared.codes[picked]),
    )
