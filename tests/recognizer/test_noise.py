"""Real speech in noise that no network was trained on."""

import numpy as np
import pytest

import fixvox
from fixvox.audio import read_blocks
from fixvox.evaluation import Condition, run_list, score
from fixvox.formats.lists import read_list


@pytest.fixture(scope="module")
def noises(speech):
    return speech.parent / "noise/test"


def figure(rec, path, condition, every, live=False):
    items = read_list(path)[::every]
    run = run_list(rec, items, live=live, condition=condition)
    return next(iter(score(rec.task, items, run).values())).value


@pytest.mark.parametrize("live", [False, True], ids=["whole", "live"])
@pytest.mark.parametrize(("plan", "least"), [("default", 88), ("tiny", 78)])
def test_orders_in_a_kitchen(speech, noises, plan, least, live):
    rec = fixvox.Recognizer(grammar=speech / "orders/orders.gram", plan=plan)
    kitchen = Condition(noises / "kitchen.flac", 12)
    assert figure(rec, speech / "orders/list.tsv", kitchen, 1, live) >= least


def test_dictation_in_noise_and_in_a_room(speech, noises):
    rec, path = fixvox.Recognizer(), speech / "read-test/list.tsv"
    assert figure(rec, path, Condition(noises / "music.opus", 15), 4) <= 30
    assert figure(rec, path, Condition(room=0.5), 4) <= 37


def test_music_is_not_dictation(noises):
    music = read_blocks(noises / "music.opus", 16000).samples()[: 80 * 16000]
    rec = fixvox.Recognizer()
    assert sum(bool(rec.decode(clip, 16000).words) for clip in np.array_split(music, 20)) <= 1
