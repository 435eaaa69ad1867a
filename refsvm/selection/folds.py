"""Turn the `cv` argument into folds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from refsvm.core.calibration import deal_folds
from refsvm.core.dataset import Dataset
from refsvm.records.arrays import Integers
from refsvm.records.checks import check_whole
from refsvm.records.errors import DataWarning, InputError
from refsvm.records.limits import MAX_ROWS
from refsvm.records.table import list_briefly

CV_FORMS = "a number of folds, 'loo', a list of (train, test) index pairs, or a splitter"


@dataclass(frozen=True, eq=False)
class Fold:
    test: Integers
    train: Integers | None = None  # None: all other rows, so that n folds do not take n^2 indices

    def training(self, dataset: Dataset) -> Dataset:
        if self.train is not None:
            return dataset.training_on(self.train)
        return dataset.training_on(np.delete(np.arange(len(dataset.y)), self.test))


def make_folds(cv: Any, X: Any, dataset: Dataset, groups: Any, seed: int) -> list[Fold]:
    count = len(dataset.y)
    if groups is not None and np.shape(groups) != (count,):
        raise InputError(f"X has {count} rows, but groups has shape {np.shape(groups)}")
    if isinstance(cv, str):
        if cv != "loo":
            raise InputError(f"cv must be {CV_FORMS}, not {cv!r}")
        folds = _partition(np.arange(count) if groups is None else _group_codes(groups))
    elif hasattr(cv, "split"):
        folds = _given(cv.split(X, dataset.y, groups), count)
    elif isinstance(cv, Iterable):
        if groups is not None:
            raise InputError("groups has no effect when cv lists the splits; leave one of them out")
        folds = _given(cv, count)
    else:
        check_whole("cv, if it is a number of folds,", cv, 2, MAX_ROWS)
        by_rows = groups is None
        folds = _partition(
            _deal_rows(dataset, cv, seed) if by_rows else _deal_groups(dataset, groups, cv, seed)
        )
    if not any(dataset.weights[fold.test].any() for fold in folds):
        raise InputError("cv holds out no row that has weight")
    return folds


def leaves_one_out(folds: list[Fold]) -> bool:
    return len(folds) > 2 and all(fold.train is None and len(fold.test) == 1 for fold in folds)


def rare_class_advice(dataset: Dataset, folds: list[Fold]) -> list[Warning]:
    """Name the classes that some fold must predict without having seen them."""
    counted = dataset.weights > 0

    def sizes(rows: Integers | slice) -> Any:
        return np.bincount(dataset.codes[rows], counted[rows], len(dataset.classes))

    totals = sizes(slice(None))
    unseen = np.zeros(len(totals), dtype=bool)
    for fold in folds if len(dataset.classes) else ():
        unseen |= (totals - sizes(fold.test) if fold.train is None else sizes(fold.train)) == 0
    rare = [
        f"class {dataset.classes[code].item()!r} ({totals[code]:.0f} of {counted.sum()} rows)"
        for code in np.flatnonzero(unseen & (totals > 0))
    ]
    if not rare:
        return []
    named = list_briefly(rare, most=5)
    return [DataWarning(f"a fold has no training row of {named}, and so cannot predict it")]


def split_rows(count: int, train_size: int, seed: int) -> tuple[Integers, Integers]:
    """Shuffle, and cut into training rows and test rows."""
    check_whole("the number of training rows", train_size, 1, count - 1)
    shuffled = np.random.default_rng(seed).permutation(count)
    return shuffled[:train_size], shuffled[train_size:]


def _deal_rows(dataset: Dataset, count: int, seed: int) -> Integers:
    used = dataset.weights > 0  # the others must not change how these fall
    _check_enough(count, int(used.sum()), "rows")
    numbers = np.arange(len(used)) % count
    # Dealing by label, not by code, gives the same folds in either label order.
    strata = dataset.y if len(dataset.classes) else dataset.codes
    numbers[used] = deal_folds(np.unique(strata[used], return_inverse=True)[1], count, seed)
    return numbers


def _deal_groups(dataset: Dataset, groups: Any, count: int, seed: int) -> Integers:
    """Largest group first, each to the fold that so far has the least of its classes."""
    group_codes, used = _group_codes(groups), dataset.weights > 0
    contents = np.zeros((group_codes.max() + 1, dataset.codes.max() + 1))  # groups x classes
    np.add.at(contents, (group_codes[used], dataset.codes[used]), 1)
    sizes = contents.sum(axis=1)
    _check_enough(count, int(np.count_nonzero(sizes)), "groups")
    contents /= contents.sum(axis=0).clip(1)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    filled = np.zeros((count, contents.shape[1]))
    numbers = np.zeros(len(sizes), dtype=np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        numbers[group] = np.lexsort((filled.sum(axis=1), filled @ contents[group]))[0]
        filled[numbers[group]] += contents[group]
    return numbers[group_codes]


def _group_codes(groups: Any) -> Integers:
    try:
        return np.unique(np.asarray(groups), return_inverse=True)[1]
    except TypeError:
        raise InputError("groups must be all numbers or all text, with none missing") from None


def _check_enough(folds: int, available: int, what: str) -> None:
    if folds > available:
        raise InputError(
            f"{folds} folds need {folds} {what}, but there are {available}; "
            "use fewer folds, or leave-one-out ('loo')"
        )


def _partition(numbers: Integers) -> list[Fold]:
    ends = np.cumsum(np.bincount(numbers))
    if len(ends) < 2:
        raise InputError("cross-validation needs at least two rows, in different groups")
    return [Fold(test) for test in np.split(np.argsort(numbers, kind="stable"), ends[:-1])]


def _given(pairs: Iterable[Any], count: int) -> list[Fold]:
    folds = []
    for number, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise InputError(f"cv must be {CV_FORMS}, but its item {number} is no pair")
        train = _indices(pair[0], count, f"the training rows of split {number}")
        test = _indices(pair[1], count, f"the test rows of split {number}")
        is_partition = (np.bincount(np.concatenate((train, test)), minlength=count) == 1).all()
        folds.append(Fold(test, None if is_partition else train))
    if not folds:
        raise InputError("cv holds no splits; a generator can be used only once")
    return folds


def _indices(given: Any, count: int, what: str) -> Integers:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (count,):
        rows = np.flatnonzero(rows)
    if rows.size == 0:
        raise InputError(f"{what} are empty")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count:
        raise InputError(f"{what} must be indices from 0 to {count - 1}, or a mask of {count} rows")
    return rows.astype(np.intp)
