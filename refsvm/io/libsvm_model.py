"""LIBSVM's text for models: a header of `key values` lines, then one line for each vector.

With k classes the vectors are grouped by class, and each starts with k - 1 coefficients, one
against each other class. LIBSVM's f > 0 means the first class of a pair; ours means the larger.
"""

import re
from codecs import BOM_UTF8
from dataclasses import replace
from typing import IO, NamedTuple, TypeVar

import numpy as np

from refsvm.io.libsvm_data import finite_number, parse_rows, serial_values, shortest, write_rows
from refsvm.records.arrays import Floats, Integers, Labels
from refsvm.records.errors import InputError
from refsvm.records.fitted import (
    Calibration,
    DensityMarks,
    Fitted,
    LaplaceNoise,
    Machine,
    Sigmoids,
    by_machine,
    by_opponent,
    class_pairs,
)
from refsvm.records.kernels import KERNEL_KEYWORDS, KernelSpec
from refsvm.records.limits import MAX_CLASSES, MAX_DEGREE, MAX_ROWS
from refsvm.records.parameters import CLASSIFIERS, REGRESSORS, SVM_TYPES, Parameters
from refsvm.records.rows import SparseRows
from refsvm.records.steps import Layout

KERNEL_TYPES = {
    "linear": "linear", "poly": "polynomial", "rbf": "rbf", "sigmoid": "sigmoid",
    "precomputed": "precomputed",
}  # fmt: skip
KEYS = (
    "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", "label",
    "probA", "probB", "prob_density_marks", "nr_sv",
)  # fmt: skip
LABEL_RANGE = (-(2**31), 2**31 - 1)

AnyModel = TypeVar("AnyModel", bound=Fitted)


class LibsvmView(NamedTuple):
    """A model's numbers in LIBSVM's order and signs."""

    order: Integers  # the machine's vectors, grouped by class
    vectors: SparseRows
    coef: SparseRows  # vectors x (classes - 1)
    header: dict[str, list[float]]


def libsvm_signs(classes: Labels) -> Floats:
    """For each machine, LIBSVM's f over ours."""
    return class_pairs(classes)[2] if len(classes) else np.ones(1)


def with_serial_numbers(model: AnyModel, serials: Integers, width: int) -> AnyModel:
    """A model of a precomputed file finds its vectors in later files by their serial numbers."""
    machine = replace(model.machine, support=serials[model.machine.support] - 1)
    return replace(model, machine=machine, steps=(Layout(width, is_kernel=True),))


def libsvm_view(model: Fitted) -> LibsvmView:
    machine, calibration, k = model.machine, model.calibration, len(model.classes)
    coef, signs, order = machine.coef, libsvm_signs(model.classes), np.arange(len(machine.support))
    header = {key: [getattr(machine.kernel, key)] for key in KERNEL_KEYWORDS[machine.kernel.name]}
    header |= {"nr_class": [k or 2], "total_sv": [len(order)]}
    header["rho"] = (signs * machine.rho).tolist()
    if machine.vector_classes is not None:
        coef = by_opponent(_signed(coef, signs), machine.vector_classes, model.classes)
        order = np.argsort(machine.vector_classes, kind="stable")
        header["label"] = model.classes.tolist()
        header["nr_sv"] = np.bincount(machine.vector_classes, minlength=k).tolist()
    if isinstance(calibration, Sigmoids):  # LIBSVM's P(first class) is 1 / (1 + exp(A f + B))
        header["probA"] = (-calibration.slope).tolist()
        header["probB"] = (-signs * calibration.intercept).tolist()
    elif isinstance(calibration, LaplaceNoise):
        header["probA"] = [calibration.scale]
    elif isinstance(calibration, DensityMarks):
        header["prob_density_marks"] = calibration.marks.tolist()
    return LibsvmView(order, _indexed_vectors(model)[order], coef[order], header)


def write_libsvm_model(model: Fitted, file: IO[bytes]) -> None:
    view = libsvm_view(model)
    words = {key: [shortest(each) for each in numbers] for key, numbers in view.header.items()}
    words["svm_type"] = [model.parameters.svm_type]
    words["kernel_type"] = [KERNEL_TYPES[model.machine.kernel.name]]
    lines = [" ".join([key, *words[key]]) for key in KEYS if key in words]
    file.write("\n".join([*lines, "SV\n"]).encode())
    write_rows(file, view.coef, _showing_first_index(view.vectors))


