"""Both model formats: what they keep, what they refuse, and files that are damaged."""

import io
import json
import pickle
import zipfile
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import refsvm
from refsvm import InputError
from refsvm.io import model_files, npz_model
from refsvm.io.libsvm_data import parse_libsvm
from refsvm.io.libsvm_model import parse_libsvm_model
from refsvm.io.npz_model import parse_npz_model
from refsvm.records.fitted import Calibration
from refsvm.records.steps import Step

FIXTURES = Path(__file__).parent / "fixtures"
X = np.random.default_rng(0).random((24, 3))
LABELS = np.array([7, -2, 3])[(X[:, 0] * 3).astype(int)]
TARGETS = X @ [1, 2, 3]
WORDS = ["abcab", "ab\0cé", "", "xyzxy", "yzx😀", "zxyz"]
TABLE = np.array([[f"{a:.2f}", "sml"[i % 3], "ab"[i % 2]] for i, a in enumerate(X[:, 0])], object)

PLAIN = {
    "classes": (X, LABELS, {"probability": True}),
    "unsorted classes": (X, LABELS, {"label_order": "libsvm", "probability": True}),
    "nu, poly": (X, np.sign(LABELS), {"svm_type": "nu_svc", "nu": 0.2, "kernel": "poly"}),
    "one class": (X, None, {"svm_type": "one_class", "probability": True}),
    "regression": (X, TARGETS, {"svm_type": "nu_svr", "kernel": "sigmoid", "probability": True}),
    "no vectors": (X, TARGETS, {"svm_type": "epsilon_svr", "epsilon": 99}),
    "sparse": (csr_array(X * (X > 0.5)), LABELS, {"class_weight": {np.int64(7): np.float32(2)}}),
    "zero columns last": (np.c_[X, np.zeros((24, 2))], LABELS, {}),
    "precomputed": (X @ X.T, LABELS, {"kernel": "precomputed"}),
    "hard margin": (X, LABELS, {"C": np.inf, "kernel": "linear"}),
}
RICH = {
    "scaling": (X, LABELS, {"scale": "minmax", "scale_range": [0, 2]}),
    "PCA": (X, LABELS, {"pca": 2}),
    "imputation": (np.where(X > 0.9, np.nan, X), LABELS, {"impute": "median"}),
    "table's columns": (TABLE, LABELS, {"ordinal": {2: ["s", "m", "l"]}}),
    "not numbers": (X, np.array(["=1+1", "$x$", "a,b é"])[np.arange(24) % 3], {}),
    "beyond 32 bits": (X, LABELS * 2**40, {}),
    "chi2 kernel": (X, LABELS, {"kernel": "chi2"}),
    "string kernel": (WORDS, [0, 0, 0, 1, 1, 1], {"kernel": refsvm.Subsequence(2, 0.7)}),
}
CASES = PLAIN | RICH


@cache
def trained(case):
    data, y, keywords = CASES[case]
    return refsvm.train(data, y, **keywords)


def saved(case, path):
    trained(case).save(path)
    return path.read_bytes()


