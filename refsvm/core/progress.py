"""Show on standard error how far a long fit has come."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from refsvm.records.settings import Settings

REFRESH_SECONDS = 0.25


def progress_bar(**style: Any) -> Any:
    """A tqdm bar on standard error that leaves no line and no thread behind."""
    from shutil import get_terminal_size

    from tqdm import tqdm

    columns, lines = get_terminal_size()  # tqdm hides on a terminal that reports no size
    quiet = type("Bar", (tqdm,), {"monitor_interval": 0})  # tqdm's own thread would stay
    return quiet(ncols=columns - 1, nrows=lines, leave=False, **style)


@contextmanager
def showing_progress(settings: Settings) -> Iterator[None]:
    finished = threading.Event()

    def watch() -> None:
        if finished.wait(REFRESH_SECONDS):  # a quick fit shows nothing, and imports nothing
            return
        with progress_bar(bar_format="training [{elapsed}] {desc}") as bar:
            while True:
                iterations, violation = settings.control.progress
                bar.set_description_str(
                    f"{iterations:,} iterations, violation {violation:.2g}, tol {settings.tol:g}"
                )
                if finished.wait(REFRESH_SECONDS):
                    return

    watcher = threading.Thread(target=watch, name="refsvm-progress")
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
