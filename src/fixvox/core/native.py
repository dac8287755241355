"""The only importer of the C extension: verified images, and arenas."""

import mmap
import os
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import _core as integer_core
from fixvox import _core64 as float_core  # type: ignore[attr-defined]
from fixvox._core import ffi, lib
from fixvox.errors import FixvoxError, ImageError

__all__ = [
    "Image",
    "available_isas",
    "carve",
    "check",
    "dtype_of",
    "ffi",
    "float_core",
    "integer_core",
    "lib",
    "pointer",
]

EXTENSION = Path(integer_core.__file__)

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
    lib.FV_ERROR_MODEL: "the task was compiled for another model",
}


def check(status: int, name: str = "image") -> int:
    if status < 0:
        raise ImageError(f"{name}: {_CAUSES.get(status, f'refused with status {status}')}")
    return status


def available_isas() -> list[str]:
    """The kernel sets that this CPU runs, slowest first."""
    return [name for name, isa in _ISAS.items() if lib.fv_cpu_runs(isa)]


def chosen_isa() -> str:
    available = available_isas()
    name = os.environ.get("FIXVOX_ISA", "").lower() or available[-1]
    if name not in available:
        raise FixvoxError(f"FIXVOX_ISA={name}: this machine runs {', '.join(available)}")
    return name


def _pages(size: int) -> mmap.mmap:
    """Aligned memory that is not shared with a forked child."""
    return mmap.mmap(-1, max(size, 1), access=mmap.ACCESS_COPY)


def pointer(values: ArrayLike, c_type: str = "int16") -> Any:
    """To an array's own memory if it is already of that type, and contiguous."""
    return ffi.from_buffer(f"{c_type}_t[]", np.ascontiguousarray(values, c_type))


@cache
def dtype_of(c_type: Any, core: Any = integer_core) -> np.dtype[Any]:
    """NumPy's form of a C number, array or struct, as that core lays it out."""
    kind = core.ffi.typeof(c_type) if isinstance(c_type, str) else c_type
    if kind.kind == "array":
        return np.dtype((dtype_of(kind.item, core), kind.length))
    if kind.kind == "struct":
        fields = [(name, dtype_of(field.type, core)) for name, field in kind.fields]
        return np.dtype(fields, align=True)
    name: str = kind.cname
    return np.dtype(name.removesuffix("_t"))


def section_key(name: str, task: int) -> str:
    """How Python names a section of the model or of the first task, and one of a later task."""
    return f"{name}.{task}" if task else name


def read_sections(data: memoryview) -> dict[str, memoryview]:
    """Of a verified image, in place. As in the core, the first of two with one name counts."""
    count = ffi.from_buffer("fv_image_header *", data).sections
    sections, tasks = dict[str, memoryview](), 0
    for entry in ffi.from_buffer("fv_section[]", data[ffi.sizeof("fv_image_header") :])[0:count]:
        name = ffi.buffer(entry.name)[:].decode("latin-1")
        tasks += name == "task"
        sections.setdefault(
            section_key(name, max(tasks - 1, 0)), data[entry.offset :][: entry.bytes]
        )
    return sections


class Image:
    """A verified image. Any number of decoders and threads may share it.

    `core` is the extension that it was compiled for: the integer one, or `float_core`.
    """

    def __init__(
        self, data: bytes | bytearray | mmap.mmap, name: str = "image", *, core: Any = integer_core
    ) -> None:
        self.name, self.size, self.core = name, len(data), core
        if not isinstance(data, mmap.mmap):
            aligned = _pages(self.size)
            aligned.write(data)
            data = aligned
        self.data, self.address = data, core.ffi.from_buffer(data)
        self.isa = chosen_isa()
        check(core.lib.fv_image_verify(self.address, self.size), name)

    @cached_property
    def sections(self) -> dict[str, memoryview]:
        """By `section_key`."""
        return read_sections(memoryview(self.data))

    def struct(self, key: str, c_type: str) -> Any:
        if len(self.sections.get(key, b"")) != ffi.sizeof(c_type):
            check(lib.FV_ERROR_IMAGE, self.name)
        return ffi.from_buffer(f"{c_type} *", self.sections[key])

    def array(self, key: str, c_type: str) -> NDArray[Any]:
        return np.frombuffer(self.sections[key], dtype_of(c_type, self.core))

    def create(self, name: str) -> tuple[Any, Any]:
        """A C object `fv_<name>`, and the arena that must be kept for it."""
        out = self.core.ffi.new(f"fv_{name} **")
        create, isa = getattr(self.core.lib, f"fv_{name}_create"), _ISAS[self.isa]
        arena = carve(self, lambda memory, size: create(out, memory, size, self.address, isa))
        return out[0], arena


def carve(image: Image, open_in: Callable[[Any, Any], int], spare: Any = b"") -> Any:
    """Calls a C opener twice, to measure and then to carve. Returns the arena, which is `spare` if
    that is large enough."""
    size = image.core.ffi.new("uint64_t *")
    check(open_in(image.core.ffi.NULL, size), image.name)
    arena = spare if len(spare) >= size[0] else image.core.ffi.from_buffer(_pages(size[0]))
    check(open_in(arena, size), image.name)
    return arena
