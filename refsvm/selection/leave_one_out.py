"""Exact leave-one-out: a large refit starts from the fit on all rows, and many are not needed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refsvm.core.preparation import Prepared, prepare
from refsvm.core.solving import Solved, starts_warm
from refsvm.records.arrays import Integers, Mask
from refsvm.records.errors import UnsolvableError
from refsvm.records.problem import Kernel
from refsvm.records.rows import SparseRows
from refsvm.records.settings import Settings
from refsvm.selection.held_out import Fit, Recorder
from refsvm.selection.tasks import Outcome, Task
from refsvm.selection.walk import must_start_cold, next_fit, reason_to_skip, solve_again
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
        blank = None
        for cell in cells:
            whole = wholes[cell]
            if reason := reason_to_skip(task, cell, None, share):
                outcome.mark(cell, reason, usable=False)
            if isinstance(whole, str) or not outcome.usable[cell]:
                continue
            try:
                if blank is None:
                    prepared = workspace.prepared(task, fold)
                    blank = Fit(workspace.kernel(task, prepared, share), prepared, ())
                pairs = np.flatnonzero(needs[cell][:, column]).tolist()
                recorder.record(cell, columns, _refit(blank, whole, pairs, share), share)
            except UnsolvableError as error:
                outcome.mark(cell, str(error), usable=False)
    return outcome


def _fit_all_rows(task: Task, workspace: Workspace, settings: Settings) -> list[Fit | str]:
    """For each cell, its fit or the reason why it has none."""
    wholes: list[Fit | str] = []
    fit = None
    for cell, parameters in enumerate(task.path.cells):
        if reason := reason_to_skip(task, cell, fit, settings):
            wholes.append(reason)
            continue
        try:
            if fit is None:
                prepared = prepare(task.dataset, parameters)
                fit = Fit(workspace.kernel(task, prepared, settings), prepared, ())
            fit = next_fit(fit, parameters, settings)
            wholes.append(replace(fit, prepared=replace(fit.prepared, parameters=parameters)))
        except UnsolvableError as error:
            wholes.append(str(error))
    return wholes


def _needs_refit(task: Task, whole: Fit, rows: Integers) -> Mask:
    """A machine stays optimal without a row that is no support vector, if nothing else moves."""
    parameters = whole.prepared.parameters
    needs = np.ones((len(whole.solved), len(rows)), dtype=bool)
    if (
        task.path.is_fixed
        and parameters.svm_type in ("c_svc", "epsilon_svr")  # nu is a share of the row count
        and parameters.class_weight != "balanced"
        and not parameters.probability
        and not must_start_cold(parameters)
    ):
        for need, each in zip(needs, whole.solved, strict=True):
            solution = each.solution
            # With no free support vector, the other rows decide where rho lies.
            is_pinned = solution.converged and solution.n_sv > solution.n_bounded_sv
            deciding = solution.rows[solution.coef != 0] if is_pinned else solution.rows
            need[:] = np.isin(rows, deciding, kind="table")
    return needs


def _refit(blank: Fit, whole: Fit, pairs: Sequence[int], settings: Settings) -> Fit:
    parameters = whole.prepared.parameters
    prepared: Prepared = replace(blank.prepared, parameters=parameters)
    has_lost_class = len(prepared.classes) < len(whole.prepared.classes)
    if has_lost_class or must_start_cold(parameters):
        return next_fit(blank, parameters, settings)
    previous = whole.solved
    if blank.kernel is not whole.kernel:
        previous = [_on_kernel(blank.kernel, each, settings) for each in previous]
    solved = solve_again(blank.kernel, prepared, previous, pairs, settings)
    return Fit(blank.kernel, prepared, solved)


def _on_kernel(kernel: Kernel, solved: Solved, settings: Settings) -> Solved:
    """The same variables with the gradient that another kernel gives them, if it will be read."""
    if not starts_warm(solved.dual):
        return solved
    problem, beta = solved.dual.problem, solved.raw.beta
    support = np.flatnonzero(beta)
    coef = SparseRows.from_dense(beta[support, None])
    K_beta = kernel.product_at(problem.rows, problem.rows[support], coef, settings)[:, 0]
    return replace(solved, raw=replace(solved.raw, gradient=problem.linear - K_beta))
