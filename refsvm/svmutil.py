"""LIBSVM's Python interface, with its names, its flags and its return values."""

from collections.abc import Sequence
from enum import IntEnum
from typing import IO, Any

import numpy as np

from refsvm.core.dataset import check_y
from refsvm.core.log import training_log
from refsvm.core.model import Model, load_model, predict_as_libsvm
from refsvm.core.prediction import predictions
from refsvm.core.training import train
from refsvm.io import libsvm_results as results
from refsvm.io.libsvm_data import kernel_matrix, parse_libsvm, serial_numbers
from refsvm.io.libsvm_flags import (
    LIBSVM_KERNELS,
    FlagParser,
    add_training_flags,
    add_validation_flag,
    switch,
    training_keywords,
)
from refsvm.io.libsvm_model import libsvm_signs, libsvm_view, with_serial_numbers
from refsvm.io.libsvm_objects import rows_from_objects, rows_to_dictionaries
from refsvm.io.streams import FileName, display_name, read_bytes
from refsvm.records.errors import InputError
from refsvm.records.fitted import LaplaceNoise
from refsvm.records.parameters import REGRESSORS, SVM_TYPES, Execution, Parameters

__all__ = [
    "evaluations", "kernel_names", "svm_forms", "svm_load_model", "svm_model", "svm_parameter",
    "svm_predict", "svm_problem", "svm_read_problem", "svm_save_model", "svm_train",
]  # fmt: skip

svm_forms = IntEnum("svm_forms", "C_SVC NU_SVC ONE_CLASS EPSILON_SVR NU_SVR", start=0)
kernel_names = IntEnum("kernel_names", "LINEAR POLY RBF SIGMOID PRECOMPUTED", start=0)

Options = str | Sequence[Any] | None
# The attributes of svm_parameter that are plain numbers, and the keywords that they set.
_KEYWORDS = {
    "degree": "degree", "coef0": "coef0", "cache_size": "cache_size", "eps": "tol", "C": "C",
    "nu": "nu", "p": "epsilon", "probability": "probability",
}  # fmt: skip


class svm_problem:
    """Labels and rows. With `isKernel`, a row is its serial number and then its kernel values."""

    def __init__(self, y: Any, x: Any, isKernel: bool = False) -> None:
        self.x = rows_from_objects(x, isKernel)
        self.y = check_y(y, len(self.x), Parameters("epsilon_svr"))  # any finite numbers
        self.l = len(self.x)
        self.n = self.x.width - (self.x.first_index == 0)


class svm_parameter:
    """Training flags as attributes, which may be changed before `svm_train`."""

    def __init__(self, options: Options = None) -> None:
        self.parse_options(options)

    def parse_options(self, options: Options) -> None:
        parser = FlagParser()
        add_training_flags(parser)
        add_validation_flag(parser)
        parser.add_argument("-q", "--quiet", action="store_true")
        arguments = parser.parse(_words(options))
        self._given = training_keywords(arguments)
        self._adopt({**vars(Parameters()), **vars(Execution()), **self._given})
        self.shrinking = int(arguments.shrinking is not False)
        self.cross_validation, self.nr_fold = bool(arguments.folds), arguments.folds or 0
        self.quiet = arguments.quiet

    def set_to_default_values(self) -> None:
        self.parse_options(None)

    def __str__(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in vars(self).items() if name[0] != "_")

    def _adopt(self, keywords: dict[str, Any]) -> None:
        kernel, gamma, weights = keywords["kernel"], keywords["gamma"], keywords["class_weight"]
        self.svm_type = SVM_TYPES.index(keywords["svm_type"])
        self.kernel_type = LIBSVM_KERNELS.index(kernel) if kernel in LIBSVM_KERNELS else kernel
        self.gamma = 0.0 if gamma == "auto" else gamma
        vars(self).update({name: keywords[keyword] for name, keyword in _KEYWORDS.items()})
        self.weight_label = list(weights) if isinstance(weights, dict) else []
        self.weight = [weights[label] for label in self.weight_label]
        self.nr_weight = len(self.weight)

    def _keywords(self) -> dict[str, Any]:
        keywords = self._given | {key: getattr(self, name) for name, key in _KEYWORDS.items()}
        keywords["svm_type"] = dict(enumerate(SVM_TYPES)).get(self.svm_type, self.svm_type)
        keywords["kernel"] = dict(enumerate(LIBSVM_KERNELS)).get(self.kernel_type, self.kernel_type)
        keywords["gamma"] = self.gamma or "auto"
        if self.weight or keywords.get("class_weight") != "balanced":
            weights = dict(zip(self.weight_label, self.weight, strict=True))
            keywords["class_weight"] = weights or None
        return keywords


