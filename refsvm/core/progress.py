"""Show on standard error how far a long fit has come."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from refsvm.records.settings import Settings

REFRESH_SECONDS = 0.25


@contextmanager
def showing_progress(settings: Settings) -> Iterator[None]:
    finished = threading.Event()

    def watch() -> None:
        if finished.wait(REFRESH_SECONDS):  # a quick fit shows nothing, and imports nothing
            return
        from tqdm import tqdm

        quiet = type("Bar", (tqdm,), {"monitor_interval": 0})  # tqdm's own thread would stay
        with quiet(bar_format="training [{elapsed}] {desc}", leave=False) as bar:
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
