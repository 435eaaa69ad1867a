"""A trained model: fitted steps, a label order and a machine."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from refsvm.core.dataset import check_weights, check_y
from refsvm.core.features import check_kernel_domain, check_queries
from refsvm.core.hyperplanes import margins, weight_vectors
from refsvm.core.log import training_log
from refsvm.core.parallel import start_call
from refsvm.core.prediction import predictions
from refsvm.core.probability import class_probabilities, inside_probabilities
from refsvm.core.scores import new_labels_advice, r2
from refsvm.core.solvers import call_kernel, make_kernel
from refsvm.preprocessing.pipeline import apply_first_step, apply_later_steps, filled_columns
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import InputError, KernelOverflowError
from refsvm.records.fitted import DensityMarks, Fitted, LaplaceNoise, Sigmoids
from refsvm.records.kernels import Subsequence
from refsvm.records.limits import MAX_DENSE_VALUES
from refsvm.records.parameters import Execution
from refsvm.records.problem import Kernel
from refsvm.records.rows import Rows, SparseRows, take_rows
from refsvm.records.settings import Settings

# Prediction holds at most so many rows at once, and about so many values derived from them.
CHUNK_ROWS = 2**16
CHUNK_VALUES = 2**21


@dataclass(frozen=True, eq=False, repr=False)
class Model(Fitted):
    """Takes raw rows: it applies the encoding, scaling and PCA that it was trained with."""

    execution: Execution = field(default_factory=Execution)

    def predict(self, X: Any) -> Labels:
        """Labels; values for regression; +1 inside and -1 outside for one-class."""
        svm_type, order = self.parameters.svm_type, self.parameters.label_order
        return self._evaluate(
            X, lambda f: predictions(f, svm_type, self.classes, self.calibration, order)
        )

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
            if warning := new_labels_advice(y[weights > 0], self.classes):
                warnings.warn(warning, stacklevel=2)
            return float(np.average(predicted == y, weights=weights))
        return r2(y, predicted, weights)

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
        """The linear kernel's weights: f(x) = w . x - rho, with x as in `support_vectors`.

        With more than two classes there is a row for each pair. Where that array would be too
        large to hold, this is a SciPy sparse array, which always has a row for each machine.
        """
        weights = weight_vectors(self.machine)
        if isinstance(weights, SparseRows) and len(weights) * weights.width > MAX_DENSE_VALUES:
            return weights.tocsr()
        return _one_or_all(np.asarray(weights))

    @property
    def margin(self) -> Any:
        """The distance between the planes f = -1 and f = +1, which is 2 / |w|."""
        return _one_or_all(margins(self.machine))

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
        sources: Integers = np.arange(len(machine.support), dtype=np.int32)
        if machine.kernel.name != "precomputed":
            return make_kernel(machine.kernel, machine.vectors, settings), sources
        if self.parameters.kernel == "precomputed":
            sources = machine.support  # a query holds a value for every training row
        no_values = np.empty((int(sources.max(initial=-1)) + 1, 0))
        return make_kernel(machine.kernel, no_values, settings), sources

    def _evaluate(self, X: Any, finish: Callable[[Floats], Labels]) -> Labels:
        """`finish(decision values)`, in chunks of rows so that memory stays small."""
        rows = apply_first_step(self.steps, check_queries(X, self.parameters))
        settings, step = start_call(self.execution), self._chunk_rows(rows)
        results = []
        for first in range(0, max(len(rows), 1), step):
            chunk = take_rows(rows, slice(first, first + step)) if len(rows) > step else rows
            queries = apply_later_steps(self.steps, chunk)
            check_kernel_domain(queries, self.parameters, first)
            results.append(finish(self._decisions(queries, settings)))
        return results[0] if len(results) == 1 else np.concatenate(results)

    def _chunk_rows(self, rows: Rows) -> int:
        if isinstance(self.parameters.kernel, Subsequence):
            return 256  # the C library may list 65,536 patterns for each string
        values_per_row = len(self.machine.rho) * (4 if self.calibration else 1)
        if callable(self.parameters.kernel):
            values_per_row += len(self.support)
        if isinstance(rows, np.ndarray):
            is_copied = len(self.steps) > 1 or rows.dtype != float or not rows.flags.c_contiguous
            values_per_row += rows.shape[1] * is_copied
        else:  # sparse rows grow by the columns that a step fills in
            values_per_row += max(map(filled_columns, self.steps), default=0)
        return min(max(32, CHUNK_VALUES // max(values_per_row, 1)), CHUNK_ROWS)

    def _decisions(self, queries: Rows, settings: Settings) -> Floats:
        machine, function = self.machine, self.parameters.kernel
        kernel, sources = self._kernel
        if callable(function):
            has_values = len(queries) > 0 and len(sources) > 0
            empty = np.empty((len(queries), len(sources)))
            queries = call_kernel(function, queries, machine.vectors) if has_values else empty
        decisions = kernel.product(queries, sources, machine.coef, settings)
        decisions -= machine.rho
        if not np.isfinite(decisions).all():
            raise KernelOverflowError
        return decisions


def predict_as_libsvm(model: Model, X: Any, probability: bool) -> tuple[Labels, Floats | None]:
    """The predictions, and the probabilities if they are asked for and the model has classes.

    Unless probabilities are asked for, the pairs vote even in a model that has them. For
    one-class, the probability of being inside comes first.
    """
    if not probability or model.parameters.is_regressor:
        return (replace(model, calibration=None) if model.calibration else model).predict(X), None
    probabilities = model.predict_proba(X)
    if model.parameters.is_classifier:
        return model.classes[probabilities.argmax(axis=1)], probabilities
    return model.predict(X), probabilities[:, ::-1]


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` or LIBSVM wrote."""
    from refsvm.io.model_files import read_model

    fitted = read_model(path)
    return Model(**{each.name: getattr(fitted, each.name) for each in fields(Fitted)})


def _one_or_all(per_machine: Floats) -> Any:
    return per_machine[0] if len(per_machine) == 1 else per_machine
