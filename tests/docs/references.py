"""Check that what a page links to exists, and that what it quotes is still in the source."""

import ast
import re
import textwrap
from collections import Counter
from urllib.parse import unquote

from tests.docs.pages import blocks, prose

CODE_SPAN = r"`[^`]*`"
# A code span is matched first, and dropped: `f[i](x)` is no link.
LINK = re.compile(
    rf"{CODE_SPAN}"
    rf"|\[(?P<words>(?:{CODE_SPAN}|[^\[\]`])*)\]\((?P<inline>[^)\s]+)[^)]*\)"
    r'|\b(?:src|href)="(?P<html>[^"]+)"'
    r"|^\[[^\]\n]+\]: +(?P<defined>\S+)",
    re.MULTILINE,
)


def link_faults(page):
    for link in LINK.finditer(prose(page)):
        target = link["inline"] or link["html"] or link["defined"]
        if target is None or re.match(r"[a-z]+:", target):
            continue
        path, _, anchor = unquote(target).partition("#")
        file = page.parent / path if path else page
        name = re.fullmatch(r"`([\w.]+)(?:\(.*\))?`", link["words"] or "")
        if not file.exists():
            yield f"{page.name}: {target} does not exist"
        elif anchor and (file.suffix != ".md" or anchor not in anchors(file)):
            yield f"{page.name}: {target} names no heading"
        elif name and name[1] != file.name and not defines(file, name[1].split(".")[-1]):
            yield f"{page.name}: {target} does not define {name[1]}"


def quote_faults(page, root):
    """A quote's fence is `python from PATH`. In it, a line of `...` skips lines."""
    for block in blocks(page):
        _, is_quote, path = block.fence.partition(" from ")
        if not is_quote:
            continue
        if not (root / path).is_file():
            yield f"{block.place}: {path} does not exist"
        elif not _is_quoted(block.text, (root / path).read_text(encoding="utf-8")):
            yield f"{block.place}: {path} no longer says\n{block.text}"


def anchors(page):
    """As code hosts make them: lower case, hyphens for spaces, and a number on each repeat."""
    headings = re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE)
    words = (re.sub(r"\]\(.*?\)|[^\w\- ]", "", heading.lower()) for heading in headings)
    counts = Counter(each.replace(" ", "-") for each in words)
    return {f"{slug}-{n}" if n else slug for slug, count in counts.items() for n in range(count)}


def defines(file, name):
    if file.suffix == ".py":
        return name in _python_names(ast.parse(file.read_text(encoding="utf-8")))
    if file.suffix in (".c", ".h"):
        # Definitions start at the margin, and calls are indented.
        code = re.sub(r"/\*.*?\*/|//[^\n]*", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
        at_margin = rf"^#define {name}\b|^(?=\S)[^(=\n]*(\b[A-Z_]+\()?\b{name}\b(?! +\**\w+\()"
        return re.search(at_margin, code, re.MULTILINE) is not None
    return True  # a link to a page or a folder may have any words


def _python_names(scope):
    for node in scope.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        if isinstance(node, ast.ClassDef):
            yield from _python_names(node)
        if isinstance(node, ast.Assign | ast.AnnAssign):
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            yield from (each.id for each in names if isinstance(each.ctx, ast.Store))


def _is_quoted(quote, source):
    """The quote may be shifted left as a whole; within it, indentation counts."""
    for shift in range(0, 20, 2):
        rest = f"\n{source}"
        for part in re.split(r"^ *\.\.\.\n", quote, flags=re.MULTILINE):
            _, found, after = rest.partition("\n" + textwrap.indent(part, " " * shift))
            if not found:
                break
            rest = f"\n{after}"
        else:
            return True
    return False
