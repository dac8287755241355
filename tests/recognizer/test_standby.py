"""The small plans leave frames out: in a steady background, and by subsampling."""

from functools import cache

import numpy as np
import pytest

import fixvox
from fixvox import reference, tuning
from fixvox.audio import read_blocks
from fixvox.base.bundled import MODELS
from fixvox.core.decoder import IntegerDecoder
from fixvox.core.native import lib, pointer
from fixvox.formats.lists import read_list
from fixvox.lab.frontend_stages import FrontendStages
from fixvox.plan import load_plan
from fixvox.reference.decoder import FloatDecoder
from tests.support.clips import SOUNDS
from tests.support.signals import room_tone

RATE, SHIFT = 16000, 160
PLANS = ["micro", "tiny"]
STOP = read_blocks(MODELS / "samples/command.wav", RATE).samples()


@cache
def commands(plan):
    return fixvox.Recognizer(grammar=MODELS / "grammars/commands.gram", plan=plan, threshold=0)


def streamed(recognizer, samples, chunk=None):
    stream, chunk = recognizer.stream(), chunk or len(samples)
    fed = [r for at in range(0, len(samples), chunk) for r in stream.feed(samples[at : at + chunk])]
    return [*fed, stream.finish()]


def words(recognizer, samples):
    return [word for result in streamed(recognizer, samples) for word in result.words]


