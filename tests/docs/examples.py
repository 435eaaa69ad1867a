"""Run a page's examples, and compare what they print with what the page shows."""

import json
import math
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.docs.pages import ROOT, blocks

RUN = ("python", "sh")
NOT_RUN = ("sh setup", "text", "math", "c", "matlab", "toml", "json")
NUMBER = r"-?\d+(?:\.(?!\.\.)\d*)?(?:e[-+]?\d+)?"
TOKEN = re.compile(rf"\.\.\.|{NUMBER}|[^\W\d]+|\S")
RELATIVE, ABSOLUTE = 1e-3, 1e-9  # instruction sets round differently, and so stop elsewhere


def example_faults(page, scratch, find_data):
    """`find_data()` gives the folder of the public data, if the page needs it."""
    faults = [
        f"{block.place}: unknown fence {block.fence!r}, so nothing would check this block"
        for block in blocks(page)
        if block.fence not in RUN + NOT_RUN and " from " not in block.fence
    ]
    examples = [block for block in blocks(page) if block.fence in RUN]
    if not examples:
        return faults
    folder = scratch / "reader"
    (folder / "data").mkdir(parents=True)
    if any("data/" in block.text for block in examples):
        for file in find_data().iterdir():  # one by one, so that new files stay in the scratch
            (folder / "data" / file.name).symlink_to(file.resolve())

    given, outputs = scratch / "examples.json", scratch / "outputs.json"
    given.write_text(json.dumps([(block.place, block.fence, block.text) for block in examples]))
    session = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("runner.py"), given, outputs],
        cwd=folder, env=_environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True,
    )  # fmt: skip
    if session.returncode or not outputs.exists():
        return [*faults, f"an example failed:\n{session.stderr}"]
    for block, printed in zip(examples, json.loads(outputs.read_text()), strict=True):
        if block.output is not None and not shows(block.output, printed):
            faults.append(f"{block.place} prints\n{printed}but the page shows\n{block.output}")
    return faults


def shows(shown, printed):
    """Spacing is free, `...` stands for anything, and only counts must be exact."""
    wanted, got = TOKEN.findall(shown), TOKEN.findall(printed)
    ends = {0}  # the places in `got` that the tokens so far can reach
    for token in wanted:
        if token == "...":
            ends = set(range(min(ends), len(got) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(got) and _agree(token, got[end])}
        if not ends:
            return False
    return len(got) in ends


def _agree(shown, printed):
    are_numbers = re.fullmatch(NUMBER, shown) and re.fullmatch(NUMBER, printed)
    if not are_numbers or (shown + printed).replace("-", "").isdigit():
        return shown == printed
    return math.isclose(float(shown), float(printed), rel_tol=RELATIVE, abs_tol=ABSOLUTE)


def _environment():
    """This interpreter's commands come first, and import the code under test."""
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    return os.environ | {"PATH": path, "PYTHONPATH": str(ROOT), "MPLBACKEND": "Agg"}