@pytest.mark.parametrize("case", CASES)
def test_npz_and_pickle_keep_everything(tmp_path, case):
    model, data = trained(case), CASES[case][0]
    first = saved(case, tmp_path / "m.npz")
    for loaded in refsvm.load_model(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(loaded.decision_function(data), model.decision_function(data))
        assert_array_equal(loaded.predict(data), model.predict(data), strict=True)
        assert loaded.summary() == model.summary()
        assert (loaded.parameters.C, loaded.parameters.class_weight) == (
            model.parameters.C, model.parameters.class_weight
        )  # fmt: skip
        loaded.save(tmp_path / "again.npz")
        assert (tmp_path / "again.npz").read_bytes() == first
    with np.load(tmp_path / "m.npz", allow_pickle=False) as arrays:
        assert all(array.dtype.kind in "biuf" for array in arrays.values())


@pytest.mark.parametrize(
    "keywords",
    [
        {"ordinal": 2, "ignore": None},
        {"ordinal": np.array([2]), "ignore": {"3"}},
        {"ordinal": {np.int64(2): np.array(["s", "m", "l"])}, "ignore": range(3, 4)},
        {"C": np.float32(2), "degree": np.int8(2), "probability": np.True_, "pca": np.int64(2)},
    ],
)
def test_parameters_in_any_accepted_form_load_again(tmp_path, keywords):
    model = refsvm.train(TABLE, LABELS.astype(np.int8), **keywords)
    model.save(tmp_path / "m.npz")
    assert_array_equal(refsvm.load_model(tmp_path / "m.npz").predict(TABLE), model.predict(TABLE))


@pytest.mark.parametrize("case", PLAIN)
def test_text_keeps_every_digit(tmp_path, case):
    model, data = trained(case), CASES[case][0]
    first = saved(case, tmp_path / "m")
    loaded = refsvm.load_model(tmp_path / "m")
    assert_allclose(loaded.decision_function(data), model.decision_function(data), atol=1e-11)
    assert_array_equal(loaded.classes, model.classes)
    assert_array_equal(loaded.rho, model.rho)
    assert_array_equal(np.sort(loaded.machine.coef.values), np.sort(model.machine.coef.values))
    if model.calibration and not model.parameters.is_regressor:
        assert_allclose(loaded.predict_proba(data), model.predict_proba(data), atol=1e-11)
    loaded.save(tmp_path / "again.npz")
    refsvm.load_model(tmp_path / "again.npz").save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == first


def test_columns_past_a_text_model_count_in_distances(tmp_path):
    saved("zero columns last", tmp_path / "m")
    queries = np.c_[X, X[:, :2]]
    assert_allclose(
        refsvm.load_model(tmp_path / "m").decision_function(queries),
        trained("zero columns last").decision_function(queries),
        atol=1e-11,
    )


def test_text_keeps_an_index_zero_that_no_vector_uses(tmp_path):
    rows, y = parse_libsvm(b"1 1:1\n-1 1:-1\n1 0:1 1:9\n", "data")
    refsvm.train(rows, y, kernel="linear").save(tmp_path / "m")
    assert_allclose(refsvm.load_model(tmp_path / "m").decision_function([[5, 2]]), [2])


@pytest.mark.parametrize("case", RICH)
def test_text_refuses_to_lose_anything(tmp_path, case):
    with pytest.raises(InputError, match=rf"cannot hold .*{case}.*\.npz"):
        saved(case, tmp_path / "m.model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["m", "m.npz"])
def test_a_callable_kernel_cannot_be_saved(tmp_path, name):
    with pytest.raises(InputError, match="callable kernel cannot be saved"):
        refsvm.train(X, LABELS, kernel=lambda a, b: a @ b.T).save(tmp_path / name)


def test_an_interrupted_save_leaves_the_old_model(tmp_path, monkeypatch):
    def interrupted(model, file):
        file.write(b"svm_type")
        raise KeyboardInterrupt

    old = saved("classes", tmp_path / "m")
    monkeypatch.setattr(model_files, "write_libsvm_model", interrupted)
    with pytest.raises(KeyboardInterrupt):
        saved("sparse", tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == old


@pytest.mark.parametrize(
    ("case", "name", "parse"),
    [
        ("classes", "m", parse_libsvm_model),
        ("no vectors", "m", parse_libsvm_model),
        ("no vectors", "m.npz", parse_npz_model),
    ],
)
def test_a_file_cut_at_any_byte_is_refused(tmp_path, case, name, parse):
    whole = saved(case, tmp_path / name)
    for length in range(len(whole)):
        with pytest.raises(InputError):
            parse(whole[:length], name)


TEXT = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 2
rho 0.25
label 1 2
nr_sv 1 1
SV
1 1:1
-1 1:-1
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("total_sv 2", "total_sv 3", "line 8: nr_sv adds up to 2, but total_sv is 3"),
        ("total_sv 2", "total_sv 99999999999", "line 5: total_sv takes whole numbers"),
        ("nr_class 2", "nr_class 3", "label needs 3 values"),
        ("nr_class 2", "nr_class 2000000000", "nr_class takes whole numbers"),
        ("nr_sv 1 1", "nr_sv 3 -1", "nr_sv takes whole numbers"),
        ("label 1 2", "label 1 1", "names a class twice"),
        ("rho 0.25", "rho nan", "'nan' is not a finite number"),
        ("rho 0.25", "rho 0,25", "'0,25' is not a finite number"),
        ("rho 0.25", "rho 1\nrho 2", "'rho' comes twice"),
        ("rho 0.25", "rho 1\nprobA 2", "no line for probB"),
        ("gamma 0.5\n", "", "no line for gamma"),
        ("gamma 0.5", "gamma -1", "gamma is negative"),
        ("rbf", "precomputed", "must be 0:N"),
        ("-1 1:-1\n", "-1 1:-1\n1 1:2\n", "total_sv is 2, but 3 vectors follow"),
        ("-1 1:-1", "-1 1:x", "line 11.*1:x"),
        ("-1 1:-1", "1:-1", "line 11"),
        ("svm_type c_svc", "1 1:0.5", "line 1: '1' starts no line of a model file"),
    ],
)
def test_damaged_text_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_libsvm_model(TEXT.replace(old, new).encode(), "m")


def test_text_from_another_system_loads():
    text = "\ufeff" + TEXT.replace(" ", "\t ").replace("\n", " \r\n\r\n")
    machine = parse_libsvm_model(text.encode(), "m").machine
    assert (machine.rho.tolist(), machine.coef.values.tolist()) == ([-0.25], [-1, 1])


def changed(raw, change, compression=zipfile.ZIP_STORED):
    """The .npz file after `change(description, members)`."""
    source, result = zipfile.ZipFile(io.BytesIO(raw)), io.BytesIO()
    members = {name: source.read(name) for name in source.namelist()}
    description = json.loads(np.load(io.BytesIO(members["description.npy"])).tobytes())
    change(description, members)
    members["description.npy"] = npy(np.frombuffer(json.dumps(description).encode(), np.uint8))
    with zipfile.ZipFile(result, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return result.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def machine_of(description):
    return description["model"]["fields"]["machine"]["fields"]


def shift_columns(description, members):
    name = machine_of(description)["coef"]["fields"]["columns"]["array"] + ".npy"
    members[name] = npy(np.load(io.BytesIO(members[name])) + 1)


def claim_terabytes(description, members):
    members["array_0.npy"] = members["array_0.npy"].replace(
        b"3,), }" + b" " * 12, b"9" * 13 + b",), }"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, m: d.update(version=2), "format version 2.*upgrade refsvm"),
        (lambda d, m: d.update(format="other"), "not one that refsvm wrote"),
        (lambda d, m: machine_of(d).update(rho=1.5), "'rho' of its machine"),
        (lambda d, m: machine_of(d).pop("rho"), "'rho' of its machine is missing"),
        (lambda d, m: machine_of(d)["coef"]["fields"].update(width=4), "its coefficients"),
        (lambda d, m: m.update({"array_0.npy": npy(np.array([{}]))}), "not a plain array"),
        (lambda d, m: machine_of(d)["coef"]["fields"].update(width=True), "'width'"),
        (lambda d, m: m.update({"array_1.npy": npy(np.zeros(9, "u1"))}), "'support'"),
        (shift_columns, "its coefficients"),
        (claim_terabytes, "values that it claims"),
    ],
)
def test_damaged_npz_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        parse_npz_model(changed(saved("classes", tmp_path / "m.npz"), change), "m.npz")


def test_npz_is_never_unpacked(tmp_path):
    raw = changed(saved("classes", tmp_path / "m.npz"), lambda d, m: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match="compressed"):
        parse_npz_model(raw, "m.npz")


def test_every_step_and_calibration_has_a_stored_name():
    assert {*get_args(Step), *get_args(Calibration)} <= npz_model.KINDS.keys()


VERSION_1 = json.loads((FIXTURES / "version_1.json").read_text())


def test_the_stored_names_are_those_of_version_1():
    """A change here needs a new format version, and a way to read the old one."""
    stored = {kind: [f.name for f in fields(each)] for kind, each in npz_model.RECORDS.items()}
    assert (npz_model.VERSION, stored) == (1, VERSION_1["records"])


@pytest.mark.parametrize("name", VERSION_1["models"])
def test_files_of_version_1_still_predict(name):
    model, expected = refsvm.load_model(FIXTURES / name), VERSION_1["models"][name]
    assert_allclose(model.decision_function(expected["X"]), expected["f"], atol=1e-10)
    assert model.summary() == expected["summary"]
    assert model.classes.tolist() == expected["classes"]
    if "probabilities" in expected:
        assert_allclose(model.predict_proba(expected["X"]), expected["probabilities"], atol=1e-10)
