"""The layers of the package, and what it may import."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import refsvm

PACKAGE = Path(refsvm.__file__).parent
LAYERS = [
    {"records"},
    {"reference", "native"},
    {"preprocessing", "io"},
    {"core"},
    {"selection", "verification"},
    {"cli", "estimators", "svmutil", "plots", "datasets"},
    {"__init__", "__main__"},
]
LAYER_OF = {part: height for height, parts in enumerate(LAYERS) for part in parts}
# The commands are the front of the other interfaces, and print the package's version.
SIDEWAYS = {("cli", "plots"), ("cli", "datasets"), ("cli", "__version__")}
LIBRARIES = {"numpy", "cffi", "scipy", "joblib", "tqdm", "matplotlib", "sklearn"}
# Named one by one, since scikit-learn's `svm` is LIBSVM.
SCIKIT_LEARN = {"base", "exceptions", "get_config", "utils"}


def imported_names(source):
    """The full name of everything imported, inside functions and through `import_module` too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            start = (
                node.args[0].values[0] if isinstance(node.args[0], ast.JoinedStr) else node.args[0]
            )
            if isinstance(start, ast.Constant):
                yield start.value.rstrip(".")


@pytest.fixture(scope="module")
def imports():
    """(the part of the package, the file, the imported name in pieces)"""
    return [
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.name, name.split("."))
        for path in PACKAGE.rglob("*.py")
        for name in imported_names(path.read_text(encoding="utf-8"))
    ]


def run_python(script):
    command = [sys.executable, "-c", "if True:" + script]
    result = subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_every_way_to_import_is_seen():
    source = "import a.b\ndef f():\n from c import d\n import_module('e')\n import_module(f'g.{h}')"
    assert set(imported_names(source)) == {"a.b", "c.d", "e", "g"}


def test_imports_point_only_to_lower_layers(imports):
    assert {part for part, _, _ in imports} == set(LAYER_OF)
    faults = []
    for part, file, name in imports:
        target = [*name, "__init__"][1]
        if name[0] != "refsvm" or target == part or (part, target) in SIDEWAYS:
            continue
        if LAYER_OF.get(target, len(LAYERS)) >= LAYER_OF[part]:
            faults.append((part, file, name))
    assert faults == []


def test_the_oracle_imports_only_numpy_and_the_records(imports):
    names = [name for part, _, name in imports if part in ("reference", "records")]
    assert {name[1] for name in names if name[0] == "refsvm"} == {"records", "reference"}
    own = {name[0] for part, _, name in imports if part == "reference"}
    assert own - sys.stdlib_module_names == {"numpy", "refsvm"}


def test_the_oracle_trains_and_predicts_without_the_c_library():
    assert run_python("""
        import sys, refsvm
        sys.modules.update(dict.fromkeys(["refsvm.native", "cffi", "_cffi_backend", "ctypes"]))
        print(*refsvm.train([[0], [1]], [5, 7], solver="reference").predict([[0], [1]]))
    """) == ["5", "7"]


def test_only_the_binding_touches_c(imports):
    doors = {"cffi", "_cffi_backend", "ctypes", "ctypeslib", "_library"}
    assert {part for part, _, name in imports if doors & set(name)} == {"native"}


def test_no_other_svm_is_imported(imports):
    assert {name[0] for _, _, name in imports} - sys.stdlib_module_names <= {"refsvm", *LIBRARIES}
    from_sklearn = [(part, name) for part, _, name in imports if name[0] == "sklearn"]
    assert {part for part, _ in from_sklearn} == {"estimators"}
    assert {name[1] for _, name in from_sklearn if name[1:]} <= SCIKIT_LEARN


def test_dense_training_and_the_harness_import_only_numpy_and_cffi():
    loaded = run_python("""
        import sys
        before = set(sys.modules)
        import refsvm
        assert "numpy" not in sys.modules
        X, y = [[i % 5, i % 7] for i in range(24)], [i % 3 for i in range(24)]
        model = refsvm.train(X, y, kernel="linear", scale="standard", pca=2, probability=True)
        model.predict_proba(X), model.summary(), model.margin
        assert refsvm.verify(X, y).ok and refsvm.certify(model, X, y).ok
        new = [name for name in set(sys.modules) - before if hasattr(sys.modules[name], "__file__")]
        print(*{name.partition(".")[0] for name in new})
    """)
    assert set(loaded) - sys.stdlib_module_names == {"refsvm", "numpy", "_cffi_backend"}


def test_help_and_the_star_import_need_no_extra():
    names = run_python("""
        import pydoc, sys
        sys.modules.update(dict.fromkeys(["matplotlib", "sklearn", "pandas", "dask"]))
        from refsvm import *
        import refsvm
        assert "Train a support vector machine" in pydoc.render_doc(refsvm)
        print(*globals())
    """)
    assert {"train", "tune", "verify", "plots", "InputError"} <= set(names)
    assert "SVC" not in names


def test_editors_see_exactly_the_names_that_load():
    tree = ast.parse(Path(refsvm.__file__).read_text(encoding="utf-8"))
    for_editors = next(node for node in tree.body if isinstance(node, ast.If))
    assert sorted(alias.name for line in for_editors.body for alias in line.names) == refsvm.__all__
    assert all(hasattr(refsvm, name) for name in refsvm.__all__)
    assert not hasattr(refsvm, "trian")