def skipped(recognizer, samples):
    """For each frame: it repeats the step before it, and has the lowest presence."""
    decoder = IntegerDecoder(recognizer.image, ())
    rows = np.zeros((len(samples) // SHIFT + 1, lib.fv_frame_values(decoder.state)), np.int16)
    rows = rows[: lib.fv_analyse(decoder.state, pointer(samples), len(samples), pointer(rows))]
    return (rows == np.roll(rows, 2, axis=0)).all(axis=1) & (rows[:, 13] == -lib.FV_PRESENCE_REACH)


def in_a_room(speech, rms, before=2 * RATE, seed=0):
    samples = np.pad(speech.astype(np.int32), (before, RATE))
    return (samples + room_tone(len(samples), rms, seed)).clip(-32768, 32767).astype(np.int16)


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize(("rms", "offset"), [(0, 0), (0.4, 0), (3, 0), (100, 900), (4000, 0)])
def test_a_steady_room_is_skipped_at_any_level_and_gives_no_word(plan, rms, offset):
    samples = room_tone(10 * RATE, rms) + np.int16(offset)
    assert skipped(commands(plan), samples)[100:].mean() > 0.9
    assert words(commands(plan), samples) == []


@pytest.mark.parametrize("plan", ["default", "fast", "tiny,silence=decode"])
def test_other_plans_skip_nothing(plan):
    assert not skipped(commands(plan), room_tone(3 * RATE, 30)).any()


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize(("divisor", "rms"), [(1, 0), (1, 30), (100, 0), (100, 1)])
def test_a_word_keeps_its_start_even_from_a_quiet_speaker(plan, divisor, rms):
    for before in (2 * RATE, 2 * RATE + SHIFT + 7):  # in either frame of a step
        samples = in_a_room(STOP // divisor, rms, before)
        (woken,) = words(commands(plan), samples)
        assert skipped(commands(plan), samples)[100:170].mean() > 0.7
        onset = before + np.flatnonzero(np.abs(STOP) > 0.01 * STOP.max())[0]
        assert woken.text == "stop"
        assert woken.start <= onset / RATE + 0.02
        assert not skipped(commands(plan), samples)[onset // SHIFT - 2 :][:30].any()


@pytest.mark.parametrize("plan", PLANS)
def test_a_new_or_a_drifting_background_is_learnt(plan):
    quiet, loud = room_tone(4 * RATE, 10), room_tone(4 * RATE, 60, seed=1)
    idle = skipped(commands(plan), np.concatenate([quiet, loud, quiet]))
    for change in (400, 800):
        assert not idle[change : change + 4].any()
        assert idle[change + 250 : change + 380].mean() > 0.7  # a false alarm takes 0.2
    rising = np.rint(room_tone(30 * RATE, 1000) * np.geomspace(0.01, 1, 30 * RATE)).astype(np.int16)
    assert 0.2 < skipped(commands(plan), rising)[100:].mean() < 0.9  # by 1.3 dB a second


def test_a_network_is_not_stopped_in_clatter():
    fading = np.exp(-(np.arange(6 * RATE) % (RATE // 2)) / 300)
    clatter = room_tone(6 * RATE, 30) + np.rint(room_tone(6 * RATE, 2000, 1) * fading)
    assert not skipped(commands("tiny"), clatter.astype(np.int16)).any()


def test_a_bang_leaves_the_detector_as_keen_as_before():
    """It stays awake for a while, stands by again, and wakes for a sound at the room's level."""
    for seed in range(5):
        samples = room_tone(6 * RATE, 30, seed).astype(float)
        samples[RATE : 2 * RATE] += room_tone(RATE, 5000) * np.exp(-np.arange(RATE) / 1500)
        samples[5 * RATE :] += np.random.default_rng(seed).normal(0, 15, RATE)
        idle = skipped(commands("tiny"), np.rint(samples).astype(np.int16))
        assert not idle[100:300].any()
        assert idle[420:480].any()
        assert not idle[502:520].any()


@pytest.mark.parametrize("plan", [*PLANS, "default,silence=skip", "micro,subsampling=1"])
def test_chunks_change_no_result_and_no_frame_is_lost(plan):
    samples = np.tile(in_a_room(STOP, 20, RATE + 77), 2)
    whole = streamed(commands(plan), samples)
    assert [word.text for result in whole for word in result.words] == ["stop", "stop"]
    for chunk in (7, SHIFT, 411, 5000):
        assert streamed(commands(plan), samples, chunk) == whole
    for count in (len(samples), len(samples) - SHIFT):
        frames = skipped(commands(plan), samples[:count])
        assert len(frames) == len(skipped(commands("default"), samples[:count]))


def test_a_stored_plan_without_the_keys_analyses_every_frame(tmp_path):
    keys = ("silence", "subsampling", "suppression", "backpointers")
    lines = load_plan("micro").to_toml().splitlines(keepends=True)
    (tmp_path / "old.toml").write_text("".join(line for line in lines if not line.startswith(keys)))
    assert not {"fsby", "vsub"} & commands(tmp_path / "old.toml").image.sections.keys()
    assert {"fsby", "vsub"} <= commands("micro").image.sections.keys()


@pytest.mark.parametrize("plan", ["micro", "micro,suppression=none"])
def test_the_reference_subsamples_as_the_core_does(plan):
    samples = in_a_room(STOP, 30, before=800)
    settings = {"grammar": MODELS / "grammars/commands.gram", "plan": plan}
    exact = reference.Recognizer(**settings)
    listener = FloatDecoder(exact.image, exact.sources, exact.plan).listener
    stages = FrontendStages(commands(plan).image)
    own = stages.unpacked(stages.analyse(samples)).values
    assert np.array_equal(own[0:-1:2], own[1::2])
    assert np.abs(own - listener.analyse(samples).values).mean() < 0.05


@pytest.mark.parametrize("plan", PLANS)
def test_real_commands_are_right_alone_and_after_silence(speech, plan):
    items = read_list(speech / "commands/list.tsv")
    clips = [read_blocks(item.audio, RATE).samples() for item in items]
    rooms = [in_a_room(clip, 5, RATE, seed) for seed, clip in enumerate(clips)]

    def share_right(plan, recordings, threshold=0):
        heard = [words(commands(plan), each) for each in recordings]
        texts = [[word.text for word in own if word.confidence >= threshold] for own in heard]
        return np.mean([own == [item.text] for own, item in zip(texts, items, strict=True)])

    assert share_right(plan, clips) >= 0.85
    assert share_right(plan, clips, tuning.THRESHOLD) >= 0.7
    assert (
        share_right(plan, rooms)
        >= share_right(load_plan(plan).replace(silence="decode"), rooms) - 0.015
    )


@pytest.mark.parametrize("plan", PLANS)
def test_soft_speech_is_not_taken_for_the_loud_sound_before_it(plan):
    samples = np.concatenate([SOUNDS["tune"], in_a_room(STOP // 10, 3, 0)])
    loudest = (len(SOUNDS["tune"]) + np.abs(STOP).argmax()) // SHIFT
    assert not skipped(commands(plan), samples)[loudest - 15 : loudest].any()
