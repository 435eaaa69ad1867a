"""`refsvm train`: what `svm-train` does, on tables too."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from refsvm.cli import SUCCESS
from refsvm.cli.data_options import Job, add_data_options, load_job
from refsvm.cli.output import check_outputs, report, say
from refsvm.core.log import training_log
from refsvm.core.model import Model
from refsvm.core.training import train
from refsvm.io.libsvm_flags import UsageError, add_training_flags, add_validation_flag
from refsvm.io.libsvm_model import libsvm_signs
from refsvm.io.libsvm_results import evaluate, usable_folds, validation_lines
from refsvm.preprocessing.descriptions import describe_steps
from refsvm.records.errors import InputError
from refsvm.records.parameters import REGRESSORS

EXAMPLES = """examples:
  refsvm train heart_scale                                    writes heart_scale.model
  refsvm train -c 8 -g 0.5 -w-1 5 -b 1 train.xz weighted.model
  refsvm train -s 3 -t 0 -v 5 houses                          cross-validates linear regression
  refsvm train --scale standard --label species iris.csv      writes iris.csv.npz
  refsvm train --text message --label spam --kernel spectrum --length 4 mail.tsv"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "refsvm train [flags] DATA [MODEL]", EXAMPLES
    add = parser.add_argument
    add("data", metavar="DATA", help="LIBSVM text, CSV or TSV, packed or not; - is standard input")
    add("model", metavar="MODEL", nargs="?",
        help="a name that ends in .npz gets refsvm's format, any other LIBSVM's "
        "(default: DATA.model if that holds everything, else DATA.npz)")  # fmt: skip
    add_validation_flag(parser)
    add_training_flags(parser)
    add_data_options(parser)


def run(arguments: Namespace) -> int:
    if arguments.model == "-":
        raise UsageError("MODEL must be a file, since its name chooses the format")
    job = load_job(arguments.data, arguments)
    if arguments.folds:
        _cross_validate(job, arguments)
        return SUCCESS
    stem = "stdin" if arguments.data == "-" else Path(arguments.data).name
    path = job.model_path(arguments.model, stem)
    check_outputs([path], [arguments.data])
    _spare_data(Path(path))
    model = job.finish(train(job.X, job.y, **job.keywords))
    model.save(path)
    for note in describe_steps(model.steps[1:]):  # load_job has described the first
        say(arguments, note)
    say(arguments, training_log(model, libsvm_signs=True))
    if arguments.model is None:
        say(arguments, f"Model written to {path}")
    report(arguments, _results(model, path))
    return SUCCESS


def _spare_data(path: Path) -> None:
    """`tune` takes TRAIN TEST, and the same words here would put the model over the test file."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        is_libsvm = re.match(rb"[-+.\d]\S*[ \t]+\d+:", file.read(100))
    if is_libsvm or path.suffix.lower() in (".csv", ".tsv"):
        raise InputError(f"{path} holds data, and the model would replace it; give another MODEL")


def _cross_validate(job: Job, arguments: Namespace) -> None:
    from refsvm.selection.validation import cross_validate

    cv = usable_folds(arguments.folds, len(job.X))
    if job.y is None:
        raise UsageError("-v needs labels to score against")
    predicted = cross_validate(job.X, job.y, cv=cv, **job.keywords).predictions
    scores = evaluate(job.y, predicted, job.keywords.get("svm_type") in REGRESSORS)
    if not arguments.json:
        print(validation_lines(scores))  # under -q too: scripts pass -q and read this line
    report(arguments, {"folds": cv, **scores})


def _results(model: Model, path: str) -> dict[str, Any]:
    problems = [
        {
            "iterations": each.iterations, "obj": each.obj, "rho": sign * each.rho,
            "n_sv": each.n_sv, "n_bounded_sv": each.n_bounded_sv, "violation": each.violation,
            "converged": each.converged,
        }
        for each, sign in zip(model.solutions, libsvm_signs(model.classes), strict=True)
    ]  # fmt: skip
    return {
        "model": path, "classes": model.classes, "total_sv": len(model.support),
        "converged": model.converged, "problems": problems,
    }  # fmt: skip
