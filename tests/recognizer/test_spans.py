"""The VAD alone, and the cuts that it places in long audio."""

import io

import numpy as np
import pytest
import soundfile
import soxr

import fixvox
from fixvox import tuning
from tests.support.clips import CLIPS, RATE, SAID, SOUNDS, loud_span, noise, one_after_another

PLANS = pytest.mark.parametrize("plan", ["default", "tiny", "network=none"])
AUDIO, LOUD = one_after_another("sentence", "command", "order")
SLACK = 0.25  # seconds


def near(spans, slack=SLACK):
    return pytest.approx(np.array(spans), abs=slack)


@PLANS
@pytest.mark.parametrize("rate", [RATE, 8000, 44100])
def test_each_sentence_is_a_span_at_any_rate(plan, rate):
    spans = fixvox.speech_spans(soxr.resample(AUDIO, RATE, rate), rate, plan=plan)
    assert np.array(spans) == near(LOUD)


def test_a_path_a_file_object_a_channel_and_an_image_give_the_same(tmp_path):
    soundfile.write(mono := tmp_path / "a.flac", AUDIO, RATE)
    soundfile.write(stereo := tmp_path / "b.wav", np.c_[0 * AUDIO, AUDIO], RATE)
    fixvox.Recognizer(phrases=["stop"]).save(image := tmp_path / "a.fvx")
    spans = fixvox.speech_spans(AUDIO, RATE)
    assert fixvox.speech_spans(mono) == fixvox.speech_spans(io.BytesIO(mono.read_bytes())) == spans
    assert [fixvox.speech_spans(stereo, channel=n) for n in (0, 1)] == [[], spans]
    assert fixvox.speech_spans(mono, model=image) == spans


@PLANS
@pytest.mark.parametrize("count", [0, 1, 409, 3 * RATE])
@pytest.mark.parametrize("level", [0, 30, 3000])
def test_silence_and_steady_noise_have_none(plan, count, level):
    assert fixvox.speech_spans(noise(count / RATE, level), RATE, plan=plan) == []


@pytest.mark.parametrize("sound", SOUNDS)
def test_the_network_takes_no_other_sound_for_speech(sound):
    assert fixvox.speech_spans(np.r_[noise(1), SOUNDS[sound], noise(1)], RATE) == []


@PLANS
def test_blocks_leave_no_seam(plan, monkeypatch):
    audio = np.tile(AUDIO, 3)
    whole = fixvox.speech_spans(audio, RATE, plan=plan)
    monkeypatch.setattr(tuning, "SPAN_BLOCK_SECONDS", 5)
    assert len(whole) == 9
    assert np.array(fixvox.speech_spans(audio, RATE, plan=plan)) == near(whole, 0.12)


def test_speech_at_either_end_stays_within_the_audio():
    audio = CLIPS["order"][RATE // 2 : 2 * RATE]
    assert np.array(fixvox.speech_spans(audio, RATE)) == near([(0, 1.5)], 0.1)
    assert fixvox.speech_spans(audio, RATE)[-1][1] <= 1.5


@pytest.mark.parametrize("plan", ["default", "tiny"])
def test_long_audio_is_cut_in_pauses_though_they_are_louder_than_the_speech(plan):
    parts = [CLIPS["order"], noise(0.6, 6000), CLIPS["sentence"], SOUNDS["tune"][: RATE // 2]] * 8
    audio = np.concatenate(parts) // 2
    audio += noise(len(audio) / RATE + 1, 100)[: len(audio)]
    recognizer, done = fixvox.Recognizer(phrases=[SAID["order"], SAID["sentence"]], plan=plan), []
    recognizer.threshold = 0
    words = recognizer.decode(audio, RATE, progress=done.append).words
    assert " ".join(w.text for w in words) == " ".join([SAID["order"], SAID["sentence"]] * 8)
    starts = np.cumsum([0, *map(len, parts)])[:-1:2] / RATE
    loud = starts[:, None] + [loud_span("order"), loud_span("sentence")] * 8
    assert len(done) > 3
    assert [cut for cut in done if ((loud[:, 0] < cut) & (cut < loud[:, 1])).any()] == []
