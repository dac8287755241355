"""Each stage of a front end of one's own in the core, beside the same stage in float64."""

from typing import Any

import numpy as np

from fixvox.audio import Samples
from fixvox.core.native import lib, pointer
from fixvox.frontend.extractor import Extractor
from fixvox.lab import tuning
from fixvox.lab.frontend_stages import FrontendStages
from fixvox.lab.tracing.frontend import real_parts
from fixvox.lab.tracing.traces import Floats, Series, StageTrace, Trace
from fixvox.reference import frontend as reference


def trace(extractor: Extractor, pcm: Samples) -> tuple[Trace, Series]:
    """Of some samples, which are taken for a whole recording."""
    settings, compiled, stages = (
        extractor.settings,
        extractor.compiled,
        FrontendStages(extractor.image),
    )
    audio, exact_audio = stages.audio(pcm), reference.audio(pcm, settings)
    exact_fft, local_fft = (reference.fft(each, settings) for each in (exact_audio, audio.values))
    parts, steps, logs, counts = _spectra(extractor, stages, audio.values, len(exact_fft))
    spectra = (parts * steps).view(np.complex128)[..., 0]
    extractor.clip(logs)
    log_values = (logs.astype(np.float64) + compiled.log_zero) * compiled.log_step

    def exact_logs(spectra: Any, samples: Floats) -> Floats:
        bands = reference.below_peak(reference.logspec(spectra, settings), settings)
        return np.hstack([bands, reference.log_energy(samples, settings)])[:, : extractor.bands]

    def traced(codes: Any, values: Floats, steps: Any, saturations: Any, *exact: Any) -> StageTrace:
        index = {"frame": np.arange(len(codes))}
        return StageTrace(codes, values, exact[0], exact[1], np.asarray(steps), index, saturations)

    whole_logs, local_logs = exact_logs(exact_fft, exact_audio), exact_logs(spectra, audio.values)
    clipped = np.abs(audio.values - exact_audio) > audio.steps / 2
    found = {
        "audio": traced(audio.codes, audio.values, audio.steps, clipped, exact_audio, exact_audio),
        "fft": traced(
            parts[:, 1:],
            real_parts(spectra),
            steps,
            counts[0],
            real_parts(exact_fft),
            real_parts(local_fft),
        ),
        "logspec": traced(logs, log_values, compiled.log_step, counts[1], whole_logs, local_logs),
    }
    if extractor.cepstral:
        cepstra = np.empty((len(logs), settings.cepstra), np.int16)
        lib.fv_trace_dct(stages.state, pointer(logs), len(logs), pointer(cepstra))
        clamped = np.array([lib.fv_trace_saturated(stages.state, lib.FV_STAGE_MFCC)])
        exact = (reference.mfcc(each, settings) for each in (whole_logs, log_values))
        found["mfcc"] = traced(cepstra, cepstra * compiled.steps, compiled.steps, clamped, *exact)
    followed = parts[:, 1 :: max(settings.bins // tuning.TRACE_BINS_FOLLOWED, 1), 0]
    series = {name: stage.codes for name, stage in found.items()}
    return found, series | {"audio": audio.codes[:, None], "fft": followed}


def _spectra(
    extractor: Extractor, stages: FrontendStages, samples: Floats, frames: int
) -> tuple[Any, Floats, Any, Any]:
    """The FFT's codes and steps, the log spectrum's codes, and the saturations of each."""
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
    return parts, 2**exponents, logs, np.diff(counts)
