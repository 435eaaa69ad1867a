"""Both solvers against LIBSVM itself, as far as its float32 kernel values allow."""

import subprocess
from importlib.util import find_spec
from shutil import which

import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels
from threadpoolctl import threadpool_limits

import refsvm
from refsvm.cli import main
from refsvm.records.fitted import class_pairs
from refsvm.records.parameters import SVM_TYPES

LIBSVM_KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")  # in the order of its -t
TOL = 1e-7


@pytest.fixture(scope="module")
def svmutil(need):
    need(find_spec("libsvm"), "libsvm-official")
    from libsvm import svmutil

    with threadpool_limits(1, "openmp"):  # its threads spin when they have to share cores
        yield svmutil


@pytest.fixture
def dense(data_file):
    def read(name):
        data = refsvm.read_data(data_file(name))
        return data.X.toarray(), data.y

    return read


def train_libsvm(svmutil, capfd, X, y, svm_type, kernel, C=1, nu=0.5, gamma=None, flags=""):
    """Its model, its rows, and each machine's obj and rho as it logs them."""
    rows = np.column_stack((np.arange(1, len(X) + 1), X)) if kernel == "precomputed" else X
    first = 0 if kernel == "precomputed" else 1
    rows = [dict(enumerate(row, first)) for row in rows.tolist()]
    flags += f" -s {SVM_TYPES.index(svm_type)} -t {LIBSVM_KERNELS.index(kernel)} -c {C} -n {nu}"
    problem = svmutil.svm_problem(y.tolist(), rows, isKernel=kernel == "precomputed")
    capfd.readouterr()
    model = svmutil.svm_train(problem, f"{flags} -g {gamma or 1 / X.shape[1]!r} -e {TOL}")
    log = capfd.readouterr().out.replace(",", "").splitlines()
    figures = [line.split()[2::3] for line in log if line.startswith("obj = ")]
    return model, rows, np.array(figures, dtype=float).T


def predict_libsvm(svmutil, model, rows, machines, is_kernel):
    """Through the C function: `svm_predict` overruns its buffer for nu-SVC with several classes."""
    labels, values = [], np.empty((len(rows), machines))
    for row, out in zip(rows, values, strict=True):
        nodes, _ = svmutil.gen_svm_nodearray(row, isKernel=is_kernel)
        labels.append(svmutil.libsvm.svm_predict_values(model, nodes, np.ctypeslib.as_ctypes(out)))
    return np.array(labels), values


def assert_matches(svmutil, capfd, X, y, solvers, obj_as_rounded=False, **keywords):
    """In an ill-conditioned problem float32 alone moves obj by more than 1e-6. There,
    `obj_as_rounded` takes our obj on the matrix that LIBSVM really solves with."""
    peer, rows, (obj, rho) = train_libsvm(svmutil, capfd, X, y, **keywords)
    is_kernel = keywords["kernel"] == "precomputed"
    labels, values = predict_libsvm(svmutil, peer, rows, len(obj), is_kernel)
    for solver in solvers:
        model = refsvm.train(X, y, tol=TOL, label_order="libsvm", solver=solver, **keywords)
        signs = class_pairs(model.classes)[2] if len(model.classes) else 1
        assert model.converged
        solutions = model.solutions
        if obj_as_rounded:
            K = pairwise_kernels(X, metric=keywords["kernel"], filter_params=True, coef0=0)
            rounded = keywords | {"kernel": "precomputed", "tol": TOL, "label_order": "libsvm"}
            solutions = refsvm.train(K.astype(np.float32), y, solver=solver, **rounded).solutions
        logged = pytest.approx(obj.tolist(), rel=1e-6, abs=1e-6)  # it prints six decimals
        assert [each.obj for each in solutions] == logged
        assert signs * model.machine.rho == pytest.approx(rho, abs=1e-3)
        ours = signs * model.decision_function(X).reshape(values.shape)
        assert np.abs(ours - values).max() <= 1e-3
        if model.parameters.is_regressor:
            assert np.abs(model.predict(X) - labels).max() <= 1e-3
        else:
            clear = (np.abs(values) > 1e-3).all(axis=1)
            assert clear.mean() > 0.5
            assert (model.predict(X) == labels)[clear].all()


@pytest.mark.parametrize(
    ("kernel", "C"),
    [(kernel, C) for kernel in ("linear", "poly", "rbf") for C in (0.1, 1, 100)] + [("sigmoid", 1)],
)
def test_heart_scale_over_c(svmutil, capfd, dense, kernel, C):
    X, y = dense("heart_scale")
    keywords = {"svm_type": "c_svc", "kernel": kernel, "C": C}
    if kernel == "linear" and C == 100:
        keywords["obj_as_rounded"] = True
        assert_matches(svmutil, capfd, X, y, ["native"], **keywords)
        X, y = X[:60], y[:60]  # plain SMO is slow on all the rows
    assert_matches(svmutil, capfd, X, y, ["native", "reference"], **keywords)


