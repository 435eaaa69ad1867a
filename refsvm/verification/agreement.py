"""Hold two answers to one dual against each other, quantity by quantity.

Each answer must first be a KKT point by the oracle's kernel values, as nearly as rounding allows.
That check is never waived, so a fault cannot hide in a quantity that the data leave open.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from refsvm.core.interpretation import Solved, interpret, is_rescaled
from refsvm.records.arrays import EPSILON, Floats
from refsvm.records.fitted import BinarySolution
from refsvm.records.kernels import KernelSpec
from refsvm.records.problem import Status
from refsvm.records.settings import Settings
from refsvm.reference.matrix import tiles
from refsvm.verification.claims import Claim
from refsvm.verification.conditions import Findings, examine, rounding_error
from refsvm.verification.determinacy import determine
from refsvm.verification.evaluation import Blocks, is_convex, kernel_sums
from refsvm.verification.report import Line, Outcome, Table, worst_outcome

OBJ_BOUND = 1e-9  # of |obj|
RHO_BOUND = 1e-6  # of max(1, |rho|); for decision values, of max(1, the largest |f|)
ALPHA_BOUND = 1e-6  # of the largest alpha
KKT_ROUNDINGS = 1_000  # the two kernels round differently, and each of their steps adds to that
KKT_CEILING = 1e-3  # where rounding excuses more than this, the check has shown nothing
SOLVERS = ("oracle", "native")


@dataclass(frozen=True, eq=False)
class Answer:
    solved: Solved  # a single machine
    solution: BinarySolution
    sums: Floats  # K coef at the dual's rows, by the solver's own kernel
    findings: Findings  # by the oracle's kernel

    @property
    def is_cut_short(self) -> bool:
        return self.solution.status.is_cut_short


def check_answer(solved: Solved, own: Floats | None, blocks: Blocks, settings: Settings) -> Answer:
    (dual,), (solution,), parameters = solved.duals, interpret(solved), solved.parameters
    sums = kernel_sums(blocks, dual.rows, dual.rows, solution.coef, settings)
    rounding = rounding_error(dual, sums)
    if parameters.svm_type == "nu_svr":  # a and a* cancel in coef, but each leaves its rounding
        both = np.abs(solved.raw.beta).reshape(-1, 2).sum(axis=1)
        rounding = rounding_error(dual, kernel_sums(blocks, dual.rows, dual.rows, both, settings))
    # Where the optimum is f = 0, the solvers chase it toward underflow, and this sum with it.
    rounding = max(rounding, EPSILON**2 * float(solution.alpha.sum()))
    # One-class's rho is lowered after the solve. The lines of rho and f(x) answer for that.
    rho = solved.raw[0].rho[0] if parameters.svm_type == "one_class" else solution.rho
    claim = Claim(solution.coef, rho)
    findings = examine(dual, claim, sums, parameters, KKT_ROUNDINGS * rounding)
    values = sums.values if own is None else own
    return Answer(solved, solution, values, replace(findings, rounding=rounding))


def compare_answers(
    oracle: Answer, native: Answer, spec: KernelSpec, blocks: Blocks, settings: Settings
) -> Table:
    dual = oracle.findings.dual
    conditions, notes = _check_conditions(oracle, native, settings)
    if oracle.is_cut_short or native.is_cut_short:
        lines = _side_by_side(oracle, native)
    elif is_convex(spec, blocks, dual.rows, settings):
        lines = _compare_optima(oracle, native, blocks, settings, notes)
    else:
        notes.append("The kernel may be indefinite: each answer need only be a KKT point.")
        lines = _side_by_side(oracle, native) + _recomputed(native)
    lines.append(conditions)
    if any(line.outcome is Outcome.INCONCLUSIVE for line in lines[:-1]):
        notes.append("Unresolved: past its bound, but by no more than rounding can explain.")
    title = f"{oracle.solved.parameters.svm_type}, {spec.name} kernel, {len(dual.rows):,} rows"
    outcome = worst_outcome(line.outcome for line in lines)
    return Table(title + dual.name, SOLVERS, tuple(lines), tuple(notes), outcome)


def _check_conditions(oracle: Answer, native: Answer, settings: Settings) -> tuple[Line, list[str]]:
    bound = max(oracle.findings.tol, native.findings.tol)
    outcomes, notes = [], []
    for name, answer in zip(SOLVERS, (oracle, native), strict=True):
        findings, raw = answer.findings, answer.solved.raw[0]
        notes += [f"The {name} answer is infeasible: {f}." for f in findings.placement.faults]
        if answer.is_cut_short:
            notes.append(
                f"The {name} solver stopped after {raw.iterations:,} steps: {raw.status.value}."
            )
        # The native solver's own budget must do for whatever plain SMO can finish.
        gave_up = raw.status is Status.MAX_ITER and settings.max_iter is None
        if answer is oracle and oracle.is_cut_short:
            outcomes.append(Outcome.INCONCLUSIVE)
        elif findings.placement.faults or (gave_up and not oracle.is_cut_short):
            outcomes.append(Outcome.DISAGREE)
        elif answer.is_cut_short:
            outcomes.append(Outcome.INCONCLUSIVE)
        else:
            ceiling = KKT_CEILING * max(1.0, float(np.abs(findings.dual.problem.linear).max()))
            outcomes.append(_judge(findings.violation, min(bound, ceiling), bound))
            if outcomes[-1] is Outcome.INCONCLUSIVE:
                notes.append(f"Rounding keeps the {name} answer far from its KKT conditions.")
    violations = (oracle.findings.violation, native.findings.violation)
    return Line("KKT violation", violations, None, bound, worst_outcome(outcomes)), notes


def _compare_optima(
    oracle: Answer, native: Answer, blocks: Blocks, settings: Settings, notes: list[str]
) -> list[Line]:
    reference = oracle.findings
    # A violation past the bound of the KKT check is a fault, and widens no exception.
    reached = min(reference.violation + native.findings.violation, reference.tol)
    violation = reference.rounding + reached
    known = determine(reference, violation, blocks, settings)
    obj, rho, n_sv, n_bounded, alpha, f = _side_by_side(oracle, native)
    if not known.has_free_variables:
        notes.append(
            "With no free variable, rho is only known to lie in an interval: "
            "the rest is compared at the oracle's rho."
        )
        obj, _, _, _, alpha, f = _side_by_side(oracle, _at_rho_of(oracle, native))

    # What rounding can explain. With two KKT points |f - f'|^2 <= violation * sum |beta - beta'|.
    obj_error = violation * float(max(oracle.solution.alpha.sum(), native.solution.alpha.sum()))
    moved = float(np.abs(reference.coef - native.findings.coef).sum())
    f_error = 2 * (violation + math.sqrt(violation * moved * _diameter(oracle, blocks, settings)))
    if oracle.solved.parameters.svm_type == "one_class":  # rho was lowered by the solver's rounding
        f_error += min(native.solved.raw[0].rounding, KKT_ROUNDINGS * reference.rounding)
    is_zero = abs(oracle.solution.obj) <= obj_error
    if is_zero and obj.difference:
        notes.append("The objective is zero but for rounding, so that is its bound.")
    obj = _hold(obj, 2 * obj_error if is_zero else OBJ_BOUND * abs(obj.values[0]), 2 * obj_error)
    f = _hold(f, RHO_BOUND * max(1.0, float(np.abs(reference.decisions).max())), f_error)
    if known.has_free_variables:
        rho = _hold(rho, RHO_BOUND * max(1.0, abs(rho.values[0])), f_error)

    alpha_bound = ALPHA_BOUND * float(oracle.solution.alpha.max())
    # A rescaled alpha was divided by a margin level that is only as exact as the violation.
    is_level_open = is_rescaled(oracle.solved.parameters) and violation > ALPHA_BOUND
    if known.alpha_error > alpha_bound or is_level_open:
        cause = "alpha is not unique" if known.curvature == 0 else "float64 is too coarse"
        notes.append(
            f"The data do not determine alpha: {cause} (least eigenvalue "
            f"{known.curvature:.2g} on the margin, violation {violation:.2g})."
        )
        return [obj, rho, n_sv, n_bounded, alpha, f]
    if known.undecided_rows:
        notes.append(
            f"{known.undecided_rows} row(s) lie on the margin with alpha at a bound, "
            "so they may be counted either way."
        )
    counts = [_hold(count, known.undecided_rows) for count in (n_sv, n_bounded)]
    return [obj, rho, *counts, _hold(alpha, alpha_bound), f]


def _side_by_side(oracle: Answer, native: Answer) -> list[Line]:
    a, b = oracle.solution, native.solution
    return [
        _line("obj", a.obj, b.obj),
        _line("rho", a.rho, b.rho),
        _line("nSV", a.n_sv, b.n_sv),
        _line("nBSV", a.n_bounded_sv, b.n_bounded_sv),
        _line("alpha", a.coef, b.coef),
        _line("f(x)", oracle.sums - a.rho, native.sums - b.rho),
    ]


def _recomputed(native: Answer) -> list[Line]:
    """What the native solver reports of its own answer, against the oracle's account of it."""
    findings, solution = native.findings, native.solution
    obj = _line("native's obj", findings.obj, solution.obj)
    f = _line("native's f(x)", findings.decisions, native.sums - solution.rho)
    obj_error = findings.rounding * float(solution.alpha.sum())
    return [
        _hold(obj, max(OBJ_BOUND * abs(findings.obj), obj_error)),
        _hold(f, RHO_BOUND * max(1.0, float(np.abs(findings.decisions).max())), findings.tol),
    ]


