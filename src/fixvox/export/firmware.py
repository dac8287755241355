"""The files of an export. Images of different names in one folder share its core."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from fixvox.base.bundled import CSRC
from fixvox.errors import FixvoxError
from fixvox.export import c_source
from fixvox.export.answers import known_answers
from fixvox.export.core import core_source, public_header
from fixvox.export.device_image import DeviceImage
from fixvox.export.folder import read_if_present, write_files
from fixvox.plan import Plan, load_plan
from fixvox.recipe import C_NAME

DEFAULT_NAME = "fixvox"

_TEMPLATES = Path(__file__).parent / "templates"
_SUMMARY = re.compile(
    rb"_MODEL_BYTES (\d+)\n.*?_MODEL_ARENA_BYTES (\d+)\n.*?_MODEL_PARTS \"([A-Z_ ]*)\"", re.DOTALL
)


@dataclass(frozen=True)
class Exported:
    """One of the images in a folder."""

    image_bytes: int
    arena_bytes: int
    parts: list[str]


def check_name(name: str) -> None:
    if not C_NAME.fullmatch(name) or name == "fv":
        raise FixvoxError(
            f"the name {name!r} cannot start the names of C files and arrays: use a small letter "
            "and up to 39 more small letters, digits or _, other than fv"
        )


def write_firmware(
    device: DeviceImage, folder: Path, name: str = DEFAULT_NAME, overwrite: bool = False
) -> list[str]:
    """Returns the names of the examples and build files that were left as the user has them."""
    check_name(name)
    others = [image.parts for other, image in exported_images(folder).items() if other != name]
    kind = "decoder" if device.decodes else "mfcc"
    plan, data = f"{name}_plan.toml", c_source.byte_initialiser(device.image.data[:])
    generated = {
        "fixvox.h": public_header(),
        "fixvox.c": core_source(set(device.parts).union(*others)),
        "fixvox_LICENSE.txt": (CSRC / "LICENSE").read_text("utf-8"),
        f"{name}_model.h": _model_header(device, name),
        f"{name}_model.c": _template("model.c", name, data),
        f"{name}_model_LICENSE.txt": device.notice or "The model came with no licence file.\n",
        plan: device.plan.to_toml(),
        f"{name}_selftest.c": _template(f"{kind}_selftest.c", name, known_answers(device)),
    }
    starters = {
        f"{name}_example.c": _template(f"{kind}_example.c", name),
        "Makefile": _template("Makefile", DEFAULT_NAME),
        "CMakeLists.txt": _template("CMakeLists.txt", DEFAULT_NAME),
    }
    if _holds_plan(folder / plan, device.plan):  # perhaps edited, and passed as --plan
        starters[plan] = generated.pop(plan)
    return write_files(folder, generated, starters, overwrite)


def _holds_plan(path: Path, plan: Plan) -> bool:
    try:
        return load_plan(path) == plan
    except FixvoxError:
        return False


def exported_images(folder: Path) -> dict[str, Exported]:
    """By name, as their headers describe them."""
    found = {}
    for path in sorted(folder.glob("*_model.h")):
        if match := _SUMMARY.search(read_if_present(path) or b""):
            name = path.name.removesuffix("_model.h")
            found[name] = Exported(int(match[1]), int(match[2]), match[3].decode().split())
    return found


def _template(file: str, name: str, generated: str = "") -> str:
    """Templates are written for the default name. What is generated is never renamed."""
    text = c_source.with_includes(_TEMPLATES / file, _TEMPLATES, set())
    return _renamed(text, name).replace("/* GENERATED */", generated.rstrip("\n"))


def _renamed(text: str, name: str) -> str:
    if name == DEFAULT_NAME:
        return text
    prefixes = {"fixvox_": f"{name}_", "fv_": f"{name}_", "FV_": f"{name.upper()}_"}
    return re.sub(r"\b(fixvox_|fv_(?=model)|FV_(?=MODEL))", lambda match: prefixes[match[0]], text)


def _model_header(device: DeviceImage, name: str) -> str:
    frontend = device.frontend
    values: dict[str, object] = {
        "BYTES": device.image.size,
        "ARENA_BYTES": device.arena,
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
    return _template("model.h", name, _renamed(lines, name))
