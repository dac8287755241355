"""The whole C core as one file, with the parts that no image needs switched off."""

import re
from collections.abc import Collection
from pathlib import Path

from fixvox.base.bundled import CSRC
from fixvox.export.c_source import with_includes
from fixvox.export.parts import PARTS

_FRONT_END = (
    *("base/*.c", "api/stages.c", "kernels/*/frontend.c", "kernels/*/wide.c"),
    "csrc/frontend/*.c",
)
_HOSTS_ONLY = ("*/host*.c", "api/trace*.c")
_PROTOTYPE = re.compile(r"^(?!static|typedef|extern)\w[\w *]*\bfv_\w+\([^;{]*\);", re.MULTILINE)
_OPENING = """\
/* The whole fixvox core. It leaves out the parts that the images in this folder do not use, and
 * refuses an image that needs one. -DFV_KEEP_<PART> or -DFV_KEEP_ALL puts them back. */
#include "fixvox.h"

#ifndef FV_KEEP_ALL
{omissions}#endif
#define FV_OMIT_PORTABLE 1

/* Flash is what a Cortex-M lacks, and these passes add 700 bytes and no speed. -DFV_FAST leaves the
 * choice to your own -O. */
#if defined(__OPTIMIZE__) && defined(__ARM_ARCH_PROFILE) && !defined(__clang__) && !defined(FV_FAST)
#if __ARM_ARCH_PROFILE == 'M'
#pragma GCC optimize("Os", "no-tree-loop-optimize", "no-move-loop-invariants")
#pragma GCC optimize("no-forward-propagate", "no-caller-saves", "no-schedule-insns2")
#endif
#endif

/* Only fixvox.h is visible outside, so the compiler can inline or drop the rest. */
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Wunused-function"
#define FV_INTERNAL static
#else
#define FV_INTERNAL
#endif
"""


def public_header() -> str:
    return (CSRC / "include/fixvox.h").read_text("utf-8")


def core_source(needed: Collection[str]) -> str:
    sources = sorted(CSRC.rglob("*.c"), key=Path.as_posix)
    sources = [path for path in sources if not any(map(path.match, _HOSTS_ONLY))]
    front = [path for path in sources if any(map(path.match, _FRONT_END))]
    seen = {"fixvox.h"}
    body = [_piece(path, seen) for path in front]
    body += ["\n#ifndef FV_OMIT_DECODER\n"]
    body += [_piece(path, seen) for path in sources if path not in front]
    body += ["#endif\n"]
    omissions = "".join(
        f"#ifndef FV_KEEP_{part}\n#define FV_OMIT_{part} 1\n#endif\n"
        for part in PARTS
        if part not in needed
    )
    return _OPENING.format(omissions=omissions) + "".join(body)


def _piece(path: Path, seen: set[str]) -> str:
    text = with_includes(path, CSRC, seen)
    text = _PROTOTYPE.sub(r"FV_INTERNAL \g<0>", text)
    return f"\n/* ======== {path.relative_to(CSRC).as_posix()} ======== */\n{text}"
