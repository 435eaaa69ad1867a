"""Each check of the docs passes a sound page, and fails a page with its kind of fault."""

import pytest

from tests.docs.examples import example_faults, shows
from tests.docs.references import link_faults, quote_faults

FILES = {
    "code.py": (
        "from math import sqrt\nLIMIT = 3\n\nclass Box:\n    def area(self):\n"
        "        side = sqrt(LIMIT)\n        if side:\n            side += 1\n        return side\n"
    ),
    "code.c": "/*\nghost() left */\nstatic real *grow(int size) {\n    return helper(size);\n}\n",
    "other.md": "# The `C` solver, again\n## Twice\n## Twice\n```sh setup\n# comment\n```\n",
    "picture.png": "",
}


def fenced(fence, text):
    return f"```{fence}\n{text}\n```\n\n"


@pytest.fixture
def faults(tmp_path):
    def find(text):
        for name, content in {**FILES, "page.md": text}.items():
            (tmp_path / name).write_text(content)
        page = tmp_path / "page.md"
        examples = example_faults(page, tmp_path / "scratch", lambda: tmp_path)
        return "\n".join([*link_faults(page), *quote_faults(page, tmp_path), *examples])

    return find


def test_a_sound_page_passes(faults):
    page = (
        "# Up\n[a](#up) [b](other.md#the-c-solver-again) [c](other.md#twice-1) ![d](picture.png)\n"
        "[`Box.area`](code.py) [`LIMIT`](code.py) [`code.py`](code.py) [`grow`](code.c) `f[i](x)`\n"
        + fenced("python from code.py", "def area(self):\n    ...\n    return side")
        + fenced("sh setup", "exit 1")
        + fenced("python", "x = 2 / 3\nopen('note', 'w').write('kept')")
        + fenced("sh", "cat note; echo; ls data/code.c")
        + fenced("text", "kept\ndata/code.c")
        + fenced("python", "print(x)")
        + fenced("text", "0.6667")
        + fenced("python", "print(x)")
        + "Prose in between, so this is no output:\n\n"
        + fenced("text", "other")
    )
    assert faults(page) == ""


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("[a](gone.md)", "gone.md does not exist"),
        ("[two\nlines](gone.md)", "gone.md does not exist"),
        ("![a](gone.png)", "gone.png does not exist"),
        ('<img src="gone.png">', "gone.png does not exist"),
        ("[a]: gone.md", "gone.md does not exist"),
        ("[a](#nowhere)", "names no heading"),
        ("[a](other.md#twice-2)", "names no heading"),
        ("[a](other.md#comment)", "names no heading"),
        ("[a](code.py#L3)", "names no heading"),
        ("[`volume`](code.py)", "does not define volume"),
        ("[`sqrt`](code.py)", "does not define sqrt"),
        ("[`side`](code.py)", "does not define side"),
        ("[`helper`](code.c)", "does not define helper"),
        ("[`ghost`](code.c)", "does not define ghost"),
        ("[`real`](code.c)", "does not define real"),
        (fenced("python from gone.py", "LIMIT = 3"), "gone.py does not exist"),
        (fenced("python from code.py", "LIMIT = 4"), "no longer says"),
        (fenced("python from code.py", "side = sqrt(LIMIT)\nreturn side"), "no longer says"),
        (fenced("python from code.py", "side += 1\nreturn side"), "no longer says"),
        (fenced("python from code.py", "class Box:\n...\nLIMIT = 3"), "no longer says"),
        (fenced("bash", "true"), "unknown fence"),
        (fenced("python", "1 / 0"), "ZeroDivisionError"),
        (fenced("python", "raise SystemExit"), "an example failed"),
        (fenced("sh", "false\ntrue"), "an example failed"),
        (fenced("sh", "false | cat"), "an example failed"),
        (fenced("python", "print(1)") + fenced("text", "2"), "page.md:1 prints"),
        (fenced("sh", "echo yes") + fenced("text", "no"), "page.md:1 prints"),
    ],
)
def test_a_fault_is_found(faults, page, message):
    assert message in faults(page)


@pytest.mark.parametrize(
    ("shown", "printed", "agree"),
    [
        ("rho = 0.424462", "rho  =  0.424471\n", True),
        ("rho = 0.424462", "rho = 0.426", False),
        ("rho = 0.424462", "rho = -0.424462", False),
        ("gap 3e-13", "gap 0", True),
        ("nSV = 13200", "nSV = 13201", False),
        ("#iter = ..., done", "#iter = 162, done", True),
        ("#iter = ..., done", "#iter = 162, failed", False),
        ("first\n...\nlast", "first\nsecond\nthird\nlast", True),
        ("first", "first\nsecond", False),
        ("first\nsecond", "first", False),
    ],
)
def test_output_is_compared_within_a_tolerance(shown, printed, agree):
    assert shows(shown, printed) == agree
