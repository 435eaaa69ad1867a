"""Axes to draw on, and files to draw into. Matplotlib is imported only when one is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeAlias

from refsvm.io.streams import FileName, atomic_write
from refsvm.records.errors import MissingExtraError

Axes: TypeAlias = Any  # Matplotlib's, flat or three-dimensional

SIZE, DOTS_PER_INCH = (7.2, 5.4), 120
MARKED = "#d62728"
PLAIN: dict[str, Any] = {"parse_math": False}  # a label such as $x$ is no formula


def axes_for(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    figure = _matplotlib("pyplot").figure(figsize=SIZE, layout="constrained")
    return figure.add_subplot(projection=projection)


@contextmanager
def picture_file(path: FileName, projection: str | None = None) -> Iterator[Axes]:
    """Axes that are saved as a PNG when the block ends. They need no display."""
    figure = _matplotlib("figure").Figure(figsize=SIZE, layout="constrained")
    yield figure.add_subplot(projection=projection)
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=DOTS_PER_INCH)


def add_legend(ax: Axes, handles: list[Any], labels: list[str], **placing: Any) -> None:
    legend = ax.legend(handles, [" "] * len(labels), fontsize="small", **placing)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **PLAIN)  # given to `legend`, one that starts with _ is dropped


def _matplotlib(module: str) -> Any:
    try:
        return import_module(f"matplotlib.{module}")
    except ImportError:
        raise MissingExtraError(
            "pictures need Matplotlib; install it with: pip install 'refsvm[plot]'"
        ) from None
