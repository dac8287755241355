"""fixvox features"""

from pathlib import Path
from typing import Any

import click
import numpy as np

import fixvox
from fixvox.audio import AUDIO_SUFFIXES
from fixvox.base.files import write_atomically
from fixvox.cli.inputs import source_of
from fixvox.cli.options import PATH, audio_options, recognizer_options
from fixvox.errors import FixvoxError


@click.command("features")
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The .npy file to write.")
@click.option("--integers", is_flag=True, help="Write the core's int16 codes, not floats.")
@audio_options
@recognizer_options("model", "plan")
def command(
    file: Path,
    output: Path,
    integers: bool,
    rate: int | None,
    channel: int | None,
    settings: dict[str, Any],
) -> None:
    """Write the cepstra of FILE, before mean removal, with a row for each frame."""
    if output.suffix.lower() in AUDIO_SUFFIXES:
        raise FixvoxError(f"{output}: is named as audio; cepstra go into a .npy file")
    cepstra = fixvox.mfcc(source_of(file), sample_rate=rate, channel=channel, **settings)
    with write_atomically(output) as stream:
        np.save(stream, cepstra.values if integers else cepstra.to_float())
