"""LIBSVM's training flags and refsvm's own, for the command line and for `svmutil`."""

import argparse
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from refsvm.records.checks import hint
from refsvm.records.errors import InputError
from refsvm.records.kernels import KERNEL_KEYWORDS, Spectrum, Subsequence
from refsvm.records.parameters import EXECUTION_NAMES, PARAMETER_NAMES, SVM_TYPES

LIBSVM_KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")  # in the order of -t
STRING_KERNELS = {"spectrum": Spectrum, "subsequence": Subsequence}


class UsageError(InputError):
    """The flags themselves are wrong, whatever the data."""


class FlagParser(argparse.ArgumentParser):
    """Reads flags as LIBSVM's tools do, and raises UsageError where argparse would exit."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(add_help=False, allow_abbrev=False, **settings)
        # Left alone, argparse takes the values -1e-3 and -5,15,2 for flags.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        flags = self._option_string_actions
        words = _spell_out_weights(words) if "--class-weight" in flags else words
        # argparse would read grid.py's -gnuplot as -g nuplot.
        unknown = [word for word in words if re.fullmatch("-[a-z]{3,}", word)]
        if not unknown:
            arguments, unknown = self.parse_known_intermixed_args(words)
        for word in unknown:
            if word.startswith("-"):
                self.error(f"there is no flag {word}{hint(word.partition('=')[0], flags)}")
        if unknown:
            self.error(f"{unknown[0]!r} is one argument too many")
        return arguments

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    """Each flag's value is None unless it is given, so the defaults stay those of `train`."""
    add = parser.add_argument_group("LIBSVM's training flags").add_argument
    add("-s", "--svm-type", type=_named(SVM_TYPES, SVM_TYPES), metavar="TYPE",
        help=f"{_numbered(SVM_TYPES)} (default 0)")  # fmt: skip
    add("-t", "--kernel", type=_named(LIBSVM_KERNELS, [*KERNEL_KEYWORDS, *STRING_KERNELS]),
        help=f"{_numbered(LIBSVM_KERNELS)} (default 2); chi2, additive_chi2, intersection; "
        "for --text: spectrum, subsequence")  # fmt: skip
    add("-d", "--degree", type=whole, help="of the poly kernel (default 3)")
    add("-g", "--gamma", type=_gamma,
        help="0 or auto: 1/features (default); scale: 1/(features * variance)")  # fmt: skip
    add("-r", "--coef0", type=number, help="of the poly and sigmoid kernels (default 0)")
    add("-c", "--cost", dest="C", type=number, help="C; inf is a hard margin (default 1)")
    add("-n", "--nu", type=number, help="of nu_svc, one_class and nu_svr (default 0.5)")
    add("-p", "--epsilon", type=number, help="half the width of epsilon_svr's tube (default 0.1)")
    add("-m", "--cache-size", type=number, metavar="MB", help="for the whole run (default 500)")
    add("-e", "--tol", type=number, help="the KKT violation to stop at (default 0.001)")
    add("-h", "--shrinking", type=switch, metavar="0|1",
        help="accepted and unused: the solver decides, and the model is the same")  # fmt: skip
    add("-b", "--probability", type=switch, metavar="0|1", help="fit probabilities (default 0)")
    add("--class-weight", action="append", metavar="LABEL=W",
        help="multiply C by W for a class, also written -wLABEL W; repeat it for others; "
        "or balanced")  # fmt: skip

    add = parser.add_argument_group("refsvm's training flags").add_argument
    add("--scale", type=_scaling, help="standard, minmax, maxabs, auto or none; kept in the model")
    add("--scale-range", type=number, nargs=2, metavar=("LOWER", "UPPER"),
        help="of minmax (default -1 1)")  # fmt: skip
    add("--pca", type=_count_or_share, metavar="K",
        help="keep K components, or a share of the variance such as 0.95")  # fmt: skip
    add("--impute", choices=("mean", "median"), help="fill a table's missing cells")
    add("--length", type=whole, help="of a string kernel's patterns (default 3)")
    add("--decay", type=number, help="of the subsequence kernel (default 0.5)")
    add("--normalize", type=switch, metavar="0|1", help="a string kernel (default 1)")
    add("--seed", type=whole, help="of folds, splits and probabilities (default 0)")
    add("--solver", choices=("native", "reference"), help="reference is the Python oracle")
    add("--n-jobs", type=whole, metavar="N", help="threads (default: all cores)")
    add("--max-iter", type=whole, metavar="N", help="the budget of each binary problem")
    add("--time-limit", type=number, metavar="SECONDS", help="the budget of the whole run")


