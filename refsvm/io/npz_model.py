"""refsvm's own model format: a JSON description and numeric arrays, in an .npz file.

Later releases must open these files. So the names in RECORDS and STATUSES, and the names of those
records' fields, never change in a file; a new field needs a default and a new VERSION.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from itertools import pairwise
from types import UnionType
from typing import IO, Any, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from refsvm.io.archives import read_archive, write_archive
from refsvm.io.model_checks import check_model, check_starts, require
from refsvm.records.arrays import Floats, Integers
from refsvm.records.errors import InputError
from refsvm.records.fitted import (
    BinarySolution,
    DensityMarks,
    Fitted,
    LaplaceNoise,
    Machine,
    Sigmoids,
)
from refsvm.records.kernels import KernelSpec, Spectrum, Subsequence
from refsvm.records.limits import MAX_DENSE_VALUES, MAX_DESCRIPTION_BYTES, check_limit
from refsvm.records.parameters import Parameters
from refsvm.records.problem import Status
from refsvm.records.rows import SparseRows
from refsvm.records.runs import starts_from_lengths
from refsvm.records.steps import ColumnRule, Encoding, Imputation, Layout, Projection, Scaling

FORMAT, VERSION = "refsvm-model", 1
STATUSES = (Status.CONVERGED, Status.MAX_ITER, Status.TIME_LIMIT, Status.PRECISION)  # 0, 1, 2, 3


@dataclass(frozen=True, eq=False)
class _Solutions:
    """All binary solutions, column by column: a thousand classes have half a million."""

    starts: Integers  # of each solution's part of `rows` and `coef`
    rows: Integers
    coef: Floats
    measures: Floats  # solutions x (rho, obj, violation, has an equivalent, the equivalent)
    counts: Integers  # solutions x (bounded vectors, iterations, status)


RECORDS: dict[str, Any] = {
    "parameters": Parameters, "spectrum": Spectrum, "subsequence": Subsequence,
    "layout": Layout, "encoding": Encoding, "column": ColumnRule, "imputation": Imputation,
    "scaling": Scaling, "projection": Projection,
    "machine": Machine, "kernel": KernelSpec, "sparse": SparseRows, "solutions": _Solutions,
    "sigmoids": Sigmoids, "laplace": LaplaceNoise, "density_marks": DensityMarks,
    "model": Fitted,
}  # fmt: skip
FREE_FORM = ("ordinal", "ignore")  # kept as the user wrote them; prediction reads only the steps
KINDS = {record: kind for kind, record in RECORDS.items()}


def write_npz_model(model: Fitted, file: IO[bytes]) -> None:
    writer = _Writer()
    parts = {each.name: getattr(model, each.name) for each in fields(Fitted)}
    solutions = _join(parts.pop("solutions"))
    description = {
        "format": FORMAT,
        "version": VERSION,
        "model": writer.record("model", parts),
        "solutions": writer.encode(solutions),
    }
    text = json.dumps(description).encode()
    check_limit(len(text), MAX_DESCRIPTION_BYTES, "bytes of column names and categories")
    write_archive(file, {"description": np.frombuffer(text, np.uint8), **writer.arrays})


def parse_npz_model(raw: bytes, name: str) -> Fitted:
    try:
        arrays = read_archive(raw)
        description = _description(arrays)
        model, solutions = (_decode(description.get(key), arrays) for key in ("model", "solutions"))
        require(isinstance(model, Fitted) and isinstance(solutions, _Solutions), "its description")
        model = Fitted(**{**vars(model), "solutions": _split(solutions)})
        check_model(model)
    except InputError as error:
        raise InputError(f"cannot load the model {name}: {error}") from None
    except (ValueError, OverflowError, RecursionError) as error:  # from JSON, or a huge number
        raise InputError(f"cannot load the model {name}: it is damaged ({error})") from None
    return model


@dataclass
class _Writer:
    """Turns values into JSON, and sets their arrays aside."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def record(self, kind: str, parts: Mapping[str, Any]) -> dict[str, Any]:
        return {"record": kind, "fields": {key: self.encode(each) for key, each in parts.items()}}

    def encode(self, value: Any) -> Any:
        if type(value) in KINDS:
            parts = {each.name: getattr(value, each.name) for each in fields(value)}
            if isinstance(value, Machine) and isinstance(value.vectors, list):
                return self._with_strings(parts)
            if isinstance(value, Parameters):  # users may list columns in an array
                parts = {
                    k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in parts.items()
                }
            return self.record(KINDS[type(value)], parts)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self.arrays[name := f"array_{len(self.arrays)}"] = value
            return {"array": name}
        if isinstance(value, np.ndarray):
            return {"labels": value.tolist()}
        if isinstance(value, Mapping):
            return {"pairs": [[self.encode(key), self.encode(each)] for key, each in value.items()]}
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, np.generic):
            return value.item()
        if np.iterable(value):
            return [self.encode(each) for each in value]
        raise InputError(f"a model file cannot hold {value!r}")

    def _with_strings(self, parts: dict[str, Any]) -> dict[str, Any]:
        """A string kernel's vectors can be long, so they go into arrays too."""
        strings = parts.pop("vectors")
        text = np.frombuffer("".join(strings).encode("utf-8", "surrogatepass"), np.uint8)
        starts = starts_from_lengths([len(each) for each in strings])
        machine = self.record("machine", parts)
        machine["fields"]["vectors"] = {"text": self.encode(text), "starts": self.encode(starts)}
        return machine


