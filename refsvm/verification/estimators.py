"""Read a fitted estimator with scikit-learn's attributes, without importing its library."""

from typing import Any

import numpy as np

from refsvm.core.features import check_features
from refsvm.core.preparation import kernel_spec
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import InputError
from refsvm.records.fitted import Fitted, Machine, by_machine
from refsvm.records.parameters import Parameters
from refsvm.records.rows import SparseRows


def unwrap(model: Any, X: Any) -> tuple[Any, Any]:
    """The machine inside a search, a pipeline or one of our estimators, and X as it gets it."""
    if isinstance(model, Fitted):
        return model, X
    for inner in ("model_", "best_estimator_", "model"):
        if hasattr(model, inner):
            return unwrap(getattr(model, inner), X)
    if hasattr(model, "named_steps"):
        return unwrap(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if not all(hasattr(model, name) for name in ("dual_coef_", "support_", "intercept_")):
        raise InputError(
            f"this {type(model).__name__} is no fitted support vector machine of refsvm or "
            "scikit-learn; to check an array of alpha, use certify_solution"
        )
    return model, X


def read_estimator(estimator: Any, X: Any) -> Fitted:
    parameters = _parameters(estimator)
    rows: Any = check_features(X, parameters)
    support = np.asarray(estimator.support_)
    if parameters.kernel == "precomputed" or callable(parameters.kernel) or not len(support):
        vectors: Any = np.empty((len(support), 0))
    else:
        vectors = check_features(estimator.support_vectors_, parameters)
    packed = estimator.dual_coef_
    packed = np.asarray(packed.toarray() if hasattr(packed, "toarray") else packed, np.float64)
    rho = -np.asarray(estimator.intercept_, np.float64).reshape(-1)
    classes = np.array(estimator.classes_.tolist() if parameters.is_classifier else [])
    if len(classes) > 2:  # here, unlike with two classes, its f > 0 means the smaller label
        coef, rho = _unpack(-packed, np.asarray(estimator.n_support_), classes), -rho
    else:
        coef = SparseRows.from_dense(packed.reshape(-1, 1))
    spec = kernel_spec(parameters, rows, np.ones(len(rows)))
    return Fitted(parameters, (), classes, Machine(spec, support, vectors, coef, rho))


def _parameters(estimator: Any) -> Parameters:
    given = estimator.get_params()
    names = ("kernel", "C", "nu", "epsilon", "gamma", "degree", "coef0", "tol")
    keywords = {name: given[name] for name in names if name in given}
    if isinstance(given["gamma"], str) and hasattr(estimator, "_gamma"):
        keywords["gamma"] = float(estimator._gamma)  # the number that "scale" came to
    if not hasattr(estimator, "classes_"):
        svm_type = "epsilon_svr" if "epsilon" in given else "nu_svr"
        return Parameters(svm_type if "C" in given else "one_class", **keywords)
    if given.get("class_weight") is not None:
        labels, weights = estimator.classes_.tolist(), estimator.class_weight_.tolist()
        keywords["class_weight"] = dict(zip(labels, weights, strict=True))
    return Parameters("nu_svc" if "nu" in given else "c_svc", **keywords)


def _unpack(packed: Floats, counts: Integers, classes: Labels) -> SparseRows:
    """Its vectors come class by class, `counts` of each."""
    if len(packed) != len(classes) - 1 or len(counts) != len(classes):
        raise InputError("the estimator lacks machines for some of its classes")
    vector_classes = np.repeat(np.arange(len(classes)), counts)
    return by_machine(SparseRows.from_dense(packed.T), vector_classes, classes)
