"""Traces stages 1 to 4 and the network, and makes the feature vectors that follow them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.audio import Samples
from fixvox.core.native import Image, lib
from fixvox.lab import tuning
from fixvox.lab.frontend_stages import FrontendStages, StageOutput
from fixvox.lab.tracing.traces import (
    ACTIVATIONS,
    ENHANCED,
    Block,
    Floats,
    Integers,
    StageTrace,
    Trace,
)
from fixvox.reference.frontend import audio as dithered
from fixvox.reference.listener import Frames, Listener, enhanced
from fixvox.reference.scorer import Wanted


class Heard(NamedTuple):
    """For each frame."""

    own: Frames  # the core's features, in the reference's units
    exact: Frames
    wanted: Wanted  # by the core
    scores: NDArray[np.uint16]  # as the integer search takes them

    def rows(self, chosen: slice) -> "Heard":
        frames = self.own.rows(chosen), self.exact.rows(chosen)
        return Heard(*frames, self.wanted[chosen], self.scores[chosen])


class FrontendTracer:
    def __init__(self, image: Image, exact: Listener, feature_steps: Floats) -> None:
        self._stages, self._exact, self._feature_steps = FrontendStages(image), exact, feature_steps

    def run(self, pcm: Samples, first: int, narrowband: bool, live: bool) -> tuple[Block, Heard]:
        """All of a recording, or of a piece of one that starts at frame `first`."""
        stages, exact, settings = self._stages, self._exact, self._exact.settings
        stages.narrowband = narrowband
        audio = stages.audio(pcm)
        fft = stages.fft(audio.values)
        logspec = cleaned = stages.logspec(fft.values)
        analysed = stages.analyse(pcm)

        exact_audio = dithered(pcm, settings)
        exact_fft = exact.spectra(exact_audio)
        exact_logspec = exact.logspec(exact_fft, narrowband)
        exact_cepstra = exact.from_spectra(exact_fft, narrowband)

        frames = first + np.arange(len(analysed))
        trace = {
            "audio": audio_trace(audio, exact_audio, first, settings.frame_shift),
            "fft": fft_trace(fft, exact_fft, exact.spectra(audio.values), frames),
            "logspec": traced(
                logspec, exact_logspec, exact.logspec(fft.values, narrowband), frames
            ),
        }
        if exact.network:
            cleaned = stages.enhanced(logspec.values)
            whole, local = (
                enhanced(exact.network, each) for each in (exact_logspec, logspec.values)
            )
            trace[ENHANCED] = traced(cleaned, whole.values, local.values, frames)
            step = lib.FV_MAX_ACTIVATION + 1 - stages.top_activation
            top, codes = stages.top_activation // step, stages.embeddings(analysed) // step
            output = StageOutput(codes, 1 / top, (codes == top).sum(axis=1))
            each_frame = traced(output, whole.embeddings, local.embeddings, frames)
            trace[ACTIVATIONS] = each_frame.rows((frames - first) % exact.step == 0)
        mfcc = stages.mfcc(cleaned.values)
        exact_mfcc = exact_cepstra.values if exact.network else exact.mfcc(exact_logspec)
        trace["mfcc"] = traced(mfcc, exact_mfcc, exact.mfcc(cleaned.values), frames)

        presence, features, scores = stages.listen(analysed, live, scored=True)
        assert scores is not None
        own = stages.unpacked(analysed)._replace(
            values=features * self._feature_steps, presence=presence.astype(np.int64)
        )
        exact_features = exact.listen(exact_cepstra, live, narrowband)
        return as_block(trace), Heard(own, exact_features, stages.wanted(analysed), scores)


def traced(output: StageOutput, reference: Floats, local: Floats, frames: Integers) -> StageTrace:
    steps, index = np.asarray(output.steps), {"frame": frames}
    return StageTrace(
        output.codes, output.values, reference, local, steps, index, output.saturations
    )


def audio_trace(audio: StageOutput, exact: Floats, first: int, frame_shift: int) -> StageTrace:
    clipped = replace(audio, saturations=np.abs(audio.values - exact) > audio.steps / 2)
    return traced(clipped, exact, exact, first + np.arange(len(exact)) // frame_shift)


def fft_trace(
    fft: StageOutput, reference: NDArray[Any], local: NDArray[Any], frames: Integers
) -> StageTrace:
    """Real and imaginary parts, without bin 0, which the core does not compute."""
    values, reference, local = (
        np.stack([each.real[:, 1:], each.imag[:, 1:]], axis=-1)
        for each in (fft.values, reference, local)
    )
    index = {"frame": frames}
    return StageTrace(fft.codes[:, 1:], values, reference, local, fft.steps, index, fft.saturations)


def as_block(trace: Trace) -> Block:
    """Of the front end's stages, which all have their codes in order of time."""
    series = {name: stage.codes for name, stage in trace.items()}
    step = max((series["fft"].shape[1] + 1) // tuning.TRACE_BINS_FOLLOWED, 1)
    few = {"audio": series["audio"][:, None], "fft": series["fft"][:, ::step, 0]}
    return Block(trace, series | few)
