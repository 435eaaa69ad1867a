"""One face for each library. Only `fit` and `predict` are timed; `convert` is not.

`machines` gives each binary problem of the fitted model as (training rows, coefficients).
"""

import ctypes
from itertools import combinations

import numpy as np

import refsvm
from benchmarks.kernels import PEER_KERNELS, kernel_matrix, string_features
from benchmarks.workloads import TOL

PEER_CACHE_MB = 1_000
ESTIMATORS = {
    "c_svc": "SVC",
    "nu_svc": "NuSVC",
    "one_class": "OneClassSVM",
    "epsilon_svr": "SVR",
    "nu_svr": "NuSVR",
}
FLAGS = {"C": "-c", "gamma": "-g", "nu": "-n", "epsilon": "-p", "degree": "-d", "coef0": "-r"}
KERNEL_NUMBERS = {"linear": 0, "poly": 1, "rbf": 2, "precomputed": 4}


def libsvm_flags(keywords):
    flags = {FLAGS[name]: value for name, value in keywords.items() if name in FLAGS}
    flags["-s"] = list(ESTIMATORS).index(keywords.get("svm_type", "c_svc"))
    flags["-t"] = KERNEL_NUMBERS[keywords.get("kernel", "rbf")]
    flags["-b"] = int(keywords.get("probability", False))
    return ["-q", "-e", str(TOL), *(str(word) for pair in flags.items() for word in pair)]


def estimator(library, keywords):
    """The library's estimator with scikit-learn's interface."""
    name = ESTIMATORS[keywords.get("svm_type", "c_svc")]
    shared = {key: value for key, value in keywords.items() if key not in ("svm_type", "scale")}
    if library == "refsvm":
        return getattr(refsvm, name)(tol=TOL, **shared)
    if library == "oneDAL":
        from sklearnex import svm
    else:
        from sklearn import svm
    return getattr(svm, name)(tol=TOL, cache_size=PEER_CACHE_MB, **shared)


def open_library(name, keywords, threads):
    if name == "refsvm":
        return Refsvm(keywords, threads)
    if name == "LIBSVM":
        return Libsvm(keywords)
    if keywords.get("kernel", "rbf") in PEER_KERNELS:
        return ScikitLearn(name, keywords)
    return OnKernelMatrix(name, keywords, threads)


class Refsvm:
    def __init__(self, keywords, threads):
        self.keywords = {**keywords, "tol": TOL, "n_jobs": threads}

    def convert(self, split):
        return split

    def fit(self, split):
        self.model = refsvm.train(split.X, split.y, **self.keywords)

    def predict(self, split):
        if self.keywords.get("probability"):
            return self.model.classes[self.model.predict_proba(split.X_test).argmax(axis=1)]
        return self.model.predict(split.X_test)

    def machines(self, y):
        return [(solution.rows, solution.coef) for solution in self.model.solutions]


class ScikitLearn:
    """scikit-learn itself, or oneDAL through scikit-learn-intelex."""

    def __init__(self, name, keywords):
        self.model, self.keywords = estimator(name, keywords), keywords

    def convert(self, split):
        return split

    def fit(self, split):
        self.model.fit(split.X, split.y)

    def predict(self, split):
        if self.keywords.get("probability"):
            return self.model.classes_[self.model.predict_proba(split.X_test).argmax(axis=1)]
        return self.model.predict(split.X_test)

    def machines(self, y):
        coef = self.model.dual_coef_
        coef = coef.toarray() if hasattr(coef, "toarray") else coef
        return _unpack(self.model.support_, coef, getattr(self.model, "classes_", ()), y)


class OnKernelMatrix(ScikitLearn):
    """For a kernel that the peer lacks, building the matrix is part of the work."""

    def __init__(self, name, keywords, threads):
        super().__init__(name, {"kernel": "precomputed", "C": keywords["C"]})
        self.kernel_keywords, self.threads = keywords, threads

    def fit(self, split):
        kernel = self.kernel_keywords["kernel"]
        self.features = np.asarray if isinstance(kernel, str) else string_features(kernel, split.X)
        self.rows = self.features(split.X)
        self.model.fit(self._matrix(self.rows, self.rows), split.y)

    def predict(self, split):
        support = self.model.support_  # the other columns are never read
        K = np.zeros((len(split.y_test), len(self.rows)))
        K[:, support] = self._matrix(self.features(split.X_test), self.rows[support])
        return self.model.predict(K)

    def _matrix(self, A, B):
        return kernel_matrix(A, B, self.kernel_keywords, self.threads)


class Libsvm:
    """The C library of libsvm-official, called directly: its Python helpers are slow."""

    def __init__(self, keywords):
        from libsvm import svm

        self.svm, self.keywords = svm, keywords
        self.parameter = svm.svm_parameter([*libsvm_flags(keywords), "-m", str(PEER_CACHE_MB)])

    def convert(self, split):
        train, test = self._problem(split.X, split.y), self._problem(split.X_test, split.y_test)
        return train, test, test.x[: test.l]

    def fit(self, problems):
        self.model = self.svm.toPyModel(self.svm.libsvm.svm_train(problems[0], self.parameter))

    def predict(self, problems):
        library, model = self.svm.libsvm, ctypes.pointer(self.model)
        if self.keywords.get("probability"):
            shares = (ctypes.c_double * self.model.nr_class)()
            return [library.svm_predict_probability(model, row, shares) for row in problems[2]]
        return [library.svm_predict(model, row) for row in problems[2]]

    def machines(self, y):
        model = self.model
        coef = np.array([model.sv_coef[line][: model.l] for line in range(model.nr_class - 1)])
        classes = model.get_labels() if model.label else ()
        return _unpack(np.array(model.get_sv_indices()) - 1, coef, classes, y)

    def _problem(self, X, y):
        from scipy.sparse import csr_matrix

        if self.keywords.get("kernel") != "precomputed":
            return self.svm.svm_problem(y, csr_matrix(X, dtype=float))
        # Each row starts with its number, and entries are found by place, so zeros must stay.
        numbered = np.column_stack((np.arange(1, len(X) + 1), X))
        matrix = csr_matrix(np.ones_like(numbered))
        matrix.data = numbered.ravel()
        return self.svm.svm_problem(y, matrix, isKernel=True)


def _unpack(support, coef, classes, y):
    """In LIBSVM's layout, a vector has one coefficient against each of the other classes."""
    by_row = np.zeros((len(coef), len(y)))
    by_row[:, support] = coef
    if len(classes) == 0:
        return [(np.arange(len(y)), by_row[0])]
    machines = []
    for first, second in combinations(range(len(classes)), 2):
        rows = np.flatnonzero((y == classes[first]) | (y == classes[second]))
        machines.append(
            (rows, by_row[np.where(y[rows] == classes[first], second - 1, first), rows])
        )
    return machines
