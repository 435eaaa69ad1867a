"""Every row of the benchmark. To profile one:

workload = WORKLOADS["main/a9a"]
split = workload.load(folder)
refsvm.train(split.X, split.y, **workload.keywords)
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks import datasets as data
from refsvm import Spectrum, Subsequence

TOL = 1e-3
# A later peer is stopped once it is behind an earlier one, so the likely winner comes first.
ONEDAL_FIRST = ("oneDAL", "LIBSVM", "scikit-learn")
ONEDAL_LAST = ("LIBSVM", "scikit-learn", "oneDAL")
NO_ONEDAL = ONEDAL_LAST[:2]  # it hands one-class and precomputed fits to scikit-learn
SCIKIT_LEARN = ("scikit-learn",)


@dataclass(frozen=True)
class Workload:
    name: str  # group/title
    load: Callable | None  # the data folder -> Split; None where the input is `files`
    keywords: dict  # of refsvm.train; the peers' are derived from them
    peers: tuple[str, ...] = ONEDAL_FIRST
    slow_peers: tuple[str, ...] = ()  # run only with --patient
    search: dict | str | None = None  # a grid, "loo" or "tune"
    files: tuple[str, ...] = ()

    @property
    def group(self):
        return self.name.partition("/")[0]


def _fit(name, load, peers=ONEDAL_FIRST, **keywords):
    return Workload(name, load, keywords, peers)


def _search(title, load, search, peers=SCIKIT_LEARN, **keywords):
    slow_peers = () if "oneDAL" in peers else ("oneDAL",)
    return Workload(f"selection/{title}", load, keywords, peers, slow_peers, search)


def _grid(**exponents):
    return {key: (2.0 ** np.arange(a, b + 1, 2)).tolist() for key, (a, b) in exponents.items()}


def _command(train, test, **keywords):
    return Workload(f"command/{train}", None, keywords, ("LIBSVM",), files=(train, test))


def _first(load, rows, test_rows=None):
    return lambda folder: load(folder).first(rows, test_rows)


def _sample(load, rows):
    return lambda folder: load(folder).sample(rows, rows)


def _float32(load):
    return lambda folder: load(folder).mapped(np.float32)


MAIN = [
    _fit("main/heart_scale", data.heart, C=1, gamma=1 / 13),
    _fit("main/king-rook", data.king_rook, C=2048, gamma=2**-5),
    _fit("main/a9a", data.a9a, C=1, gamma=0.05),
    _fit("main/a9a-linear", _first(data.a9a, 16_000), kernel="linear", C=1),
    _fit("main/w8a", data.w8a, C=5, gamma=0.05),
    _fit("main/ijcnn1", data.ijcnn1, C=32, gamma=2),
    _fit("main/ijcnn1-nu", data.ijcnn1, svm_type="nu_svc", nu=0.1, gamma=2),
    _fit("main/cod-rna", data.cod_rna, C=8, gamma=0.5),
    _fit("main/letter", data.letter, C=16, gamma=4),
    _fit("main/fashion", data.fashion, C=10, gamma=0.01),
    _fit("main/reuters", data.reuters, C=1, gamma=1),
    _fit("main/cadata", data.cadata, svm_type="epsilon_svr", C=10, gamma=0.5, epsilon=0.1),
]

EXTRA = [
    _fit("extra/one-class-cod-rna", _sample(data.cod_rna, 20_000), NO_ONEDAL,
         svm_type="one_class", nu=0.1, gamma=0.5),
    _fit("extra/nu-svr-cadata", _sample(data.cadata, 8_000),
         svm_type="nu_svr", C=1, nu=0.5, gamma=0.5),
    _fit("extra/poly-a9a", _first(data.a9a, 16_000),
         kernel="poly", C=1, degree=3, gamma=0.05, coef0=1),
    _fit("extra/probability-ijcnn1", _first(data.ijcnn1, 15_000, 20_000),
         C=32, gamma=2, probability=True),
    _fit("extra/float32-a9a", _float32(_first(data.a9a, 16_000)), C=1, gamma=0.05),
    _fit("extra/precomputed-a9a", data.a9a_kernel_matrix, NO_ONEDAL, kernel="precomputed", C=1),
    _fit("extra/chi2-fashion", data.fashion_histograms, SCIKIT_LEARN,
         kernel="chi2", C=10, gamma=2),
    _fit("extra/intersection-fashion", data.fashion_histograms, SCIKIT_LEARN,
         kernel="intersection", C=10),
    _fit("extra/spectrum-dna", data.dna, SCIKIT_LEARN, kernel=Spectrum(5), C=1),
    _fit("extra/subsequence-dna", _first(data.dna, 1_000, 500), SCIKIT_LEARN,
         kernel=Subsequence(3, 0.5), C=1),
    _fit("extra/sparse-linear-reuters", data.reuters, kernel="linear", C=1),
    _fit("extra/100-classes", data.hundred_classes, ONEDAL_LAST, C=1, gamma=0.025),
    _fit("extra/digits", data.digits, C=10, gamma=0.25),
    _fit("extra/svmguide1", data.svmguide1, C=2, gamma=2),
    _fit("extra/pullover-or-coat", data.pullover_or_coat, C=10, gamma=0.1),
]  # fmt: skip

# The kinds of synthetic data on which a search found refsvm weakest.
_WIDE = partial(data.wide_noise, rows=3_000, features=1_000)
WEAKEST = [
    _fit("weakest/wide", _WIDE, C=1, gamma=0.001),
    _fit("weakest/wide-float32", _float32(_WIDE), C=1, gamma=0.001),
    _fit("weakest/wide-and-long", partial(data.wide_noise, rows=20_000, features=400),
         C=1, gamma=0.0025),
    _fit("weakest/tiny-classes", data.tiny_classes, ONEDAL_LAST, C=1, gamma=0.025),
    _fit("weakest/tiny-classes-probability", data.tiny_classes, ONEDAL_LAST,
         C=1, gamma=0.025, probability=True),
    _fit("weakest/tiny-classes-nu", data.tiny_classes, ONEDAL_LAST,
         svm_type="nu_svc", nu=0.2, gamma=0.025),
]  # fmt: skip

SELECTION = [
    _search("king-rook", data.king_rook, _grid(C=(-5, 15), gamma=(-15, 3))),
    _search("fashion", partial(data.fashion, rows=2_000), _grid(C=(-1, 7), gamma=(-11, -3)),
            ("scikit-learn", "oneDAL")),
    _search("abalone", data.abalone, _grid(C=(-1, 9), gamma=(-7, 1)), svm_type="epsilon_svr"),
    _search("splice-leave-one-out", data.splice, "loo", C=8, gamma=2**-7),
    _search("tune-raw-cod-rna", _sample(data.raw_cod_rna, 1_000), "tune", scale="standard"),
]  # fmt: skip

ONE_ROW = [
    _fit("one-row/heart_scale", data.heart, SCIKIT_LEARN, C=1, gamma=1 / 13),
    _fit("one-row/a9a", _first(data.a9a, 5_000), SCIKIT_LEARN, C=1, gamma=0.05),
    _fit("one-row/letter", _first(data.letter, 5_000), SCIKIT_LEARN, C=16, gamma=4),
]

COMMANDS = [
    replace(_command("heart_scale", "heart_scale"), peers=("LIBSVM", "import numpy")),
    _command("a9a", "a9a.t", C=1, gamma=0.05),
    _command("ijcnn1", "ijcnn1.t", C=32, gamma=2),
    _command("letter.scale", "letter.scale.t", C=16, gamma=4),
    Workload("reader/ijcnn1.t", None, {}, SCIKIT_LEARN, files=("ijcnn1.t",)),
]

THREADS = [
    replace(workload, name=workload.name.replace("main/", "threads/"), peers=())
    for workload in MAIN
    if workload.name.removeprefix("main/") in ("a9a", "ijcnn1", "cod-rna", "fashion", "cadata")
]

GROWTH = [
    _fit(f"growth/{rows}", partial(data.grown_cod_rna, rows=rows), (), C=8, gamma=0.5)
    for rows in (30_000, 100_000, 300_000)
]

THREADS.append(replace(GROWTH[-1], name="threads/300,000-rows"))

# Never profile or tune on these: they show whether the speed carries over to other data.
HELD_BACK = [
    _fit("held-back/vehicle", data.vehicle, C=100, gamma=0.25),
    _fit("held-back/doctor-visits", data.doctor_visits, svm_type="epsilon_svr", C=1, gamma=0.1),
    _fit("held-back/mnist", data.mnist, C=10, gamma=0.02),
]

WORKLOADS = {
    workload.name: workload
    for group in (MAIN, EXTRA, WEAKEST, SELECTION, ONE_ROW, COMMANDS, THREADS, GROWTH, HELD_BACK)
    for workload in group
}
