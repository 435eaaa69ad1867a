"""`certify` and `certify_solution`: check anyone's solution, without solving anything."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Unpack

import numpy as np

from refsvm.core.dataset import check_dataset
from refsvm.core.parallel import start_call
from refsvm.core.preparation import prepare
from refsvm.records.parameters import Keywords, split_keywords
from refsvm.records.settings import Settings
from refsvm.verification.claims import Case, case_of_alpha
from refsvm.verification.conditions import Findings, examine_case
from refsvm.verification.evaluation import CONVEXITY_ROWS, is_convex, oracle_blocks
from refsvm.verification.models import case_of_model
from refsvm.verification.slips import find_slip

SHOWN = 5  # of the worst rows, and of the broken constraints


@dataclass(frozen=True)
class WorstRow:
    row: int
    alpha: float
    state: str  # "zero", "free" or "bounded"
    decision: float  # f(x)
    violation: float
    machine: str  # with more than two classes, such as "for classes 1 and 2"


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """With several machines: the worst violation, the summed objectives, the distinct rows."""

    ok: bool  # feasible, and each row meets its condition within `tol` at the given bias
    feasible: bool
    convex: bool | None  # False: an indefinite kernel. None: too large to tell
    violation: float  # of the worst row
    pair_violation: float
    tol: float
    primal: float
    dual: float
    gap: float
    n_rows: int
    n_violating: int
    n_sv: int
    n_bounded_sv: int
    faults: tuple[str, ...]  # the constraints that do not hold
    worst_rows: tuple[WorstRow, ...]  # of those that miss their condition
    slip: str | None  # the slip of convention that explains a failure
    notes: tuple[str, ...]
    machines: tuple[Findings, ...] = field(repr=False)

    @property
    def optimal(self) -> bool:
        """The conditions prove a global optimum only if the problem is convex."""
        return self.ok and self.convex is True

    @property
    def obj(self) -> float:
        """The dual objective with the sign that the training log gives it."""
        return -self.dual

    @property
    def verdict(self) -> str:
        if not self.feasible:
            return "NOT certified: the solution is infeasible"
        if not self.ok:
            return (
                f"NOT certified: {self.n_violating:,} of {self.n_rows:,} rows miss their KKT "
                f"condition by more than tol = {self.tol:g}"
            )
        if self.optimal:
            return f"certified: optimal within tol = {self.tol:g}"
        return f"certified: a KKT point within tol = {self.tol:g}"

    def to_dict(self, first_row: int = 0) -> dict[str, Any]:
        """Plain values for JSON, with rows counted from `first_row`."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "machines"}
        rows = [asdict(worst) | {"row": worst.row + first_row} for worst in self.worst_rows]
        return values | {"optimal": self.optimal, "obj": self.obj, "worst_rows": rows}

    def text(self, first_row: int = 0) -> str:
        figures = {
            "feasible": "yes" if self.feasible else "no",
            "row violation": f"{self.violation:.3g}",
            "pair violation": f"{self.pair_violation:.3g}",
            "primal objective": f"{self.primal:.9g}",
            "dual objective": f"{self.dual:.9g}",
            "duality gap": f"{self.gap:.3g}",
        }
        lines = [self.verdict, *(f"  {name:<18}{value}" for name, value in figures.items())]
        lines.append(f"  nSV = {self.n_sv}, nBSV = {self.n_bounded_sv}, of {self.n_rows} rows")
        lines += [f"Infeasible: {fault}." for fault in self.faults[:SHOWN]]
        if self.worst_rows:
            lines.append(f"The worst rows, counted from {first_row}:")
        lines += [
            f"  row {worst.row + first_row}: alpha = {worst.alpha:.6g} ({worst.state}), "
            f"f(x) = {worst.decision:.6g}, off by {worst.violation:.3g} {worst.machine}".rstrip()
            for worst in self.worst_rows
        ]
        if self.slip:
            lines.append(f"It passes once this slip is undone: {self.slip}.")
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return self.text()

    def __bool__(self) -> bool:
        return self.ok


def certify(
    model: Any, X: Any, y: Any = None, sample_weight: Any = None, **keywords: Unpack[Keywords]
) -> Certificate:
    """Is this model optimal for these rows and weights, the ones it was trained on?

    The model is refsvm's or scikit-learn's. Keywords replace its own `tol`, `C`, `nu`, `epsilon`
    or `class_weight`; a model from a LIBSVM file holds none of those, and so needs them.
    """
    _, execution = split_keywords(keywords)
    return certify_case(case_of_model(model, X, y, sample_weight, keywords), start_call(execution))


