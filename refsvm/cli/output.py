"""What every command shares on its way out: text, JSON, progress and the safety of its files."""

import math
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from refsvm.io.streams import FileName
from refsvm.records.errors import InputError


def add_output_options(parser: ArgumentParser) -> None:
    """`main` adds these to every command."""
    add = parser.add_argument_group("output").add_argument
    add("-q", "--quiet", action="store_true", help="print no log and no progress")
    add("--json", action="store_true", help="print the results as one JSON object, and no text")
    add("--help", action="store_true", help="show this page")


def say(arguments: Namespace, text: str) -> None:
    """Text for people. -q and --json silence it."""
    if not (arguments.quiet or arguments.json):
        encoding = sys.stdout.encoding or "utf-8"  # a label that it lacks must not end the run
        print(text.encode(encoding, "backslashreplace").decode(encoding))


def report(arguments: Namespace, results: Mapping[str, Any]) -> None:
    """Results for scripts, printed only under --json. Call it once."""
    if arguments.json:
        import json

        print(json.dumps(_plain(results), allow_nan=False))


def shows_progress(arguments: Namespace) -> bool:
    return sys.stderr.isatty() and not arguments.quiet


def check_outputs(outputs: Iterable[FileName | None], inputs: Iterable[FileName | None]) -> None:
    """Before the work starts: each output can be written, and none is one of the inputs."""
    read = [Path(name) for name in inputs if name is not None and os.fspath(name) != "-"]
    for output in (Path(name) for name in outputs if name is not None and os.fspath(name) != "-"):
        if output.is_dir():
            raise InputError(f"cannot write {output}: it is a folder")
        if not output.parent.is_dir():
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
        if output.is_file() and any(each.exists() and output.samefile(each) for each in read):
            raise InputError(f"{output} is an input of this command; write to another name")


def _plain(value: Any) -> Any:
    """JSON has no arrays, no records, and no NaN or infinity, which become null."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if is_dataclass(value) and not isinstance(value, type):
        return _plain({"name": type(value).__name__.lower(), **asdict(value)})
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
