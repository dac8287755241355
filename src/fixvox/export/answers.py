"""The self-test's sound, and what this machine's core makes of it, as C definitions."""

import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from fixvox.audio import Samples, read_blocks
from fixvox.base.bundled import MODELS
from fixvox.core.frontend import Frontend, pointer
from fixvox.core.native import Image, Placed, check, ffi, lib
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
    return _array("int32_t answers", Frontend(image).cepstra(sound).sum(axis=1))


def _decoded(image: Image, sound: Samples) -> str:
    numbers, texts = [], []
    result, word = ffi.new("fv_result *"), ffi.new("fv_word *")
    decoder = Placed("decoder", image)
    for _ in _results(decoder, sound):
        lib.fv_get_result(decoder.state, result)
        numbers += [result.score, result.confidence, result.words]
        for index in range(result.words):
            lib.fv_get_word(decoder.state, index, word)
            numbers += [word.start, word.end, word.confidence]
            texts.append(ffi.string(word.text))
    spelling = c_source.string(b"".join(texts))
    return _array("int32_t answers", numbers) + f"static const char spelling[] = {spelling};\n"


def _results(decoder: Placed, sound: Samples) -> Iterator[None]:
    """Pauses wherever a result is ready."""
    state, used = decoder.state, ffi.new("size_t *")
    lib.fv_reset(state)
    lib.fv_set_threshold(state, 0)
    while check(lib.fv_feed(state, pointer(sound), len(sound), used)) == lib.FV_EVENT:
        sound = sound[used[0] :]
        yield
    while check(lib.fv_finish(state)) == lib.FV_EVENT:
        yield
    yield
