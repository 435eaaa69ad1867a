"""The `refsvm` command. Each subcommand is a module with `add_arguments` and `run`."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from refsvm import __version__
from refsvm.records.errors import RefsvmError

SUCCESS, ERROR, USAGE, REJECTED, INCONCLUSIVE, INTERRUPTED = 0, 1, 2, 3, 4, 130

COMMANDS = {
    "train": "train a model, or cross-validate, with the flags of svm-train",
    "predict": "apply a model to a data file, with the flags of svm-predict",
    "scale": "scale the features of a data file, with the flags of svm-scale",
    "tune": "search for the best parameters, train with them and test",
    "verify": "solve with the C solver and with the Python oracle, and compare",
    "certify": "check that a model, or anyone's alpha, is optimal",
    "pca": "find the principal components of a data file",
    "demo": "tune, train, verify and test on the king-rook endgame",
}
EXTRAS = {"matplotlib": "plot", "sklearn": "sklearn", "dask": "dask", "distributed": "dask"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Every failure is one line on stderr."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if argv is None and words and words[0] in COMMANDS:
            _import_for_good(f"refsvm.cli.{words[0]}")
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", str(message))
            status = _dispatch(words)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("refsvm: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("REFSVM_TRACEBACK"):
            raise
        _complain("error", _describe(error))
        _drop_unwritable_output()
        return ERROR


def _import_for_good(module: str) -> None:
    """Modules last as long as the process, so the collector need not walk them, now or on exit."""
    gc.disable()
    import_module(module)
    gc.freeze()
    gc.enable()


def _dispatch(words: list[str]) -> int:
    if not words:
        print(_overview(), file=sys.stderr)
        return USAGE
    if words[0] == "help" and words[1:]:
        return _dispatch([words[1], "--help"])
    if words[0] in ("-h", "--help", "help", "--version"):
        print(f"refsvm {__version__}" if words[0] == "--version" else _overview())
        return SUCCESS
    if words[0] not in COMMANDS:
        from refsvm.records.checks import hint

        advice = hint(words[0], COMMANDS) or "; see refsvm --help"
        _complain("error", f"there is no command {words[0]!r}{advice}")
        return USAGE
    return _run_command(words[0], words[1:])


def _run_command(name: str, words: list[str]) -> int:
    from argparse import RawDescriptionHelpFormatter

    from refsvm.cli.output import add_output_options
    from refsvm.io.libsvm_flags import FlagParser, UsageError

    command = import_module(f"refsvm.cli.{name}")
    parser = FlagParser(
        prog=f"refsvm {name}",
        description=f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}.",
        # Asking the terminal for its width would import shutil, and three packers with it.
        formatter_class=lambda prog: RawDescriptionHelpFormatter(prog, width=100),
    )
    command.add_arguments(parser)
    add_output_options(parser)
    if "--help" in words or words == ["-h"]:  # with a value, -h is LIBSVM's shrinking switch
        print(parser.format_help(), end="")
        return SUCCESS
    try:
        return int(command.run(parser.parse(words)))
    except UsageError as error:
        _complain("error", f"{error} (see refsvm {name} --help)")
        return USAGE


def _overview() -> str:
    commands = "".join(f"  {name:9}{summary}\n" for name, summary in COMMANDS.items())
    return (
        f"usage: refsvm COMMAND [flags] [files]\n\ncommands:\n{commands}\n"
        "refsvm COMMAND --help lists a command's flags, with examples."
    )


def _describe(error: Exception) -> str:
    if isinstance(error, RefsvmError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; use fewer rows, or lower --cache-size"
    if isinstance(error, BrokenPipeError):
        return "the output was closed before all of it was written"
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{error.filename}: {cause}" if error.filename else cause
    if isinstance(error, ImportError):
        extra = EXTRAS.get((error.name or "").partition(".")[0])
        return f"{error}; install it with: pip install 'refsvm[{extra}]'" if extra else str(error)
    return f"a fault in refsvm: {error!r}; set REFSVM_TRACEBACK=1 to see where"


def _complain(kind: str, message: str) -> None:
    """One line, whose advice names flags where the library's names keywords."""
    import re

    message = re.sub(r" \(in Python, [^()]*\)", "", message)
    message = re.sub(
        r"\b(svm_type|scale|impute|solver|class_weight|kernel)=['\"](\w+)['\"]",
        lambda match: f"--{match[1].replace('_', '-')} {match[2]}",
        message,
    )
    message = re.sub(r"\bkernel=(\w+)\(\)", lambda match: f"--kernel {match[1].lower()}", message)
    message = message.replace("probability=True", "-b 1")
    print(f"refsvm: {kind}: {' '.join(message.splitlines())}", file=sys.stderr)


def _drop_unwritable_output() -> None:
    """Python would try again on exit, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
