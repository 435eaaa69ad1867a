"""The library from C, and through ctypes. CC, CFLAGS and EMULATOR choose how C is built and run."""

import ctypes
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import refsvm

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "c-api.md").read_text(encoding="utf-8")
HEADER = (ROOT / "csrc" / "refsvm.h").read_text(encoding="utf-8")
FUNCTIONS = set(re.findall(r"(refsvm_\w+)\(", HEADER))
PROGRAM = sorted((ROOT / "tests" / "native" / "c").glob("*.c"))


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_built(*command):
    return run(*shlex.split(os.environ.get("EMULATOR", "")), *command)


@pytest.fixture(scope="module")
def link(need, tmp_path_factory):
    """`link(name, *arguments)` builds a program that sees nothing of the library but its header."""
    compiler = need(shutil.which(os.environ.get("CC", "cc")), "a C compiler")
    package_flags = re.findall(r'"(-[^"]+)"', (ROOT / "refsvm/native/build.py").read_text())
    command = [compiler, *package_flags, *shlex.split(os.environ.get("CFLAGS", "-O1"))]
    folder = tmp_path_factory.mktemp("c")
    run(*command, "-c", *(ROOT / "csrc").glob("*.c"), folder=folder)
    shutil.copy(ROOT / "csrc" / "refsvm.h", folder)

    def build(name, *arguments):
        run(*command, "-I.", *arguments, *folder.glob("*.o"), "-lm", "-o", name, folder=folder)
        return folder / name

    return build


@pytest.fixture(scope="module")
def program(need, link):
    need(os.uname().sysname == "Linux", "a linker with --wrap")
    return link("program", *PROGRAM, "-Wl,--wrap=malloc,--wrap=free,--wrap=pthread_create")


@pytest.mark.parametrize("part", ["results", "threads", "arguments", "allocations"])
def test_the_c_program(program, part):
    assert run_built(program, part).endswith("passed\n")


def test_the_c_example_prints_what_the_page_shows(link, tmp_path):
    (tmp_path / "example.c").write_text(block("c"))
    assert f"```text\n{run_built(link('example', tmp_path / 'example.c'))}```" in PAGE


def test_the_ctypes_example_prints_what_the_page_shows(capsys):
    exec(block("python"), {})
    assert f"```text\n{capsys.readouterr().out}```" in PAGE


def test_every_function_is_exported_described_and_called():
    library = ctypes.CDLL(refsvm.native.library_path())
    calls = "".join(source.read_text() for source in PROGRAM)
    assert "refsvm_solve" in FUNCTIONS
    for name in FUNCTIONS:
        assert hasattr(library, name) and f"`{name}`" in PAGE and f"{name}(" in calls
