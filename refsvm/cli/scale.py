"""`refsvm scale`: what `svm-scale` does, digit for digit."""

import math
import warnings
from argparse import ArgumentParser, Namespace

import numpy as np

from refsvm.cli import SUCCESS
from refsvm.cli.output import check_outputs, report
from refsvm.io.data_files import read_data
from refsvm.io.libsvm_data import CHUNK_WORDS, first_index, format_rows
from refsvm.io.libsvm_flags import UsageError, number
from refsvm.io.range_files import Ranges, read_ranges, write_ranges
from refsvm.io.range_scaling import scale_rows, scale_values
from refsvm.io.streams import atomic_write, display_name
from refsvm.preprocessing.columns import column_ranges
from refsvm.records.arrays import Integers
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.rows import SparseRows
from refsvm.records.table import list_briefly

EXAMPLES = """examples:
  refsvm scale -s ranges train > train.scaled
  refsvm scale -r ranges test > test.scaled
  refsvm scale -l 0 -y -1 1 --output scaled.gz train

refsvm train --scale minmax does the same inside the model, for tables too."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "refsvm scale [flags] DATA", EXAMPLES
    add = parser.add_argument
    add("data", metavar="DATA", help="LIBSVM text; - is standard input")
    add("-l", "--lower", type=number, default=-1.0, help="what a minimum becomes (default -1)")
    add("-u", "--upper", type=number, default=1.0, help="what a maximum becomes (default 1)")
    add("-y", "--label-range", type=number, nargs=2, metavar=("LOWER", "UPPER"),
        help="scale the labels too")  # fmt: skip
    add("-s", "--save", metavar="FILE", help="write the ranges to a file")
    add("-r", "--restore", metavar="FILE", help="use the ranges and the limits of a file")
    add("-o", "--output", metavar="FILE", default="-", help="write here, not to standard output")


def run(arguments: Namespace) -> int:
    _check_flags(arguments)
    check_outputs([arguments.save, arguments.output], [arguments.data, arguments.restore])
    data = read_data(arguments.data)
    rows, y = data.X, data.y
    if not isinstance(rows, SparseRows) or y is None:
        raise InputError(
            f"{display_name(arguments.data)} is a table, and refsvm scale takes LIBSVM text; "
            "use refsvm train --scale minmax"
        )
    own = _measure(rows, arguments.lower, arguments.upper)
    features, labels = read_ranges(arguments.restore) if arguments.restore else (own, None)
    if labels is None and arguments.label_range:
        lower, upper = arguments.label_range
        labels = Ranges(lower, upper, np.zeros(1, int), y.min(keepdims=True), y.max(keepdims=True))
    if labels:
        y = scale_values(y, np.zeros(len(y), int), labels)
    if arguments.save:
        write_ranges(arguments.save, features, labels)

    written, step = 0, max(1, CHUNK_WORDS // max(len(features.indices), 1))
    with atomic_write(arguments.output) as file:
        for first in range(0, len(rows), step):
            scaled = scale_rows(rows[first : first + step], features)
            file.write(format_rows(y[first : first + step, None], scaled, "%g"))
            written += len(scaled.values)
    if not arguments.quiet:
        _advise(np.setdiff1d(own.indices, features.indices), len(rows.values), written)
    report(arguments, {"rows": len(rows), "values": written, "output": arguments.output})
    return SUCCESS


def _check_flags(arguments: Namespace) -> None:
    for lower, upper in ((arguments.lower, arguments.upper), arguments.label_range or (0, 1)):
        if not -math.inf < lower < upper < math.inf:
            raise UsageError(f"the limits must be finite and ascend, not {lower:g} and {upper:g}")
    if arguments.save and arguments.restore:
        raise UsageError("give -s or -r, not both")
    if arguments.json and arguments.output == "-":
        raise UsageError("--json needs --output, since the data would go to standard output too")


def _measure(rows: SparseRows, lower: float, upper: float) -> Ranges:
    """The range of each feature that varies. A value that is absent is a zero."""
    ranges = column_ranges(rows)
    varies = ranges.low < ranges.high
    indices = ranges.columns[varies] + first_index(rows)
    return Ranges(lower, upper, indices, ranges.low[varies], ranges.high[varies])


def _advise(unknown: Integers, values_read: int, values_written: int) -> None:
    if len(unknown):
        listed = list_briefly(unknown.astype(str).tolist(), most=5)
        message = f"the range file has no line for these features, so they were dropped: {listed}"
        warnings.warn(message, DataWarning, stacklevel=1)
    if values_written > 1.5 * values_read:
        message = (
            f"scaling turned {values_read:,} stored values into {values_written:,}; "
            "if the features are sparse and not negative, -l 0 keeps them sparse"
        )
        warnings.warn(message, DataWarning, stacklevel=1)
