"""What all commands share: flags, errors, exit statuses, imports and the locale."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import refsvm
from refsvm.cli import COMMANDS, train
from refsvm.io.libsvm_flags import FlagParser, add_training_flags, training_keywords

DATA = "1 1:1 2:0.5\n-1 1:-1\n1 1:0.8\n-1 1:-0.7 2:0.25\n" * 3


@pytest.fixture(autouse=True)
def data(command):
    Path("data").write_text(DATA)


def keywords(flags, labels=()):
    add_training_flags(parser := FlagParser())
    found = training_keywords(parser.parse(flags.split()), labels)
    assert found.pop("label_order") == "libsvm"
    return found


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {}),
        ("-s 4 -t 1 -d 2", {"svm_type": "nu_svr", "kernel": "poly", "degree": 2}),
        ("--svm-type nu-SVC --kernel chi2", {"svm_type": "nu_svc", "kernel": "chi2"}),
        ("-r -1e-3 -g 0 -h 0 -b 1", {"coef0": -0.001, "gamma": "auto", "probability": True}),
        ("-n .2 -p 2 -m 9 -e 1", {"nu": 0.2, "epsilon": 2, "cache_size": 9, "tol": 1}),
        ("-c 1 --cost 8", {"C": 8}),
        ("-w-1 5 -w+1 2 --class-weight -2=3", {"class_weight": {-1: 5, 1: 2, -2: 3}}),
        ("--class-weight balanced", {"class_weight": "balanced"}),
        ("-t subsequence --length 2 --decay 0.9", {"kernel": refsvm.Subsequence(2, 0.9)}),
        ("--scale none --pca 2 --max-iter 1e6", {"scale": None, "pca": 2, "max_iter": 10**6}),
        ("--scale-range -2 0", {"scale": "minmax", "scale_range": (-2, 0)}),
    ],
)
def test_flags_become_keywords(flags, expected):
    assert keywords(flags) == expected


def test_weights_name_text_labels():
    assert keywords("-w1 2 --class-weight a=b=3", ["1"])["class_weight"] == {"1": 2, "a=b": 3}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples(command, name):
    page = command(name, "--help").out
    assert f"  refsvm {name}" in page.partition("--json")[2]
    assert command(name, "-h").out == page
    assert name in command("--help").out


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("trian data", 2, "did you mean 'train'"),
        ("train", 2, "required: DATA"),
        ("train --gama 1 data", 2, "did you mean '--gamma'"),
        ("train -c x data", 2, "'x' is not a number"),
        ("train -t 5 data", 2, "'5' is not one of"),
        ("train -v 1 data", 2, "at least 2 folds"),
        ("train -w1 data", 2, "required: DATA"),
        ("train -wx 2 data", 2, "cannot read the class weight"),
        ("train --length 2 data", 2, "--length belongs to"),
        ("train -t spectrum data", 2, "--text COLUMN"),
        ("train data a b", 2, "'b' is one argument too many"),
        ("scale -l 1 -u 0 data", 2, "must be finite and ascend"),
        ("scale -s a -r b data", 2, "not both"),
        ("train -c -1 data", 1, "C must be a number above 0"),
        ("train -w7 2 data", 1, "names 7"),
        ("train absent", 1, "absent: No such file"),
        ("train data absent/model", 1, "there is no folder absent"),
        ("train data .", 1, "it is a folder"),
        ("predict data data out", 1, "starts no line of a model file"),
        ("scale -r data data", 1, "not a range file"),
    ],
)
def test_an_error_is_one_line(command, line, status, message):
    assert message in command(line, status=status).err
    assert [path.name for path in Path().iterdir()] == ["data"]


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (MemoryError(), 1, "out of memory"),
        (ModuleNotFoundError("absent", name="matplotlib.pyplot"), 1, "refsvm[plot]"),
        (ZeroDivisionError("two\nlines"), 1, "a fault in refsvm"),
    ],
)
def test_no_failure_shows_a_traceback(command, monkeypatch, failure, status, message):
    def fail(*_, **__):
        raise failure

    monkeypatch.delenv("REFSVM_TRACEBACK", raising=False)
    monkeypatch.setattr(train, "train", fail)
    assert message in command("train data", status=status).err


@pytest.mark.parametrize(
    ("line", "token"), [("1 1:0.5 2:. 3:1", "2:."), ("1 1:1 1:2", "1:2"), ("1 1:nan", "1:nan")]
)
@pytest.mark.parametrize(
    "words",
    [
        "train bad", "train -v 2 bad", "predict bad data.model out", "scale bad", "verify bad",
        "tune bad", "pca bad", "certify bad --model data.model",
    ],
)  # fmt: skip
def test_every_command_names_the_file_line_and_token(command, words, line, token):
    command("train data")
    Path("bad").write_text(f"-1 1:1\n\n{line}\n")
    message = command(words, status=1).err
    assert "bad, line 3" in message and repr(token) in message


@pytest.mark.parametrize(
    "line",
    [
        "train data ./data", "train data link", "predict data data.model data",
        "predict data data.model data.model", "scale -s data data", "scale -o link data",
    ],
)  # fmt: skip
def test_no_command_overwrites_its_input(command, line):
    command("train data")
    Path("link").symlink_to("data")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "is an input of this command" in command(line, status=1).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_warning_is_one_line_and_the_model_is_written(command):
    result = command("train --max-iter 1 -c 100 data")
    assert result.err.startswith("refsvm: warning: not converged") and result.err.count("\n") == 1
    assert "NOT converged" in result.out and Path("data.model").exists()


def test_quiet_and_json(command):
    assert vars(command("train data -q model")) == {"out": "", "err": ""}
    trained = json.loads(command("train --json data").out)
    assert (trained["model"], trained["classes"]) == ("data.model", [1, -1])
    assert trained["problems"][0]["rho"] == refsvm.load_model("model").rho
    scores = json.loads(command("predict --json data model out").out)
    assert scores == {"output": "out", "rows": 12, "accuracy": 1, "right": 12}
    assert json.loads(command("train --json -v 3 data").out)["accuracy"] == 1
    assert command("predict data model -").out == "1\n-1\n" * 6
    assert "trained with -b 1" in command("predict -b 1 data model out", status=1).err


def python(code, **settings):
    root = str(Path(refsvm.__file__).parents[1])
    environment = {**os.environ, "PYTHONPATH": root, **settings.pop("env", {})}
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
    return subprocess.run([sys.executable, *code], env=environment, text=True, **settings)


def test_train_predict_and_scale_import_only_numpy_and_cffi():
    script = """if True:
        import sys
        before = set(sys.modules)
        from refsvm.cli import main
        for line in "train -q data", "predict -q data data.model out", "scale -q -o scaled data":
            assert main(line.split()) == 0
        print(*{name.partition(".")[0] for name in set(sys.modules) - before})"""
    imported = set(python(["-c", script], check=True).stdout.split()) - sys.stdlib_module_names
    assert imported == {"refsvm", "numpy", "_cffi_backend"}


def test_the_commands_need_no_extra():
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["matplotlib", "sklearn", "pandas", "dask"]))
        from refsvm.cli import main
        for line in "train -v 2", "verify", "tune -log2c 0,1,1 -log2g 0,1,1 --out out":
            assert main([*line.split(), "data"]) == 0"""
    result = python(["-c", script], check=True)
    assert (result.stdout + result.stderr).count("refsvm[plot]") == 1


