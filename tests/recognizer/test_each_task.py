"""Each task on synthesised speech, through the public interface, with nothing from outside.

Times are held against where the clip is loud, and never against an earlier run.
"""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
import soxr

import fixvox
from tests.support.c_build import ROOT
from tests.support.clips import (
    CLIPS,
    RATE,
    SAID,
    SOUNDS,
    hear,
    loud_span,
    noise,
    one_after_another,
    words_of,
)

TELEPHONE_RATE = 8000
GRAMMARS = ROOT / "models/grammars"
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


@cache
def recognizer(task, plan="default"):
    return fixvox.Recognizer(plan=plan, **TASKS[task])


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
        ("dictation", "default"),
    ],
)
def test_noise_gives_no_words(task, plan, live):
    heard = {
        name: words_of(hear(recognizer(task, plan), np.concatenate([noise(1), s, noise(1)]), live))
        for name, s in SOUNDS.items()
    }
    assert heard == {name: [] for name in SOUNDS}
