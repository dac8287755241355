"""Describes the extension modules to cffi."""

import re
import sys
from pathlib import Path

from cffi import FFI

ROOT = Path("csrc")
# All that Python sees of the core.
HEADERS = ("include/fixvox.h", "base/format.h", "base/tuning.h", "api/host.h", "api/trace.h")
OPTIMISE = (
    ["/O2", "/utf-8"] if sys.platform == "win32" else ["-O3", "-std=c99", "-fvisibility=hidden"]
)

COSTS = re.compile(r"^#ifndef FV_FLOAT_COSTS\n(.*?)^#else\n(.*?)^#endif", re.DOTALL | re.MULTILINE)
FOR_THE_COMPILER = re.compile(
    r'/\*(?s:.*?)\*/|^#(?!define \w+ +\d).*|^extern "C" \{|^\}$', re.MULTILINE
)
PROTOTYPE = re.compile(r"^\w[\w *]*\b(fv_\w+)\([^;]*\);", re.MULTILINE)


def extension(name: str, patterns: list[str], macros: list[str]) -> FFI:
    """It declares the functions that its sources define."""
    sources = sorted({path for pattern in patterns for path in ROOT.glob(pattern)})
    code = "".join(source.read_text("utf-8") for source in sources)
    defined = set(re.findall(r"^\w[\w *]*\b(fv_\w+)\(", code, re.MULTILINE))
    text = "".join((ROOT / header).read_text("utf-8") for header in HEADERS)
    text = COSTS.sub(r"\2" if "FV_FLOAT_COSTS" in macros else r"\1", text)
    text = FOR_THE_COMPILER.sub("", text)
    ffi = FFI()
    ffi.cdef(PROTOTYPE.sub(lambda match: match[0] * (match[1] in defined), text))
    ffi.set_source(
        name,
        "".join(f'#include "{header}"\n' for header in HEADERS),
        sources=[source.as_posix() for source in sources],
        depends=[header.as_posix() for header in ROOT.rglob("*.h")],
        include_dirs=[ROOT.as_posix(), (ROOT / "include").as_posix()],
        define_macros=[(macro, "1") for macro in macros],
        extra_compile_args=OPTIMISE,
    )
    return ffi


core = extension("fixvox._core", ["**/*.c"], ["FV_HOSTED"])

# The tasks alone, with float64 costs, for the reference.
core64 = extension(
    "fixvox._core64",
    [
        *(f"{layer}/*.c" for layer in ("base", "lm", "search", "utterance")),
        *(f"api/{name}.c" for name in ("decoder", "result", "host", "trace_search")),
        "kernels/portable/search.c",
    ],
    ["FV_HOSTED", "FV_FLOAT_COSTS", "FV_PORTABLE_ONLY"],
)
