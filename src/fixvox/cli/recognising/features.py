"""fixvox features"""

import re
from pathlib import Path
from typing import Any

import click
import numpy as np

import fixvox
from fixvox.audio import AUDIO_SUFFIXES
from fixvox.base.files import check_replaceable, marked, write_atomically
from fixvox.cli.frontends import chosen_frontend, frontend_options
from fixvox.cli.inputs import source_of
from fixvox.cli.options import PATH, audio_options, overwrite_option, recognizer_options
from fixvox.errors import FixvoxError

# A .npy file has no field for its maker. Ours are known by a header that is padded to a length
# which the format allows, and which NumPy never gives to a plain array.
_NPY_HEADER_BYTES = 310
_NPY_START = np.lib.format.magic(1, 0) + _NPY_HEADER_BYTES.to_bytes(2, "little")
_FRAMES_AT_ONCE = 1024


@click.command("features")
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The .npy file to write.")
@click.option("--integers", is_flag=True, help="Write the core's int16 codes, not floats.")
@overwrite_option
@audio_options
@frontend_options
@recognizer_options("model", "plan")
def command(
    file: Path,
    output: Path,
    integers: bool,
    overwrite: bool,
    rate: int | None,
    channel: int | None,
    frontend: str | None,
    logmel: bool,
    settings: dict[str, Any],
) -> None:
    """Write the cepstra of FILE, before mean removal, or its log-mel spectrum: a row a frame."""
    if output.suffix.lower() in AUDIO_SUFFIXES:
        raise FixvoxError(f"{output}: is named as audio; features go into a .npy file")
    check_replaceable(output, overwrite, marked(re.escape(_NPY_START + b"{'descr': '")))
    if own := chosen_frontend(frontend, logmel, settings):
        features = (own.logmel if logmel else own.mfcc)(source_of(file), rate, channel=channel)
    else:
        features = fixvox.mfcc(source_of(file), sample_rate=rate, channel=channel, **settings)
    values, dtype = features.values, np.dtype(np.int16 if integers else np.float64)
    fields = {"descr": dtype.str, "fortran_order": False, "shape": values.shape}
    with write_atomically(output) as stream:
        stream.write(_NPY_START + repr(fields).ljust(_NPY_HEADER_BYTES - 1).encode() + b"\n")
        for at in range(0, len(values), _FRAMES_AT_ONCE):
            rows = values[at : at + _FRAMES_AT_ONCE]
            stream.write((rows if integers else rows * features.scale).tobytes())
