"""Support vector machines that you can read, prove right, and wait less for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from refsvm import datasets, native, plots, svmutil
    from refsvm.core.model import Model, load_model
    from refsvm.core.training import train
    from refsvm.estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM, TunedSVC, TunedSVR
    from refsvm.io.data_files import read_data
    from refsvm.preprocessing.components import pca
    from refsvm.records.errors import (
        ConvergenceWarning,
        DataWarning,
        InputError,
        KernelOverflowError,
        MissingExtraError,
        RefsvmError,
        RefsvmWarning,
        UnsolvableError,
    )
    from refsvm.records.kernels import Spectrum, Subsequence
    from refsvm.selection.grid import grid_search, powers_of_two
    from refsvm.selection.tuning import tune
    from refsvm.selection.validation import cross_validate
    from refsvm.verification.certificate import certify, certify_solution
    from refsvm.verification.comparison import verify

__version__ = "0.1.0"

# Everything loads on first use, so that a short command pays only for what it runs.
_MODULES = ("datasets", "native", "plots", "svmutil")
_NAMES = {
    "core.model": ("Model", "load_model"),
    "core.training": ("train",),
    "estimators": ("SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM", "TunedSVC", "TunedSVR"),
    "io.data_files": ("read_data",),
    "preprocessing.components": ("pca",),
    "records.errors": (
        "ConvergenceWarning", "DataWarning", "InputError", "KernelOverflowError",
        "MissingExtraError", "RefsvmError", "RefsvmWarning", "UnsolvableError",
    ),
    "records.kernels": ("Spectrum", "Subsequence"),
    "selection.grid": ("grid_search", "powers_of_two"),
    "selection.tuning": ("tune",),
    "selection.validation": ("cross_validate",),
    "verification.certificate": ("certify", "certify_solution"),
    "verification.comparison": ("verify",),
}  # fmt: skip
_HOMES = {name: module for module, names in _NAMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name in _MODULES:
        return import_module(f"refsvm.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'refsvm' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"refsvm.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    """`help` and `import *` load every name listed here, so those that need an extra may not be."""
    from importlib.util import find_spec

    absent = () if find_spec("sklearn") else _NAMES["estimators"]
    return sorted({*_MODULES, *_HOMES}.difference(absent))
