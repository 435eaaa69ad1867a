"""Exact leave-one-out: a large refit starts from the fit on all rows, and many are not needed."""

from dataclasses import replace

import numpy as np

from refsvm.core.interpretation import Solved
from refsvm.core.preparation import Prepared, prepare
from refsvm.core.solving import starts_warm
from refsvm.records.arrays import Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.problem import Kernel, Status
from refsvm.records.rows import SparseRows
from refsvm.records.settings import Settings
from refsvm.selection.held_out import Fit, Recorder
from refsvm.selection.tasks import Outcome, Task
from refsvm.selection.walk import must_start_cold, reason_to_skip, solve_again, solve_next
from refsvm.selection.workspace import Workspace


def leave_one_out(task: Task, workspace: Workspace, share: Settings) -> Outcome:
    recorder = Recorder(task)
    outcome, rows = recorder.outcome, recorder.rows
    wholes = workspace.for_path(task, lambda: _fit_all_rows(task, workspace, share))
    share = workspace.left_of(share)
    needs: dict[int, Mask] = {}  # for each cell, pairs x rows: must this machine be solved anew?
    for cell, whole in enumerate(wholes):
        if isinstance(whole, str):
            outcome.mark(cell, whole, usable=False)
            continue
        needs[cell] = _needs_refit(task, whole, rows)
        if len(spared := np.flatnonzero(~needs[cell].any(axis=0))):
            recorder.record(cell, spared, whole, share)

    for column, fold in enumerate(task.folds):
        columns = np.array([column])
        cells = [cell for cell, need in needs.items() if need[:, column].any()]
        if not cells or recorder.record_if_single_class(fold, columns):
            continue
        kernel = None
        for cell in cells:
            whole = wholes[cell]
            if reason := reason_to_skip(task, cell, None, share):
                outcome.mark(cell, reason, usable=False)
            if isinstance(whole, str) or not outcome.usable[cell]:
                continue
            try:
                if kernel is None:
                    prepared = workspace.prepared(task, fold)
                    kernel = workspace.kernel(task, prepared, share)
                prepared = replace(prepared, parameters=whole.prepared.parameters)
                solved = _refit(kernel, prepared, whole, needs[cell][:, column], share)
                recorder.record(cell, columns, Fit(kernel, prepared, solved), share)
            except UnsolvableError as error:
                outcome.mark(cell, str(error), usable=False)
    return outcome


def _fit_all_rows(task: Task, workspace: Workspace, settings: Settings) -> list[Fit | str]:
    """For each cell, its fit or the reason why it has none."""
    wholes: list[Fit | str] = []
    kernel = solved = None
    for cell, parameters in enumerate(task.path.cells):
        if reason := reason_to_skip(task, cell, solved, settings):
            wholes.append(reason)
            continue
        try:
            if kernel is None:
                prepared = prepare(task.dataset, parameters)
                kernel = workspace.kernel(task, prepared, settings)
            prepared = replace(prepared, parameters=parameters)
            solved = solve_next(kernel, prepared, solved, settings)
            wholes.append(Fit(kernel, prepared, solved))
        except UnsolvableError as error:
            wholes.append(str(error))
    return wholes


def _needs_refit(task: Task, whole: Fit, rows: Integers) -> Mask:
    """A machine stays optimal without a row that is no support vector, if nothing else moves."""
    parameters, solved = whole.prepared.parameters, whole.solved
    needs = np.ones((len(solved), len(rows)), dtype=bool)
    if (
        task.path.is_fixed
        and parameters.svm_type in ("c_svc", "epsilon_svr")  # nu is a share of the row count
        and parameters.class_weight != "balanced"
        and not parameters.probability
        and not must_start_cold(parameters)
    ):
        runs, is_support = solved.duals.runs, solved.coef != 0
        # With no free support vector, the other rows decide where rho lies.
        is_pinned = solved.raw.ended(Status.CONVERGED) & (
            runs.sum(is_support) > solved.n_bounded_sv
        )
        decides = is_support | ~runs.spread(is_pinned)
        for need, run in zip(needs, runs, strict=True):
            need[:] = np.isin(rows, solved.duals.rows[run][decides[run]], kind="table")
    return needs


def _refit(
    kernel: Kernel, prepared: Prepared, whole: Fit, needed: Mask, settings: Settings
) -> Solved:
    has_lost_class = len(prepared.classes) < len(whole.prepared.classes)
    if has_lost_class or must_start_cold(prepared.parameters):
        return solve_next(kernel, prepared, None, settings)
    previous = (
        whole.solved if kernel is whole.kernel else _on_kernel(kernel, whole.solved, settings)
    )
    return solve_again(kernel, prepared, previous, np.flatnonzero(needed), settings)


def _on_kernel(kernel: Kernel, solved: Solved, settings: Settings) -> Solved:
    """The same variables with the gradient that another kernel gives them, if it will be read."""
    raw, gradient = solved.raw, solved.raw.gradient.copy()
    for pair in np.flatnonzero(starts_warm(raw.runs)).tolist():
        problem, beta = solved.duals[pair].problem, raw[pair].beta
        support = np.flatnonzero(beta)
        coef = SparseRows.from_dense(beta[support, None])
        K_beta = kernel.product_at(problem.rows, problem.rows[support], coef, settings)[:, 0]
        gradient[raw.runs[pair]] = problem.linear - K_beta
    return replace(solved, raw=replace(raw, gradient=gradient))
