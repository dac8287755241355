"""The synthesised clips, sounds that are not speech, and two ways to hear them."""

import numpy as np
import soundfile

from tests.support.c_build import ROOT

RATE = 16000
CLIPS = {
    path.stem: soundfile.read(path, dtype="int16")[0]
    for path in [*ROOT.glob("models/samples/*.wav"), *ROOT.glob("tests/recognizer/clips/*.flac")]
}
SAID = {
    "sentence": "we will see you in the morning",
    "command": "stop",
    "order": "i'd like a medium coffee with soy milk",
    "wake": "smart mirror",
    "dim": "set the bedroom lights to forty five percent",
    "go": "go left",
    "turn": "turn right now",
}


def hear(rec, audio, live, rate=RATE):
    """The results that hold speech, accepted or not. Live audio comes 0.1 s at a time."""
    if live:
        stream, step = rec.stream(rate), rate // 10
        results = [
            r for at in range(0, len(audio), step) for r in stream.feed(audio[at : at + step])
        ]
        results.append(stream.finish())
    else:
        results = [rec.decode(audio, rate)]
    return [result for result in results if result.words or result.rejected]


def words_of(results):
    return [word for result in results for word in result.words]


def noise(seconds, level=30):
    return np.random.default_rng(1).normal(0, level, int(seconds * RATE)).astype(np.int16)


def loud_span(name):
    """The first and the last second at which the clip is well above its noise."""
    loud = np.flatnonzero(np.abs(CLIPS[name]) > 300)
    return np.array([loud[0], loud[-1]]) / RATE


def one_after_another(*names):
    """The clips, with a pause after each, and when each is loud."""
    parts = [np.append(CLIPS[name], noise(1)) for name in names]
    starts = np.cumsum([0, *map(len, parts[:-1])]) / RATE
    return np.concatenate(parts), [at + loud_span(n) for at, n in zip(starts, names, strict=True)]


def _tone(hertz, seconds, level, harmonics=(1,)):
    phases = 2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE
    return sum(level / n * np.sin(n * phases) for n in harmonics)


def _tune():
    """Plucked notes of a quarter of a second."""
    fading = np.exp(-np.arange(RATE // 4) / 2000)
    notes = (0, 4, 7, 12, 9, 5, 7, 2, 4, 0)
    return np.concatenate(
        [fading * _tone(262 * 2 ** (n / 12), 0.25, 9000, (1, 2, 3)) for n in notes]
    )


SOUNDS = {
    name: sound.astype(np.int16)
    for name, sound in {
        "hiss": noise(1, 3000),
        "burst": noise(0.3, 5000),
        "hum": _tone(50, 1, 2000, (1, 2, 3, 5)),
        "clicks": np.where(np.arange(RATE) % 4000 < 8, 20000, noise(1)),
        "pop": np.repeat([32000, -32000], 40),
        "beep": _tone(1000, 0.3, 20000),
        "tune": _tune(),
    }.items()
}
