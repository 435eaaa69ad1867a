"""Keep each finished task in a folder, so that an interrupted search can go on."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from refsvm.io.streams import atomic_write
from refsvm.records.errors import InputError
from refsvm.selection.tasks import Outcome, Task

FORMAT = 1  # raise it when tasks are cut or stored in another way


class Journal:
    """One grid's files: `search-N.json`, which says what was searched, and one for each task."""

    def __init__(self, folder: str | os.PathLike[str], stage: int, identity: Mapping[str, Any]):
        self._folder, self._stem = Path(folder), f"search-{stage}"
        digests = {name: _digest((FORMAT, value)) for name, value in identity.items()}
        header = self._folder / f"{self._stem}.json"
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"resume needs a folder, but {folder} is a file")
        if header.exists():
            self._check(header, digests)
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        for orphan in self._folder.glob(f"{self._stem}-task-*.npz"):
            orphan.unlink()
        with atomic_write(header) as file:
            file.write(json.dumps(digests, indent=2).encode())

    def read(self, task: Task) -> Outcome | None:
        """None if the task has no file, or a damaged one: it is then simply done again."""
        try:
            with self._path(task).open("rb") as file, np.load(file) as arrays:
                stored = {field.name: arrays[field.name] for field in fields(Outcome)}
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
        return Outcome(**{**stored, "marks": stored["marks"].tolist()})

    def write(self, task: Task, outcome: Outcome) -> None:
        with atomic_write(self._path(task)) as file:
            np.savez(file, **vars(outcome))

    def _path(self, task: Task) -> Path:
        return self._folder / f"{self._stem}-task-{task.path.number}-{task.part}.npz"

    def _check(self, header: Path, digests: Mapping[str, str]) -> None:
        try:
            stored = dict(json.loads(header.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"cannot resume: {header} is damaged; start a new search") from None
        for name, digest in digests.items():
            if stored.get(name) != digest:
                raise InputError(
                    f"cannot resume: {self._folder} holds a search with other {name}; "
                    "use another folder, or start a new search"
                )


def forget_searches(folder: Path) -> None:
    """Remove the journals in a folder, and nothing else."""
    for pattern in ("search-[0-9].json", "search-[0-9]-task-*.npz"):
        for path in folder.glob(pattern):
            path.unlink()


def _digest(value: Any) -> str:
    state = hashlib.sha256()

    def add(item: Any) -> None:
        if isinstance(item, np.ndarray) and item.dtype.kind in "biufU":
            state.update(f"{item.dtype}{item.shape}".encode())
            state.update(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
        elif is_dataclass(item):
            add([type(item).__name__, *(getattr(item, field.name) for field in fields(item))])
        elif isinstance(item, Mapping):
            add(list(item.items()))
        elif isinstance(item, list | tuple | np.ndarray):
            state.update(f"[{len(item)}".encode())
            for each in item:
                add(each)
        elif callable(item):  # its repr holds an address, which no other process has
            add(getattr(item, "__qualname__", type(item).__qualname__))
        else:
            state.update(f"{item!a},".encode())

    add(value)
    return state.hexdigest()
