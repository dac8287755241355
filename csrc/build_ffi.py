"""Describes the extension modules to cffi.

Python sees what the headers put between `/* cffi: begin */` and `/* cffi: end */`. A part that
begins with `/* cffi: begin decoder */` is left out of the float64 module, which has no decoder.
"""

import re
import sys
from pathlib import Path

from cffi import FFI

ROOT = Path("csrc")
SEARCH = ("search", "lm", "utterance")
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
OPTIMISE = ["/O2"] if sys.platform == "win32" else ["-O3", "-std=c99", "-fvisibility=hidden"]


def in_include_order(headers: list[Path]) -> list[Path]:
    """These headers and those that they include, each after the ones that it needs."""
    ordered: dict[Path, None] = {}
    for header in headers:
        names = INCLUDE.findall(header.read_text())
        needed = [ROOT / ("include/fixvox.h" if n == "fixvox.h" else n) for n in names]
        ordered |= dict.fromkeys([*in_include_order(needed), header])
    return list(ordered)


def extension(name: str, sources: list[Path], headers: list[Path], macros: list[str]) -> FFI:
    suffix = "" if "FV_FLOAT_COSTS" in macros else "(?: decoder)?"
    exported = re.compile(rf"/\* cffi: begin{suffix} \*/(.*?)/\* cffi: end \*/", re.DOTALL)
    headers = [h for h in in_include_order(headers) if exported.search(h.read_text())]
    ffi = FFI()
    ffi.cdef("\n".join(part for h in headers for part in exported.findall(h.read_text())))
    ffi.set_source(
        name,
        "".join(f'#include "{h.relative_to(ROOT).as_posix()}"\n' for h in headers),
        sources=[source.as_posix() for source in sources],
        depends=[header.as_posix() for header in ROOT.rglob("*.h")],
        include_dirs=[ROOT.as_posix(), (ROOT / "include").as_posix()],
        define_macros=[(macro, "1") for macro in macros],
        extra_compile_args=OPTIMISE,
    )
    return ffi


core = extension(
    "fixvox._core", sorted(ROOT.rglob("*.c")), sorted(ROOT.rglob("*.h")), ["FV_HOSTED"]
)

# The same search with float64 costs, for the reference.
core64 = extension(
    "fixvox._core64",
    [
        *sorted(path for stage in SEARCH for path in ROOT.glob(f"{stage}/*.c")),
        *(ROOT / name for name in ("base/image.c", "kernels/isa.c", "kernels/portable/search.c")),
    ],
    sorted(path for stage in SEARCH for path in ROOT.glob(f"{stage}/*.h")),
    ["FV_HOSTED", "FV_FLOAT_COSTS", "FV_PORTABLE_ONLY"],
)
