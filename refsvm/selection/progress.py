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
    from shutil import get_terminal_size

    from tqdm import tqdm

    columns, lines = get_terminal_size()  # tqdm hides on a terminal that reports no size
    style = {"ncols": columns - 1, "nrows": lines, "miniters": 1, "smoothing": 0, "leave": False}
    quiet = type("Bar", (tqdm,), {"monitor_interval": 0})  # tqdm's own thread would stay
    with quiet(desc=title, total=total, unit=" fits", **style) as bar:
        yield bar.update
