"""The keywords of `train` and of everything built on it, with their defaults and ranges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, TypeAlias, TypedDict

from refsvm.records.checks import check_choice, check_flag, check_number, check_whole, hint
from refsvm.records.errors import InputError
from refsvm.records.kernels import KERNEL_KEYWORDS, KernelChoice, StringKernel
from refsvm.records.limits import MAX_DEGREE, MAX_FEATURES, MAX_THREADS

CLASSIFIERS = ("c_svc", "nu_svc")
REGRESSORS = ("epsilon_svr", "nu_svr")
SVM_TYPES = (*CLASSIFIERS, "one_class", *REGRESSORS)  # in the order of LIBSVM's -s
SCALINGS = (None, "standard", "minmax", "maxabs", "auto")

ColumnName: TypeAlias = str | int  # a name, or a position from 1
Ordinal: TypeAlias = Sequence[ColumnName] | Mapping[ColumnName, Sequence[str] | None]
ClassWeight: TypeAlias = Mapping[Any, float] | str | None


@dataclass(frozen=True)
class Parameters:
    """What is learned. These are saved with the model."""

    svm_type: str = "c_svc"
    kernel: KernelChoice = "rbf"
    C: float = 1.0
    gamma: float | str = "auto"  # "auto": 1 / features; "scale": 1 / (features * variance)
    degree: int = 3
    coef0: float = 0.0
    nu: float = 0.5
    epsilon: float = 0.1
    tol: float = 1e-3
    class_weight: ClassWeight = None
    probability: bool = False
    seed: int = 0
    label_order: str = "sorted"  # or "libsvm": by first appearance, but +1 before -1
    scale: str | None = None
    scale_range: tuple[float, float] = (-1.0, 1.0)  # of "minmax"
    pca: float | None = None  # a number of components, or the share of variance to keep
    ordinal: Ordinal = ()
    ignore: Sequence[ColumnName] = ()
    impute: str | None = None

    def __post_init__(self) -> None:
        check_choice("svm_type", self.svm_type, SVM_TYPES)
        check_number("C", self.C, above=0, infinite=self.svm_type == "c_svc")
        check_number("nu", self.nu, above=0, at_most=1)
        check_number("epsilon", self.epsilon, at_least=0)
        check_number("tol", self.tol, above=0)
        check_whole("seed", self.seed, 0, 2**63 - 1)
        check_choice("label_order", self.label_order, ("sorted", "libsvm"))
        check_flag("probability", self.probability)
        self._check_kernel()
        self._check_class_weight()
        self._check_steps()

    @property
    def is_classifier(self) -> bool:
        return self.svm_type in CLASSIFIERS

    @property
    def is_regressor(self) -> bool:
        return self.svm_type in REGRESSORS

    def _check_kernel(self) -> None:
        if isinstance(self.kernel, type):
            raise InputError(f"kernel needs an instance: write {self.kernel.__name__}()")
        if isinstance(self.kernel, str) and self.kernel.lower() in ("spectrum", "subsequence"):
            raise InputError(f"a string kernel is an object: write refsvm.{self.kernel.title()}()")
        if not (isinstance(self.kernel, StringKernel) or callable(self.kernel)):
            check_choice("kernel", self.kernel, KERNEL_KEYWORDS)
        if isinstance(self.gamma, str):
            check_choice("gamma, if it is no number,", self.gamma, ("auto", "scale"))
        else:
            check_number("gamma", self.gamma, at_least=0)
        check_whole("degree", self.degree, 0, MAX_DEGREE)
        check_number("coef0", self.coef0)

    def _check_class_weight(self) -> None:
        if self.class_weight is None:
            return
        if not self.is_classifier:
            raise InputError(f"{self.svm_type} has no classes to weigh; use sample_weight")
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_number(f"the weight of class {label!r}", weight, at_least=0)
        else:
            check_choice("class_weight, if it is no mapping,", self.class_weight, ("balanced",))

    def _check_steps(self) -> None:
        check_choice("scale", self.scale, SCALINGS)
        check_choice("impute", self.impute, (None, "mean", "median"))
        if not isinstance(self.scale_range, tuple | list) or len(self.scale_range) != 2:
            raise InputError(f"scale_range must be (lower, upper), not {self.scale_range!r}")
        check_number("the lower end of scale_range", self.scale_range[0])
        check_number("the upper end of scale_range", self.scale_range[1], above=self.scale_range[0])
        if self.pca is not None and not (isinstance(self.pca, Real) and 0 < float(self.pca) < 1):
            check_whole("pca, if it is no share between 0 and 1,", self.pca, 1, MAX_FEATURES)


@dataclass(frozen=True)
class Execution:
    """How a call runs. These are never saved."""

    solver: str = "native"
    n_jobs: int | None = None  # None or -1: all cores; -2: all but one
    cache_size: float = 500.0  # MB for the whole call, allocated as needed
    max_iter: int | None = None  # for each binary problem; None: the solver's own finite budget
    time_limit: float | None = None  # seconds for the whole call
    progress: bool = False

    def __post_init__(self) -> None:
        check_choice("solver", self.solver, ("native", "reference"))
        check_number("cache_size", self.cache_size, at_least=0, at_most=2**40)
        check_flag("progress", self.progress)
        if self.n_jobs is not None:
            check_whole("n_jobs", self.n_jobs, -MAX_THREADS, MAX_THREADS)
            if self.n_jobs == 0:
                raise InputError("n_jobs cannot be 0; leave it out to use all cores")
        if self.max_iter is not None:
            check_whole("max_iter", self.max_iter, 0, 2**62)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, above=0, infinite=True)


class Keywords(TypedDict, total=False):
    """The fields of `Parameters` and `Execution`, as editors need them for `**keywords`."""

    svm_type: str
    kernel: KernelChoice
    C: float
    gamma: float | str
    degree: int
    coef0: float
    nu: float
    epsilon: float
    tol: float
    class_weight: ClassWeight
    probability: bool
    seed: int
    label_order: str
    scale: str | None
    scale_range: tuple[float, float]
    pca: float | None
    ordinal: Ordinal
    ignore: Sequence[ColumnName]
    impute: str | None
    solver: str
    n_jobs: int | None
    cache_size: float
    max_iter: int | None
    time_limit: float | None
    progress: bool


PARAMETER_NAMES = tuple(field.name for field in fields(Parameters))
EXECUTION_NAMES = tuple(field.name for field in fields(Execution))


def check_keyword(name: str, known: Sequence[str]) -> None:
    if name not in known:
        raise InputError(f"there is no parameter {name!r}{hint(name, known)}")


def split_keywords(keywords: Mapping[str, Any]) -> tuple[Parameters, Execution]:
    for name in keywords:
        check_keyword(name, PARAMETER_NAMES + EXECUTION_NAMES)
    learned = {name: value for name, value in keywords.items() if name in PARAMETER_NAMES}
    running = {name: value for name, value in keywords.items() if name in EXECUTION_NAMES}
    return Parameters(**learned), Execution(**running)
