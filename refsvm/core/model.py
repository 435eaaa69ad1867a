"""A trained model: fitted steps, a label order and a machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from refsvm.core.dataset import check_weights, check_y
from refsvm.core.features import check_features, check_kernel_domain
from refsvm.core.log import training_log
from refsvm.core.parallel import start_call
from refsvm.core.prediction import predictions
from refsvm.core.probability import class_probabilities, inside_probabilities
from refsvm.core.solvers import call_kernel, make_kernel
from refsvm.preprocessing.pipeline import apply_steps
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import InputError, KernelOverflowError
from refsvm.records.fitted import DensityMarks, Fitted, LaplaceNoise, Sigmoids
from refsvm.records.parameters import Execution
from refsvm.records.problem import Kernel
from refsvm.records.rows import Rows, SparseRows, take_rows

CHUNK_VALUES = 2**21  # decision values held at once while predicting


@dataclass(frozen=True, eq=False, repr=False)
class Model(Fitted):
    """Takes raw rows: it applies the encoding, scaling and PCA that it was trained with."""

    execution: Execution = field(default_factory=Execution)

    def predict(self, X: Any) -> Labels:
        """Labels; values for regression; +1 inside and -1 outside for one-class."""
        svm_type = self.parameters.svm_type
        return self._evaluate(X, lambda f: predictions(f, svm_type, self.classes, self.calibration))

    def decision_function(self, X: Any) -> Floats:
        """f(x) for each row; with more than two classes, one column for each pair.

        f > 0 means the larger label of the pair. Pairs come in the order of `classes`:
        (0, 1), (0, 2), ..., (1, 2), ...
        """
        return self._evaluate(X, lambda f: f[:, 0] if f.shape[1] == 1 else f)

    def predict_proba(self, X: Any) -> Floats:
        """One column for each of `classes`; for one-class, (outside, inside)."""
        calibration = self.calibration
        if isinstance(calibration, Sigmoids):
            return self._evaluate(X, lambda f: class_probabilities(f, calibration, self.classes))
        if isinstance(calibration, DensityMarks):
            return self._evaluate(X, lambda f: inside_probabilities(f, calibration))
        if self.parameters.is_regressor:
            raise InputError("regression has no class probabilities; see the model's noise_scale")
        raise InputError("this model has no probabilities; train it with probability=True")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy as a fraction; for regression, R^2."""
        predicted = self.predict(X)
        if len(predicted) == 0:
            raise InputError("X has no rows")
        y = check_y(y, len(predicted), self.parameters)
        weights = check_weights(sample_weight, len(y))
        if not self.parameters.is_regressor:
            if (y.dtype.kind == "U") != (predicted.dtype.kind == "U"):
                raise InputError(f"y holds {y[0].item()!r}, but the classes are {self.classes}")
            return float(np.average(predicted == y, weights=weights))
        error = np.average((y - predicted) ** 2, weights=weights)
        variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return float(1 - error / variance if variance > 0 else error == 0)

    def summary(self) -> str:
        """The training log."""
        return training_log(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write refsvm's own format to a name that ends in .npz, and LIBSVM's to any other."""
        from refsvm.io.model_files import write_model

        write_model(self, path)

    @property
    def converged(self) -> bool:
        return all(solution.converged for solution in self.solutions)

    @property
    def support(self) -> Integers:
        """The training rows that are support vectors, ascending."""
        return self.machine.support

    @property
    def support_vectors(self) -> Rows:
        """Those rows as the kernel sees them: after encoding, scaling and PCA."""
        return self.machine.vectors

    @property
    def rho(self) -> Any:
        """Minus the bias: a number, or with more than two classes one for each pair."""
        return _one_or_all(self.machine.rho)

    @property
    def w(self) -> Any:
        """The linear kernel's weights: f(x) = w . x - rho, with x as in `support_vectors`."""
        vectors, coef = self.machine.vectors, self.machine.coef
        if self.machine.kernel.name != "linear":
            raise AttributeError("only a model with the linear kernel has w and a margin")
        if isinstance(vectors, SparseRows):
            product = (coef.tocsr().T @ vectors.tocsr()).tocsr()
            weights = SparseRows(product.data, product.indices, product.indptr, vectors.width)
            return _one_or_all(weights.toarray())
        return _one_or_all(coef.toarray().T @ vectors)

    @property
    def margin(self) -> Any:
        """The distance between the planes f = -1 and f = +1, which is 2 / |w|."""
        with np.errstate(divide="ignore"):
            return 2 / np.linalg.norm(self.w, axis=-1)

    @property
    def noise_scale(self) -> float:
        """For regression with `probability=True`, the scale of the Laplace noise around f."""
        if not isinstance(self.calibration, LaplaceNoise):
            raise AttributeError("only regression trained with probability=True has a noise_scale")
        return self.calibration.scale

    def __repr__(self) -> str:
        kind = f"{self.parameters.svm_type}, {self.machine.kernel.name} kernel"
        state = "" if self.converged else ", not converged"
        return f"<refsvm.Model: {kind}, {len(self.support)} support vectors{state}>"

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _kernel(self) -> tuple[Kernel, Integers]:
        """The kernel over the support vectors, and their rows in it."""
        machine, settings = self.machine, start_call(self.execution)
        sources = np.arange(len(machine.support), dtype=np.int32)
        if machine.kernel.name != "precomputed":
            return make_kernel(machine.kernel, machine.vectors, settings), sources
        if self.parameters.kernel == "precomputed":
            sources = machine.support  # a query holds a value for every training row
        no_values = np.empty((int(sources.max(initial=-1)) + 1, 0))
        return make_kernel(machine.kernel, no_values, settings), sources

    def _evaluate(self, X: Any, finish: Callable[[Floats], Labels]) -> Labels:
        """`finish(decision values)`, in chunks of rows so that memory stays small."""
        rows = apply_steps(self.steps, check_features(X, self.parameters))
        check_kernel_domain(rows, self.parameters)
        machine, function = self.machine, self.parameters.kernel
        settings = start_call(self.execution)
        kernel, sources = self._kernel
        values_per_row = len(machine.rho) + (len(sources) if callable(function) else 0)
        step = max(32, CHUNK_VALUES // max(values_per_row, 1) // (4 if self.calibration else 1))
        results = []
        for first in range(0, max(len(rows), 1), step):
            queries = take_rows(rows, slice(first, first + step)) if len(rows) > step else rows
            if callable(function):
                has_values = len(queries) > 0 and len(sources) > 0
                empty = np.empty((len(queries), len(sources)))
                queries = call_kernel(function, queries, machine.vectors) if has_values else empty
            decisions = kernel.product(queries, sources, machine.coef, settings)
            decisions -= machine.rho
            if not np.isfinite(decisions).all():
                raise KernelOverflowError
            results.append(finish(decisions))
        return results[0] if len(results) == 1 else np.concatenate(results)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` or LIBSVM wrote."""
    from refsvm.io.model_files import read_model

    fitted = read_model(path)
    return Model(**{each.name: getattr(fitted, each.name) for each in fields(Fitted)})


def _one_or_all(per_machine: Floats) -> Any:
    return per_machine[0] if len(per_machine) == 1 else per_machine
