"""Each task on synthesised speech, through the public interface, with nothing from outside.

Times are held against where the clip is loud, and never against an earlier run.
"""

from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import fixvox
from tests.support.c_build import ROOT

RATE, TELEPHONE_RATE = 16000, 8000
GRAMMARS = ROOT / "models/grammars"
CLIPS = {
    path.stem: soundfile.read(path, dtype="int16")[0]
    for path in [*ROOT.glob("models/samples/*.wav"), *Path(__file__).parent.glob("clips/*.flac")]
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
TASKS = {
    "dictation": {},
    "phrases": {"phrases": ["stop", "start", "go left", "go right", "turn right now", "turn back"]},
    "jsgf": {"grammar": GRAMMARS / "lights.gram"},
    "fsg": {"grammar": GRAMMARS / "robot.fsg"},
    "keywords": {"keywords": GRAMMARS / "wake.kws"},
}
SLOTS = {"jsgf": {"room": "bedroom", "level": "forty five"}}
SLACK = 0.15  # seconds: a word's first or last sound may be too soft to count as loud
LONGEST_GAP = 0.2  # between words; a telephone's band leaves so little of an n that it seems one

MODES = pytest.mark.parametrize("live", [False, True], ids=["whole", "live"])
PLANS = pytest.mark.parametrize("plan", ["default", "tiny"])
NOISE_BECOMES_WORDS = pytest.mark.xfail(
    reason="dictation takes hiss, hum and clicks for short words",
    raises=AssertionError,
    strict=True,
)


@cache
def recognizer(task, plan="default"):
    return fixvox.Recognizer(plan=plan, **TASKS[task])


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


def assert_timed(words, span):
    """In order, with no overlap and no pause, from where the speech starts to where it ends."""
    assert [words[0].start, words[-1].end] == pytest.approx(span, abs=SLACK)
    assert all(0 <= after.start - before.end < LONGEST_GAP for before, after in pairwise(words))
    assert all(0.05 < (word.end - word.start) / len(word.text.split()) < 0.8 for word in words)


def assert_heard(results, task, clip):
    (result,) = results
    assert (result.text, result.slots, result.rejected) == (SAID[clip], SLOTS.get(task, {}), False)
    assert_timed(result.words, loud_span(clip))


@MODES
@pytest.mark.parametrize("plan", ["default", "fast"])
def test_dictation(plan, live):
    results = hear(recognizer("dictation", plan), CLIPS["sentence"], live)
    assert_heard(results, "dictation", "sentence")


@MODES
@PLANS
@pytest.mark.parametrize(
    ("task", "clip"),
    [
        ("phrases", "command"),
        ("phrases", "go"),
        ("phrases", "turn"),
        ("jsgf", "dim"),
        ("fsg", "go"),
        ("fsg", "turn"),
        ("keywords", "wake"),
    ],
)
def test_phrases_grammars_and_keywords(task, clip, plan, live):
    assert_heard(hear(recognizer(task, plan), CLIPS[clip], live), task, clip)


@PLANS
def test_a_stream_gives_each_command_its_own_result_and_time(plan):
    names = ["turn", "command", "go"]
    audio, spans = one_after_another(*names)
    results = hear(recognizer("phrases", plan), audio, live=True)
    assert [result.text for result in results] == [SAID[name] for name in names]
    for result, span in zip(results, spans, strict=True):
        assert_timed(result.words, span)


@MODES
@PLANS
def test_a_keyword_is_found_among_other_speech(plan, live):
    audio, spans = one_after_another("order", "wake", "dim")
    words = words_of(hear(recognizer("keywords", plan), audio, live))
    assert [word.text for word in words] == ["smart mirror"]
    assert_timed(words, spans[1])


@MODES
@PLANS
@pytest.mark.parametrize("clip", ["go", "turn"])
def test_telephone_audio(clip, plan, live):
    audio = soxr.resample(CLIPS[clip], RATE, TELEPHONE_RATE)
    assert_heard(hear(recognizer("fsg", plan), audio, live, TELEPHONE_RATE), "fsg", clip)


@MODES
@PLANS
def test_telephone_audio_fills_the_slots(plan, live):
    """The band holds too little of an s to tell "lights" from "light"."""
    audio = soxr.resample(CLIPS["dim"], RATE, TELEPHONE_RATE)
    (result,) = hear(recognizer("jsgf", plan), audio, live, TELEPHONE_RATE)
    assert result.slots == SLOTS["jsgf"]
    assert_timed(result.words, loud_span("dim"))


@pytest.mark.parametrize("rate", [RATE, TELEPHONE_RATE])
def test_alignment(rate):
    names = ["order", "turn", "sentence"]
    audio, spans = one_after_another(*names)
    text = " ".join(SAID[name] for name in names)
    result = recognizer("phrases").align(soxr.resample(audio, RATE, rate), text, rate)
    assert (result.text, list(result.mismatches)) == (text, [])
    words = iter(result.words)
    for name, span in zip(names, spans, strict=True):
        assert_timed([next(words) for _ in SAID[name].split()], span)
    assert [phone.text for phone in result.words[8].phones] == ["T", "ER", "N"]


def test_alignment_locates_speech_that_the_text_lacks():
    audio, spans = one_after_another("order", "dim", "sentence")
    with pytest.warns(fixvox.FixvoxWarning, match="after word 8, 'milk'"):
        result = recognizer("phrases").align(audio, f"{SAID['order']} {SAID['sentence']}", RATE)
    (mismatch,) = result.mismatches
    assert [mismatch.start, mismatch.end] == pytest.approx(spans[1], abs=2 * SLACK)
    assert_timed(result.words[:8], spans[0])
    assert_timed(result.words[8:], spans[2])


@MODES
@PLANS
@pytest.mark.parametrize("task", ["phrases", "jsgf", "fsg"])
@pytest.mark.parametrize("clip", ["sentence", "order", "wake"])
def test_other_words_are_rejected(clip, task, plan, live):
    results = hear(recognizer(task, plan), CLIPS[clip], live)
    assert {(r.text, len(r.slots), r.rejected) for r in results} == {("", 0, True)}


@MODES
@pytest.mark.parametrize(
    ("task", "plan"),
    [
        *product(["phrases", "jsgf", "fsg", "keywords"], ["default", "tiny"]),
        pytest.param("dictation", "default", marks=NOISE_BECOMES_WORDS),
    ],
)
def test_noise_gives_no_words(task, plan, live):
    seconds = np.arange(RATE) / RATE
    hum = sum(2000 / n * np.sin(2 * np.pi * 50 * n * seconds) for n in (1, 2, 3, 5))
    sounds = {
        "hiss": noise(1, 3000),
        "burst": noise(0.3, 5000),
        "hum": hum.astype(np.int16),
        "clicks": np.where(np.arange(RATE) % 4000 < 8, 20000, noise(1)).astype(np.int16),
    }
    heard = {
        name: words_of(hear(recognizer(task, plan), np.concatenate([noise(1), s, noise(1)]), live))
        for name, s in sounds.items()
    }
    assert heard == {name: [] for name in sounds}
