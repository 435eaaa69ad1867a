"""Call C so that Ctrl-C still works, and turn its failures into exceptions."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from refsvm.native._library import ffi, lib
from refsvm.records.errors import InputError, KernelOverflowError, StoppedError
from refsvm.records.settings import Settings

QUICK_ENTRIES = 5e6  # a call that should need fewer kernel entries is first tried in place
QUICK_SECONDS = 0.05


def call(
    function: Callable[[Any], int], settings: Settings, entries: float, seconds: float = 0.0
) -> int:
    """Return the status of `function(run)`, which may take `seconds` (0: no limit).

    Python handles signals only on the main thread, and not while that is inside C. So there a
    long call runs on a second thread, which Ctrl-C stops through the control. A quick one saves
    that thread; if it proves slow after all it is begun again, which gives the same result.
    """
    control = ffi.from_buffer("refsvm_control *", settings.control.cells)

    def run_for(limit: float) -> int:
        return function(ffi.new("refsvm_run *", (settings.threads, limit, control)))

    if threading.current_thread() is not threading.main_thread() or 0 < seconds <= QUICK_SECONDS:
        return check(run_for(seconds))
    if entries <= QUICK_ENTRIES:
        status = run_for(QUICK_SECONDS)
        if status != lib.REFSVM_TIME_LIMIT:
            return check(status)
        seconds = seconds and seconds - QUICK_SECONDS
    return check(settings.control.run_threads([lambda: run_for(seconds)])[0])


def seconds_left(settings: Settings) -> float:
    """Until the deadline, in the terms of `call`."""
    is_timed = math.isfinite(settings.deadline)
    return max(settings.deadline - time.monotonic(), 1e-9) if is_timed else 0.0


def check(status: int) -> int:
    if status <= lib.REFSVM_PRECISION:
        return status
    if status == lib.REFSVM_OVERFLOW:
        raise KernelOverflowError
    kinds = {lib.REFSVM_STOPPED: StoppedError, lib.REFSVM_NO_MEMORY: MemoryError}
    reason = ffi.string(lib.refsvm_describe(status)).decode()
    raise kinds.get(status, InputError)(f"the C library: {reason}")


def pointer(c_type: str, array: Any) -> Any:
    """The array as a C array, copied if its type or layout differ. The result keeps it alive."""
    if array is None:
        return ffi.NULL
    dtype, declaration = _C_TYPES[c_type]
    return ffi.from_buffer(declaration, np.ascontiguousarray(array, dtype))


_C_TYPES = {
    name: (np.dtype(dtype), ffi.typeof(f"{name}[]"))
    for name, dtype in {"double": "f8", "int32_t": "i4", "int64_t": "i8", "uint8_t": "u1"}.items()
}
