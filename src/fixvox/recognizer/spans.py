"""The VAD alone."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import Audio, AudioSource, Samples, read_blocks
from fixvox.compiler.image import pack
from fixvox.compiler.stored import model_image
from fixvox.core.native import Image, dtype_of
from fixvox.core.stages import Stages
from fixvox.plan import PlanSource
from fixvox.recipe import PathLike


def speech_spans(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    model: PathLike | None = None,
    plan: PlanSource = None,
) -> list[tuple[float, float]]:
    """The start and the end of each stretch of speech in a file or an array, in seconds."""
    stages = Stages(_unsuppressed(model_image(model, plan)))
    rate, shift = stages.parameters.sample_rate, stages.parameters.frame_shift
    audio = read_blocks(source, rate, sample_rate=sample_rate, channel=channel)
    speech = np.concatenate([[False], *_speech(stages, audio), [False]])
    spans: list[tuple[float, float]] = []
    for start, end in (np.flatnonzero(np.diff(speech)).reshape(-1, 2) * shift / rate).tolist():
        if spans and start - spans[-1][1] < tuning.SPAN_GAP_SECONDS:
            start = spans.pop()[0]
        spans.append((start, end))
    return [(start, end) for start, end in spans if end - start >= tuning.SPAN_LEAST_SECONDS]


def _unsuppressed(image: Image) -> Image:
    """Without a network, speech is found by its energy. Noise suppression makes that of steady
    noise sink for a second after each sound, which would pass for more speech."""
    if "epar" in image.sections:
        return image
    sections = {key: np.array(data) for key, data in image.sections.items() if key[0] == "f"}
    sections["fpar"].view(dtype_of("fv_frontend_parameters"))["remove_noise"] = 0
    return Image(pack(sections), image.name)


def _speech(stages: Stages, audio: Audio) -> Iterator[NDArray[np.bool_]]:
    """For each frame, a block at a time. Each is heard with some of the audio on either side."""
    shift = stages.parameters.frame_shift
    block = tuning.SPAN_BLOCK_SECONDS * audio.rate // shift
    overlap = tuning.SPAN_OVERLAP_SECONDS * audio.rate // shift
    held: Samples = np.empty(0, np.int16)
    first = 0
    for samples in audio:
        held = np.concatenate([held, samples])
        while len(held) >= (block + overlap) * shift:
            yield stages.presence(held[: (block + overlap) * shift])[first:block] > 0
            held, first = held[(block - overlap) * shift :], overlap
    yield stages.presence(held)[first:] > 0
