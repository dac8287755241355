"""The same speech gives the same words, however it was stored."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import fixvox

SAMPLES = Path(__file__).parents[2] / "models/samples"
SPEECH, RATE = soundfile.read(SAMPLES / "sentence.wav")
SAID = (SAMPLES / "sentence.txt").read_text().strip()


@pytest.fixture(scope="module")
def recognizer():
    return fixvox.Recognizer()


@pytest.mark.parametrize(
    ("name", "samples", "rate", "subtype"),
    [
        ("96k.flac", soxr.resample(SPEECH, RATE, 96000), 96000, "PCM_24"),
        ("44k.mp3", soxr.resample(SPEECH, RATE, 44100), 44100, None),
        ("inverted.wav", np.outer(SPEECH, [1, -1]), RATE, None),
        ("quiet.wav", SPEECH / 31.6, RATE, "FLOAT"),
        ("offset.wav", SPEECH + 0.1, RATE, None),
        ("padded.wav", np.pad(SPEECH, 5 * RATE), RATE, None),
        ("ulaw.wav", SPEECH, RATE, "ULAW"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_words_stay_the_same(recognizer, tmp_path, name, samples, rate, subtype):
    soundfile.write(tmp_path / name, samples, rate, subtype)
    assert recognizer.decode(tmp_path / name).text == SAID


def test_no_word_is_lost_doubled_or_moved_at_a_cut():
    recognizer = fixvox.Recognizer(phrases=[SAID], threshold=0)
    once = recognizer.decode(SPEECH, RATE).words
    period = np.concatenate([SPEECH, SPEECH[: RATE // 4], SPEECH[: RATE // 4]])
    result = recognizer.decode(np.tile(period, 40), RATE)
    assert result.text == " ".join([SAID] * 40)
    expected = [word.start + n * len(period) / RATE for n in range(40) for word in once]
    assert [word.start for word in result.words] == pytest.approx(expected, abs=0.06)
    assert recognizer.decode(np.tile(period, 40), RATE, jobs=2) == result
