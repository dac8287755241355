"""Traces stages 1 to 4, and makes the feature vectors that follow them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import Samples
from fixvox.compiler.sources import Sources
from fixvox.core.native import Image, lib
from fixvox.lab.frontend_stages import FrontendStages
from fixvox.lab.tracing.traces import Floats, Series, StageTrace, Trace
from fixvox.plan import Plan
from fixvox.reference import frontend as exact
from fixvox.reference.features import features


class FrontendTrace(NamedTuple):
    stages: Trace
    series: Series
    features: Floats  # the core's, in the model's units
    exact_features: Floats


class FrontendTracer:
    def __init__(self, image: Image, sources: Sources, plan: Plan, feature_steps: Floats) -> None:
        self._stages = FrontendStages(image)
        self._sources, self._plan, self._feature_steps = sources, plan, feature_steps

    def run(self, pcm: Samples, first: int, narrowband: bool, live: bool) -> FrontendTrace:
        """All of a recording, or of a piece of one that starts at frame `first`."""
        stages, model = self._stages, self._sources.model
        settings, band = model.settings, self._sources.mean if narrowband else None
        stages.narrowband = narrowband
        audio = stages.audio(pcm)
        fft = stages.fft(audio.values)
        logspec = stages.logspec(fft.values)
        mfcc = stages.mfcc(logspec.values)

        exact_audio = exact.audio(pcm, settings)
        exact_fft = exact.fft(exact_audio, settings)
        exact_logspec = exact.logspec(exact_fft, settings, band)
        exact_mfcc = exact.mfcc(exact_logspec, settings)

        index = {"frame": first + np.arange(len(mfcc.codes))}
        saturations = stages.saturations(pcm, len(mfcc.codes)).T
        trace = {
            "audio": StageTrace(
                *(audio.codes, audio.values, exact_audio, exact_audio, np.asarray(audio.steps)),
                {"frame": first + np.arange(len(pcm)) // settings.frame_shift},
                np.abs(audio.values - exact_audio) > audio.steps / 2,
            ),
            "fft": StageTrace(
                fft.codes[:, 1:],
                *(_parts(fft.values), _parts(exact_fft), _parts(exact.fft(audio.values, settings))),
                *(fft.steps, index, saturations[lib.FV_STAGE_FFT]),
            ),
            "logspec": StageTrace(
                *(logspec.codes, logspec.values, exact_logspec),
                exact.logspec(fft.values, settings, band),
                *(np.asarray(logspec.steps), index, saturations[lib.FV_STAGE_LOGSPEC]),
            ),
            "mfcc": StageTrace(
                *(mfcc.codes, mfcc.values, exact_mfcc, exact.mfcc(logspec.values, settings)),
                *(mfcc.steps, index, saturations[lib.FV_STAGE_MFCC]),
            ),
        }
        series = {
            "audio": audio.codes[:, None],
            "fft": fft.codes[
                :, 1 :: max(settings.fft_size // 2 // tuning.TRACE_BINS_FOLLOWED, 1), 0
            ],
            "logspec": logspec.codes,
            "mfcc": mfcc.codes,
        }
        vectors = stages.features(mfcc.codes, live) * self._feature_steps
        exact_vectors = features(exact_mfcc, model, live, self._plan, narrowband)
        return FrontendTrace(trace, series, vectors, exact_vectors)


def _parts(spectra: NDArray[Any]) -> Floats:
    """Real and imaginary, without bin 0, which the core does not compute."""
    return np.stack([spectra.real[:, 1:], spectra.imag[:, 1:]], axis=-1)
