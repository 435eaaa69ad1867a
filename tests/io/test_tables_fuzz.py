"""Damaged tables give a result or an InputError. REFSVM_FUZZ_SECONDS makes the run longer."""

import itertools
import os
import random
import time

import numpy as np
import pytest

import refsvm
from refsvm.preprocessing.pipeline import apply_steps, fit_steps
from refsvm.records.parameters import Parameters
from refsvm.records.table import Table

QUICK_CASES = 600
SAMPLES = [
    "age,income,city,y\n31,1200.5,Zürich,yes\n45,980.25,Rome,no\n28,-0.1,Rome,no\n5,3,Rome,yes\n",
    'Report 1\n\n;a;b;y\n0;1,5;"x;y";1\n1;1.002,5;z;0\n2;0,25;z;1\n',
    '+\tacgt "a\n-\tgg#t\n+\tacct\n',
    '"a","b"\n"1","two\nlines"\n"2","say ""hi"""\n',
    "1,2,0\n3,4,1\n5,6e3,0\n",
    "1 1:0.5 3:1\n-1 2:4\n",
]
PIECES = [*',;\t|"\n\r #.-+:?_019eé\0', "\ufeff", "\u2028", "\x1c", "\x85", "\xa0", "²", "٣", '""']
PIECES += ["nan", "inf", "1e999", "1e308", "true", "n/a", "sep=;\n", "9" * 400, "Total", ",,,\n"]
READING = [{}] * 12 + [
    {"label": 1},
    {"label": "y"},
    {"label": False},
    {"text": 2},
    {"header": True},
]
READING += [{"header": False}, {"positive": "1"}, {"encoding": "cp1252"}, {"encoding": "utf-16"}]
TRAINING = [{}, {"impute": "median"}, {"scale": "auto"}, {"ordinal": [2], "impute": "mean"}]
TRAINING += [{"ignore": [1], "scale": "minmax"}, {"pca": 0.9}]


def mutate(raw, rng):
    for _ in range(rng.choice([0, 1, 1, 2, 3, 8])):
        start = rng.randint(0, len(raw))
        end = start + rng.choice([0, 0, 1, 1, 3, 12, len(raw)])
        elsewhere = raw[rng.randint(0, len(raw)) :][: rng.randint(0, 30)]
        piece = rng.choice(PIECES).encode()
        raw = raw[:start] + rng.choice([piece] * 5 + [b"", elsewhere, rng.randbytes(1)]) + raw[end:]
    return raw


def read_train_and_read_again(path, rng):
    sample = rng.choice(SAMPLES).encode()
    path.write_bytes(mutate(sample, rng))
    data = refsvm.read_data(path, **rng.choice(READING))
    assert data.y is None or len(data.y) == len(data.X) > 0
    steps, _ = fit_steps(data.X, np.ones(len(data.X)), Parameters(**rng.choice(TRAINING)))
    path.write_bytes(mutate(sample, rng))
    new = refsvm.read_data(path, like=data)
    rows = apply_steps(steps, new.X)
    assert len(rows) == len(new.X)
    assert not isinstance(new.X, Table) or np.isfinite(rows).all()


@pytest.mark.filterwarnings("ignore::refsvm.DataWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_only_input_errors_come_out(tmp_path):
    deadline = time.monotonic() + float(os.environ.get("REFSVM_FUZZ_SECONDS", 0))
    accepted = 0
    for seed in itertools.count():
        if seed >= QUICK_CASES and time.monotonic() > deadline:
            break
        try:
            read_train_and_read_again(tmp_path / "data", random.Random(seed))
            accepted += 1
        except refsvm.InputError:
            pass
        except Exception as error:
            error.add_note(f"seed {seed}: {(tmp_path / 'data').read_bytes()!r}")
            raise
    print(f"{seed:,} cases, {accepted:,} accepted")
    assert accepted > seed / 20  # else the damage would be too heavy to reach the later stages
