"""`refsvm tune`: what LIBSVM's grid.py and easy.py do, in one command."""

import warnings
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from refsvm import plots
from refsvm.cli import SUCCESS
from refsvm.cli.data_options import Job, add_data_options, load_job, load_queries
from refsvm.cli.folder_output import (
    Drawing,
    files_line,
    grid_drawings,
    make_folder,
    save_pictures,
    write_scores,
)
from refsvm.cli.label_checks import warn_of_new_labels
from refsvm.cli.output import check_outputs, report, say
from refsvm.core.dataset import check_dataset
from refsvm.core.log import training_log
from refsvm.core.model import Model
from refsvm.io.libsvm_flags import UsageError, add_training_flags, folds, number
from refsvm.io.libsvm_results import evaluate, prediction_lines, usable_folds
from refsvm.preprocessing.descriptions import describe_steps
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.kernels import kernel_keywords
from refsvm.records.parameters import Parameters, split_keywords
from refsvm.records.steps import Encoding
from refsvm.selection import metrics
from refsvm.selection.folds import split_rows
from refsvm.selection.grid import powers_of_two
from refsvm.selection.journal import forget_searches
from refsvm.selection.tuning import Tuning, run_tuning
from refsvm.selection.wording import show_columns, show_label

MODEL, SCORES, PROGRESS = "model.npz", "scores.csv", "progress"
MOST_PRINTED_CLASSES = 30

EXAMPLES = f"""examples:
  refsvm tune svmguide1 svmguide1.t
  refsvm tune -log2c -1,9,2 -log2g -7,1,2 -v 10 --score mcc heart_scale
  refsvm tune --ordinal 1,3,5 --positive draw --train-size 5000 krkopt.data
  refsvm tune -s 3 --out houses --resume houses.csv      goes on after an interruption

A training flag such as -c or -g fixes that parameter. --scale defaults to auto.
DIR gets {MODEL}, {SCORES} and the pictures."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "refsvm tune [flags] TRAIN [TEST]", EXAMPLES
    add = parser.add_argument
    add("train", metavar="TRAIN", help="LIBSVM text, CSV or TSV; - is standard input")
    add("test", metavar="TEST", nargs="?", help="rows to score the tuned model on")
    add("-log2c", "--log2c", type=exponents, metavar="FIRST,LAST,STEP",
        help="the coarse grid's exponents of C (default -5,15,2); null keeps C fixed")  # fmt: skip
    add("-log2g", "--log2g", type=exponents, metavar="FIRST,LAST,STEP",
        help="the same for gamma (default -15,3,2)")  # fmt: skip
    add("-v", "--folds", type=folds, default=5, metavar="N", help="or loo (default 5)")
    add("--score", "--scoring", metavar="NAME",
        help="accuracy (default), balanced_accuracy, f1, mcc, roc_auc; "
        "for regression mse (default), mae, squared_correlation, r2")  # fmt: skip
    add("--no-refine", action="store_true", help="search no fine grid")
    add("--train-size", type=number, metavar="N",
        help="tune on N shuffled rows, or a share such as 0.8; test on the rest")  # fmt: skip
    add("--out", type=Path, default=Path("refsvm-tune"), metavar="DIR",
        help="the folder for the results (default refsvm-tune)")  # fmt: skip
    add("--resume", action="store_true", help="reuse the work that an earlier run left in DIR")
    add("--contour-step", type=number, metavar="STEP", help="the gap between contour lines")
    add_training_flags(parser)
    add_data_options(parser)


def run(arguments: Namespace) -> int:
    _check_flags(arguments)
    folder, inputs = arguments.out, [arguments.train, arguments.test]
    job, test = _split(load_job(arguments.train, arguments), arguments)
    grid, keywords = _grid(arguments, job.keywords)
    make_folder(folder)
    check_outputs([folder / MODEL, folder / SCORES], inputs)
    if not arguments.resume:
        forget_searches(folder / PROGRESS)
    result, advice = run_tuning(
        job.X, job.y, usable_folds(arguments.folds, len(job.X)), arguments.score,
        grid=grid, refine=not arguments.no_refine, resume=folder / PROGRESS, **keywords,
    )  # fmt: skip
    model = job.finish(result.model)
    model.save(folder / MODEL)
    write_scores(folder / SCORES, result.grids)
    for warning in advice:
        warnings.warn(warning, stacklevel=1)
    said = describe_steps([step for step in model.steps if isinstance(step, Encoding)])
    say(arguments, str(replace(result, notes=tuple(n for n in result.notes if n not in said))))
    log = training_log(model, libsvm_signs=True)
    say(arguments, log if len(model.solutions) == 1 else log.rpartition("\n")[2])

    drawings = grid_drawings(result.grids, arguments.contour_step)
    scores = None
    if test is not None:
        scores = _test(result.model, *test, drawings, arguments)
    elif arguments.test is not None:
        scores = _test(model, *load_queries(arguments.test, model, arguments), drawings, arguments)
    check_outputs([folder / name for name in drawings], inputs)
    files = [folder / MODEL, folder / SCORES, *save_pictures(folder, drawings)]
    say(arguments, files_line(folder, files))
    report(arguments, {**_results(result), "test": scores, "model": files[0], "files": files})
    return SUCCESS


def exponents(word: str) -> list[float]:
    """The powers of two that FIRST,LAST,STEP stands for; none for grid.py's null."""
    if word == "null":
        return []
    if word.count(",") != 2:
        raise ArgumentTypeError(f"it takes FIRST,LAST,STEP, such as -5,15,2, not {word!r}")
    try:
        return sorted(powers_of_two(*map(number, word.split(","))).tolist())
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def _check_flags(arguments: Namespace) -> None:
    if arguments.test is not None and arguments.train_size is not None:
        raise UsageError("give either TEST or --train-size, not both")
    if arguments.contour_step is not None and not 0 < arguments.contour_step < np.inf:
        raise UsageError("--contour-step must be above 0")
    if arguments.test not in (None, "-"):
        Path(arguments.test).stat()  # a mistyped name must not wait for the search