def add_validation_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-v", "--folds", type=folds, metavar="N",
        help="cross-validate with N folds, or loo for leave-one-out, and write no model",
    )  # fmt: skip


def training_keywords(arguments: argparse.Namespace, labels: Any = ()) -> dict[str, Any]:
    """The keywords of `train` for the flags that were given. `labels` says if classes are text."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    names = {*PARAMETER_NAMES, *EXECUTION_NAMES} - {"ordinal", "ignore"}  # those need the table
    keywords = {name: value for name, value in given.items() if name in names}
    keywords["label_order"] = "libsvm"
    if keywords.get("scale") == "none":
        keywords["scale"] = None
    if "scale_range" in given:
        keywords["scale_range"] = tuple(given["scale_range"])
        if keywords.setdefault("scale", "minmax") != "minmax":
            raise UsageError("--scale-range belongs to --scale minmax")
    if "class_weight" in given:
        are_text = np.asarray(labels).dtype.kind in "OUT"
        keywords["class_weight"] = _class_weight(given["class_weight"], are_text)
    settings = {name: given[name] for name in ("length", "decay", "normalize") if name in given}
    kernel = keywords.get("kernel")
    if "decay" in settings and kernel != "subsequence":
        raise UsageError("--decay belongs to --kernel subsequence")
    if kernel in STRING_KERNELS:
        keywords["kernel"] = STRING_KERNELS[kernel](**settings)
    elif settings:
        raise UsageError(f"--{next(iter(settings))} belongs to --kernel spectrum or subsequence")
    return keywords


def number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{word!r} is not a number") from None


def whole(word: str) -> int:
    with suppress(ValueError):
        return int(word)
    if not number(word).is_integer():  # scripts write 3.0 and 1e6
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number")
    return int(number(word))


def switch(word: str) -> bool:
    if word not in ("0", "1"):
        raise argparse.ArgumentTypeError(f"it takes 0 or 1, not {word!r}")
    return word == "1"


def folds(word: str) -> int | str:
    """The value of -v."""
    if word != "loo" and whole(word) < 2:
        raise argparse.ArgumentTypeError(f"it takes at least 2 folds, or loo, not {word!r}")
    return word if word == "loo" else whole(word)


def _spell_out_weights(words: Sequence[str]) -> list[str]:
    """LIBSVM writes the label into the flag: `-w-1 5` means `--class-weight=-1=5`."""
    rest = iter(words)
    return [
        f"--class-weight={word[2:]}={next(rest, '')}" if word.startswith("-w") else word
        for word in rest
    ]


def _class_weight(entries: list[str], labels_are_text: bool) -> dict[Any, float] | str:
    if entries == ["balanced"]:
        return "balanced"
    weights: dict[Any, float] = {}
    for entry in entries:
        label, _, weight = entry.rpartition("=")
        try:
            if not label:
                raise argparse.ArgumentTypeError("it names no label")
            key = label if labels_are_text else whole(label)
            weights[key] = weights.get(key, 1.0) * number(weight)  # repeats multiply, as in LIBSVM
        except argparse.ArgumentTypeError as error:
            raise UsageError(
                f"cannot read the class weight {entry!r}: {error}; "
                "write -wLABEL W, --class-weight LABEL=W, or --class-weight balanced alone"
            ) from None
    return weights


def _named(numbered: Sequence[str], names: Sequence[str]) -> Callable[[str], str]:
    """A converter that takes LIBSVM's number or a name."""
    meanings = {str(place): name for place, name in enumerate(numbered)} | {n: n for n in names}

    def convert(word: str) -> str:
        key = word.lower().replace("-", "_").replace("polynomial", "poly")
        if key not in meanings:
            raise argparse.ArgumentTypeError(f"{word!r} is not one of {', '.join(meanings)}")
        return meanings[key]

    return convert


def _numbered(names: Sequence[str]) -> str:
    return ", ".join(f"{place} {name}" for place, name in enumerate(names))


_scaling = _named((), ("standard", "minmax", "maxabs", "auto", "none"))


def _gamma(word: str) -> float | str:
    return word if word in ("auto", "scale") else number(word) or "auto"


def _count_or_share(word: str) -> float:
    return int(word) if word.isdecimal() else number(word)
