"""One model with several tasks, and a stream that changes between them."""

import pickle

import numpy as np
import pytest
import soundfile

import fixvox
from fixvox import lab
from fixvox.base.bundled import MODELS
from fixvox.formats.lists import Item
from fixvox.lab.sweep import sweep

CLIPS = {p.stem: soundfile.read(p, dtype="int16")[0] for p in MODELS.glob("samples/*.wav")}
PAUSE = np.random.default_rng(0).integers(-30, 30, 24000, np.int16)
TASKS = {
    "wake": {"keywords": ["smart mirror"]},
    "commands": {"grammar": MODELS / "grammars/commands.gram"},
}
PAUSES = {"closed": 0.34}  # leaves time to change task between a command and its end


def said(*names):
    return np.concatenate([part for name in names for part in (CLIPS[name], PAUSE)])


def heard(recognizer, *steps):
    """The accepted words, after each step in turn: audio, or the name of a task."""
    stream, results = recognizer.stream(), []
    for step in steps:
        if isinstance(step, str):
            stream.select_task(step)
        else:
            results += stream.feed(step)
    return [word for result in [*results, stream.finish()] for word in result.words]


def texts(words):
    return " ".join(word.text for word in words)


@pytest.fixture(scope="module")
def both():
    return fixvox.Recognizer(tasks=TASKS, pauses=PAUSES)


def test_each_task_hears_only_its_own_words_and_the_clock_runs_on(both):
    first, second = said("command", "wake"), said("wake", "command")
    wake, stop = heard(both, first, "commands", second)
    assert texts([wake, stop]) == "smart mirror stop"
    unbroken = heard(both, "commands", first, second)[-1]
    assert (stop.start, stop.end) == pytest.approx((unbroken.start, unbroken.end), abs=0.03)
    assert stop.start > len(np.r_[first, said("wake")]) / 16000


@pytest.mark.parametrize("plan", ["default", "tiny"])
def test_the_microphone_and_the_speaker_are_remembered(plan):
    recognizer = fixvox.Recognizer(tasks=TASKS, plan=plan, threshold=0)
    before, command = said("sentence", "order", "wake"), said("command")
    switched = heard(recognizer, before, "commands", command)[-1]
    unbroken = heard(recognizer, "commands", before, command)[-1]
    (fresh,) = heard(recognizer, "commands", command)
    assert switched.text == fresh.text == "stop"
    assert switched == unbroken
    assert switched.confidence != fresh.confidence


@pytest.mark.parametrize("task", ["wake", "talk"])
def test_a_change_at_any_frame_of_the_networks_step_and_batch_gives_the_same(task):
    recognizer = fixvox.Recognizer(
        tasks={"commands": TASKS["commands"], "talk": {}} if task == "talk" else TASKS
    )
    audio = np.r_[PAUSE, said("command")]
    found = [
        heard(recognizer, task, audio[:at], "commands", audio[at:])
        for at in range(16000, 16000 + 9 * 160, 160)
    ]
    assert {(word.text, word.start, word.end) for (word,) in found} == {
        ("stop", word.start, word.end) for word in heard(recognizer, "commands", audio)
    }


def test_dictation_beside_a_grammar():
    recognizer = fixvox.Recognizer(tasks={"commands": TASKS["commands"], "talk": {}})
    words = heard(
        recognizer, said("command"), "talk", said("sentence"), "commands", said("command")
    )
    assert texts(words) == "stop we will see you in the morning stop"
    first, last = words[0], words[-1]
    assert last.end - first.end == pytest.approx(len(said("command", "sentence")) / 16000, abs=0.03)


def test_the_utterance_under_way_is_dropped(both):
    stream = both.stream()
    stream.select_task("commands")
    chunks = iter(np.array_split(said("command"), 200))
    while stream.partial.text != "stop":
        assert stream.feed(next(chunks)) == []
    stream.select_task("wake")
    assert stream.partial.words == stream.feed(PAUSE) == stream.finish().words == []


def test_a_stream_leaves_the_recognizers_task_alone(both):
    expected = both.decode(CLIPS["wake"], 16000)
    heard(both, "commands", PAUSE)
    assert expected.text == "smart mirror"
    assert both.decode(CLIPS["wake"], 16000) == expected


def test_a_refused_change_harms_nothing(both):
    stream = both.stream()
    early = stream.feed(CLIPS["wake"][:9000])
    for name in ("sleep", 1, None):
        with pytest.raises(fixvox.FixvoxError, match="its tasks are wake, commands"):
            stream.select_task(name)
    results = [*early, *stream.feed(said("wake")[9000:]), stream.finish()]
    assert [word for result in results for word in result.words] == heard(both, said("wake"))
    with pytest.raises(fixvox.FixvoxError, match="finished"):
        stream.select_task("commands")


def test_the_reference_changes_task_at_the_same_frame(both):
    """The first command is dropped by the change, and the wake word is found only just before."""
    steps = said("wake"), "commands", CLIPS["command"][:20500], "commands", PAUSE, said("command")
    exact, rounded = (
        heard(fixvox.reference.Recognizer(tasks=TASKS, pauses=PAUSES), *steps),
        heard(both, *steps),
    )
    assert texts(exact) == texts(rounded) == "smart mirror stop"
    assert [word.end for word in exact] == pytest.approx([word.end for word in rounded], abs=0.03)


def test_the_selected_task_is_saved_and_pickled(tmp_path):
    chosen = fixvox.Recognizer(tasks=TASKS, select="commands")
    chosen.save(tmp_path / "both.fvx")
    expected = chosen.decode(CLIPS["command"], 16000)
    assert expected.text == "stop"
    for copy in (
        fixvox.Recognizer(model=tmp_path / "both.fvx"),
        pickle.loads(pickle.dumps(chosen)),
    ):
        assert copy.decode(CLIPS["command"], 16000) == expected
        assert texts(heard(copy, "wake", said("wake"))) == "smart mirror"


def test_the_laboratory_takes_one_task():
    items = [Item(MODELS / "samples/command.wav", text="stop")]
    with pytest.raises(fixvox.FixvoxError, match="one task at a time"):
        lab.bits(items, tasks=TASKS)
    with pytest.raises(fixvox.FixvoxError, match="one task at a time"):
        sweep(items, {"mfcc": [8]}, tasks=TASKS)
