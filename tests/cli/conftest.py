"""Run refsvm in this process and LIBSVM's tools in others, in an empty folder."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from refsvm.cli import main


def split(words):
    """Strings are split at spaces, and paths are kept whole."""
    return [part for word in words for part in (word.split() if type(word) is str else [str(word)])]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """`command("train -c 2", path)` gives `.out` and `.err`, and asserts the exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        found = main(split(words))
        out, err = capsys.readouterr()
        assert found == status, err
        if status in (1, 2):
            assert err.startswith("refsvm: error: ") and err.count("\n") == 1
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def libsvm_tool(tmp_path, need):
    """`libsvm_tool("svm-train -q", path)` gives the tool's standard output."""

    def run(*words):
        line = split(words)
        need(shutil.which(line[0]), f"LIBSVM's {line[0]}")
        return subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    return run
