"""The flags that say how to read a data file, and the loading of training and test files."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refsvm.cli.label_checks import check_table_labels, is_quantity, labels_to_score, without_label
from refsvm.cli.output import say, shows_progress
from refsvm.core.model import Model
from refsvm.io.data_files import Data, read_data
from refsvm.io.libsvm_data import kernel_matrix, serial_numbers
from refsvm.io.libsvm_flags import UsageError, training_keywords
from refsvm.io.libsvm_model import with_serial_numbers
from refsvm.io.model_files import check_name, planned_steps, text_losses
from refsvm.io.streams import display_name
from refsvm.preprocessing.column_rules import fit_encoding
from refsvm.preprocessing.descriptions import describe_encoding
from refsvm.records.arrays import Integers
from refsvm.records.errors import InputError
from refsvm.records.kernels import StringKernel
from refsvm.records.parameters import split_keywords
from refsvm.records.rows import SparseRows
from refsvm.records.table import Table


@dataclass(frozen=True, eq=False)
class Job:
    """A training file and the flags, ready for `train(job.X, job.y, **job.keywords)`."""

    X: Any
    y: Any
    keywords: dict[str, Any]  # only what the flags chose
    reading: dict[str, Any]
    serials: Integers | None = None  # of a precomputed kernel in LIBSVM's layout
    kernel_width: int = 0  # the values on each of its lines

    def finish(self, model: Model) -> Model:
        """The model, told how its file was read, so that it reads the next one alike."""
        if self.serials is not None:
            model = with_serial_numbers(model, self.serials, self.kernel_width)
        return replace(model, reading=self.reading)

    def model_path(self, given: str | None, stem: str) -> str:
        """The name that was given, unless its format would lose something; else one that fits."""
        parameters = split_keywords(self.keywords)[0]
        steps = planned_steps(parameters, isinstance(self.X, Table))
        plan = parameters, steps, np.empty(0) if self.y is None else self.y, self.reading
        if given is None:
            return stem + (".npz" if text_losses(*plan) else ".model")
        check_name(given, *plan)
        return given


def add_data_options(parser: ArgumentParser) -> None:
    add = _add_reading_options(parser, "the last").add_argument
    add("--ordinal", action="append", metavar="COLUMNS",
        help="number the values of text columns in natural order (1,3,5), "
        "or in a given one (size=low,medium,high); repeat it for others")  # fmt: skip
    add("--ignore", action="append", metavar="COLUMNS", help="leave columns out (id,date)")


def add_query_options(parser: ArgumentParser) -> None:
    """For a command that reads no training file. Its flags overrule what the model remembers."""
    _add_reading_options(parser, "as in training")
    parser.set_defaults(overrules_model=True)


def load_job(path: str, arguments: Namespace) -> Job:
    """Read a training file, and print the choices that were made."""
    data = _read_training_file(path, arguments)
    notes, X = list(data.notes), data.X
    if isinstance(X, list) and getattr(arguments, "kernel", "absent") is None:
        arguments = Namespace(**{**vars(arguments), "kernel": "spectrum"})
        notes.append("kernel: spectrum")
    if arguments.positive is not None and getattr(arguments, "class_weight", None):
        arguments = Namespace(**{**vars(arguments), "class_weight": _signed_weights(arguments)})
    keywords = training_keywords(arguments, data.y) | {"progress": shows_progress(arguments)}
    if isinstance(X, list) != isinstance(keywords.get("kernel"), StringKernel):
        raise UsageError("--text COLUMN and --kernel spectrum or subsequence go together")
    names = getattr(X, "names", ())
    if arguments.ordinal:
        keywords["ordinal"] = _orders(arguments.ordinal, names)
    if arguments.ignore and not isinstance(X, list):  # beside --text, all others are left out
        keywords["ignore"] = [key for entry in arguments.ignore for key in _columns(entry, names)]
    parameters = split_keywords(keywords)[0]
    is_kernel = parameters.kernel == "precomputed"
    for note in notes:
        say(arguments, note)
    if isinstance(X, Table) and not is_kernel:
        for note in describe_encoding(fit_encoding(X, np.ones(len(X)), parameters)):
            say(arguments, note)
    if not (is_kernel and isinstance(X, SparseRows)):
        return Job(X, data.y, keywords, data.reading)
    serials = _naming(path, serial_numbers, X)
    matrix = _naming(path, kernel_matrix, X, training=True)
    return Job(matrix, data.y, keywords, data.reading, serials, X.width - 1)


def load_queries(path: str, model: Model, arguments: Namespace) -> tuple[Any, Any]:
    """X and y of a file, read as the model's training file was. y is None without labels."""
    is_open = getattr(arguments, "overrules_model", False) or not model.reading
    data = read_data(path, like=model, **(_roles(arguments) if is_open else {}), **_form(arguments))
    X, y = data.X, data.y
    if model.parameters.kernel == "precomputed" and isinstance(X, SparseRows):
        X = _naming(path, kernel_matrix, X)
    return X, labels_to_score(y, model, display_name(path))


def _read_training_file(path: str, arguments: Namespace) -> Data:
    data = read_data(path, **_roles(arguments), **_form(arguments))
    if isinstance(data.X, SparseRows) or data.y is None or not hasattr(arguments, "svm_type"):
        return data
    is_open = arguments.label is None and isinstance(data.X, Table)
    if arguments.svm_type == "one_class" and is_open and is_quantity(data.y):
        return without_label(data)
    check_table_labels(data.y, arguments.svm_type, display_name(path))
    return data


def _add_reading_options(parser: ArgumentParser, default_label: str) -> Any:
    group = parser.add_argument_group("data (a COLUMN is a name, or a position from 1)")
    add = group.add_argument
    add("--label", metavar="COLUMN", help=f"or none (default: {default_label})")
    add("--text", metavar="COLUMN", help="the strings for a string kernel")
    add("--positive", metavar="LABEL", help="make this class +1 and all others -1")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--encoding", metavar="NAME", default="utf-8", help="such as cp1252 (default utf-8)")
    return group


def _roles(arguments: Namespace) -> dict[str, Any]:
    label = False if arguments.label == "none" else arguments.label
    return {"label": label, "text": arguments.text, "positive": arguments.positive}


def _form(arguments: Namespace) -> dict[str, Any]:
    return {"encoding": arguments.encoding, "header": arguments.header}


def _signed_weights(arguments: Namespace) -> list[str]:
    """Under --positive the classes are +1 and -1, but the first may go by its own name."""
    entries = (entry.rpartition("=") for entry in arguments.class_weight)
    names = {arguments.positive: "1", "-1": "-1"}
    return [names.get(label, label) + sign + weight for label, sign, weight in entries]


def _columns(entry: str, names: tuple[str, ...]) -> list[str]:
    """A list with commas, unless the whole is one column's name."""
    return [entry] if entry in names else entry.split(",")


def _orders(entries: list[str], names: tuple[str, ...]) -> dict[str, list[str] | None]:
    orders: dict[str, list[str] | None] = {}
    for entry in entries:
        column, is_given, order = entry.partition("=")
        if entry in names or not is_given:
            orders |= dict.fromkeys(_columns(entry, names))
        else:
            orders |= {key: order.split(",") for key in _columns(column, names)}
    return orders


def _naming(path: str, convert: Any, rows: SparseRows, **settings: Any) -> Any:
    try:
        return convert(rows, **settings)
    except InputError as error:
        raise InputError(f"{display_name(path)}: {error}") from None
