"""The self-test's sound, and what this machine's core makes of it, as C definitions."""

import textwrap
from collections.abc import Iterable

import numpy as np

from fixvox.audio import Samples, read_blocks
from fixvox.base.bundled import MODELS
from fixvox.core.decoder import IntegerDecoder
from fixvox.core.native import Image, lib
from fixvox.core.stages import Stages
from fixvox.export import c_source
from fixvox.export.device_image import DeviceImage

# A spoken word, reduced to a few pitch periods that are each repeated: it takes little flash.
_PERIODS, _PERIOD_SECONDS, _REPEATS = 16, 0.008, 6
_SPEECH_SECONDS = (0.2, 0.95)


def known_answers(device: DeviceImage) -> str:
    rate = device.frontend.sample_rate
    clip = read_blocks(MODELS / "samples/command.wav", rate).samples()
    starts = np.linspace(*_SPEECH_SECONDS, _PERIODS) * rate
    periods = clip[starts.astype(int)[:, None] + np.arange(round(_PERIOD_SECONDS * rate))]
    sound = np.tile(periods, _REPEATS).ravel()
    answers = _decoded(device.image, sound) if device.decodes else _cepstra(device.image, sound)
    return (
        f"enum {{ PERIOD = {periods.shape[1]}, REPEATS = {_REPEATS}, SAMPLES = {len(sound)} }};\n"
        + _array("int16_t periods", periods.ravel())
        + answers
    )


def _array(declaration: str, values: Iterable[object]) -> str:
    rows = textwrap.fill(", ".join(map(str, values)), 96)
    return f"static const {declaration}[] = {{\n{textwrap.indent(rows, '    ')}\n}};\n"


def _cepstra(image: Image, sound: Samples) -> str:
    return _array("int32_t answers", Stages(image).cepstra(sound).sum(axis=1))


def _decoded(image: Image, sound: Samples) -> str:
    """In each task. The self-test likewise passes over results without words, but for the score of
    the last: the sound need not be a word of the task."""
    decoder = IntegerDecoder(image, ())
    frame_rate, numbers, texts = decoder.sample_rate / decoder.frame_shift, list[float](), []
    for task in range(lib.fv_task_count(decoder.state)):
        decoder.reset(0, task=task)
        decoder.wake()
        results = decoder.feed(sound) + decoder.flush()
        for result in results:
            words = (result.best or result).words
            numbers += [result.score, result.confidence * lib.FV_CERTAIN, len(words)] * bool(words)
            for word in words:
                times = word.start * frame_rate, word.end * frame_rate
                numbers += [*times, word.confidence * lib.FV_CERTAIN]
                texts.append(word.text)
        numbers.append(results[-1].score)
    spelling = c_source.string("".join(texts).encode())
    return (
        _array("int32_t answers", map(round, numbers))
        + f"static const char spelling[] = {spelling};\n"
    )
