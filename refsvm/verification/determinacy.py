"""Which quantities the data determine. This is read from the oracle's answer alone."""

from dataclasses import dataclass

import numpy as np

from refsvm.records.arrays import EPSILON, Floats, Integers
from refsvm.records.settings import Settings
from refsvm.reference.smo import constraint_groups
from refsvm.verification.conditions import Findings
from refsvm.verification.evaluation import Blocks

CRUMB = 1e-9  # an alpha this near a bound, as a share, may be at it in another right answer


@dataclass(frozen=True)
class Determinacy:
    curvature: float  # the least eigenvalue of the block of rows on the margin
    alpha_error: float  # how far a violation as small as the solvers' leaves alpha open
    undecided_rows: int  # on the margin with alpha at a bound, so they may count either way
    has_free_variables: bool  # in each group; without one, rho may lie anywhere in an interval


def determine(
    oracle: Findings, violation: float, blocks: Blocks, settings: Settings
) -> Determinacy:
    """Only rows on the margin can differ between two optima: the rest are held at a bound."""
    problem, placement = oracle.dual.problem, oracle.placement
    on_margin = np.abs(oracle.pull) <= oracle.tol
    groups = constraint_groups(problem)
    rows = np.unique(problem.rows[on_margin])
    sums = np.array([np.isin(rows, problem.rows[on_margin & group]) for group in groups], float)
    if (sums.sum(axis=0) > 1).any():  # nu-SVR with a tube of no width: only the total is fixed
        sums = np.ones((1, len(rows)))
    curvature = _least_curvature(rows, sums[sums.any(axis=1)], blocks, settings)
    error = violation * np.sqrt(len(rows)) / curvature if curvature > 0 else np.inf

    room = np.minimum(placement.alpha, placement.caps - placement.alpha)
    crumb = CRUMB * np.minimum(placement.caps, placement.alpha.max())
    undecided = np.unique(problem.rows[on_margin & (room <= np.maximum(crumb, error))])
    is_free = all((room > crumb)[group].any() for group in groups) or placement.unspent
    return Determinacy(curvature, float(error), len(undecided), is_free and (room > crumb).any())


def _least_curvature(rows: Integers, sums: Floats, blocks: Blocks, settings: Settings) -> float:
    """min d' K d over the unit steps d of these rows that keep each of the sums."""
    if len(rows) <= len(sums):
        return np.inf
    steps = np.linalg.qr(sums.T, mode="complete")[0][:, len(sums) :]
    K = blocks(rows, rows, settings)
    least = float(np.linalg.eigvalsh(steps.T @ K @ steps)[0])
    return least if least > len(rows) * EPSILON * np.abs(K).max() else 0.0
