"""fixvox compile"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.base.files import write_atomically
from fixvox.cli.console import say
from fixvox.cli.options import PATH, recognizer_options
from fixvox.compiler.stored import saved_image
from fixvox.core.native import lib
from fixvox.errors import FixvoxError


@click.command("compile")
@click.option("-o", "--output", type=PATH, required=True, help="The .fvx image to write.")
@recognizer_options()
def command(output: Path, settings: dict[str, Any]) -> None:
    """Compile a model, its tasks and a plan into one image, for --model."""
    if _holds_something_else(output):
        raise FixvoxError(f"{output}: exists and is not a fixvox image; name another output")
    if list(settings) == ["model"] and not os.path.isdir(settings["model"]):
        image = saved_image(settings["model"])
        if "meta" not in image.sections:  # taken from firmware, so no Recognizer can open it
            with write_atomically(output) as file:
                file.write(image.data)
            say(f"{output}: {image.size:,} bytes")
            return
    recognizer = fixvox.Recognizer(**settings)
    recognizer.save(output)
    info = recognizer.info()
    say(f"{output}: {info['image_bytes']:,} bytes; a decoder needs {info['arena_bytes']:,} more")


def _holds_something_else(path: Path) -> bool:
    """A slip such as `-o lights.gram` must not cost the user a source file."""
    with suppress(OSError):  # saving names the cause
        if path.suffix.lower() != ".fvx" and path.is_file():
            with path.open("rb") as file:
                return file.read(4) not in (b"", lib.FV_IMAGE_MAGIC.to_bytes(4, "little"))
    return False
