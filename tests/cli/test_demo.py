"""`refsvm demo`."""

import re
from pathlib import Path


def test_the_demo_tunes_trains_tests_and_verifies(command):
    run = command("demo --seed 3")
    percent, right = re.search(r"test accuracy: ([\d.]+)% \((\d+)/23056\)", run.out).groups()
    assert float(percent) == round(100 * int(right) / 23056, 4) >= 99.1
    for line in (
        "optimization finished",
        "classes: 2",
        "support vectors:",
        "rho:",
        "Result: agree",
    ):
        assert line in run.out
    assert len(list(Path("refsvm-demo").glob("*.png"))) == 4
    assert run.err == ""


def test_a_bad_seed_is_refused(command):
    assert "seed" in command("demo --seed -1", status=1).err