def _grid(arguments: Namespace, keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The axes that the flags give, and the keywords with those that they fix."""
    grid, fixed, parameters = {}, dict(keywords), split_keywords(keywords)[0]
    matters = {
        "C": parameters.svm_type != "nu_svc",
        "gamma": "gamma" in kernel_keywords(parameters.kernel),
    }
    for name, flag, values in (("C", "c", arguments.log2c), ("gamma", "g", arguments.log2g)):
        if values == []:
            fixed.setdefault(name, getattr(Parameters, name))
        elif values and name in keywords:
            raise UsageError(f"give either -{flag} or -log2{flag}, not both")
        elif values and not matters[name]:
            message = f"-log2{flag} is ignored, since this model has no {name}"
            warnings.warn(message, DataWarning, stacklevel=1)
        elif values:
            grid[name] = values
    return grid, fixed


def _split(job: Job, arguments: Namespace) -> tuple[Job, tuple[Any, Any] | None]:
    """The rows to tune on, and those that --train-size keeps for the test."""
    size, count, parameters = arguments.train_size, len(job.X), split_keywords(job.keywords)[0]
    if size is None:
        return job, None
    size = round(size * count) if 0 < size < 1 else size
    if not (1 <= size < count and size % 1 == 0):
        raise UsageError(f"--train-size takes 1 to {count - 1:,} rows, or a share between 0 and 1")
    X = check_dataset(job.X, job.y, None, parameters).features  # faults are named by their row
    train, test = map(np.sort, split_rows(count, int(size), parameters.seed))
    say(arguments, f"{len(train):,} shuffled rows to tune on, {len(test):,} to test on")
    if parameters.kernel == "precomputed":
        sides: Any = [np.asarray(X)[np.ix_(rows, train)] for rows in (train, test)]
    else:
        sides = [[X[i] for i in rows] if isinstance(X, list) else X[rows] for rows in (train, test)]
    serials = None if job.serials is None else job.serials[train]
    return replace(job, X=sides[0], y=job.y[train], serials=serials), (sides[1], job.y[test])


def _test(
    model: Model, X: Any, y: Any, drawings: dict[str, Drawing], arguments: Namespace
) -> dict[str, Any] | None:
    """Print the model's scores on the test rows, and add their pictures to `drawings`."""
    if y is None:
        message = f"{arguments.test} has no labels to score; refsvm predict gives its predictions"
        warnings.warn(message, DataWarning, stacklevel=1)
        return None
    warn_of_new_labels(y, model)
    predicted = model.predict(X)
    scores = evaluate(y, predicted, model.parameters.is_regressor)
    say(arguments, f"On the test rows:\n{prediction_lines(scores)}")
    if model.parameters.is_regressor:
        r2 = metrics.r2(y, predicted, np.ones(len(y)))
        say(arguments, f"R^2 = {r2:g}")
        return {**scores, "r2": r2}
    labels, counts = metrics.confusion_matrix(y, predicted)
    if len(labels) <= MOST_PRINTED_CLASSES:
        names = list(map(show_label, labels.tolist()))
        lines = [[name, *map(str, row)] for name, row in zip(names, counts, strict=True)]
        say(
            arguments, "Confusion matrix:\n" + show_columns([["true \\ predicted", *names], *lines])
        )
    drawings["confusion.png"] = partial(plots.confusion_matrix, y, predicted)
    if len(model.classes) == 2 and np.isin(model.classes, y).all():
        drawings["roc.png"] = partial(
            plots.roc, y, model.decision_function(X), classes=model.classes
        )
    return {**scores, "labels": labels, "confusion_matrix": counts}


def _results(result: Tuning) -> dict[str, Any]:
    grids = [
        {"name": grid.name, "axes": grid.axes, "scores": grid.scores, "converged": grid.converged}
        for grid in result.grids
    ]
    return {
        "best_params": result.best_params, "best_score": result.best_score,
        "score": result.measure.name, "baseline": result.baseline,
        "recalls": {show_label(label): recall for label, recall in result.recalls.items()},
        "notes": result.notes, "grids": grids, "total_sv": len(result.model.support),
        "converged": result.model.converged,
    }  # fmt: skip