@pytest.mark.parametrize("kernel", LIBSVM_KERNELS)
@pytest.mark.parametrize(
    ("name", "svm_type"),
    [("heart_scale", svm_type) for svm_type in SVM_TYPES]
    + [("vehicle.scale", svm_type) for svm_type in SVM_TYPES[:3]]
    + [("abalone_scale", svm_type) for svm_type in SVM_TYPES[2:]],
)
def test_every_formulation_and_kernel(svmutil, capfd, dense, tmp_path, name, svm_type, kernel):
    X, y = dense(name)
    rows = 400 if kernel == "precomputed" else 900  # its Python interface is slow to convert rows
    X, y = X[:rows], y[:rows]
    keywords = {"svm_type": svm_type, "kernel": kernel, "nu": 0.8 if svm_type == "nu_svc" else 0.43}
    if kernel == "precomputed":
        X = np.exp(-0.2 * np.abs(X[:, None] - X).sum(axis=2))
    if (name, svm_type, kernel) == ("heart_scale", "nu_svr", "sigmoid"):
        # This one has several local optima, and each of the three solvers finds another.
        peer = train_libsvm(svmutil, capfd, X, y, **keywords)[0]
        svmutil.svm_save_model(str(tmp_path / "peer"), peer)
        for model in (refsvm.load_model(tmp_path / "peer"), refsvm.train(X, y, **keywords)):
            certificate = refsvm.certify(model, X, y, **keywords)
            assert (certificate.ok, certificate.convex) == (True, False)
        return
    solvers = (
        ["native", "reference"] if name == "heart_scale" and kernel != "linear" else ["native"]
    )
    is_narrow = (name, svm_type) == ("vehicle.scale", "nu_svc") and kernel != "precomputed"
    assert_matches(svmutil, capfd, X, y, solvers, obj_as_rounded=is_narrow, **keywords)


@pytest.mark.parametrize("svm_type", ["c_svc", "nu_svc"])
@pytest.mark.parametrize("name", ["heart_scale", "vehicle.scale"])
def test_probabilities_reach_its_log_loss(svmutil, capfd, dense, name, svm_type):
    X, y = dense(name)
    keywords = {"svm_type": svm_type, "kernel": "rbf", "C": 4}
    peer, _, _ = train_libsvm(svmutil, capfd, X[::2], y[::2], flags="-b 1", **keywords)
    theirs = np.array(svmutil.svm_predict([], X[1::2].tolist(), peer, "-b 1 -q")[2])
    model = refsvm.train(X[::2], y[::2], probability=True, label_order="libsvm", **keywords)
    assert model.classes.tolist() == peer.get_labels()
    truth = y[1::2, None] == model.classes
    loss, peer_loss = (-np.log(p[truth]).mean() for p in (model.predict_proba(X[1::2]), theirs))
    assert loss <= 1.05 * peer_loss


@pytest.fixture
def svm_train(need, tmp_path):
    def run(flags, path):
        model = tmp_path / "peer.model"
        program = need(which("svm-train"), "svm-train")
        subprocess.run([program, "-q", *flags.split(), path, model], check=True)
        return model

    return run


def certify_command(flags, model, path):
    return main(["certify", *flags.split(), "--model", str(model), str(path)])


def test_certify_accepts_svm_train_and_rejects_one_changed_coefficient(
    svm_train, data_file, capsys
):
    path = data_file("heart_scale")
    model = svm_train("-c 8", path)
    assert certify_command("-c 8", model, path) == 0
    assert (
        "Assumed: C = 8 (given), tol = 0.001 (the default), no weights" in capsys.readouterr().out
    )
    assert certify_command("", model, path) == 3
    assert "it fits C = 8." in capsys.readouterr().out

    lines = model.read_text().splitlines()
    place = lines.index("SV") + 3
    coef, features = lines[place].split(" ", 1)
    lines[place] = f"{float(coef) * 0.999} {features}"
    model.write_text("\n".join([*lines, ""]))
    assert certify_command("-c 8", model, path) == 3


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("heart_scale", "-c 2 -w1 3 -t 1 -r 1"),
        ("heart_scale", "-s 2 -n 0.2"),
        ("vehicle.scale", "-c 4 -w2 0.5"),
        ("vehicle.scale", "-s 1 -n 0.6 -g 0.5"),
        ("abalone_scale", "-s 3 -c 2 -p 0.7"),
        ("abalone_scale", "-s 4 -c 2 -n 0.3"),
    ],
)
def test_certify_matches_a_file_to_duplicate_rows(svm_train, data_file, tmp_path, name, flags):
    lines = data_file(name).read_text().splitlines()[:200]
    labels, rows = zip(*(line.split(" ", 1) for line in lines), strict=True)
    relabelled = [f"{label} {row}" for label, row in zip(labels[1:], rows[:60], strict=False)]
    path = tmp_path / "twice"
    path.write_text("\n".join([*lines, *relabelled, *lines[::2], ""]))
    model = svm_train(f"{flags} -e 0.00001", path)
    assert certify_command(flags, model, path) == 0
    assert certify_command(f"{flags} -c 3 -n 0.5", model, path) == 3
