"""Walk a path on one fold, each large solve starting from that of the cell before."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refsvm.core.formulations import formulate
from refsvm.core.preparation import Prepared
from refsvm.core.solving import Solved, solve
from refsvm.records.errors import StoppedError, UnsolvableError
from refsvm.records.kernels import is_indefinite
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Kernel, Status
from refsvm.records.settings import Settings
from refsvm.selection.held_out import Fit, Recorder
from refsvm.selection.tasks import Outcome, Task
from refsvm.selection.workspace import Workspace

OUT_OF_TIME = f"not tried: {Status.TIME_LIMIT.value}"
OUT_OF_REACH = "not tried: an easier cell before it used up the iteration budget"


def walk(task: Task, workspace: Workspace, share: Settings) -> Outcome:
    recorder, fold = Recorder(task), task.folds[0]
    outcome, columns = recorder.outcome, np.arange(len(fold.test))
    if recorder.record_if_single_class(fold, columns):
        return outcome
    fit: Fit | None = None
    for cell, parameters in enumerate(task.path.cells):
        if reason := reason_to_skip(task, cell, fit, share):
            outcome.mark(cell, reason, usable=False)
            continue
        try:
            if fit is None:
                prepared = workspace.prepared(task, fold)
                kernel = workspace.kernel(task, prepared, share)
                fit, share = Fit(kernel, prepared, ()), workspace.left_of(share)
            before, fit = fit, next_fit(fit, parameters, share)
            if fit is before and not (parameters.probability or outcome.marks[cell - 1]):
                recorder.repeat(cell)
            else:
                fit = replace(fit, prepared=replace(fit.prepared, parameters=parameters))
                recorder.record(cell, columns, fit, share)
        except UnsolvableError as error:
            outcome.mark(cell, str(error), usable=False)
            fit = fit and replace(fit, solved=())
    return outcome


def next_fit(fit: Fit, parameters: Parameters, settings: Settings) -> Fit:
    """The fit of a later cell on the same rows: `fit` itself if no machine changes."""
    prepared = replace(fit.prepared, parameters=parameters)
    if not (fit.solved and _can_start(fit.solved[0].parameters, parameters)):
        return Fit(
            fit.kernel, prepared, solve(fit.kernel, formulate(prepared), parameters, settings)
        )
    changing = [pair for pair, each in enumerate(fit.solved) if not _stands(each, parameters)]
    if not changing:
        return fit
    solved = solve_again(fit.kernel, prepared, fit.solved, changing, settings)
    return Fit(fit.kernel, prepared, solved)


def solve_again(
    kernel: Kernel,
    prepared: Prepared,
    previous: Sequence[Solved],
    pairs: Sequence[int],
    settings: Settings,
) -> list[Solved]:
    """`previous`, with these pairs solved anew from it."""
    solved, starts = list(previous), [previous[pair] for pair in pairs]
    renewed = solve(kernel, formulate(prepared, pairs), prepared.parameters, settings, starts)
    for pair, each in zip(pairs, renewed, strict=True):
        solved[pair] = each
    return solved


def must_start_cold(parameters: Parameters) -> bool:
    """With an indefinite kernel the start decides the answer, and it must be that of `train`."""
    return is_indefinite(parameters.kernel, parameters.coef0)


def reason_to_skip(task: Task, cell: int, before: Fit | None, settings: Settings) -> str:
    if settings.control.stopped:
        raise StoppedError
    if time.monotonic() > settings.deadline and not (task.is_essential and cell == 0):
        return OUT_OF_TIME
    # Problems grow harder along a path, so each later cell would burn the whole budget too.
    is_spent = before and any(each.raw.status is Status.MAX_ITER for each in before.solved)
    return OUT_OF_REACH if is_spent and settings.max_iter is None else ""


def _can_start(before: Parameters, after: Parameters) -> bool:
    """A hard margin has a dual of its own, which no finite C can start."""
    return math.isinf(before.C) == math.isinf(after.C) and not must_start_cold(after)


def _stands(solved: Solved, parameters: Parameters) -> bool:
    """With no variable at its cap, a solution is optimal for every larger C."""
    solution = solved.solution
    is_slack = solution.converged and solution.n_bounded_sv == 0
    return is_slack and parameters.svm_type in ("c_svc", "epsilon_svr")