def parse_libsvm_model(raw: bytes, name: str) -> Fitted:
    header, body = _split(raw.removeprefix(BOM_UTF8), name)
    svm_type = header.choice("svm_type", dict(zip(SVM_TYPES, SVM_TYPES, strict=True)))
    spec = _kernel(header)
    is_classifier = svm_type in CLASSIFIERS
    k = header.whole("nr_class", *((1, MAX_CLASSES) if is_classifier else (2, 2)))
    total = header.whole("total_sv", 0, MAX_ROWS if k > 1 else 0)
    classes: Labels = np.empty(0)
    vector_classes = None
    if is_classifier:
        classes = header.wholes("label", k, *LABEL_RANGE)
        sizes = header.wholes("nr_sv", k, 0, total)
        if len(set(classes.tolist())) < k:
            raise header.error("label", "names a class twice")
        if sizes.sum() != total:
            raise header.error("nr_sv", f"adds up to {sizes.sum()}, but total_sv is {total}")
    signs = libsvm_signs(classes)
    rho = signs * header.numbers("rho", len(signs))
    calibration = _calibration(header, svm_type, signs)

    vectors, slots = _read_vectors(body, name, header.length, total, k - 1)
    coef = SparseRows.from_dense(slots)
    if is_classifier:
        vector_classes = np.repeat(np.arange(k), sizes)
        coef = _signed(by_machine(coef, vector_classes, classes), signs)
    machine = Machine(spec, np.arange(total), vectors, coef, rho, vector_classes)
    # The file holds no width: the training rows may have had further columns.
    layout = Layout(vectors.width, vectors.first_index, exact=False)
    if spec.name == "precomputed":
        support = _serials(vectors, name) - 1
        machine = replace(machine, support=support, vectors=np.empty((total, 0)))
        layout = Layout(int(support.max(initial=-1)) + 1, is_kernel=True, exact=False)
    parameters = Parameters(
        svm_type, spec.name, probability=calibration is not None, label_order="libsvm",
        **{key: getattr(spec, key) for key in KERNEL_KEYWORDS[spec.name]},
    )  # fmt: skip
    return Fitted(parameters, (layout,), classes, machine, calibration)


class _Header(NamedTuple):
    name: str
    length: int  # in lines, with the line "SV"
    lines: dict[str, tuple[int, list[str]]]  # for each key: its line and its words

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[key][0]}: {key} {problem}")

    def words(self, key: str, count: int) -> list[str]:
        if key not in self.lines:
            raise InputError(f"{self.name}: the model has no line for {key}")
        words = self.lines[key][1]
        if len(words) != count:
            raise self.error(key, f"needs {count} value{'s' * (count != 1)}, not {len(words)}")
        return words

    def choice(self, key: str, meanings: dict[str, str]) -> str:
        word = self.words(key, 1)[0]
        if word not in meanings:
            raise self.error(key, f"must be one of {', '.join(meanings)}, not {word[:40]!r}")
        return meanings[word]

    def numbers(self, key: str, count: int) -> Floats:
        words = self.words(key, count)
        try:
            return np.array([finite_number(word) for word in words])
        except InputError as error:
            raise self.error(key, f"is damaged: {error}") from None

    def wholes(self, key: str, count: int, lowest: int, highest: int) -> Integers:
        numbers = self.numbers(key, count)
        if ((numbers < lowest) | (numbers > highest) | (numbers % 1 != 0)).any():
            raise self.error(key, f"takes whole numbers from {lowest:,} to {highest:,}")
        return numbers.astype(np.int64)

    def whole(self, key: str, lowest: int, highest: int) -> int:
        return int(self.wholes(key, 1, lowest, highest)[0])


