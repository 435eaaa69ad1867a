"""What a new table is expected to hold, given how the training data was read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from refsvm.records.errors import InputError
from refsvm.records.fitted import Fitted
from refsvm.records.kernels import StringKernel
from refsvm.records.limits import MAX_COLUMNS
from refsvm.records.steps import Encoding, Layout
from refsvm.records.table import match_names


@dataclass(frozen=True)
class Expected:
    """The training table's columns, and some places among them, counted from 0."""

    columns: list[str]  # the names, empty without a header
    label: int | None
    text: int | None
    spelt: list[int]  # the columns that held text

    def __post_init__(self) -> None:
        places = [place for place in (self.label, self.text, *self.spelt) if place is not None]
        if not all(type(place) is int and 0 <= place < len(self.columns) for place in places):
            raise TypeError("a place is past the columns")
        if not all(isinstance(name, str) for name in self.columns):
            raise TypeError("a name is no text")

    @classmethod
    def of(cls, like: Fitted | Mapping[str, Any]) -> "Expected | None":
        reading = like.reading if isinstance(like, Fitted) else like
        if "columns" not in reading:
            return cls._of_model(like) if isinstance(like, Fitted) else None
        try:
            return cls(*(reading[key] for key in ("columns", "label", "text", "spelt")))
        except (KeyError, TypeError):
            raise InputError("the record of how the training table was read is damaged") from None

    @classmethod
    def _of_model(cls, model: Fitted) -> "Expected | None":
        """A model trained in Python, or on LIBSVM text: its features, then perhaps a label."""
        first = model.steps[0] if model.steps else None
        spelt = []
        if isinstance(model.parameters.kernel, StringKernel):
            return cls([""], None, 0, [0])
        if isinstance(first, Encoding):
            names = [rule.name for rule in first.rules]
            spelt = [j for j, rule in enumerate(first.rules) if rule.categories]
        elif isinstance(first, Layout) and first.exact and first.width <= MAX_COLUMNS:
            names = [""] * first.width
        else:
            return None
        spelt += [len(names)] * (model.classes.dtype.kind == "U")
        return cls([*names, ""], len(names), None, spelt)

    @property
    def widths(self) -> tuple[int, int]:
        """With and without the label."""
        return len(self.columns), len(self.columns) - (self.label is not None)

    def as_reading(self) -> dict[str, Any]:
        return asdict(self)

    def places_in(self, names: Sequence[str]) -> dict[int, int] | None:
        """For each expected column that a new table has, its place there. None if unclear."""
        count = len(self.columns)
        features = [j for j in range(count) if j != self.label]
        if any(names) and all(self.columns[j] for j in features):
            places = match_names(self.columns, names)
            others = set(range(len(names))) - set(places.values())
            if self.label is not None and not self.columns[self.label] and len(others) == 1:
                places[self.label] = others.pop()
            return places
        if len(names) == count:
            return {j: j for j in range(count)}
        if len(names) == len(features):
            return {j: place for place, j in enumerate(features)}
        return {self.text: 0} if self.text is not None and len(names) == 1 else None
