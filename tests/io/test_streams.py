"""Packed files, size limits and saves that never leave half a file."""

import gzip
import io
import os
import sys

import pytest

from refsvm import InputError
from refsvm.io import streams
from refsvm.io.streams import atomic_write, read_bytes

MAGIC = {"": b"1 1:", ".gz": b"\x1f\x8b", ".bz2": b"BZh", ".xz": b"\xfd7zXZ"}
TEXT = b"1 1:2\n" * 50


def write(path, content=TEXT):
    with atomic_write(path) as file:
        file.write(content)
    return path


@pytest.mark.parametrize("suffix", MAGIC)
def test_the_name_chooses_the_packing(tmp_path, suffix):
    path = write(tmp_path / f"data{suffix}")
    assert path.read_bytes().startswith(MAGIC[suffix])
    assert read_bytes(path) == TEXT


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_a_packed_file_cut_at_any_byte_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"data{suffix}")
    whole = path.read_bytes()
    for length in range(1, len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="not a whole"):
            read_bytes(path)


def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "UNPACKED_ALLOWANCE", 10**6)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(bytes(10**6)) * 5)
    with pytest.raises(InputError, match="once unpacked, is past the limit of 1,000,000 bytes"):
        read_bytes(tmp_path / "bomb.gz")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(streams.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        read_bytes(tmp_path / "huge")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT)))
    assert read_bytes("-") == TEXT


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    path = write(tmp_path / "model")
    with pytest.raises(failure), atomic_write(path) as file:
        file.write(b"half")
        raise failure
    assert path.read_bytes() == TEXT
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_keeps_links_and_permissions(tmp_path):
    target, link = write(tmp_path / "target"), tmp_path / "link"
    target.chmod(0o600)
    link.symlink_to(target)
    write(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe)
    assert os.read(reader, 1000) == TEXT
    assert pipe.is_fifo()
    os.close(reader)


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write(tmp_path / "absent" / "model")
    assert caught.value.filename == str(tmp_path / "absent" / "model")
