"""fixvox's integer cepstra beside CMSIS-DSP's arm_mfcc_q15, each against its own float version.

    python tools/bench/frontend/compare_cmsis.py MODEL_FOLDER LIST.tsv

Both get the model's sample rate, frame shift, FFT size, filter range and number of cepstra.
"""

from pathlib import Path

import click
import cmsisdsp
import numpy as np
from cmsisdsp import datatype
from cmsisdsp import mfcc as design
from numpy.typing import NDArray

from fixvox import Plan
from fixvox.audio import read_blocks
from fixvox.compiler.frontend.cepstra import compile_frontend
from fixvox.compiler.image import pack
from fixvox.core.native import Image
from fixvox.core.stages import Stages
from fixvox.formats.lists import read_list
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.formats.sphinx.acoustic_model import AcousticModel, FeatureSettings
from fixvox.reference import frontend as reference

Floats = NDArray[np.float64]
Pair = tuple[Floats, Floats]
"""The float and the integer cepstra of one recording."""

GAINS_DB = [0, -10, -20, -30, -40]
Q15_OUTPUT_STEP = 2.0**-7


def cmsis_cepstra(pcm: NDArray[np.int16], settings: FeatureSettings, kind: str) -> Floats:
    """`kind` is "f32" or "q15"."""
    size, dtype = settings.fft_size, getattr(datatype, kind.upper())
    lengths, positions, weights = design.melFilterMatrix(
        dtype, settings.lower_hz, settings.upper_hz, settings.filters, settings.sample_rate, size
    )
    dct = design.dctMatrix(dtype, settings.cepstra, settings.filters)
    window = datatype.convert(np.hamming(size), dtype)
    instance = getattr(cmsisdsp, f"arm_mfcc_instance_{kind}")()
    getattr(cmsisdsp, f"arm_mfcc_init_{kind}")(
        instance, size, settings.filters, settings.cepstra, dct, positions, lengths, weights, window
    )
    frames = np.lib.stride_tricks.sliding_window_view(pcm, size)[:: settings.frame_shift]
    if kind == "f32":
        scratch = np.zeros(2 * size, np.float32)
        return np.array([cmsisdsp.arm_mfcc_f32(instance, x / 2**15, scratch) for x in frames])
    words = np.zeros(2 * size, np.int32)
    codes = [cmsisdsp.arm_mfcc_q15(instance, x.copy(), words)[1] for x in frames]
    return np.array(codes) * Q15_OUTPUT_STEP


def snr_db(pairs: list[Pair]) -> float:
    """Over all recordings, with each one's cepstral mean removed from both versions."""
    signal = sum(len(exact) * exact.var(axis=0).sum() for exact, _ in pairs)
    noise = sum(len(exact) * (integer - exact).var(axis=0).sum() for exact, integer in pairs)
    return float(10 * np.log10(signal / noise))


def compare(model: AcousticModel, recordings: list[NDArray[np.int16]]) -> tuple[float, float]:
    """The SNR of fixvox and of CMSIS-DSP."""
    settings = model.settings
    frontend = Stages(Image(pack(compile_frontend(model, Plan()).sections)))
    ours = [
        (reference.cepstra(x, settings), frontend.cepstra(x) * frontend.steps) for x in recordings
    ]
    theirs = [
        (cmsis_cepstra(x, settings, "f32"), cmsis_cepstra(x, settings, "q15")) for x in recordings
    ]
    return snr_db(ours), snr_db(theirs)


@click.command(help=__doc__)
@click.argument("model_folder", type=click.Path(exists=True, path_type=Path))
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=8, show_default=True, help="Take one recording in this many.")
def main(model_folder: Path, recordings: Path, every: int) -> None:
    model = read_acoustic_model(model_folder)
    items = read_list(recordings)[::every]
    audio = [read_blocks(item.audio, model.settings.sample_rate).samples() for item in items]
    click.echo("level dB  fixvox  CMSIS-DSP  lead")
    for gain in GAINS_DB:
        ours, theirs = compare(model, [np.round(x * 10 ** (gain / 20)).astype("i2") for x in audio])
        click.echo(f"{gain:8d}  {ours:6.1f}  {theirs:9.1f}  {ours - theirs:4.1f}")


if __name__ == "__main__":
    main()
