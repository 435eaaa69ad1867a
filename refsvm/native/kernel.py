"""The C library's kernel handle."""

import os
from typing import Any

import numpy as np

from refsvm.native import instruction_sets
from refsvm.native._library import ffi, lib
from refsvm.native.calls import call, pointer, seconds_left
from refsvm.records.arrays import Floats, Integers
from refsvm.records.checks import check_choice
from refsvm.records.kernels import KernelSpec
from refsvm.records.rows import Rows, SparseRows
from refsvm.records.runs import starts_from_lengths
from refsvm.records.settings import Settings


class CRows:
    """A refsvm_rows, and the arrays that it points into."""

    def __init__(self, rows: Rows) -> None:
        arrays: tuple[Any, Any, Any]
        if isinstance(rows, SparseRows):
            width, arrays = rows.width, (rows.values, rows.columns, rows.starts)
        elif isinstance(rows, list):
            symbols = np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), "<i4")
            width, arrays = 0, (None, symbols, starts_from_lengths([len(row) for row in rows]))
        else:
            width, arrays = rows.shape[1], (rows, None, None)
        self._arrays = tuple(map(pointer, ("double", "int32_t", "int64_t"), arrays))
        self.struct = ffi.new("refsvm_rows *", (len(rows), width, *self._arrays))


class NativeKernel:
    def __init__(self, spec: KernelSpec, rows: Rows, settings: Settings) -> None:
        forced = os.environ.get("REFSVM_INSTRUCTION_SET")
        if forced:
            check_choice("REFSVM_INSTRUCTION_SET", forced, instruction_sets())
        name = ffi.new("char[]", spec.name.encode())
        instruction_set = ffi.new("char[]", forced.encode()) if forced else ffi.NULL
        numbers = (
            spec.gamma,
            spec.coef0,
            spec.decay,
            spec.degree,
            spec.length,
            bool(spec.normalize),
        )
        c_spec = ffi.new("refsvm_kernel_spec *", (name, *numbers, instruction_set))
        self._rows = CRows(rows)  # the handle borrows them

        def create(run: Any) -> int:
            result = ffi.new("refsvm_kernel **")
            status: int = lib.refsvm_kernel_create(c_spec, self._rows.struct, run, result)
            self.handle = ffi.gc(result[0], lib.refsvm_kernel_free)
            return status

        call(create, settings, len(rows))

    def block(self, rows: Integers, columns: Integers, settings: Settings) -> Floats:
        out = np.empty((len(rows), len(columns)))
        down, across = pointer("int32_t", rows), pointer("int32_t", columns)

        def compute(run: Any) -> Any:
            return lib.refsvm_kernel_block(
                self.handle, down, len(rows), across, len(columns), run, pointer("double", out)
            )

        call(compute, settings, out.size)
        return out

    def product(
        self, queries: Rows, sources: Integers, coef: SparseRows, settings: Settings
    ) -> Floats:
        rows = CRows(queries)
        return self._product(rows.struct, ffi.NULL, len(queries), sources, coef, settings)

    def product_at(
        self, rows: Integers, sources: Integers, coef: SparseRows, settings: Settings
    ) -> Floats:
        return self._product(ffi.NULL, pointer("int32_t", rows), len(rows), sources, coef, settings)

    def expect(self, entries: float, settings: Settings) -> None:
        def announce(run: Any) -> Any:
            return lib.refsvm_kernel_expect(self.handle, entries, settings.cache_bytes, run)

        call(announce, settings, 0, seconds_left(settings))

    def _product(
        self,
        queries: Any,
        targets: Any,
        count: int,
        sources: Integers,
        coef: SparseRows,
        settings: Settings,
    ) -> Floats:
        if len(sources) != len(coef):
            raise ValueError(f"{len(sources)} sources, but {len(coef)} rows of coefficients")
        out = np.empty((coef.width, count))
        c_sources, c_coef, c_out = pointer("int32_t", sources), CRows(coef), pointer("double", out)

        def compute(run: Any) -> Any:
            return lib.refsvm_kernel_product(
                self.handle, queries, targets, count, c_sources, c_coef.struct, run, c_out
            )

        call(compute, settings, count * len(sources))
        return out.T