def test_standard_input_and_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    result = python(["-m", "refsvm", "scale", "-q", "-"], input=DATA, stdout=writer)
    os.close(writer)
    assert result.returncode == 1
    assert result.stderr == "refsvm: error: the output was closed before all of it was written\n"


def test_files_do_not_depend_on_the_locale(command, need):
    """The locale is built here, as few machines have one with a decimal comma installed."""
    Path("comma.in").write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    need(shutil.which("localedef"), "localedef")
    subprocess.run(["localedef", "-c", "-i", "comma.in", "./comma"], capture_output=True)
    need(Path("comma/LC_NUMERIC").exists(), "a locale with a decimal comma")
    lines = ["scale -q -s X.range -o X.data data", "train -s 3 X.data X.model"]
    lines += ["scale -q -r X.range -o X.test data", "predict X.test X.model X.out"]
    script = f"""if True:
        import locale
        from refsvm.cli import main
        locale.setlocale(locale.LC_NUMERIC, "comma")
        assert locale.str(0.5) == "0,5"
        assert not any(main(line.replace("X", "there").split()) for line in {lines})"""
    there = python(["-c", script], env={"LOCPATH": str(Path.cwd())}, check=True).stdout
    assert there == "".join(command(line.replace("X", "here")).out for line in lines)
    for kind in ("range", "data", "model", "test", "out"):
        assert Path(f"there.{kind}").read_bytes() == Path(f"here.{kind}").read_bytes()
