"""Kernel values for the checks: from the oracle's formulas, a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

import numpy as np

from refsvm.core.preparation import Prepared
from refsvm.core.solvers import call_kernel
from refsvm.records.arrays import EPSILON, Floats, Integers
from refsvm.records.errors import KernelOverflowError
from refsvm.records.kernels import KernelSpec, is_indefinite
from refsvm.records.rows import take_rows
from refsvm.records.settings import Settings
from refsvm.reference.matrix import ReferenceKernel, tiles

Blocks: TypeAlias = Callable[[Integers, Integers, Settings], Floats]  # K[rows][:, columns]

CONVEXITY_ROWS = 2_000  # the most that are factorised to learn whether a kernel is definite


@dataclass(frozen=True, eq=False)
class Sums:
    values: Floats  # K coef, for each row
    magnitudes: Floats  # |K| |coef|, which sets the size of its rounding error


def oracle_blocks(prepared: Prepared) -> Blocks:
    function, held = prepared.parameters.kernel, prepared.rows
    if not callable(function):
        return ReferenceKernel(prepared.spec, held).block
    return lambda rows, columns, _: call_kernel(
        function, take_rows(held, rows), take_rows(held, columns)
    )


def kernel_sums(
    blocks: Blocks, rows: Integers, sources: Integers, coef: Floats, settings: Settings
) -> Sums:
    sources, coef = sources[coef != 0], coef[coef != 0]
    totals = np.zeros((2, len(rows)))
    for down, across in product(tiles(len(rows)), tiles(len(sources))):
        K = blocks(rows[down], sources[across], settings)
        with np.errstate(over="ignore", invalid="ignore"):
            totals[:, down] += K @ coef[across], np.abs(K) @ np.abs(coef[across])
    if not np.isfinite(totals).all():
        raise KernelOverflowError
    return Sums(*totals)


def is_convex(spec: KernelSpec, blocks: Blocks, rows: Integers, settings: Settings) -> bool | None:
    """Whether beta' K beta >= 0 wherever beta sums to 0. None: true of a sample, but not proved.

    That is all the dual needs, since its steps keep the sum. The additive chi-squared kernel
    has it without being positive definite.
    """
    if not (spec.name == "precomputed" or is_indefinite(spec.name, spec.coef0)):
        return True
    sample = rows[:: -(-len(rows) // CONVEXITY_ROWS)]
    K = blocks(sample, sample, settings)
    K = K / (np.abs(K).max() or 1.0)
    K = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()
    try:
        np.linalg.cholesky(K + 16 * len(K) * EPSILON * np.eye(len(K)))
    except np.linalg.LinAlgError:
        return False
    return True if len(sample) == len(rows) else None
