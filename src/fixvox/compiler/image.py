"""Packs named arrays into the container that csrc/base/image.h reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.core.native import Image, ffi, lib, section_key

Sections = dict[str, NDArray[Any]]
"""Arrays in order, by `section_key`: the model's, then each task's, starting with "task"."""

_LARGE_SECTION = 4096  # from this size, a section starts on a cache line


def c_struct(c_type: str, core: Any = ffi, /, **fields: Any) -> NDArray[np.uint8]:
    """The bytes of one C struct, so that its layout is written in its header alone."""
    return np.frombuffer(core.buffer(core.new(f"{c_type} *", fields)), np.uint8)


FRONT_END = ("fpar", "fwin", "ftwi", "flog", "fmel", "fwgt", "fdct", "frow", "fban", "fbab")


def plain_frontend(image: Image) -> Image:
    """The sections that make plain cepstra, which no network touches."""
    return Image(pack({key: data for key, data in image.sections.items() if key in FRONT_END}))


def text_section(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def as_task(sections: Sections, name: str = "", number: int = 0) -> Sections:
    own = {"task": text_section(name + "\0")} | sections
    return {section_key(key, number): array for key, array in own.items()}


def split_tasks(image: Image) -> tuple[Sections, list[Sections]]:
    """The model's sections and each task's, by their plain names, and in place."""
    parts: list[Sections] = [{}]
    for key, data in image.sections.items():
        parts += [{}] * (key[:4] == "task")
        parts[-1][key[:4]] = np.asarray(data)
    return parts[0], parts[1:]


def pack(sections: Mapping[str, NDArray[Any] | memoryview]) -> bytearray:
    """A whole image: header, directory and data."""
    start = ffi.sizeof("fv_image_header")
    end = start + len(sections) * ffi.sizeof("fv_section")
    entries = []
    for name, array in sections.items():
        end += -end % (64 if array.nbytes >= _LARGE_SECTION else 8)
        entries.append((name[:4].encode("latin-1"), end, array.nbytes))
        end += array.nbytes
    image = bytearray(end + -end % 8)
    view = memoryview(image)
    directory = ffi.buffer(ffi.new("fv_section[]", entries))
    view[start : start + len(directory)] = directory
    for (_, offset, size), array in zip(entries, sections.values(), strict=True):
        view[offset : offset + size] = array.tobytes()
    header = ffi.from_buffer("fv_image_header *", view)
    header[0] = [lib.FV_IMAGE_MAGIC, lib.FV_IMAGE_VERSION, len(image), len(entries)]
    lib.fv_image_seal(header)
    return image
