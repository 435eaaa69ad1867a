"""The values that `tune` tries: a coarse grid for each formulation, then a fine one."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from refsvm.core.preparation import Prepared
from refsvm.records.kernels import kernel_keywords
from refsvm.selection.grid import Grid, powers_of_two
from refsvm.selection.metrics import variance
from refsvm.selection.paths import Axes

# Exponents of 2: first, last and step. For regression, C and epsilon are in units of the target's
# standard deviation, so that the search is the same in any unit of the target.
C_RANGE, GAMMA_RANGE, NU_RANGE = (-5, 15, 2), (-15, 3, 2), (-6, 0, 1)
LINEAR_C_RANGE = (-11, 7, 2)  # x . z grows with the number of features, where RBF stays below 1
POLY_GAMMA_RANGE = (-11, -1, 2)  # the kernel's size is gamma^degree, which multiplies C
REGRESSION_C_RANGE, REGRESSION_GAMMA_RANGE = (-5, 7, 2), (-11, 3, 2)
# The tube matters less than C and gamma: the coarse grid has the first value, the fine one all.
EPSILONS, REGRESSION_NUS = (2**-3, 2**-7, 2**-5, 2**-1), (0.5, 0.2, 0.8)
NU_ROOM = 0.9  # of the largest feasible nu, which is a little lower in some folds
FINE_POINTS, REGRESSION_FINE_POINTS = 9, 5


def target_deviation(prepared: Prepared) -> float:
    return math.sqrt(variance(prepared.y, prepared.weights)) or 1.0


def coarse_axes(prepared: Prepared, fixed: Mapping[str, Any], given: Axes) -> Axes:
    """The parameters that matter to this model, less those that the caller has settled."""
    parameters = prepared.parameters
    kernels = given.get("kernel", [parameters.kernel])
    is_regressor = parameters.is_regressor
    axes = {}
    if parameters.svm_type == "nu_svc":
        axes["nu"] = _largest_nu(prepared) * powers_of_two(*NU_RANGE)
    else:
        usual = REGRESSION_C_RANGE if is_regressor else C_RANGE
        unit = target_deviation(prepared) if is_regressor else 1
        axes["C"] = unit * powers_of_two(*(LINEAR_C_RANGE if kernels == ["linear"] else usual))
    if any("gamma" in kernel_keywords(kernel) for kernel in kernels):
        usual = REGRESSION_GAMMA_RANGE if is_regressor else GAMMA_RANGE
        axes["gamma"] = powers_of_two(*(POLY_GAMMA_RANGE if kernels == ["poly"] else usual))
    ours = {name: values.tolist() for name, values in axes.items()}
    ours |= {name: values[:1] for name, values in _tubes(prepared).items()}
    return {name: values for name, values in ours.items() if name not in fixed} | given


def fine_axes(prepared: Prepared, coarse: Grid, given: Axes) -> Axes:
    """From one coarse step below the best cell to one above, even where that is past the edge."""
    is_regressor, tubes = prepared.parameters.is_regressor, _tubes(prepared)
    reads_gamma = "gamma" in kernel_keywords(coarse.best_params.get("kernel", "rbf"))
    axes = {}
    for name, best in coarse.best_cell.items():
        axes[name] = [best]
        if name in tubes:
            axes[name] = given.get(name, sorted(tubes[name]))
        elif name in ("C", "nu") or (name == "gamma" and reads_gamma):
            points = REGRESSION_FINE_POINTS if is_regressor else FINE_POINTS
            values = _around(best, coarse.axes[name], points)
            most = max(best, _largest_nu(prepared)) if name == "nu" else None
            axes[name] = [value for value in values if most is None or value <= most]
    return axes


def _around(best: Any, coarse: list[Any], points: int) -> list[Any]:
    steps = [
        abs(math.log2(value) - math.log2(best))
        for value in coarse
        if has_logarithm(value) and has_logarithm(best) and value != best
    ]
    offsets = np.linspace(-1, 1, points).tolist()
    return [best * 2 ** (offset * min(steps)) for offset in offsets] if steps else [best]


def has_logarithm(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf


def _tubes(prepared: Prepared) -> Axes:
    if prepared.parameters.svm_type == "epsilon_svr":
        return {"epsilon": [share * target_deviation(prepared) for share in EPSILONS]}
    return {"nu": list(REGRESSION_NUS)} if prepared.parameters.svm_type == "nu_svr" else {}


def _largest_nu(prepared: Prepared) -> float:
    """nu-SVC is feasible up to twice the smaller class's share, in the most uneven pair."""
    used = prepared.weights > 0
    totals = np.bincount(prepared.codes[used], prepared.weights[used])
    return NU_ROOM * float(2 * totals.min() / (totals.min() + totals.max()))
