"""A bar on standard error that counts a search's fits."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def has_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def counting_fits(title: str, total: int, shown: bool) -> Iterator[Callable[[int], object]]:
    """Yields the function to call with each number of fits that are done."""
    if not shown:
        yield lambda fits: None
        return
    from tqdm import tqdm

    quiet = type("Bar", (tqdm,), {"monitor_interval": 0})  # tqdm's own thread would stay
    with quiet(desc=title, total=total, unit=" fits", miniters=1, smoothing=0, leave=False) as bar:
        yield bar.update
