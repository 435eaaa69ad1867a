"""Which kernel is meant, and with what parameters. The two solvers hold the formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from refsvm.records.checks import check_flag, check_number, check_whole
from refsvm.records.limits import MAX_PATTERN_LENGTH

# The keywords that each named kernel reads.
KERNEL_KEYWORDS: dict[str, tuple[str, ...]] = {
    "linear": (),
    "poly": ("gamma", "degree", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
    "chi2": ("gamma",),
    "additive_chi2": (),
    "intersection": (),
}
HISTOGRAM_KERNELS = ("chi2", "additive_chi2", "intersection")


@dataclass(frozen=True)
class Spectrum:
    """Counts the substrings of `length` characters that two strings share."""

    length: int = 3
    normalize: bool = True

    def __post_init__(self) -> None:
        check_whole("length", self.length, 1, MAX_PATTERN_LENGTH)
        check_flag("normalize", self.normalize)


@dataclass(frozen=True)
class Subsequence:
    """Counts shared subsequences of `length` characters, times `decay` for each one spanned."""

    length: int = 3
    decay: float = 0.5
    normalize: bool = True

    def __post_init__(self) -> None:
        check_whole("length", self.length, 1, MAX_PATTERN_LENGTH)
        check_flag("normalize", self.normalize)
        check_number("decay", self.decay, above=0, at_most=1)


StringKernel: TypeAlias = Spectrum | Subsequence
KernelChoice: TypeAlias = str | StringKernel | Callable[[Any, Any], Any]


@dataclass(frozen=True)
class KernelSpec:
    """A kernel with every parameter settled. A callable has become "precomputed" by now."""

    name: str  # a key of KERNEL_KEYWORDS, "spectrum" or "subsequence"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    length: int = 3
    decay: float = 0.5
    normalize: bool = True


def is_indefinite(kernel: KernelChoice, coef0: float) -> bool:
    """Whether the formula can make the dual non-convex. A matrix or a callable does not tell."""
    return kernel == "sigmoid" or (kernel == "poly" and coef0 < 0)


def kernel_keywords(kernel: KernelChoice) -> tuple[str, ...]:
    return KERNEL_KEYWORDS[kernel] if isinstance(kernel, str) else ()
