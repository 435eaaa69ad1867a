"""`verify`: solve one problem with both solvers, as tightly as float64 allows, and compare."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from refsvm.core.dataset import check_dataset
from refsvm.core.duals import Duals
from refsvm.core.formulations import formulate
from refsvm.core.interpretation import Solved
from refsvm.core.parallel import start_call
from refsvm.core.preparation import Prepared, prepare
from refsvm.core.solvers import training_kernel
from refsvm.core.solving import solve
from refsvm.records.arrays import Floats
from refsvm.records.errors import InputError, UnsolvableError
from refsvm.records.kernels import KernelSpec
from refsvm.records.parameters import Keywords, Parameters, split_keywords
from refsvm.records.problem import Kernel
from refsvm.records.rows import SparseRows, take_rows
from refsvm.records.settings import Settings
from refsvm.reference.matrix import ReferenceKernel
from refsvm.verification.agreement import KKT_CEILING, Answer, check_answer, compare_answers
from refsvm.verification.certificate import certify_case
from refsvm.verification.claims import Case, case_of_alpha
from refsvm.verification.conditions import Findings
from refsvm.verification.evaluation import oracle_blocks
from refsvm.verification.large import check_all_rows
from refsvm.verification.models import case_of_model
from refsvm.verification.report import Comparison, Outcome, Table, worst_outcome
from refsvm.verification.sampling import subsample

TIGHTEST = 1e-300  # no solver reaches this tol, so each goes on to the limit of float64
SECONDS = 15  # by default, for the two solvers, and as much again for the check of all rows
MATRIX_ROWS = 4_000  # up to here the oracle's kernel matrix is computed once and kept


def verify(
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    candidate: Any = None,
    full: bool = False,
    **keywords: Unpack[Keywords],
) -> Comparison:
    """Do the oracle and the native solver agree on the problem that `train` would solve?

    Large data is compared on a seeded subsample, unless `full` is set. `candidate` is a third
    solution to show and to certify at `tol`: a model, `(alpha, b)`, or a mapping with "alpha"
    and "b" or "rho".
    """
    parameters, execution = split_keywords(keywords)
    case = None
    if candidate is None:
        prepared = prepare(check_dataset(X, y, sample_weight, parameters), parameters)
    else:
        case = _case_of_candidate(candidate, X, y, sample_weight, parameters, keywords)
        prepared = case.prepared
    settings = replace(start_call(execution), solver="native")
    certificate = None if case is None else certify_case(case, settings)

    def in_time() -> Settings:
        if full or execution.time_limit is not None:
            return settings
        return replace(settings, deadline=time.monotonic() + SECONDS)

    formulate(prepared)  # refuse an infeasible nu in terms of the whole data
    sample = None if full else subsample(prepared)
    result = compare_solvers(sample or prepared, in_time())
    if sample is not None:
        all_rows = check_all_rows(prepared, in_time(), certificate)
        note = (
            f"The solvers were compared on a subsample of {len(sample.rows):,} rows (seed "
            f"{prepared.parameters.seed}), and the native solution's KKT conditions checked on "
            "all rows. full=True, or --full, makes the oracle solve the whole."
        )
        outcome = worst_outcome((result.outcome, all_rows.outcome))
        result = Comparison(outcome, result.tables, (*result.notes, note), all_rows)
    elif certificate is not None and result.tables:
        tables = map(_with_candidate, result.tables, certificate.machines)
        result = replace(result, tables=tuple(tables))
    if certificate is not None and not certificate.ok:
        note = f"The two solvers alone: {result.outcome.value}. The candidate fails."
        result = replace(result, outcome=Outcome.DISAGREE, notes=(*result.notes, note))
    return replace(result, candidate=certificate)


def compare_solvers(prepared: Prepared, settings: Settings) -> Comparison:
    """Each solver starts from the formulation's own start, and sees nothing of the other."""
    duals = formulate(prepared)
    parameters = replace(prepared.parameters, tol=TIGHTEST)
    plain = replace(settings, solver="reference", threads=1)
    oracle_kernel = _oracle_kernel(prepared, plain)
    native_kernel = training_kernel(prepared, settings)
    native_kernel.expect(duals.kernel_entries, settings)
    native = _attempt(native_kernel, duals, parameters, settings)
    oracle = _attempt(oracle_kernel, duals, parameters, plain)

    def checked(solved: Solved, is_native: bool) -> Answer:
        own = _native_sums(prepared, native_kernel, solved, settings) if is_native else None
        return check_answer(solved, own, oracle_kernel.block, plain)

    if isinstance(oracle, UnsolvableError):
        if isinstance(native, UnsolvableError):
            raise native
        return _one_refuses("oracle", oracle, [checked(each, True) for each in native])
    if isinstance(native, UnsolvableError):
        return _one_refuses("native solver", native, [checked(each, False) for each in oracle])
    tables = tuple(
        compare_answers(
            checked(first, False), checked(second, True), prepared.spec, oracle_kernel.block, plain
        )
        for first, second in zip(oracle, native, strict=True)
    )
    return Comparison(worst_outcome(table.outcome for table in tables), tables)


