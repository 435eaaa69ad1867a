"""`refsvm predict`: what `svm-predict` does, on tables too."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from refsvm.cli import SUCCESS
from refsvm.cli.data_options import add_query_options, load_queries
from refsvm.cli.label_checks import warn_of_new_labels
from refsvm.cli.output import check_outputs, report, say
from refsvm.core.model import load_model, predict_as_libsvm
from refsvm.io.libsvm_data import format_numbers
from refsvm.io.libsvm_flags import UsageError, switch, whole
from refsvm.io.libsvm_results import evaluate, prediction_lines, probability_notice
from refsvm.io.streams import atomic_write
from refsvm.records.arrays import Floats, Labels
from refsvm.records.parameters import Execution

EXAMPLES = """examples:
  refsvm predict test train.model predictions
  refsvm predict -b 1 test.xz train.model probabilities
  refsvm predict new_flowers.csv iris.csv.npz -       prints the predictions"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "refsvm predict [flags] DATA MODEL OUTPUT", EXAMPLES
    add = parser.add_argument
    add("data", metavar="DATA", help="in the form of the training file; a table needs no labels")
    add("model", metavar="MODEL", help="from refsvm or from LIBSVM")
    add("output", metavar="OUTPUT", help="gets one line for each row; - is standard output")
    add("-b", "--probability", type=switch, metavar="0|1",
        help="write probabilities, and pick the likeliest class (default 0: vote)")  # fmt: skip
    add("--solver", choices=("native", "reference"), default="native", help="whose kernels to use")
    add("--n-jobs", type=whole, metavar="N", help="threads (default: all cores)")
    add_query_options(parser)


def run(arguments: Namespace) -> int:
    if arguments.json and arguments.output == "-":
        raise UsageError("--json needs OUTPUT to be a file")
    check_outputs([arguments.output], [arguments.data, arguments.model])
    execution = Execution(arguments.solver, arguments.n_jobs)
    model = replace(load_model(arguments.model), execution=execution)
    notice = probability_notice(model, arguments.probability)
    X, y = load_queries(arguments.data, model, arguments)
    predicted, probabilities = predict_as_libsvm(model, X, arguments.probability)
    with atomic_write(arguments.output) as file:
        file.write(_lines(predicted, probabilities, model.classes).encode("utf-8", "replace"))

    scores = {}
    if y is not None:
        warn_of_new_labels(y, model)
        scores = evaluate(y, predicted, model.parameters.is_regressor)
    outcome = prediction_lines(scores) if scores else f"Predicted {len(X)} rows without labels"
    with redirect_stdout(sys.stderr if arguments.output == "-" else sys.stdout):
        say(arguments, f"{notice}\n{outcome}" if notice else outcome)
    report(arguments, {"output": arguments.output, "rows": len(X), **scores})
    return SUCCESS


def _lines(predicted: Labels, probabilities: Floats | None, classes: Labels) -> str:
    if probabilities is None:
        return "\n".join([*_words(predicted, "\r\n").tolist(), ""])
    heading = ["labels", *_words(classes, '\r\n\t "')] if len(classes) else ["label normal outlier"]
    cells = np.column_stack((_words(predicted, '\r\n\t "'), format_numbers(probabilities, "%g")))
    return "\n".join([*map(" ".join, [heading, *cells.tolist()]), ""])


def _words(labels: Labels, separators: str) -> NDArray[np.object_]:
    """A text label is quoted, as in CSV, only where it would otherwise read as two."""
    if labels.dtype.kind != "U":
        return format_numbers(labels, "%.17g" if labels.dtype.kind == "f" else "%d")
    distinct, places = np.unique(labels, return_inverse=True)
    words = [
        '"' + label.replace('"', '""') + '"' if set(label) & set(separators) else label
        for label in distinct.tolist()
    ]
    return np.array(words, dtype=object)[places]
