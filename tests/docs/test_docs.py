"""Every page's examples run and print what it shows, and its links and quotes hold."""

import ast

import pytest

from tests.docs.examples import example_faults
from tests.docs.pages import ROOT, blocks
from tests.docs.references import link_faults, quote_faults

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_page(page, tmp_path, data_file):
    faults = [*link_faults(page), *quote_faults(page, ROOT)]
    try:
        faults += example_faults(page, tmp_path, lambda: data_file("heart_scale").parent)
    finally:  # without the data the examples skip, but a broken link still fails
        assert not faults, "\n".join(faults)


def test_the_guide_quotes_every_function_of_the_oracle():
    oracle = ast.parse((ROOT / "refsvm/reference/smo.py").read_text())
    names = [node.name for node in oracle.body if isinstance(node, ast.FunctionDef)]
    chapter = blocks(ROOT / "docs/guide/3-dual-and-smo.md")
    quoted = "".join(block.text for block in chapter if block.fence.endswith("smo.py"))
    assert names
    assert [name for name in names if f"def {name}(" not in quoted] == []
