"""fixvox compile"""

import os
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.cli.console import say
from fixvox.cli.options import PATH, overwrite_option, recognizer_options
from fixvox.compiler.stored import save_image, saved_image


@click.command("compile")
@click.option("-o", "--output", type=PATH, required=True, help="The .fvx image to write.")
@click.option("--task-only", is_flag=True, help="Leave out the model, which the device has.")
@overwrite_option
@recognizer_options()
def command(output: Path, task_only: bool, overwrite: bool, settings: dict[str, Any]) -> None:
    """Compile a model, its tasks and a plan into one image, for --model."""
    if not task_only and list(settings) == ["model"] and not os.path.isdir(settings["model"]):
        image = saved_image(settings["model"])
        if "meta" not in image.sections:  # taken from firmware, so no Recognizer can open it
            save_image(image, output, overwrite)
            say(f"{output}: {image.size:,} bytes")
            return
    recognizer = fixvox.Recognizer(**settings)
    if task_only:
        recognizer.save_task(output, overwrite=overwrite)
        arena = recognizer.info()["arena_bytes"]
        say(f"{output}: {output.stat().st_size:,} bytes; its decoder needs at most {arena:,} more")
        return
    recognizer.save(output, overwrite=overwrite)
    info = recognizer.info()
    say(f"{output}: {info['image_bytes']:,} bytes; a decoder needs {info['arena_bytes']:,} more")
