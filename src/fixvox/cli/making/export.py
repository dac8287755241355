"""fixvox export"""

import math
import os
import re
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.cli.console import emit, say
from fixvox.cli.frontends import chosen_frontend, frontend_options
from fixvox.cli.options import PATH, recognizer_options
from fixvox.export.budget import Budget, fit_budget
from fixvox.export.device_image import (
    DeviceImage,
    device_image,
    frontend_device_image,
    own_device_image,
)
from fixvox.export.firmware import exported_images, write_firmware
from fixvox.export.parts import code_bytes, stack_bytes
from fixvox.export.targets.layouts import LAYOUTS, PLAIN, WEB, Layout
from fixvox.export.targets.web import page_name, write_web
from fixvox.export.templating import check_name
from fixvox.recipe import TASK_KINDS

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}


def _size(_: object, __: object, value: str | None) -> float:
    if value is None:
        return math.inf
    digits = re.sub(r"(?<=\d),(?=\d{3}\b)", "", value.lower())
    if not (match := re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?(?:([km])i?)?b?", digits)):
        raise click.BadParameter("write it in bytes, or as in 64K or 1.5M (K is 1,024)")
    return int(float(match[1]) * _UNITS[match[2] or ""])


@click.command("export")
@click.option("-o", "--output", type=PATH, required=True, help="The folder to write to.")
@click.option(
    "--target",
    type=click.Choice(list(LAYOUTS)),
    default=PLAIN.target,
    show_default=True,
    help="The toolchain to write for.",
)
@click.option("--name", default="fixvox", help="Names the image, so that several share one core.")
@click.option("--flash", callback=_size, metavar="SIZE", help="Choose a plan that fits, as in 64K.")
@click.option("--ram", callback=_size, metavar="SIZE", help="Likewise, for arena and stack.")
@click.option("--frontend-only", is_flag=True, help="Export only the front end, for its MFCCs.")
@click.option(
    "--overwrite", "--force", is_flag=True, help="Replace files even if they were edited."
)
@frontend_options
@recognizer_options()
def command(
    output: Path,
    target: str,
    name: str,
    flash: float,
    ram: float,
    frontend_only: bool,
    overwrite: bool,
    frontend: str | None,
    logmel: bool,
    settings: dict[str, Any],
) -> None:
    """Write the core and an image as C source for firmware, or as WebAssembly."""
    check_name(name)
    layout, budget = LAYOUTS[target], Budget(flash, ram)
    layout.check_folder(output)
    if layout == WEB and budget != Budget():
        raise click.UsageError("--flash and --ram are for firmware; give --target web a --plan")
    compiles = "model" not in settings or os.path.isdir(settings["model"])
    choosing = compiles and "plan" not in settings and not frontend_only
    if own := chosen_frontend(frontend, logmel, settings):
        if not budget.holds(device := own_device_image(own, logmel)):
            raise budget.refusal(device, "this front end")
    elif choosing and budget != Budget():
        device = fit_budget(budget, **settings)
        say(f"chose a plan that fits; to evaluate it, pass --plan {output / name}_plan.toml")
    else:
        if choosing and layout != PLAIN and not _dictates(settings):
            settings["plan"] = "tiny"
            say("chose --plan tiny; --plan default is more accurate, and takes over a megabyte")
        device = (
            frontend_device_image(settings.get("model"), settings.get("plan"))
            if frontend_only
            else device_image(fixvox.Recognizer(**settings))
        )
        if not budget.holds(device):
            raise budget.refusal(device, "this plan")
    if layout == WEB:
        edited, report = write_web(device, output, name, overwrite), _web_report(output, name)
    else:
        edited = write_firmware(device, output, name, overwrite, layout)
        report = _report(device, output, layout)
    for kept in edited:
        say(f"{output / kept} holds changes of yours, so it was kept; --overwrite replaces it")
    emit(report)


def _dictates(settings: dict[str, Any]) -> bool:
    tasks = settings.get("tasks", {"": settings}).values()
    return any(not task.keys() & set(TASK_KINDS) - {"lm"} for task in tasks)


def _web_report(folder: Path, name: str) -> str:
    module, wrapper, page = (
        (folder / file).stat().st_size
        for file in (f"{name}_model.wasm", "fixvox.js", page_name(name))
    )
    return (
        f"download {_amount(module + wrapper + page)}: "
        f"module {module:,} + wrapper {wrapper:,} + page {page:,}\n"
        f"To try it, run `python -m http.server -b 127.0.0.1` in {folder}, "
        f"and open http://127.0.0.1:8000/{page_name(name)}\n"
    )


def _report(device: DeviceImage, folder: Path, layout: Layout) -> str:
    def sizes(image: int, parts: set[str], arena: int) -> str:
        code, stack = code_bytes(parts), stack_bytes(parts)
        return (
            f"flash {_amount(image + code)}: image {image:,} + code {code:,}\n"
            f"RAM   {_amount(arena + stack)}: arena {arena:,} + stack {stack:,}\n"
        )

    text = sizes(device.image.size, set(device.parts), device.arena)
    if len(images := exported_images(folder / layout.headers)) > 1:
        text += f"With one core and taking turns in one arena, {' + '.join(images)} need\n" + sizes(
            sum(image.image_bytes for image in images.values()),
            {part for image in images.values() for part in image.parts},
            max(image.arena_bytes for image in images.values()),
        )
    return text + "Code and stack are estimates for a Cortex-M4 and gcc -O2.\n"


def _amount(size: int) -> str:
    return f"{size:>7,} bytes ({size / 1024:,.1f} KiB)"
