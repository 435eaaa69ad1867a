"""`refsvm demo`: the classic exercise, from the rules of chess to a verified model."""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from refsvm.cli import REJECTED, SUCCESS
from refsvm.cli.folder_output import files_line, grid_drawings, make_folder, save_pictures
from refsvm.cli.output import report, say, shows_progress
from refsvm.datasets import king_rook
from refsvm.io.libsvm_flags import whole
from refsvm.io.libsvm_results import accuracy
from refsvm.records.checks import check_whole
from refsvm.selection.folds import split_rows
from refsvm.selection.tuning import run_tuning
from refsvm.verification.comparison import verify

TRAINING_ROWS, VERIFIED_ROWS, FOLDER = 5_000, 400, Path("refsvm-demo")


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "refsvm demo [flags]"
    parser.epilog = f"examples:\n  refsvm demo --seed 7\n\nThe pictures go into ./{FOLDER}/."
    parser.add_argument("--seed", type=whole, default=0, help="of the split and the folds")
    parser.add_argument("--n-jobs", type=whole, metavar="N", help="threads (default: all cores)")


def run(arguments: Namespace) -> int:
    check_whole("the seed", arguments.seed, 0, 2**63 - 1)
    make_folder(FOLDER)
    X, y = king_rook()
    train, test = split_rows(len(y), TRAINING_ROWS, arguments.seed)
    say(arguments, "King and rook against king, Black to move: is it a draw?")
    say(arguments, f"{len(y):,} positions: {len(train):,} to train on, {len(test):,} to test on")

    say(arguments, "\n1. Tune C and gamma with 5 folds")
    result, advice = run_tuning(
        X[train], y[train], 5,
        scale="standard", seed=arguments.seed, n_jobs=arguments.n_jobs,
        progress=shows_progress(arguments),
    )  # fmt: skip
    for warning in advice:
        warnings.warn(warning, stacklevel=1)
    model = result.model
    say(arguments, f"{result}\n\n2. Train on all {len(train):,} rows\n{model.summary()}")
    say(arguments, f"classes: {len(model.classes)}\nsupport vectors: {len(model.support)}")
    say(arguments, f"rho: {model.rho:f}")

    scores = accuracy(y[test], model.predict(X[test]))
    counts = f"{scores['right']}/{scores['rows']}"
    say(arguments, f"\n3. Test\ntest accuracy: {scores['accuracy']:.4%} ({counts})")

    say(arguments, f"\n4. Check the C solver against the Python oracle on {VERIFIED_ROWS} rows")
    small = train[:VERIFIED_ROWS]
    comparison = verify(X[small], y[small], scale="standard", C=8, n_jobs=arguments.n_jobs)
    say(arguments, str(comparison))

    files = save_pictures(FOLDER, grid_drawings(result.grids))
    if files:
        say(arguments, f"\n{files_line(FOLDER, files)}")
    report(arguments, {
        **scores, "best_params": result.best_params, "best_score": result.best_score,
        "classes": model.classes, "total_sv": len(model.support), "rho": model.rho,
        "verification": comparison.outcome.value, "files": files,
    })  # fmt: skip
    return SUCCESS if comparison.ok else REJECTED
