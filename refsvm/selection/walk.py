"""Walk a path on one fold, each large solve starting from that of the cell before."""

import math
import time
from dataclasses import replace

import numpy as np

from refsvm.core.formulations import formulate
from refsvm.core.interpretation import Solved
from refsvm.core.preparation import Prepared
from refsvm.core.solving import solve
from refsvm.records.arrays import Integers, Mask
from refsvm.records.errors import StoppedError, UnsolvableError
from refsvm.records.kernels import is_indefinite
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Kernel, Status
from refsvm.records.runs import with_replaced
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
    kernel: Kernel | None = None
    solved: Solved | None = None
    for cell, parameters in enumerate(task.path.cells):
        if reason := reason_to_skip(task, cell, solved, share):
            outcome.mark(cell, reason, usable=False)
            continue
        try:
            if kernel is None:
                prepared = workspace.prepared(task, fold)
                kernel, share = workspace.kernel(task, prepared, share), workspace.left_of(share)
            prepared = replace(prepared, parameters=parameters)
            after = solve_next(kernel, prepared, solved, share)
            is_unchanged, solved = after is solved, after  # this frees the cell before
            if is_unchanged and not (parameters.probability or outcome.marks[cell - 1]):
                recorder.repeat(cell)
            else:
                recorder.record(cell, columns, Fit(kernel, prepared, solved), share)
        except UnsolvableError as error:
            outcome.mark(cell, str(error), usable=False)
            solved = None
    return outcome


def solve_next(
    kernel: Kernel, prepared: Prepared, before: Solved | None, settings: Settings
) -> Solved:
    """The machines of a later cell on the same rows: `before` itself if none changes."""
    parameters = prepared.parameters
    if before is None or not _can_start(before.parameters, parameters):
        return solve(kernel, formulate(prepared), parameters, settings)
    changing = np.flatnonzero(~_stands(before, parameters))
    return solve_again(kernel, prepared, before, changing, settings) if len(changing) else before


def solve_again(
    kernel: Kernel, prepared: Prepared, previous: Solved, pairs: Integers, settings: Settings
) -> Solved:
    """`previous`, with these pairs solved anew from it."""
    parameters, duals = prepared.parameters, formulate(prepared, pairs)
    if len(pairs) == len(previous):
        return solve(kernel, duals, parameters, settings, previous)
    raw = solve(kernel, duals, parameters, settings, previous.take(pairs)).raw
    duals = with_replaced(previous.duals, pairs, duals)
    return Solved(duals, with_replaced(previous.raw, pairs, raw), parameters)


def must_start_cold(parameters: Parameters) -> bool:
    """With an indefinite kernel the start decides the answer, and it must be that of `train`."""
    return is_indefinite(parameters.kernel, parameters.coef0)


def reason_to_skip(task: Task, cell: int, before: Solved | None, settings: Settings) -> str:
    if settings.control.stopped:
        raise StoppedError
    if time.monotonic() > settings.deadline and not (task.is_essential and cell == 0):
        return OUT_OF_TIME
    # Problems grow harder along a path, so each later cell would burn the whole budget too.
    is_spent = before is not None and Status.MAX_ITER in before.raw.status.tolist()
    return OUT_OF_REACH if is_spent and settings.max_iter is None else ""


def _can_start(before: Parameters, after: Parameters) -> bool:
    """A hard margin has a dual of its own, which no finite C can start."""
    return math.isinf(before.C) == math.isinf(after.C) and not must_start_cold(after)


def _stands(solved: Solved, parameters: Parameters) -> Mask:
    """With no variable at its cap, a solution is optimal for every larger C."""
    is_slack: Mask = solved.raw.ended(Status.CONVERGED) & (solved.n_bounded_sv == 0)
    return is_slack & (parameters.svm_type in ("c_svc", "epsilon_svr"))