class svm_model:
    """A model in LIBSVM's order and signs. `.model` is the `refsvm.Model` inside it."""

    def __init__(self, model: Model, rows: Any = None) -> None:
        """`rows` are the training rows of the support vectors, which LIBSVM's files do not hold."""
        self.model, self._view = model, libsvm_view(model)
        header = self._view.header
        self.nr_class, self.l = int(header["nr_class"][0]), len(model.support)
        self.rho, self.label, self.nSV = header["rho"], header.get("label"), header.get("nr_sv")
        self.probA, self.probB = header.get("probA"), header.get("probB")
        self.prob_density_marks = header.get("prob_density_marks")
        self.sv_indices = [0] * self.l if rows is None else (rows[self._view.order] + 1).tolist()
        self.param = svm_parameter()
        gamma = {"gamma": model.machine.kernel.gamma} if "gamma" in header else {}
        self.param._adopt(vars(model.parameters) | vars(model.execution) | gamma)

    @property
    def sv_coef(self) -> Any:
        return self._view.coef.toarray().T

    def get_svm_type(self) -> int:
        return self.param.svm_type

    def get_nr_class(self) -> int:
        return self.nr_class

    def get_labels(self) -> list[Any]:
        if self.label is None:
            return [0, 0]
        return [label if isinstance(label, str) else int(label) for label in self.label]

    def get_nr_sv(self) -> int:
        return self.l

    def get_sv_indices(self) -> list[int]:
        return list(self.sv_indices)

    def get_sv_coef(self) -> list[tuple[float, ...]]:
        return list(map(tuple, self.sv_coef.T.tolist()))

    def get_SV(self) -> list[dict[int, float]]:
        return rows_to_dictionaries(self._view.vectors)

    def is_probability_model(self) -> bool:
        return self.model.calibration is not None

    def get_svr_probability(self) -> float:
        return self.model.noise_scale if isinstance(self.model.calibration, LaplaceNoise) else 0.0


def svm_read_problem(data_source: FileName | IO[Any], return_scipy: bool = False) -> Any:
    """(y, x) from a file or its name: a list and dictionaries, or an array and a CSR matrix."""
    if hasattr(data_source, "read"):
        text = data_source.read()
        rows, y = parse_libsvm(text.encode() if isinstance(text, str) else text, "the data")
    else:
        rows, y = parse_libsvm(read_bytes(data_source), display_name(data_source))
    if not return_scipy:
        return y.tolist(), rows_to_dictionaries(rows)
    from scipy.sparse import csr_matrix

    matrix = csr_matrix(rows.tocsr())
    matrix.eliminate_zeros()
    return y, matrix


