"""The cffi build of the C library. setup.py runs it from the project's root."""

from pathlib import Path

from cffi import FFI

SOURCE = Path("csrc")
header = (SOURCE / "refsvm.h").read_text(encoding="utf-8")

builder = FFI()
builder.cdef(header.split("/* BEGIN DECLARATIONS */")[1].split("/* END DECLARATIONS */")[0])
builder.set_source(
    "refsvm.native._library",
    '#include "refsvm.h"',
    sources=sorted(map(str, SOURCE.glob("*.c"))),
    depends=sorted(map(str, SOURCE.rglob("*.h"))),
    include_dirs=[str(SOURCE)],
    # The source says where to fuse a multiply and an add, so that results are reproducible.
    extra_compile_args=[
        "-std=c11", "-O3", "-g0", "-pthread", "-fvisibility=hidden",
        "-ffp-contract=off", "-fno-math-errno",
    ],
    extra_link_args=["-pthread"],
    libraries=["m"],
    py_limited_api=True,
)  # fmt: skip
