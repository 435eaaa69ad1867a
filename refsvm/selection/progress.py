"""A bar on standard error that counts a search's fits."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from refsvm.core.progress import progress_bar


def has_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def counting_fits(title: str, total: int, shown: bool) -> Iterator[Callable[[int], object]]:
    """Yields the function to call with each number of fits that are done."""
    if not shown:
        yield lambda fits: None
        return
    with progress_bar(desc=title, total=total, unit=" fits", miniters=1, smoothing=0) as bar:
        yield bar.update