def certify_solution(
    X: Any,
    y: Any,
    alpha: Any,
    b: Any = None,
    *,
    rho: Any = None,
    sample_weight: Any = None,
    **keywords: Unpack[Keywords],
) -> Certificate:
    """Is this alpha, from any solver, optimal for the problem that the keywords of `train` state?

    f(x) = sum_i y_i alpha_i K(x_i, x) + b, where y is +1 for the larger label; give b or rho = -b.
    For regression alpha is the signed a - a*. More than two classes need an alpha and a bias for
    each pair.
    """
    parameters, execution = split_keywords(keywords)
    prepared = prepare(check_dataset(X, y, sample_weight, parameters), parameters)
    return certify_case(case_of_alpha(prepared, alpha, b, rho), start_call(execution))


def certify_case(case: Case, settings: Settings) -> Certificate:
    machines = examine_case(case, settings)
    failed = [index for index, findings in enumerate(machines) if not findings.ok]
    slip = find_slip(case, failed[0], settings) if failed else None
    spec, blocks = case.prepared.spec, oracle_blocks(case.prepared)
    shapes = {is_convex(spec, blocks, dual.rows, settings) for dual in case.duals}
    convex = False if False in shapes else None if None in shapes else True

    def count(masks: Sequence[Any]) -> int:
        rows = [dual.rows[mask] for dual, mask in zip(case.duals, masks, strict=True)]
        return len(np.unique(np.concatenate(rows)))

    faults = tuple(f"{fault}{m.dual.name}" for m in machines for fault in m.placement.faults)
    primal, dual = sum(m.primal for m in machines), -sum(m.obj for m in machines)
    return Certificate(
        ok=not failed,
        feasible=not faults,
        convex=convex,
        violation=max(m.violation for m in machines),
        pair_violation=max(m.pair_violation for m in machines),
        tol=machines[0].tol,
        primal=primal,
        dual=dual,
        gap=primal - dual,
        n_rows=count([slice(None)] * len(machines)),
        n_violating=count([m.violations > m.allowed for m in machines]),
        n_sv=count([m.is_support for m in machines]),
        n_bounded_sv=count([m.is_bounded for m in machines]),
        faults=faults,
        worst_rows=_worst_rows(machines),
        slip=slip,
        notes=(*case.notes, *_notes(case, machines, convex, slip)),
        machines=tuple(machines),
    )


def _worst_rows(machines: Sequence[Findings]) -> tuple[WorstRow, ...]:
    rows = []
    for m in machines:
        for i in np.argsort(-m.violations, kind="stable")[:SHOWN]:
            if m.violations[i] > m.allowed:
                state = "bounded" if m.is_bounded[i] else "free" if m.is_support[i] else "zero"
                alpha, f, miss = map(float, (abs(m.coef[i]), m.decisions[i], m.violations[i]))
                machine = m.dual.name.lstrip()
                rows.append(WorstRow(int(m.dual.rows[i]), alpha, state, f, miss, machine))
    return tuple(sorted(rows, key=lambda worst: -worst.violation)[:SHOWN])


def _notes(
    case: Case, machines: Sequence[Findings], convex: bool | None, slip: str | None
) -> list[str]:
    notes = []
    if convex is False:
        notes.append(
            "The kernel is indefinite on these rows, so a better solution may exist elsewhere, "
            "and the gap bounds nothing."
        )
    if convex is None:
        notes.append(
            "A KKT point is the best solution only if the kernel is positive semidefinite. "
            f"That held on a sample, but is not proved for more than {CONVEXITY_ROWS:,} rows."
        )
    if any(m.coef is not claim.coef for m, claim in zip(machines, case.claims, strict=True)):
        notes.append("Alpha and the bias were scaled to put the margins at f = +-1.")
    worst = max(machines, key=lambda findings: (not findings.ok, findings.violation))
    if worst.ok or slip:
        return notes
    if worst.rounding > worst.tol:
        notes.append(f"Rounding alone may move f by {worst.rounding:.3g}, which is above tol.")
    if case.prepared.parameters.is_regressor and worst.coef.min() >= 0 < worst.coef.max():
        notes.append("No alpha is negative, but regression needs the signed values a - a*.")
    elif not worst.placement.faults and worst.pair_violation <= worst.tol:
        notes.append(
            f"Alpha passes by itself{worst.dual.name}; the bias that suits it is "
            f"b = {-worst.best_rho:.9g} (rho = {worst.best_rho:.9g})."
        )
    return notes
