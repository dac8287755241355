"""The only importer of the C extension: verified images, and stages opened on them."""

import mmap
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from fixvox import _core
from fixvox._core import ffi, lib
from fixvox.errors import FixvoxError, ImageError

__all__ = ["Image", "Placed", "Stage", "available_isas", "check", "ffi", "float_core", "lib"]

EXTENSION = Path(_core.__file__)

_ISAS = {
    "portable": lib.FV_ISA_PORTABLE,
    "avx2": lib.FV_ISA_AVX2,
    "avx512": lib.FV_ISA_AVX512,
    "neon": lib.FV_ISA_NEON,
}
_CAUSES = {
    lib.FV_ERROR_IMAGE: "not a fixvox image, or cut short or inconsistent",
    lib.FV_ERROR_CHECKSUM: "the image is damaged: its checksum does not match",
    lib.FV_ERROR_VERSION: "the image has a format version that this fixvox does not know",
    lib.FV_ERROR_BYTE_ORDER: "images are little-endian, and this CPU is not",
    lib.FV_ERROR_UNSUPPORTED: "the image needs code that this build leaves out",
}


def check(status: int, name: str = "image") -> int:
    if status < 0:
        raise ImageError(f"{name}: {_CAUSES.get(status, f'refused with status {status}')}")
    return status


def available_isas() -> list[str]:
    """The kernel sets that this CPU runs, slowest first."""
    return [name for name, isa in _ISAS.items() if lib.fv_isa_available(isa)]


def chosen_isa() -> str:
    available = available_isas()
    name = os.environ.get("FIXVOX_ISA", "").lower() or available[-1]
    if name not in available:
        raise FixvoxError(f"FIXVOX_ISA={name}: this machine runs {', '.join(available)}")
    return name


def float_core() -> Any:
    """The search once more, with float64 costs: a module with `ffi` and `lib`."""
    from fixvox import _core64  # type: ignore[attr-defined]

    return _core64


def _pages(size: int) -> mmap.mmap:
    """Aligned memory that is not shared with a forked child."""
    return mmap.mmap(-1, max(size, 1), access=mmap.ACCESS_COPY)


class Image:
    """A verified image. Any number of stages and threads may share it.

    With `base`, it is an overlay: sections that it lacks are taken from that image.
    """

    def __init__(
        self,
        data: bytes | bytearray | mmap.mmap,
        name: str = "image",
        *,
        base: "Image | None" = None,
        core: Any = _core,
    ) -> None:
        self.name, self.size, self.core, self._base = name, len(data), core, base
        if not isinstance(data, mmap.mmap):
            aligned = _pages(self.size)
            aligned.write(data)
            data = aligned
        self.data = data
        self.isa: str = base.isa if base else chosen_isa()
        self._bytes = core.ffi.from_buffer(data)
        self.view = core.ffi.new("fv_image *")
        check(core.lib.fv_image_open(self.view, self._bytes, self.size), name)
        self.view.isa = _ISAS[self.isa]
        if base:
            self.view.overlay, self.view.header = self.view.header, base.view.header

    @cached_property
    def sections(self) -> dict[str, memoryview]:
        """By name, in place."""
        data = memoryview(self.data)
        count = ffi.from_buffer("fv_image_header *", data).sections
        start = ffi.sizeof("fv_image_header")
        entries = ffi.from_buffer("fv_section[]", data[start:])[0:count]
        own = {
            ffi.string(entry.name, 4).decode("latin-1"): data[entry.offset :][: entry.bytes]
            for entry in reversed(list(entries))
        }
        return (self._base.sections if self._base else {}) | dict(reversed(own.items()))


def _arena_for(image: Image, open_in: Callable[[Any], int]) -> Any:
    """Calls a C opener twice, to measure and then to carve. Returns the memory."""
    arena = image.core.ffi.new("fv_arena *")
    check(open_in(arena), image.name)
    memory = image.core.ffi.from_buffer("uint8_t[]", _pages(arena.used))
    check(open_in(image.core.ffi.new("fv_arena *", {"base": memory})), image.name)
    return memory


class Placed:
    """A C object `fv_<name>` that lives in its own arena, as a decoder does. It needs a reset."""

    def __init__(self, name: str, image: Image) -> None:
        self.image = image
        out = image.core.ffi.new(f"fv_{name} **")
        create = getattr(image.core.lib, f"fv_{name}_create")
        self._memory = _arena_for(image, lambda arena: create(out, image.view, arena))
        self.arena_bytes = len(self._memory)
        self.state: Any = out[0]


class Stage:
    """The C stage `fv_<name>`, opened on an image in an arena of its own, and reset."""

    def __init__(self, name: str, image: Image) -> None:
        self.image = image
        self.state: Any = ffi.new(f"fv_{name} *")
        open_stage = getattr(lib, f"fv_{name}_open")
        self._memory = _arena_for(image, lambda arena: open_stage(self.state, image.view, arena))
        self.arena_bytes = len(self._memory)
        self._reset = getattr(lib, f"fv_{name}_reset")
        self.reset()

    def reset(self) -> None:
        self._reset(self.state)
