"""An .npz file of numeric arrays, read so that nothing in it can claim more room than it takes."""

import math
import re
from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any
from zipfile import ZIP_STORED, ZipFile

import numpy as np
from numpy.typing import NDArray

from refsvm.records.errors import InputError

NUMERIC = r"[<>|](?:b1|[iu][1248]|f[248])"
NPY_HEADER = re.compile(
    rf"\{{'descr': '({NUMERIC})', 'fortran_order': False, 'shape': \(([0-9, ]{{0,64}})\), \}} *\n"
)


def write_archive(file: IO[bytes], arrays: Mapping[str, NDArray[Any]]) -> None:
    with ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.require(array, requirements="C"), allow_pickle=False)


def read_archive(raw: bytes) -> dict[str, NDArray[Any]]:
    try:
        with ZipFile(BytesIO(raw)) as archive:
            members = archive.infolist()
            if any(member.compress_type != ZIP_STORED for member in members):
                raise InputError("its arrays are compressed, which refsvm never does")
            if sum(max(each.file_size, each.compress_size) for each in members) > len(raw):
                raise InputError("its arrays claim more bytes than it has")
            return {
                member.filename.removesuffix(".npy"): _array(archive.read(member), member.filename)
                for member in members
            }
    except (InputError, MemoryError):
        raise
    except Exception as error:  # damage shows as any of half a dozen classes
        raise InputError(f"it is cut short or damaged ({error})") from None


def _array(raw: bytes, name: str) -> NDArray[Any]:
    """np.load would allocate whatever shape the header claims, before it reads a byte."""
    start = 10 + int.from_bytes(raw[8:10], "little")
    header = NPY_HEADER.fullmatch(raw[10:start].decode("latin-1"))
    if not raw.startswith(b"\x93NUMPY\x01\x00") or header is None:
        raise InputError(f"{name} is not a plain array of numbers")
    dtype, shape = np.dtype(header[1]), tuple(map(int, header[2].replace(",", " ").split()))
    if math.prod(shape) * dtype.itemsize != len(raw) - start:
        raise InputError(f"{name} does not hold the {shape} values that it claims")
    return np.frombuffer(raw, dtype, offset=start).reshape(shape).astype(dtype.newbyteorder("="))
