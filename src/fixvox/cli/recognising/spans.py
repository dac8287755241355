"""fixvox spans"""

from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.cli.console import Failures, emit, one_line
from fixvox.cli.inputs import all_recordings, source_of
from fixvox.cli.options import PATH, audio_options, recognizer_options
from fixvox.compiler.stored import model_image


@click.command("spans")
@click.argument("files", nargs=-1, required=True, type=PATH)
@audio_options
@recognizer_options("model", "plan")
def command(
    files: tuple[Path, ...], rate: int | None, channel: int | None, settings: dict[str, Any]
) -> None:
    """Print when speech starts and ends in audio files, folders of them, or standard input (-)."""
    model_image(settings.get("model"), settings.get("plan"))  # a fault in these is told once
    failures = Failures()
    paths = all_recordings(files, failures)
    several = len(files) > 1 or paths != list(files)
    for path in paths:
        with failures:
            spans = fixvox.speech_spans(source_of(path), rate, channel=channel, **settings)
            name = f"{one_line(str(path))}\t" if several else ""
            emit("".join(f"{name}{start:.3f}\t{end:.3f}\n" for start, end in spans))
    if failures.count:
        raise SystemExit(1)
