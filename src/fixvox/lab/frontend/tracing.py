"""Each stage of a front end of one's own in the core, beside the same stage in float64."""

from typing import Any

import numpy as np

from fixvox.audio import Samples
from fixvox.core.native import lib, pointer
from fixvox.frontend.extractor import Extractor
from fixvox.lab.frontend_stages import FrontendStages, StageOutput, log_scale
from fixvox.lab.tracing.frontend import as_block, audio_trace, fft_trace, traced
from fixvox.lab.tracing.traces import Block, Floats
from fixvox.reference import frontend as reference


def trace(extractor: Extractor, pcm: Samples) -> Block:
    """Of some samples, which are taken for a whole recording."""
    settings, compiled = extractor.settings, extractor.compiled
    stages = FrontendStages(extractor.image)
    audio, exact_audio = stages.audio(pcm), reference.audio(pcm, settings)
    exact_fft, local_fft = (reference.fft(each, settings) for each in (exact_audio, audio.values))
    frames = np.arange(len(exact_fft))
    fft, logs = _spectra(extractor, stages, audio.values, len(frames))

    def exact_logs(spectra: Any, samples: Floats) -> Floats:
        bands = reference.below_peak(reference.logspec(spectra, settings), settings)
        return np.hstack([bands, reference.log_energy(samples, settings)])[:, : extractor.bands]

    whole_logs = exact_logs(exact_fft, exact_audio)
    found = {
        "audio": audio_trace(audio, exact_audio, 0, settings.frame_shift),
        "fft": fft_trace(fft, exact_fft, local_fft, frames),
        "logspec": traced(logs, whole_logs, exact_logs(fft.values, audio.values), frames),
    }
    if extractor.cepstral:
        cepstra = np.empty((len(frames), settings.cepstra), np.int16)
        lib.fv_trace_dct(stages.state, pointer(logs.codes), len(frames), pointer(cepstra))
        clamped = np.array([lib.fv_trace_saturated(stages.state, lib.FV_STAGE_MFCC)])
        whole, local = (reference.mfcc(each, settings) for each in (whole_logs, logs.values))
        found["mfcc"] = traced(StageOutput(cepstra, compiled.steps, clamped), whole, local, frames)
    return as_block(found)


def _spectra(
    extractor: Extractor, stages: FrontendStages, samples: Floats, frames: int
) -> tuple[StageOutput, StageOutput]:
    """Stages 2 and 3."""
    settings = extractor.settings
    pcm = np.append(0, reference.extended(samples, settings)).astype(np.int16)
    parts = np.empty((frames, settings.bins, 2), np.int32)
    logs, exponents = np.empty((frames, extractor.bands), np.int16), np.empty((frames, 1, 1))
    counts = np.zeros((2, frames + 1), np.int64)
    stages.reset()
    for frame in range(frames):
        held = pcm[frame * settings.frame_shift :][: 1 + settings.frame_length]
        exponents[frame] = lib.fv_trace_spectrum(
            *(stages.state, pointer(held), len(held)),
            *(pointer(parts[frame], "int32"), pointer(logs[frame])),
        )
        for row, stage in enumerate((lib.FV_STAGE_FFT, lib.FV_STAGE_LOGSPEC)):
            counts[row, frame + 1] = lib.fv_trace_saturated(stages.state, stage)
    extractor.clip(logs)
    (in_fft, in_logs), (step, offset) = np.diff(counts), log_scale(extractor.image)
    return StageOutput(parts, 2**exponents, in_fft), StageOutput(logs, step, in_logs, offset)
