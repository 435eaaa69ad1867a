"""What a trained model claims: its machines, laid on the rows that it was trained on."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from refsvm.core.dataset import check_dataset
from refsvm.core.formulations import formulate
from refsvm.core.preparation import Prepared, prepare
from refsvm.preprocessing.pipeline import apply_steps
from refsvm.records.errors import InputError
from refsvm.records.fitted import Fitted, class_pairs
from refsvm.records.kernels import kernel_keywords
from refsvm.records.parameters import PARAMETER_NAMES, Parameters
from refsvm.verification.claims import FOREIGN_PRECISION, OWN_PRECISION, Case, Claim
from refsvm.verification.estimators import read_estimator, unwrap
from refsvm.verification.matching import FILE_DIGITS, assign, has_rows_in_place, identify

# What states each dual, besides the kernel and the weights. A LIBSVM file holds none of it.
DUAL_KEYWORDS = {
    "c_svc": ("C",),
    "nu_svc": ("nu",),
    "one_class": ("nu",),
    "epsilon_svr": ("C", "epsilon"),
    "nu_svr": ("C", "nu"),
}


def case_of_model(
    model: Any, X: Any, y: Any, sample_weight: Any, keywords: Mapping[str, Any]
) -> Case:
    model, X = unwrap(model, X)
    fitted = model if isinstance(model, Fitted) else read_estimator(model, X)
    is_from_file = fitted is model and not fitted.solutions
    parameters = _parameters(fitted, keywords)
    dataset = check_dataset(X, y, sample_weight, parameters)
    prepared = replace(prepare(dataset, parameters), spec=fitted.machine.kernel)
    if fitted.steps:
        prepared = replace(prepared, rows=apply_steps(fitted.steps, dataset.features))
    duals, machine = formulate(prepared), fitted.machine
    notes = [_assumptions(parameters, keywords, sample_weight)] if is_from_file else []
    if fitted.solutions:
        trained = len(np.unique(np.concatenate([each.rows for each in fitted.solutions])))
        if trained != (given := np.count_nonzero(prepared.weights)):
            notes.append(
                f"The model was trained on {trained:,} rows, but {given:,} with weight were given; "
                "a certificate needs its training rows, and no others."
            )

    vector_ids = row_ids = machine.support
    has_vectors = machine.kernel.name != "precomputed" and len(machine.support) > 0
    is_matched = has_vectors and (is_from_file or not has_rows_in_place(machine, prepared.rows))
    if is_matched:
        vector_ids, row_ids = identify(machine.vectors, prepared.rows)
        notes.append(f"Support vectors were matched to rows by {FILE_DIGITS} digits of each value.")

    order = np.argsort(machine.coef.columns, kind="stable")
    ends = np.bincount(machine.coef.columns, minlength=len(machine.rho)).cumsum()[:-1]
    ids = np.split(vector_ids[machine.coef.entry_rows[order]], ends)
    values = np.split(machine.coef.values[order], ends)
    precision = OWN_PRECISION if fitted.solutions else FOREIGN_PRECISION
    claims = []
    for dual, index in zip(duals, _machine_order(fitted, prepared), strict=True):
        named, claimed = ids[index][values[index] != 0], values[index][values[index] != 0]
        if is_matched:
            coef = assign(prepared, dual, row_ids[dual.rows], named, claimed)
        else:
            coef, inside = np.zeros(len(dual.rows)), np.isin(named, dual.rows)
            coef[np.searchsorted(dual.rows, named[inside])] = claimed[inside]
        strays = len(claimed) - int(np.count_nonzero(coef))
        claims.append(Claim(coef, float(machine.rho[index]), precision, strays))
    return Case(prepared, duals, claims, tuple(notes))


def _parameters(fitted: Fitted, keywords: Mapping[str, Any]) -> Parameters:
    """Keywords may restate the dual. They may not contradict what makes the model's f."""
    own, spec = fitted.parameters, fitted.machine.kernel
    held = {name: getattr(own, name) for name in ("svm_type", "kernel", "scale", "pca")}
    held |= {name: getattr(spec, name) for name in kernel_keywords(own.kernel)}
    for name in held.keys() & keywords.keys():
        given = keywords[name]
        if name in ("gamma", "coef0"):  # older files round these to 6 digits
            is_same = isinstance(given, str) or math.isclose(given, held[name], rel_tol=1e-5)
        else:
            is_same = given == held[name]
        if not is_same:
            raise InputError(f"the model has {name} = {held[name]!r}, not {given!r}")
    free = (set(PARAMETER_NAMES) - held.keys()) & keywords.keys()
    return replace(own, **{name: keywords[name] for name in free})


def _assumptions(parameters: Parameters, keywords: Mapping[str, Any], sample_weight: Any) -> str:
    stated = [
        f"{name} = {getattr(parameters, name):g} ({'given' if name in keywords else 'the default'})"
        for name in (*DUAL_KEYWORDS[parameters.svm_type], "tol")
    ]
    if parameters.class_weight is not None:
        stated.append(f"class weights {parameters.class_weight}")
    elif sample_weight is None:
        stated.append("no weights")
    return f"A LIBSVM file does not say how it was trained. Assumed: {', '.join(stated)}."


def _machine_order(fitted: Fitted, prepared: Prepared) -> list[int]:
    """The model's machine for each dual. The two may hold the labels in different orders."""
    if not prepared.parameters.is_classifier:
        return [0]
    ours, theirs = prepared.classes, fitted.classes
    if set(ours.tolist()) != set(theirs.tolist()):
        raise InputError(f"the model's classes are {theirs.tolist()}, but y has {ours.tolist()}")
    wanted, held = (
        list(map(frozenset, labels[np.column_stack(class_pairs(labels)[:2])].tolist()))
        for labels in (ours, theirs)
    )
    places = {pair: place for place, pair in enumerate(held)}
    return [places[pair] for pair in wanted]