def _line(name: str, first: float | Floats, second: float | Floats) -> Line:
    pairs = np.column_stack((first, second))
    differences = np.abs(pairs[:, 0] - pairs[:, 1])
    place = int(differences.argmax()) if differences.any() else int(np.abs(pairs[:, 0]).argmax())
    values = np.abs(pairs[place]) if name == "alpha" else pairs[place]
    return Line(name, tuple(values.tolist()), float(differences[place]), place=place)


def _hold(line: Line, bound: float, explained: float = 0.0) -> Line:
    assert line.difference is not None
    return replace(line, bound=bound, outcome=_judge(line.difference, bound, explained))


def _judge(size: float, bound: float, explained: float) -> Outcome:
    if size <= bound:
        return Outcome.AGREE
    return Outcome.INCONCLUSIVE if size <= explained else Outcome.DISAGREE


def _at_rho_of(oracle: Answer, native: Answer) -> Answer:
    """Where rho is open, so is the level by which a rescaled machine is divided. One-class's rho
    is also lowered by the solver's rounding, so that must be the oracle's too."""
    own, other = native.solved.raw, oracle.solved.raw
    solved = replace(native.solved, raw=replace(own, rho=other.rho, rounding=other.rounding))
    before, after = native.solution, interpret(solved)[0]
    factor = after.alpha.sum() / before.alpha.sum() if is_rescaled(solved.parameters) else 1.0
    return replace(native, solved=solved, solution=after, sums=factor * native.sums)


def _diameter(answer: Answer, blocks: Blocks, settings: Settings) -> float:
    """About the largest squared distance between two rows in the kernel's feature space."""
    parts = [answer.solution.rows[tile] for tile in tiles(len(answer.sums))]
    return 4 * max(float(np.abs(blocks(part, part, settings)).max()) for part in parts)
