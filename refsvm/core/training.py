"""`train`: prepare, formulate, solve, assemble."""

import warnings
from contextlib import nullcontext
from typing import Any, Unpack

from refsvm.core.assembly import assemble
from refsvm.core.calibration import FOLDS, calibrate
from refsvm.core.dataset import Dataset, check_dataset
from refsvm.core.formulations import formulate
from refsvm.core.model import Model
from refsvm.core.parallel import start_call
from refsvm.core.preparation import Prepared, prepare
from refsvm.core.progress import showing_progress
from refsvm.core.solvers import training_kernel
from refsvm.core.solving import solve
from refsvm.preprocessing.advice import uneven_columns
from refsvm.records.errors import ConvergenceWarning, DataWarning
from refsvm.records.parameters import Execution, Keywords, Parameters, split_keywords
from refsvm.records.problem import Status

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
        kernel.expect(fits * sum(len(dual.rows) ** 2 for dual in duals) / 2, settings)
        solved = solve(kernel, duals, parameters, settings)
        calibration = (
            calibrate(kernel, prepared, solved, settings) if parameters.probability else None
        )
    solutions = tuple(each.solution for each in solved)
    machine = assemble(prepared, solutions)
    model = Model(
        parameters, prepared.steps, prepared.classes, machine, calibration, solutions,
        execution=execution,
    )  # fmt: skip
    return model, _advice(model, prepared)


def _advice(model: Model, prepared: Prepared) -> list[Warning]:
    parameters = prepared.parameters
    advice: list[Warning] = []
    cause = ""
    is_raw = parameters.scale is None and parameters.pca is None
    if is_raw and parameters.kernel in ("linear", "poly", "rbf", "sigmoid"):
        columns = uneven_columns(prepared.steps, prepared.rows, prepared.weights)
        if columns:
            more = f" and {len(columns) - 5} more" if len(columns) > 5 else ""
            cause = (
                f"{', '.join(columns[:5])}{more} far outweigh{'s' * (len(columns) == 1)} the rest"
            )
            advice.append(DataWarning(
                f"the features differ by orders of magnitude: {cause}; scale them (scale='standard')"
            ))  # fmt: skip
    unconverged = [solution for solution in model.solutions if not solution.converged]
    if unconverged:
        worst = max(unconverged, key=lambda solution: solution.violation)
        count = len(model.solutions)
        where = f" in {len(unconverged)} of {count} class pairs" if count > 1 else ""
        advice.append(ConvergenceWarning(
            f"not converged{where}: {worst.status.value} (violation {worst.violation:.3g}, "
            f"tol {parameters.tol:g}); {cause and cause + ', so '}{REMEDIES[worst.status]}"
        ))  # fmt: skip
    return advice
