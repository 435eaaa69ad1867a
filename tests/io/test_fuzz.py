"""Mutated files give a result or an InputError, and nothing else.

Each reader gets a fixed, seeded slice. REFSVM_FUZZ_SECONDS=600 runs each for ten minutes.
"""

import io
import json
import os
import random
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import refsvm
from refsvm import InputError
from refsvm.cli import main
from refsvm.core.model import Model
from refsvm.io.archives import read_archive, write_archive
from refsvm.io.libsvm_data import format_rows, kernel_matrix, parse_libsvm
from refsvm.io.libsvm_model import parse_libsvm_model, write_libsvm_model
from refsvm.io.npz_model import parse_npz_model

pytestmark = pytest.mark.filterwarnings("ignore::refsvm.DataWarning")

SECONDS = float(os.environ.get("REFSVM_FUZZ_SECONDS", 0))
FIXTURES = Path(__file__).parent / "fixtures"
WORDS = (
    b"", b"0", b"1", b"2", b"3", b"-1", b"0.5", b"1000", b"1e308", b"-1e308", b"1e-320", b"1e999",
    b"nan", b"inf", b"99999999", b"2147483646", b"2147483647", b"4294967297", b"9" * 400, b":",
    b"#", b"\0", b"\xff", b"\n", b"\r", b" ", b"x", b"y", b"SV", b"qid", b"precomputed",
    b"one_class", b"linear", b"nu_svr", b"probA",
)  # fmt: skip
VALUES = (
    None, True, 0, 1, 2, -1, 0.5, 2**31 - 2, 2**31, 2**64, 10**400, 1e308, float("nan"),
    float("inf"), "", "rbf", "precomputed", "chi2", "one_class", "ordinal", "ignored", [], [[]], {},
)  # fmt: skip
DATA = b"1 0:2 1:0.5 2:-1e3\n-1 0:1 2:7 1:0 # note\r\n\n"


def fuzz(attempt, rounds):
    """Run `attempt(chance)` with one seed after another. Both outcomes must occur."""
    seed, accepted, end = 0, 0, time.monotonic() + SECONDS
    while seed < rounds or time.monotonic() < end:
        try:
            with suppress(InputError):
                attempt(random.Random(seed))
                accepted += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        seed += 1
    print(f"{seed:,} files, {accepted:,} accepted")
    assert 0 < accepted < seed


def mutate(raw, chance):
    for _ in range(chance.choice((1, 1, 2, 4))):
        pattern = chance.choice((rb"[^\s:]+", rb"[^\s:]+", rb"(?s).", rb".*\n"))
        spans = [match.span() for match in re.finditer(pattern, raw)] or [(0, 0)]
        (start, end), other = chance.choice(spans), raw[slice(*chance.choice(spans))]
        new = chance.choice((chance.choice(WORDS), other, other + other, chance.randbytes(1)))
        raw = raw[:start] + new + raw[end:]
    return raw


@np.errstate(over="ignore", invalid="raise", divide="raise")  # a sigmoid of 1e308 just saturates
def predict(fitted, X):
    model = Model(**vars(fitted))
    assert np.isfinite(model.decision_function(X)).all()
    assert len(model.predict(X)) == len(X)
    assert isinstance(model.summary(), str)
    if model.calibration and not model.parameters.is_regressor:
        assert np.allclose(model.predict_proba(X).sum(axis=1), 1)


def test_data_reader():
    def attempt(chance):
        rows, y = parse_libsvm(mutate(DATA, chance), "data")
        assert np.isfinite(rows.values).all() and np.isfinite(y).all()
        again, _ = parse_libsvm(format_rows(y[:, None], rows), "again")
        assert again.values.tolist() == rows.values.tolist()
        assert again.columns.tolist() == rows.columns.tolist()
        kernel_matrix(rows, training=chance.random() < 0.5)

    fuzz(attempt, 1000)


def test_range_reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REFSVM_TRACEBACK", "1")
    Path("data").write_bytes(DATA)

    def attempt(chance):
        Path("ranges").write_bytes(mutate(b"y\n0 1\n-1 1\nx\n-1 1\n1 0 2\n2 -5 7\n9 1 2\n", chance))
        assert main(["scale", "-q", "-r", "ranges", "-o", "scaled", "data"]) == 0
        assert len(parse_libsvm(Path("scaled").read_bytes(), "scaled")[1]) == 2

    fuzz(attempt, 200)


@cache
def text_models():
    X, y = np.random.default_rng(0).random((6, 2)), [3, 1, 2, 3, 1, 2]
    models = []
    for data, keywords in (
        (X, {"probability": True, "kernel": "poly"}),
        (X, {"probability": True, "svm_type": "one_class"}),
        (X, {"probability": True, "svm_type": "nu_svr", "kernel": "sigmoid"}),
        (X @ X.T, {"kernel": "precomputed"}),
    ):
        write_libsvm_model(refsvm.train(data, y, **keywords), file := io.BytesIO())
        models.append((file.getvalue(), data))
    return models


def test_text_model_reader():
    def attempt(chance):
        raw, X = chance.choice(text_models())
        fitted = parse_libsvm_model(mutate(raw, chance), "model")
        predict(fitted, chance.choice((X, parse_libsvm(DATA, "data")[0])))

    fuzz(attempt, 600)


def places(value):
    """Every (container, key) in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutate_array(array, chance):
    if array.size and chance.random() < 0.6:
        array = array.copy()
        odd = (np.nan, np.inf, 1e308, 1e-320) if array.dtype.kind == "f" else (2**31 - 1, 2**62)
        value = np.array(chance.choice((0, 1, -1, 2, 99, *odd)))
        array.flat[chance.randrange(array.size)] = value.astype(array.dtype)
        return array
    with np.errstate(all="ignore"):
        retyped = array.astype(
            chance.choice(("i1", "u1", "u4", "i4", ">i8", "u8", "f4", "f8", "?"))
        )
    flat = array.reshape(-1)
    return chance.choice(
        (retyped, retyped, flat[1:], flat[::-1], array[None], array.T, np.array(1))
    )


def test_npz_model_reader():
    models = json.loads((FIXTURES / "version_1.json").read_text())["models"]

    def attempt(chance):
        name = chance.choice(list(models))
        arrays = read_archive((FIXTURES / name).read_bytes())
        description = json.loads(arrays.pop("description").tobytes())
        kind = chance.choice(("array", "array", "field", "field", "byte"))
        for _ in range(chance.choice((1, 1, 2))):
            if kind == "array":
                key = chance.choice(list(arrays))
                arrays[key] = mutate_array(arrays[key], chance)
            elif kind == "field":
                (part, key), (other, its_key) = chance.choices(list(places(description)), k=2)
                part[key] = json.loads(json.dumps(chance.choice((*VALUES, *[other[its_key]] * 9))))
                if chance.random() < 0.1:
                    del part[key]
        arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
        write_archive(file := io.BytesIO(), arrays)
        raw = bytearray(file.getvalue())
        if kind == "byte":
            raw[chance.randrange(len(raw))] = chance.randrange(256)
        predict(parse_npz_model(bytes(raw), name), models[name]["X"])

    fuzz(attempt, 400)
