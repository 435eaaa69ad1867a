"""`refsvm pca`: the four outputs of MATLAB's princomp, as CSV files."""

import warnings
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from refsvm import plots
from refsvm.cli import SUCCESS
from refsvm.cli.data_options import add_data_options, load_job
from refsvm.cli.folder_output import files_line, make_folder, save_pictures
from refsvm.cli.label_checks import is_quantity
from refsvm.cli.output import check_outputs, report, say
from refsvm.core.features import check_features
from refsvm.io.libsvm_flags import UsageError, whole
from refsvm.io.streams import atomic_write
from refsvm.preprocessing.components import Components, pca
from refsvm.preprocessing.descriptions import describe_steps
from refsvm.preprocessing.pipeline import fit_steps
from refsvm.records.errors import DataWarning
from refsvm.records.parameters import split_keywords
from refsvm.records.table import Table
from refsvm.selection.wording import show_columns

OUTPUTS, PICTURE, PRINTED = ("coeff", "score", "latent", "tsquare"), "variance.png", 20

EXAMPLES = """examples:
  refsvm pca heart_scale
  refsvm pca --label none --scale standard --components 2 --out wine wine.csv

DIR gets four files of plain numbers, and a picture of the explained variance:
  coeff.csv     a line for each feature, a column for each component
  score.csv     a line for each row: the centred row times coeff
  latent.csv    each component's variance
  tsquare.csv   each row's Hotelling T^2, over all components"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "refsvm pca [flags] DATA", EXAMPLES
    add = parser.add_argument
    add("data", metavar="DATA", help="LIBSVM text, CSV or TSV; its label is left out")
    add("--out", type=Path, default=Path("refsvm-pca"), metavar="DIR",
        help="the folder for the results (default refsvm-pca)")  # fmt: skip
    add("--components", type=whole, metavar="K", help="write only the first K of coeff and score")
    add("--scale", choices=("standard", "minmax", "maxabs", "auto", "none"),
        help="scale the features first (default none)")  # fmt: skip
    add("--impute", choices=("mean", "median"), help="fill a table's missing cells")
    add_data_options(parser)


def run(arguments: Namespace) -> int:
    if arguments.text is not None:
        raise UsageError("PCA needs columns of features, so it takes no --text")
    if arguments.components is not None and arguments.components < 1:
        raise UsageError("--components must be at least 1")
    job, folder = load_job(arguments.data, arguments), arguments.out
    if arguments.label is None and isinstance(job.X, Table) and is_quantity(job.y):
        message = "the last column is left out as the label; --label none makes it a feature"
        warnings.warn(message, DataWarning, stacklevel=1)
    parameters = split_keywords(job.keywords)[0]
    features = check_features(job.X, parameters)
    steps, rows = fit_steps(features, np.ones(len(features)), parameters)
    files = [folder / f"{name}.csv" for name in OUTPUTS]
    make_folder(folder)
    check_outputs([*files, folder / PICTURE], [arguments.data])

    components = pca(rows)
    for name, path in zip(OUTPUTS, files, strict=True):
        values = getattr(components, name)
        with atomic_write(path) as file:
            kept = values[:, : arguments.components] if values.ndim == 2 else values
            np.savetxt(file, kept, fmt="%.17g", delimiter=",")
    files += save_pictures(folder, {PICTURE: partial(plots.explained_variance, components)})
    say(arguments, "\n".join([*describe_steps(steps[1:]), _table(components)]))
    say(arguments, files_line(folder, files))
    report(arguments, {
        "rows": len(rows), "features": len(components.mean), "latent": components.latent,
        "explained": components.explained, "mean": components.mean, "files": files,
    })  # fmt: skip
    return SUCCESS


def _table(components: Components) -> str:
    shares = components.explained
    figures = zip(components.latent[:PRINTED], shares, shares.cumsum(), strict=False)
    lines = [
        [str(number), f"{variance:.6g}", f"{share:.2%}", f"{total:.2%}"]
        for number, (variance, share, total) in enumerate(figures, 1)
    ]
    more = f"\nand {len(shares) - PRINTED:,} more" if len(shares) > PRINTED else ""
    return show_columns([["component", "variance", "share", "running sum"], *lines]) + more
