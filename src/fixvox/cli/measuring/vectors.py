"""fixvox vectors"""

import re
from pathlib import Path
from typing import Any

import click

from fixvox.cli.console import say
from fixvox.cli.inputs import source_of
from fixvox.cli.options import ONE_TASK, PATH, audio_options, overwrite_option, recognizer_options
from fixvox.lab import write_vectors


def _frames(_: object, __: object, value: str | None) -> range | None:
    if value is None:
        return None
    span = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:\.\.\s*([0-9]{1,9})\s*)?", value)
    if not span or not (frames := range(int(span[1]), int(span[2] or span[1]) + 1)):
        raise click.BadParameter("write it as in --frames 40..49")
    return frames


@click.command("vectors")
@click.argument("clip", metavar="FILE", type=PATH)
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", required=True, help="Folder for the files."
)
@click.option(
    "--frames",
    callback=_frames,
    metavar="FIRST..LAST",
    help="For stages 5 to 11; by default, some around the loudest.",
)
@overwrite_option
@audio_options
@recognizer_options(*ONE_TASK)
def command(
    clip: Path, output: Path, rate: int | None, settings: dict[str, Any], **options: Any
) -> None:
    """Write each stage's inputs, tables and outputs for $readmemh."""
    manifest = write_vectors(source_of(clip), output, rate, **options, **settings)
    parameters = manifest["parameters"]
    message = f"wrote {len(manifest['files'])} files and {output / 'manifest.json'}"
    if count := parameters.get("chosen_count"):
        first = parameters["first_chosen"]
        message += f"; stages 5 to 11 cover frames {first} to {first + count - 1}"
    say(message)