def _split(raw: bytes, name: str) -> tuple[_Header, bytes]:
    """The header, and the text after the line "SV"."""
    lines: dict[str, tuple[int, list[str]]] = {}
    for number, line in enumerate(re.finditer(rb"([^\r\n]*)(?:\r\n?|\n|\Z)", raw), 1):
        words = line[1].decode("utf-8", "replace").partition("#")[0].split(None, MAX_CLASSES**2)
        if words == ["SV"] and raw.rstrip(b" \t").endswith((b"\n", b"\r")):
            return _Header(name, number, lines), raw[line.end() :]
        if words == ["SV"]:
            raise InputError(f"{name} seems cut short; if it is whole, end its last line")
        if words and (words[0] not in KEYS or words[0] in lines):
            problem = "comes twice" if words[0] in lines else "starts no line of a model file"
            raise InputError(f"{name}, line {number}: {words[0][:40]!r} {problem}")
        if words:
            lines[words[0]] = number, words[1:]
    raise InputError(f"{name} is {'cut short: it has no line SV' if lines else 'empty'}")


def _kernel(header: _Header) -> KernelSpec:
    spec = KernelSpec(header.choice("kernel_type", {v: k for k, v in KERNEL_TYPES.items()}))
    keys = KERNEL_KEYWORDS[spec.name]
    if "degree" in keys:
        spec = replace(spec, degree=header.whole("degree", 0, MAX_DEGREE))
    if "coef0" in keys:
        spec = replace(spec, coef0=float(header.numbers("coef0", 1)[0]))
    if "gamma" in keys:
        spec = replace(spec, gamma=float(header.numbers("gamma", 1)[0]))
    if spec.gamma < 0:
        raise header.error("gamma", "is negative")
    return spec


def _calibration(header: _Header, svm_type: str, signs: Floats) -> Calibration | None:
    if svm_type == "one_class" and "prob_density_marks" in header.lines:
        marks = header.numbers("prob_density_marks", 10)
        if (marks[1:] < marks[:-1]).any():
            raise header.error("prob_density_marks", "must ascend")
        return DensityMarks(marks)
    if svm_type in REGRESSORS and "probA" in header.lines:
        return LaplaceNoise(float(header.numbers("probA", 1)[0]))
    if svm_type in CLASSIFIERS and header.lines.keys() & {"probA", "probB"}:
        A, B = header.numbers("probA", len(signs)), header.numbers("probB", len(signs))
        return Sigmoids(-A, -signs * B)
    return None


def _read_vectors(
    body: bytes, name: str, lines_before: int, total: int, leading: int
) -> tuple[SparseRows, Floats]:
    vectors, slots = parse_rows(body, name, max(leading, 1), lines_before)
    if len(vectors) != total:
        raise InputError(
            f"{name} is cut or damaged: total_sv is {total}, but {len(vectors)} vectors follow"
        )
    return vectors, slots.reshape(total, leading)


def _signed(coef: SparseRows, signs: Floats) -> SparseRows:
    return replace(coef, values=coef.values * signs[coef.columns])


def _serials(vectors: SparseRows, name: str) -> Integers:
    serials = serial_values(vectors)
    if ((serials < 1) | (serials > MAX_ROWS) | (serials % 1 != 0)).any():
        raise InputError(f"{name}: each vector of a precomputed kernel must be 0:N, with N from 1")
    return serials.astype(np.int64)


def _showing_first_index(vectors: SparseRows) -> SparseRows:
    """If indices start at 0 and no vector shows it, add 0:0, or arrays would shift on loading."""
    if vectors.first_index != 0 or vectors.columns.min(initial=1) == 0 or len(vectors) == 0:
        return vectors
    values, columns = np.insert(vectors.values, 0, 0), np.insert(vectors.columns, 0, 0)
    return replace(vectors, values=values, columns=columns, starts=np.r_[0, vectors.starts[1:] + 1])


def _indexed_vectors(model: Fitted) -> SparseRows:
    machine, count = model.machine, len(model.machine.support)
    if machine.kernel.name == "precomputed":
        at_zero = np.zeros(count, dtype=np.int32)
        serials = machine.support.astype(np.float64) + 1
        return SparseRows(serials, at_zero, np.arange(count + 1), 1, first_index=0)
    vectors = machine.vectors
    if not isinstance(vectors, SparseRows):
        vectors = SparseRows.from_dense(np.asarray(vectors))
    layout = model.steps[0] if model.steps else None
    return replace(vectors, first_index=getattr(layout, "first_index", None))
