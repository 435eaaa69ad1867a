"""Layer 1: the binding to the C library. No other package touches C."""

from itertools import count, takewhile

try:
    from refsvm.native import _library
except ImportError as error:
    raise ImportError(
        "refsvm's C library is not built here; run `pip install -e .` in the project's root"
    ) from error


def library_path() -> str:
    """A shared library that ctypes can load. It exports the functions of refsvm.h."""
    return str(_library.__file__)


def instruction_sets() -> list[str]:
    """Those that this machine runs, best first. REFSVM_INSTRUCTION_SET forces one of them."""
    names = takewhile(bool, map(_library.lib.refsvm_instruction_set, count()))
    return [_library.ffi.string(name).decode() for name in names]
