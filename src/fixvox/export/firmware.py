"""An export as C source. Images of different names in one folder share its core."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from fixvox.export import c_source
from fixvox.export.answers import known_answers
from fixvox.export.core import core_source, public_header
from fixvox.export.device_image import DeviceImage
from fixvox.export.folder import read_if_present
from fixvox.export.papers import write_with_papers
from fixvox.export.targets.layouts import PLAIN, Layout
from fixvox.export.templating import DEFAULT_NAME, TEMPLATES, check_name, filled, renamed
from fixvox.recipe import C_NAME

_SUMMARY = re.compile(
    rb"_MODEL_BYTES (\d+)\n.*?_MODEL_ARENA_BYTES \(?(\d+).*?_MODEL_PARTS \"([A-Z_ ]*)\"", re.DOTALL
)


@dataclass(frozen=True)
class Exported:
    """One of the images in a folder."""

    image_bytes: int
    arena_bytes: int
    parts: list[str]


def write_firmware(
    device: DeviceImage,
    folder: Path,
    name: str = DEFAULT_NAME,
    overwrite: bool = False,
    layout: Layout = PLAIN,
) -> list[str]:
    """Returns the names of the examples and build files that were left as the user has them."""
    check_name(name)
    layout.check_folder(folder)
    present = exported_images(folder / layout.headers)
    others = [image.parts for other, image in present.items() if other != name]
    kind = "decoder" if device.decodes else "mfcc"
    data = c_source.byte_initialiser(device.image.data[:])
    main = ["selftest_main.h"] * (layout != PLAIN)  # those toolchains link every source together
    selftest = filled(TEMPLATES / f"{kind}_selftest.c", name, known_answers(device), without=main)
    generated = {
        f"{layout.headers}fixvox.h": public_header(),
        f"{layout.headers}{name}_model.h": _model_header(device, name),
        f"{layout.sources}fixvox.c": core_source(set(device.parts).union(*others)),
        f"{layout.sources}{name}_model.c": filled(TEMPLATES / "model.c", name, data),
        f"{layout.sources}{name}_selftest.c": selftest,
    }
    starters = layout.starters(name, kind)
    return write_with_papers(device, folder, name, generated, starters, overwrite)


def exported_images(folder: Path) -> dict[str, Exported]:
    """By name, as their headers describe them."""
    found = {}
    for path in sorted(folder.glob("*_model.h")):
        if match := _SUMMARY.search(read_if_present(path) or b""):
            name = path.name.removesuffix("_model.h")
            found[name] = Exported(int(match[1]), int(match[2]), match[3].decode().split())
    return found


def _model_header(device: DeviceImage, name: str) -> str:
    frontend, wider = device.frontend, f"(SIZE_MAX > 0xFFFFFFFF ? {device.wide_pointer_bytes} : 0)"
    values: dict[str, object] = {
        "BYTES": device.image.size,
        "ARENA_BYTES": f"({device.arena} + {wider})" if device.decodes else device.arena,
        "PARTS": f'"{" ".join(device.parts)}" /* of the core, that it needs */',
        "SAMPLE_RATE": frontend.sample_rate,
        "FRAME_SAMPLES": frontend.frame_shift,
        "CEPSTRA": frontend.cepstra,
        "MFCC_ARENA_BYTES": device.size_for("mfcc"),
    }
    if device.decodes:
        senones = " \\\n    ".join(textwrap.wrap(", ".join(map(str, device.senones)), 92))
        values["ACOUSTIC_ARENA_BYTES"] = device.size_for("acoustic")
        values["SENONES"] = f"/* of the scorer's columns */ \\\n    {{{senones}}}"
    values |= {
        f"TASK_{task.upper()}": n for n, task in enumerate(device.tasks) if C_NAME.fullmatch(task)
    }
    lines = "".join(f"#define FV_MODEL_{key} {value}\n" for key, value in values.items())
    return filled(TEMPLATES / "model.h", name, renamed(lines, name))
