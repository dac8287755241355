"""What comes before speech, or lies under it, does not spoil it."""

from functools import cache

import numpy as np
import pytest
import soxr

import fixvox
from tests.support.clips import CLIPS, RATE, SAID, SOUNDS, hear, noise, words_of

pytestmark = pytest.mark.parametrize("live", [False, True], ids=["whole", "live"])

COMMANDS = ["stop", "start", "go left", "go right", "turn right now", "turn back"]
TASKS = pytest.mark.parametrize(
    ("task", "clip"), [("dictation", "sentence"), ("default", "go"), ("tiny", "turn")]
)


@cache
def recognizer(task):
    """Dictation, or commands under a plan."""
    if task == "dictation":
        return fixvox.Recognizer()
    return fixvox.Recognizer(phrases=COMMANDS, plan=task)


def text_of(task, audio, live, rate=RATE):
    return " ".join(word.text for word in words_of(hear(recognizer(task), audio, live, rate)))


def with_peak(clip, peak):
    return np.rint(CLIPS[clip] * (peak / np.abs(CLIPS[clip]).max())).astype(np.int16)


@TASKS
@pytest.mark.parametrize("sound", ["pop", "beep", "tune"])
def test_a_loud_sound_before_soft_speech(task, clip, sound, live):
    audio = np.concatenate([noise(0.2, 3), SOUNDS[sound], noise(0.2, 3), with_peak(clip, 2000)])
    assert text_of(task, audio, live) == SAID[clip]


@TASKS
@pytest.mark.parametrize("offset", [3000, -20000])
def test_a_dc_offset_under_soft_speech(task, clip, offset, live):
    assert text_of(task, with_peak(clip, 1000) + offset, live) == SAID[clip]


@TASKS
def test_soft_speech_after_loud(task, clip, live):
    audio = np.concatenate([with_peak(clip, 32000), noise(1, 2), with_peak(clip, 600)])
    assert text_of(task, audio, live) == f"{SAID[clip]} {SAID[clip]}"


@TASKS
def test_telephone_audio_saved_at_a_higher_rate(task, clip, live):
    telephone = soxr.resample(CLIPS[clip], RATE, 8000)
    saved = soxr.resample(telephone, 8000, RATE)
    assert text_of(task, saved, live) == text_of(task, telephone, live, 8000) != ""
