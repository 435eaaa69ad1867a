"""The training log, with LIBSVM's lines and meanings."""

import numpy as np

from refsvm.records.fitted import BinarySolution, Fitted, class_pairs

EQUIVALENT_NAMES = {"c_svc": "nu", "nu_svc": "C", "epsilon_svr": "nu", "nu_svr": "epsilon"}


def training_log(model: Fitted, libsvm_signs: bool = False) -> str:
    """With `libsvm_signs`, each rho is that of the machine whose f > 0 means the first label."""
    is_classifier = model.parameters.is_classifier
    signs = np.ones(len(model.machine.rho))
    if libsvm_signs and is_classifier:
        signs = class_pairs(model.classes)[2]
    lines = []
    for solution, sign in zip(model.solutions, signs, strict=False):
        lines.append(_outcome(solution))
        if solution.equivalent is not None:
            name = EQUIVALENT_NAMES[model.parameters.svm_type]
            lines.append(f"{name} = {solution.equivalent:f}")
        lines.append(f"obj = {solution.obj:f}, rho = {sign * solution.rho:f}")
        lines.append(f"nSV = {solution.n_sv}, nBSV = {solution.n_bounded_sv}")
    if is_classifier or not model.solutions:
        lines.append(f"Total nSV = {len(model.machine.support)}")
    return "\n".join(lines)


def _outcome(solution: BinarySolution) -> str:
    if solution.converged:
        return f"optimization finished, #iter = {solution.iterations}"
    return (
        f"optimization NOT converged, #iter = {solution.iterations}, "
        f"violation = {solution.violation:.3g}: {solution.status.value}"
    )
