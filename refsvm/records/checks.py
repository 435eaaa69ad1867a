"""Checks of single parameter values."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from refsvm.records.errors import InputError


def check_number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    infinite: bool = False,
) -> None:
    if (
        isinstance(value, float | int | Real)
        and not isinstance(value, bool)
        and (_is_finite(value) or (infinite and value == math.inf))
        and (above is None or float(value) > above)
        and (at_least is None or float(value) >= at_least)
        and (at_most is None or float(value) <= at_most)
    ):
        return
    bounds = {"above": above, "at least": at_least, "at most": at_most}
    wanted = " and".join(f" {word} {bound}" for word, bound in bounds.items() if bound is not None)
    raise InputError(
        f"{name} must be a {'' if infinite else 'finite '}number{wanted}, not {value!r}"
    )


def check_whole(name: str, value: Any, lowest: int, highest: int) -> None:
    is_whole = isinstance(value, int | Integral) and not isinstance(value, bool)
    if not (is_whole and lowest <= value <= highest):
        raise InputError(
            f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}"
        )


def check_flag(name: str, value: Any) -> None:
    if not (isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)):
        raise InputError(f"{name} must be True or False, not {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not (isinstance(value, str | None) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listed}, not {value!r}{hint(value, choices)}")


def hint(word: Any, choices: Collection[str | None]) -> str:
    """A suggestion for a misspelt word, to end a message with."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices if choice}
    close = get_close_matches(str(word).lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[close[0]]!r}?" if close else ""


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:  # an integer past float64
        return False
