"""The flags that say how to read a data file, and the loading of training and test files."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refsvm.cli.output import say, shows_progress
from refsvm.core.model import Model
from refsvm.io.data_files import read_data
from refsvm.io.libsvm_data import kernel_matrix
from refsvm.io.libsvm_flags import training_keywords
from refsvm.io.streams import display_name
from refsvm.records.arrays import Labels
from refsvm.records.errors import InputError
from refsvm.records.rows import SparseRows


@dataclass(frozen=True, eq=False)
class Task:
    """A training file and the flags, ready for `train(task.X, task.y, **task.keywords)`."""

    X: Any
    y: Any
    keywords: dict[str, Any]
    reading: dict[str, Any]

    def finish(self, model: Model) -> Model:
        """The model, told how its file was read, so that it reads the next one alike."""
        return replace(model, reading=self.reading)


def add_data_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--label", metavar="COLUMN", help="by name, or by position from 1 (default: the last)")
    add("--text", metavar="COLUMN", help="the strings for a string kernel")
    add("--ordinal", action="append", metavar="COLUMNS")
    add("--ignore", action="append", metavar="COLUMNS")
    add("--positive", metavar="LABEL")
    add("--encoding", metavar="NAME")


def load_task(path: str, arguments: Namespace) -> Task:
    data = read_data(path)
    return Task(data.X, data.y, training_keywords(arguments, data.y), {})