def _attempt(
    kernel: Kernel, duals: Duals, parameters: Parameters, settings: Settings
) -> Solved | UnsolvableError:
    try:
        return solve(kernel, duals, parameters, settings)
    except UnsolvableError as error:
        return error


def _one_refuses(solver: str, error: UnsolvableError, others: Sequence[Answer]) -> Comparison:
    is_open = any(other.is_cut_short or other.findings.tol > KKT_CEILING for other in others)
    other = "ran out of budget or of precision" if is_open else "found a solution"
    note = f"The {solver} refused the problem ({error}), but the other {other}."
    return Comparison(Outcome.INCONCLUSIVE if is_open else Outcome.DISAGREE, (), (note,))


def _oracle_kernel(prepared: Prepared, settings: Settings) -> Kernel:
    count, used = len(prepared.rows), np.flatnonzero(prepared.weights)
    if count > MATRIX_ROWS or prepared.spec.name == "precomputed":
        return training_kernel(prepared, settings)
    K = np.zeros((count, count))
    K[np.ix_(used, used)] = oracle_blocks(prepared)(used, used, settings)
    return ReferenceKernel(KernelSpec("precomputed"), K)


def _native_sums(prepared: Prepared, kernel: Kernel, solved: Solved, settings: Settings) -> Floats:
    """K coef by the route that prediction takes."""
    rows, coef = solved.duals.rows, solved.coef
    sources, column = rows[coef != 0], SparseRows.from_dense(coef[coef != 0, None])
    if callable(prepared.parameters.kernel):
        return kernel.product_at(rows, sources, column, settings)[:, 0]
    return kernel.product(take_rows(prepared.rows, rows), sources, column, settings)[:, 0]


def _case_of_candidate(
    candidate: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    parameters: Parameters,
    keywords: Mapping[str, Any],
) -> Case:
    if isinstance(candidate, tuple) and len(candidate) == 2:
        candidate = dict(zip(("alpha", "b"), candidate, strict=True))
    elif isinstance(candidate, np.ndarray | list | tuple):
        candidate = {"alpha": candidate}
    if not isinstance(candidate, Mapping):
        return case_of_model(candidate, X, y, sample_weight, keywords)
    if "alpha" not in candidate or not candidate.keys() <= {"alpha", "b", "rho"}:
        raise InputError(f"a candidate holds 'alpha', and 'b' or 'rho', not {list(candidate)}")
    prepared = prepare(check_dataset(X, y, sample_weight, parameters), parameters)
    return case_of_alpha(prepared, **candidate)


def _with_candidate(table: Table, findings: Findings) -> Table:
    figures = {
        "obj": findings.obj,
        "rho": findings.rho,
        "nSV": findings.is_support.sum(),
        "nBSV": findings.is_bounded.sum(),
        "alpha": abs(findings.coef[table["alpha"].place]),
        "f(x)": findings.decisions[table["f(x)"].place],
        "KKT violation": findings.violation,
    }
    lines = tuple(
        replace(line, values=(*line.values, float(figures[line.name])))
        if line.name in figures
        else line
        for line in table.lines
    )
    return replace(table, columns=(*table.columns, "candidate"), lines=lines)
