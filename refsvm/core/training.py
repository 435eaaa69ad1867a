"""`train`: prepare, formulate, solve, assemble."""

import warnings
from contextlib import nullcontext
from typing import Any, Unpack

from refsvm.core.assembly import assemble
from refsvm.core.calibration import FOLDS, calibrate
from refsvm.core.dataset import Dataset, check_dataset
from refsvm.core.formulations import formulate, tolerance
from refsvm.core.interpretation import interpret
from refsvm.core.model import Model
from refsvm.core.parallel import start_call
from refsvm.core.preparation import Prepared, prepare
from refsvm.core.progress import showing_progress
from refsvm.core.solvers import training_kernel
from refsvm.core.solving import solve
from refsvm.preprocessing.advice import uneven_columns
from refsvm.records.errors import ConvergenceWarning, DataWarning
from refsvm.records.fitted import BinarySolution, Calibration
from refsvm.records.parameters import Execution, Keywords, Parameters, split_keywords
from refsvm.records.problem import Status
from refsvm.records.table import list_briefly

REMEDIES = {
    Status.MAX_ITER: "scale the features, lower C or raise max_iter",
    Status.TIME_LIMIT: "raise time_limit, scale the features or lower C",
    Status.PRECISION: "scale the features, lower C, gamma or degree, or raise tol",
}


def train(
    X: Any, y: Any = None, *, sample_weight: Any = None, **keywords: Unpack[Keywords]
) -> Model:
    """Train a support vector machine.

    X is an array, a SciPy sparse matrix, a data frame, the `.X` of `read_data`, a kernel matrix
    or a list of strings. y holds labels or regression targets; one-class needs none. A row of
    weight 2 counts as two rows, and one of weight 0 as none.
    """
    parameters, execution = split_keywords(keywords)
    model, advice = fit(check_dataset(X, y, sample_weight, parameters), parameters, execution)
    for warning in advice:
        warnings.warn(warning, stacklevel=2)
    return model


def fit(
    dataset: Dataset, parameters: Parameters, execution: Execution
) -> tuple[Model, list[Warning]]:
    """Train on checked data. The caller decides how its users get the warnings."""
    settings = start_call(execution, parameters.tol)
    prepared = prepare(dataset, parameters)
    duals = formulate(prepared)
    with showing_progress(settings) if execution.progress else nullcontext():
        kernel = training_kernel(prepared, settings)
        fits = 1 + FOLDS * parameters.probability
        kernel.expect(fits * duals.kernel_entries, settings)
        solved = solve(kernel, duals, parameters, settings)
        calibration: Calibration | None = None
        refits: list[Status] = []
        if parameters.probability:
            calibration, refits = calibrate(kernel, prepared, solved, settings)
    solutions, machine = interpret(solved), assemble(prepared, solved)
    model = Model(
        parameters, prepared.steps, prepared.classes, machine, calibration, solutions,
        execution=execution,
    )  # fmt: skip
    cause, tol = _uneven_features(prepared), tolerance(duals.problem, parameters)
    advice = [_scaling_advice(cause), _convergence_advice(solutions, tol, refits, cause)]
    return model, [warning for warning in advice if warning is not None]


def _uneven_features(prepared: Prepared) -> str:
    """Which unscaled columns drown out the others, in words; empty if none do."""
    parameters = prepared.parameters
    is_raw = parameters.scale is None and parameters.pca is None
    if not (is_raw and parameters.kernel in ("linear", "poly", "rbf", "sigmoid")):
        return ""
    columns = uneven_columns(prepared.steps, prepared.rows, prepared.weights)
    if not columns:
        return ""
    return f"{list_briefly(columns, most=5)} far outweigh{'s' * (len(columns) == 1)} the rest"


def _scaling_advice(cause: str) -> Warning | None:
    if not cause:
        return None
    return DataWarning(
        f"the features differ by orders of magnitude: {cause}; scale them (scale='standard')"
    )


def _convergence_advice(
    solutions: tuple[BinarySolution, ...], tol: float, refits: list[Status], cause: str
) -> Warning | None:
    if unconverged := [each for each in solutions if not each.converged]:
        worst, count = max(unconverged, key=lambda each: each.violation), len(solutions)
        where = f" in {len(unconverged)} of {count} class pairs" if count > 1 else ""
        status, figures = worst.status, f" (violation {worst.violation:.3g}, tol {tol:g})"
    elif cut_short := [each for each in refits if each.is_cut_short]:
        # A large refit starts from the whole fit, so if cut short it still knows its held-out rows.
        status, figures = cut_short[0], ""
        where = " in the refits for probabilities, which may be overconfident"
    else:
        return None
    remedy = f"{cause and cause + ', so '}{REMEDIES[status]}"
    return ConvergenceWarning(f"not converged{where}: {status.value}{figures}; {remedy}")
