"""A Markdown page as its fenced blocks and the prose around them."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^ *(`{3,})([^`\n]*)\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    place: str  # the page and the line of the opening fence
    fence: str  # what follows the backticks, such as "sh setup"
    text: str
    output: str | None  # the text block that follows with nothing in between


def blocks(page):
    source = page.read_text(encoding="utf-8")
    found = list(FENCED.finditer(source))
    for this, after in zip(found, [*found[1:], None], strict=False):
        is_output = after and after[2] == "text" and source[this.end() : after.start()].isspace()
        line = source.count("\n", 0, this.start()) + 1
        output = after[3] if is_output else None
        yield Block(f"{page.name}:{line}", this[2].strip(), textwrap.dedent(this[3]), output)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))