def svm_train(arg1: Any, arg2: Any = None, arg3: Any = None) -> Any:
    """svm_train(y, x, options) or svm_train(problem, options), with flags or an `svm_parameter`.

    It returns an `svm_model`; with -v, the accuracy in percent or the mean squared error.
    """
    options = arg2 if isinstance(arg1, svm_problem) else arg3
    parameter = options if isinstance(options, svm_parameter) else svm_parameter(options)
    keywords = parameter._keywords()
    is_kernel = keywords["kernel"] == "precomputed"
    problem = arg1 if isinstance(arg1, svm_problem) else svm_problem(arg1, arg2, is_kernel)
    X = kernel_matrix(problem.x, training=True) if is_kernel else problem.x
    if parameter.cross_validation:
        from refsvm.selection.validation import cross_validate

        cv = results.usable_folds(parameter.nr_fold, problem.l)
        predicted = cross_validate(X, problem.y, cv=cv, **keywords).predictions
        scores = results.evaluate(problem.y, predicted, keywords["svm_type"] in REGRESSORS)
        print(results.validation_lines(scores))
        return 100 * scores["accuracy"] if "accuracy" in scores else scores["mean_squared_error"]
    model = train(X, problem.y, **keywords)
    if not parameter.quiet:
        print(training_log(model, libsvm_signs=True))
    rows = model.support
    if is_kernel:
        model = with_serial_numbers(model, serial_numbers(problem.x), problem.n)
    return svm_model(model, rows)


def svm_predict(
    y: Any, x: Any, m: svm_model | Model, options: Options = ""
) -> tuple[list[float], tuple[float, float, float], list[list[float]]]:
    """The labels, (accuracy, squared error, squared correlation), and the decision values.

    With -b 1, probabilities take the place of the decision values. y may be [] if it is unknown.
    """
    parser = FlagParser()
    parser.add_argument("-b", "--probability", type=switch, default=False)
    parser.add_argument("-q", "--quiet", action="store_true")
    arguments = parser.parse(_words(options))
    model = m if isinstance(m, Model) else m.model
    if model.classes.dtype.kind == "U":
        raise InputError("this model's labels are text; use refsvm.load_model and its predict")
    notice = results.probability_notice(model, arguments.probability)
    is_kernel = model.parameters.kernel == "precomputed"
    rows = rows_from_objects(x, is_kernel)
    truth = svm_problem(y if len(y) else np.zeros(len(rows)), rows).y
    X = kernel_matrix(rows) if is_kernel else rows
    if arguments.probability:
        predicted, probabilities = predict_as_libsvm(model, X, probability=True)
        values = np.empty((len(X), 0)) if probabilities is None else probabilities
    else:
        values = model.decision_function(X).reshape(len(X), len(model.machine.rho))
        predicted = predictions(values, model.parameters.svm_type, model.classes, None, "libsvm")
        values = values * libsvm_signs(model.classes) if values.size else np.ones((len(X), 1))
    metrics = evaluations(truth, predicted)
    if not arguments.quiet:
        scores = results.evaluate(truth, predicted, model.parameters.is_regressor)
        print(f"{notice}\n{results.prediction_lines(scores)}".lstrip())
    return predicted.astype(float).tolist(), metrics, values.tolist()


def evaluations(ty: Any, pv: Any, useScipy: bool = True) -> tuple[float, float, float]:
    """The accuracy in percent, the mean squared error and the squared correlation."""
    truth, predicted = np.asarray(ty, dtype=float), np.asarray(pv, dtype=float)
    if truth.shape != predicted.shape or len(truth) == 0:
        raise InputError(f"there are {len(truth)} true values and {len(predicted)} predictions")
    error, correlation = results.regression_errors(truth, predicted).values()
    return 100 * results.accuracy(truth, predicted)["accuracy"], error, correlation


def svm_save_model(model_file_name: FileName, model: svm_model | Model) -> None:
    (model if isinstance(model, Model) else model.model).save(model_file_name)


def svm_load_model(model_file_name: FileName) -> svm_model:
    model = load_model(model_file_name)
    if isinstance(model.support_vectors, list):
        raise InputError("svmutil has no string kernels; use refsvm.load_model")
    return svm_model(model)


def _words(options: Options) -> list[str]:
    return options.split() if isinstance(options, str) else list(map(str, options or ()))
