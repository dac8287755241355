"""fixvox export"""

import math
import os
import re
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.cli.console import emit, say
from fixvox.cli.options import PATH, recognizer_options
from fixvox.export.budget import Budget, fit_budget
from fixvox.export.device_image import DeviceImage, device_image, frontend_device_image
from fixvox.export.firmware import check_name, exported_images, write_firmware
from fixvox.export.parts import code_bytes, stack_bytes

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
@click.option("--name", default="fixvox", help="Names the image, so that several share one core.")
@click.option("--flash", callback=_size, metavar="SIZE", help="Choose a plan that fits, as in 64K.")
@click.option("--ram", callback=_size, metavar="SIZE", help="Likewise, for arena and stack.")
@click.option("--frontend-only", is_flag=True, help="Export only the front end, for its MFCCs.")
@click.option(
    "--overwrite", "--force", is_flag=True, help="Replace files even if they were edited."
)
@recognizer_options()
def command(
    output: Path,
    name: str,
    flash: float,
    ram: float,
    frontend_only: bool,
    overwrite: bool,
    settings: dict[str, Any],
) -> None:
    """Write the core and an image as C source, for firmware."""
    check_name(name)
    budget = Budget(flash, ram)
    choosing = budget != Budget() and "plan" not in settings and not frontend_only
    if choosing and ("model" not in settings or os.path.isdir(settings["model"])):
        device = fit_budget(budget, **settings)
        say(f"chose a plan that fits; to evaluate it, pass --plan {output / name}_plan.toml")
    else:
        device = (
            frontend_device_image(settings.get("model"), settings.get("plan"))
            if frontend_only
            else device_image(fixvox.Recognizer(**settings))
        )
        if not budget.holds(device):
            raise budget.refusal(device, "this plan")
    for kept in write_firmware(device, output, name, overwrite):
        say(f"{output / kept} holds changes of yours, so it was kept; --overwrite replaces it")
    emit(_report(device, output))


def _report(device: DeviceImage, folder: Path) -> str:
    def sizes(image: int, parts: set[str], arena: int) -> str:
        code, stack = code_bytes(parts), stack_bytes(parts)
        return (
            f"flash {_amount(image + code)}: image {image:,} + code {code:,}\n"
            f"RAM   {_amount(arena + stack)}: arena {arena:,} + stack {stack:,}\n"
        )

    text = sizes(device.image.size, set(device.parts), device.arena)
    if len(images := exported_images(folder)) > 1:
        text += f"With one core and taking turns in one arena, {' + '.join(images)} need\n" + sizes(
            sum(image.image_bytes for image in images.values()),
            {part for image in images.values() for part in image.parts},
            max(image.arena_bytes for image in images.values()),
        )
    return text + "Code and stack are estimates for a Cortex-M4 and gcc -O2.\n"


def _amount(size: int) -> str:
    return f"{size:>7,} bytes ({size / 1024:,.1f} KiB)"