def _description(arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    text = arrays["description"].tobytes() if "description" in arrays else b"null"
    check_limit(len(text), MAX_DESCRIPTION_BYTES, "bytes of description")
    description = json.loads(text)
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise InputError("it is an .npz file, but not one that refsvm wrote")
    version = description.get("version")
    require(type(version) is int and version >= 1, "its version")
    if description["version"] > VERSION:
        raise InputError(
            f"it has format version {version}, and {VERSION} is the last known; upgrade refsvm"
        )
    return description


def _decode(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """Each array is handed out once, so that the work stays in proportion to the file."""
    match value:
        case list():
            return tuple(_decode(each, arrays) for each in value)
        case {"array": str(name)} if name in arrays:
            return arrays.pop(name)
        case {"labels": list(labels)} if all(isinstance(each, str) for each in labels):
            room = len(labels) * max(map(len, labels), default=0)
            check_limit(room, MAX_DENSE_VALUES // 10, "characters of labels")
            return np.array(labels, dtype=str)
        case {"pairs": list(pairs)} if all(map(_is_pair, pairs)):
            return {key: _decode(each, arrays) for key, each in pairs}
        case {"text": text, "starts": starts}:
            text, starts = _decode(text, arrays), _decode(starts, arrays)
            require(isinstance(text, np.ndarray) and _fits(starts, Integers), "its strings")
            joined = text.tobytes().decode("utf-8", "surrogatepass")
            check_starts(starts, len(joined), "its strings")
            return [joined[start:end] for start, end in pairwise(starts.tolist())]
        case {"record": str(kind), "fields": dict(parts)} if kind in RECORDS:
            return _build(kind, {key: _decode(each, arrays) for key, each in parts.items()})
        case dict():
            raise InputError(f"its description has a part that means nothing: {str(value)[:60]}")
    return value


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and not isinstance(pair[0], list | dict)


def _build(kind: str, parts: dict[str, Any]) -> Any:
    declared = {each.name: each for each in fields(RECORDS[kind])}
    for key in declared | parts:
        each, what = declared.get(key), f"the field {key!r} of its {kind}"
        if each is None:
            raise InputError(f"{what} is unknown")
        if key in parts:
            require(key in FREE_FORM or _fits(parts[key], each.type), what)
        elif each.default is MISSING and each.default_factory is MISSING:
            raise InputError(f"{what} is missing")
    return RECORDS[kind](**parts)


def _fits(value: Any, annotation: Any) -> bool:
    """Whether a decoded value has the type that a field declares."""
    origin, inner = get_origin(annotation) or annotation, get_args(annotation)
    if annotation in (Floats, Integers):
        types = (np.float64,) if annotation == Floats else (np.int32, np.int64)
        return isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype in types
    if origin in (UnionType, Union):
        return any(_fits(value, each) for each in inner)
    if origin in (tuple, Sequence):
        return isinstance(value, tuple) and all(_fits(each, inner[0]) for each in value)
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(each, inner[1]) for each in value.values())
    if origin is float:
        return isinstance(value, int | float) and not math.isnan(value)
    if origin in (bool, int):
        return type(value) is origin or (type(value) is int and value in (0, 1))
    return origin is Any or isinstance(value, origin)


def _join(solutions: Sequence[BinarySolution]) -> _Solutions:
    measures = [
        (each.rho, each.obj, each.violation, each.equivalent is not None, each.equivalent or 0)
        for each in solutions
    ]
    counts = [(s.n_bounded_sv, s.iterations, STATUSES.index(s.status)) for s in solutions]
    return _Solutions(
        starts_from_lengths([len(each.rows) for each in solutions]),
        np.concatenate([np.empty(0, np.int32), *(each.rows for each in solutions)]),
        np.concatenate([np.empty(0), *(each.coef for each in solutions)]),
        np.array(measures, dtype=np.float64).reshape(-1, 5),
        np.array(counts, dtype=np.int64).reshape(-1, 3),
    )


def _split(joined: _Solutions) -> tuple[BinarySolution, ...]:
    check_starts(joined.starts, len(joined.rows), "its solutions")
    count = len(joined.starts) - 1
    require(
        joined.rows.shape == joined.coef.shape == (len(joined.rows),)
        and (joined.measures.shape, joined.counts.shape) == ((count, 5), (count, 3))
        and min(joined.rows.min(initial=0), joined.counts.min(initial=0)) >= 0
        and joined.counts[:, 2].max(initial=0) < len(STATUSES),
        "its solutions",
    )
    parts = pairwise(joined.starts.tolist()), joined.measures.tolist(), joined.counts.tolist()
    return tuple(
        BinarySolution(
            joined.rows[start:end], joined.coef[start:end], rho, obj, bounded, iterations,
            violation, STATUSES[status], equivalent if has_equivalent else None,
        )
        for (start, end), (rho, obj, violation, has_equivalent, equivalent),
            (bounded, iterations, status) in zip(*parts, strict=True)
    )  # fmt: skip
