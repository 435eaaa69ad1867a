"""`refsvm verify`: solve with both solvers, and compare."""

from argparse import ArgumentParser, Namespace

from refsvm.cli import INCONCLUSIVE, REJECTED, SUCCESS
from refsvm.cli.data_options import add_data_options, load_job
from refsvm.cli.output import report, say
from refsvm.io.libsvm_flags import add_training_flags
from refsvm.verification.comparison import verify
from refsvm.verification.report import Outcome

STATUSES = {Outcome.AGREE: SUCCESS, Outcome.DISAGREE: REJECTED, Outcome.INCONCLUSIVE: INCONCLUSIVE}

EXAMPLES = """examples:
  refsvm verify heart_scale
  refsvm verify -s 3 -t 1 -d 2 -c 10 abalone_scale
  refsvm verify --full --scale standard svmguide1      no subsample, however long it takes

exit status: 0 the solvers agree, 3 they disagree, 4 inconclusive"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "refsvm verify [flags] DATA", EXAMPLES
    add = parser.add_argument
    add("data", metavar="DATA", help="LIBSVM text, CSV or TSV, packed or not; - is standard input")
    add("--full", action="store_true", help="make the oracle solve all rows of a large file")
    add_training_flags(parser)
    add_data_options(parser)


def run(arguments: Namespace) -> int:
    job = load_job(arguments.data, arguments)
    comparison = verify(job.X, job.y, full=arguments.full, **job.keywords)
    say(arguments, str(comparison))
    report(arguments, comparison.to_dict())
    return STATUSES[comparison.outcome]
