"""A WebAssembly module that holds the core and an image, its wrapper, and a page."""

from pathlib import Path

from fixvox import tuning
from fixvox.errors import FixvoxError
from fixvox.export.core import core_source, public_header
from fixvox.export.device_image import DeviceImage
from fixvox.export.papers import write_with_papers
from fixvox.export.targets.layouts import WEB
from fixvox.export.templating import DEFAULT_NAME, check_name, filled
from fixvox.export.wasm import compiled_module, custom_section

_FILES = Path(__file__).parent / WEB.target


def page_name(name: str) -> str:
    return "index.html" if name == DEFAULT_NAME else f"{name}_page.html"


def write_web(
    device: DeviceImage, folder: Path, name: str = DEFAULT_NAME, overwrite: bool = False
) -> list[str]:
    """Returns the names of the files that were left as the user has them."""
    check_name(name)
    WEB.check_folder(folder)
    if not device.decodes:
        raise FixvoxError("--target web exports a recogniser, not a front end alone")
    sources = {
        "fixvox.h": public_header(),
        "fixvox.c": core_source(device.parts),
        "glue.c": filled(_FILES / "glue.c", None, str(tuning.NARROWBAND_BELOW_HZ)),
    }
    image = custom_section("image", device.image.data[:])
    generated: dict[str, str | bytes] = {
        f"{name}_model.wasm": compiled_module(sources, "glue.c") + image,
        **{file: filled(_FILES / file, None) for file in ("fixvox.js", "fixvox.d.ts")},
    }
    starters = {
        page_name(name): filled(_FILES / "index.html", name),
        "package.json": filled(_FILES / "package.json", None),
    }
    return write_with_papers(device, folder, name, generated, starters, overwrite)
