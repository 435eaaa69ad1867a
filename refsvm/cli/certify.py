"""`refsvm certify`: check a model file, or a file of alpha, against its training data."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from refsvm.cli import REJECTED, SUCCESS
from refsvm.cli.data_options import add_data_options, load_job, load_queries
from refsvm.cli.output import report, say
from refsvm.core.model import Model, load_model
from refsvm.io.libsvm_data import finite_number
from refsvm.io.libsvm_flags import UsageError, add_training_flags, number, training_keywords
from refsvm.io.streams import display_name, read_bytes
from refsvm.records.arrays import Floats
from refsvm.records.errors import InputError
from refsvm.verification.certificate import Certificate, certify, certify_solution

EXAMPLES = """examples:
  refsvm certify -c 8 --model heart_scale.model heart_scale      with the flags that trained it
  refsvm certify --model iris.csv.npz iris.csv                   this format holds them
  refsvm certify -t 0 --alpha alpha.txt --b -0.42 heart_scale

f(x) = sum y alpha K(x_i, x) + b, where y is +1 for the larger label, and rho = -b.
exit status: 0 certified, 3 not certified"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "refsvm certify [flags] DATA (--model FILE | --alpha FILE --b B)"
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("data", metavar="DATA", help="the rows that the solution was trained on")
    add("--model", metavar="FILE", help="from refsvm or from LIBSVM")
    add("--alpha", metavar="FILE",
        help="a number for each row; for regression the signed a - a*; "
        "with more than two classes, a line of them for each pair")  # fmt: skip
    add("--b", type=numbers, metavar="B", help="the bias; for several pairs, B1,B2,...")
    add("--rho", type=numbers, metavar="RHO", help="minus the bias, in place of --b")
    add_training_flags(parser)
    add_data_options(parser)


def run(arguments: Namespace) -> int:
    if (arguments.model is None) == (arguments.alpha is None):
        raise UsageError("give either --model FILE, or --alpha FILE with --b B")
    certificate = _of_alpha(arguments) if arguments.model is None else _of_model(arguments)
    say(arguments, certificate.text(first_row=1))
    report(arguments, certificate.to_dict(first_row=1))
    return SUCCESS if certificate.ok else REJECTED


def numbers(text: str) -> list[float]:
    return [number(word) for word in text.split(",")]


def _of_model(arguments: Namespace) -> Certificate:
    if arguments.b is not None or arguments.rho is not None:
        raise UsageError("a model holds its own bias; --b and --rho go with --alpha")
    model = load_model(arguments.model)
    if model.parameters.kernel == "precomputed":
        model, X, y = _by_row_numbers(model, arguments)
    else:
        X, y = load_queries(arguments.data, model, arguments)
    return certify(model, X, y, **training_keywords(arguments, y))


def _by_row_numbers(model: Model, arguments: Namespace) -> tuple[Model, Any, Any]:
    """A model of a precomputed file names its vectors by serial number, not by row."""
    job = load_job(arguments.data, Namespace(**vars(arguments) | {"kernel": "precomputed"}))
    if job.serials is not None:
        row_of = {serial - 1: row for row, serial in enumerate(job.serials.tolist())}
        support = np.array([row_of.get(each, -1) for each in model.support.tolist()], dtype=int)
        model = replace(model, steps=(), machine=replace(model.machine, support=support))
    return model, job.X, job.y


def _of_alpha(arguments: Namespace) -> Certificate:
    job, alpha = load_job(arguments.data, arguments), _read_alpha(arguments.alpha)
    return certify_solution(job.X, job.y, alpha, arguments.b, rho=arguments.rho, **job.keywords)


def _read_alpha(path: str) -> Floats:
    """Numbers between spaces or commas. Lines of one length make a matrix, others a list."""
    lines = []
    for count, line in enumerate(read_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1):
        words = line.partition("#")[0].replace(",", " ").split()
        if words:
            lines.append([_value(word, f"{display_name(path)}, line {count}") for word in words])
    if not lines:
        raise InputError(f"{display_name(path)} holds no numbers")
    return np.array(lines) if len(set(map(len, lines))) == 1 else np.concatenate(lines)


def _value(word: str, place: str) -> float:
    try:
        return finite_number(word)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
