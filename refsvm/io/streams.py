"""Bytes in and out of files: packed or plain, within a size limit, and never half written."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import IO, TypeAlias

from refsvm.records.errors import InputError
from refsvm.records.limits import MAX_FILE_BYTES, MAX_PACKING_RATIO, UNPACKED_ALLOWANCE, check_limit

FileName: TypeAlias = str | os.PathLike[str]

PACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
CHUNK_BYTES = 2**20


def display_name(path: FileName) -> str:
    """What messages call the file."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def plain_name(path: FileName) -> str:
    """The file's name without its folder and without .gz, .bz2 or .xz."""
    file = Path(path)
    return file.stem if file.suffix.lower() in PACKERS else file.name


def unpacked_limit(packed_bytes: int) -> int:
    return min(max(UNPACKED_ALLOWANCE, MAX_PACKING_RATIO * packed_bytes), MAX_FILE_BYTES)


def read_bytes(path: FileName) -> bytes:
    """The whole file, unpacked if its name ends in .gz, .bz2 or .xz. "-" is standard input."""
    name = display_name(path)
    if os.fspath(path) == "-":
        return _read_up_to(sys.stdin.buffer, MAX_FILE_BYTES, name)
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        check_limit(size, MAX_FILE_BYTES, f"bytes in {name}")
        raw = file.read() if size else _read_up_to(file, MAX_FILE_BYTES, name)
    suffix = Path(path).suffix.lower()
    if suffix not in PACKERS:
        return raw
    try:
        with import_module(PACKERS[suffix]).open(BytesIO(raw)) as unpacked:
            return _read_up_to(unpacked, unpacked_limit(len(raw)), f"{name}, once unpacked,")
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each packer has error classes of its own
        raise InputError(f"{name} is not a whole {suffix} file: {error}") from None


def _read_up_to(file: IO[bytes], limit: int, name: str) -> bytes:
    collected = BytesIO()
    while chunk := file.read(CHUNK_BYTES):
        collected.write(chunk)
        if collected.tell() > limit:
            raise InputError(f"{name} is past the limit of {limit:,} bytes")
    return collected.getvalue()


@contextmanager
def atomic_write(path: FileName) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only once it is complete.

    A name that ends in .gz, .bz2 or .xz is packed, and "-" is standard output.
    """
    packer = PACKERS.get(Path(path).suffix.lower())
    with (
        _destination(path) as file,
        import_module(packer).open(file, "wb") if packer else nullcontext(file) as packed,
    ):
        yield packed


def _destination(path: FileName) -> AbstractContextManager[IO[bytes]]:
    name, target = os.fspath(path), Path(path)
    if name in ("-", "/dev/stdout"):
        sys.stdout.flush()
        return nullcontext(sys.stdout.buffer)
    if name.startswith(("/dev/stderr", "/dev/fd/")) or (target.exists() and not target.is_file()):
        return target.open("ab")  # a device or a pipe must not be replaced
    return _replacing(Path(os.path.realpath(path)), name)


@contextmanager
def _replacing(target: Path, name: str) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".refsvm-{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                target.open("ab").close()  # a file that is write-protected stays so
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = name  # the user never chose the draft's name
        raise
    finally:
        draft.unlink(missing_ok=True)
