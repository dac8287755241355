"""Wake then command, each keyword's own threshold, and the pauses that end an utterance."""

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import fixvox
from fixvox.cli import main
from fixvox.evaluation import decode_source
from fixvox.formats.lists import read_list
from tests.support.clips import CLIPS, RATE, SAID, hear, loud_span, noise
from tests.support.synthetic_model import arpa_text

WAKE = ["smart mirror"]
TASKS = {
    "phrases": ({"phrases": ["go left", "go right", "left"]}, "go"),
    "grammar": ({"grammar": fixvox.Grammar.parse("public <a> = [go] (left | right);")}, "go"),
    "dictation": ({}, "sentence"),
}


def trimmed(name):
    start, end = loud_span(name)
    return CLIPS[name][round(start * RATE) : round(end * RATE)]


def talk(*parts):
    """Names of clips without their own pauses, and seconds of quiet."""
    sounds = [trimmed(part) if isinstance(part, str) else noise(part) for part in parts]
    return np.concatenate([noise(0.3), *sounds, noise(1.5)])


def texts(rec, audio):
    return [result.text for result in hear(rec, audio, live=True) if result.words]


@pytest.fixture(scope="module")
def rec():
    return fixvox.Recognizer(wake=WAKE, phrases=["go left", "stop"], timeout=2)


@pytest.fixture(scope="module")
def few_words(tmp_path_factory):
    """Dictation that compiles at once."""
    words = ["<s>", "</s>", *SAID["sentence"].split(), "go", "left", "stop"]
    path = tmp_path_factory.mktemp("lm") / "few.lm"
    path.write_text(arpa_text({(word,): (-1.1, None) for word in words}))
    return {"lm": path}


@pytest.mark.parametrize("pause", [0, 0.15, 1, 4])
@pytest.mark.parametrize("task", TASKS)
def test_the_command_follows_in_one_breath_or_after_a_pause(task, pause):
    settings, clip = TASKS[task]
    rec, audio = fixvox.Recognizer(wake=WAKE, **settings), talk("wake", pause, clip)
    (result,) = hear(rec, audio, live=True)
    assert (result.wake.text, result.text) == ("smart mirror", SAID[clip])
    start = 0.3 + len(trimmed("wake")) / RATE + pause
    assert result.words[0].start == pytest.approx(start, abs=0.12)
    assert rec.decode(audio, RATE) == result
    assert texts(rec, talk(clip)) == []


@pytest.mark.parametrize("network", ["none", "small", "large"])
def test_no_frame_is_lost_or_heard_twice(network):
    """The command is searched as if its task had been selected all along."""
    settings = {"plan": fixvox.Plan(network=network, senones="all"), "threshold": 0}
    audio = talk("wake", 0.02, "go")
    (woken,) = hear(fixvox.Recognizer(wake=WAKE, phrases=["go left"], **settings), audio, True)
    (plain,) = hear(fixvox.Recognizer(phrases=["smart mirror go left"], **settings), audio, True)
    times = [
        [at for word in own.words[-2:] for at in (word.start, word.end)] for own in (woken, plain)
    ]
    assert times[0] == pytest.approx(times[1], abs=0.041)


def test_each_command_needs_its_own_wake_phrase(rec):
    assert texts(rec, talk("wake", 0.3, "go", 1, "command", 1, "wake", "command")) == [
        "go left",
        "stop",
    ]
    assert texts(rec, talk("wake", "go", 0.2, "wake", "command")) == ["go left", "stop"]


def test_it_sleeps_again_after_the_timeout(rec, few_words):
    assert texts(rec, talk("wake", 1.7, "go")) == ["go left"]
    assert texts(rec, talk("wake", 2.6, "go", 1, "wake", "command")) == ["stop"]
    assert (
        texts(fixvox.Recognizer(wake=WAKE, timeout=1, **few_words), talk("wake", 2, "sentence"))
        == []
    )


def test_rejected_speech_leaves_it_awake_until_then():
    rec = fixvox.Recognizer(wake=WAKE, phrases=["stop"], timeout=6)
    results = hear(rec, talk("wake", 0.3, "sentence", 1.5, "command"), live=True)
    assert (results[0].rejected, results[0].wake.text, results[-1].text) == (True, WAKE[0], "stop")
    assert texts(rec, talk("wake", *[0.3, "sentence"] * 4, 2, "command")) == []


def test_a_stream_says_whether_it_is_awake_and_can_be_woken(rec):
    stream, audio, states = rec.stream(), talk("wake", 0.5, "go"), []
    for at in range(0, len(audio), 800):
        stream.feed(audio[at : at + 800])
        states.append(stream.awake)
        assert "mirror" not in stream.partial.text
    assert [states[0], *np.diff(states).nonzero()[0].astype(bool)] == [False, True, True]
    stream.wake()
    (answer,) = stream.feed(talk("command"))
    assert (answer.text, answer.wake, stream.awake) == ("stop", None, False)
    assert stream.feed(CLIPS["wake"]) == [] and stream.finish().words == []


def test_chunk_sizes_change_nothing(rec):
    audio = talk("wake", "go", 0.2, "wake", 3, "wake", 1, "command")
    found = []
    for size in (77, 1600, len(audio)):
        stream = rec.stream()
        found.append(
            [r for at in range(0, len(audio), size) for r in stream.feed(audio[at : at + size])]
        )
    assert len(found[0]) == 2 and found[0] == found[1] == found[2]


def test_the_threshold_is_the_commands_and_is_saved(tmp_path):
    audio = talk("wake", "go")
    fixvox.Recognizer(wake=WAKE, phrases=["go left"], threshold=1).save(tmp_path / "strict.fvx")
    (result,) = hear(fixvox.Recognizer(model=tmp_path / "strict.fvx"), audio, live=True)
    assert result.best.text == "go left"
    deaf = fixvox.Recognizer(wake={"smart mirror": 1}, phrases=["go left"], threshold=0)
    assert hear(deaf, audio, live=True) == []


def test_real_orders_after_real_wake_phrases(speech):
    orders, calls = (read_list(speech / f"{name}/list.tsv")[::3] for name in ("orders", "wake"))
    grammar, phrases = speech / "orders/orders.gram", ["computer", "jarvis", "smart mirror"]
    plain, woken = (
        fixvox.Recognizer(grammar=grammar),
        fixvox.Recognizer(grammar=grammar, wake=phrases),
    )
    alone = joined = 0
    for order, call in zip(orders, calls, strict=False):
        audio = [fixvox.audio.read_blocks(item.audio, RATE).samples() for item in (call, order)]
        alone += decode_source(plain, audio[1], RATE, True).slots == order.slots
        joined += woken.decode(np.concatenate(audio), RATE).slots == order.slots
        assert not woken.decode(audio[1], RATE).words
    assert joined >= alone - 1 >= 37


def test_each_keyword_has_its_own_threshold():
    audio = talk("wake", 1, "go")

    def found(threshold=None, **own):
        keywords = {"Smart  mirror": own.get("mirror"), "go left": own.get("left")}
        return fixvox.Recognizer(keywords=keywords, threshold=threshold).decode(audio, RATE).text

    assert found() == "Smart mirror go left"
    assert (found(mirror=1), found(left=1)) == ("go left", "Smart mirror")
    assert found(threshold=1, left=0.1) == "go left"


def delay(rec, clip):
    """From the end of the last word to its result."""
    stream, audio = rec.stream(), talk(clip, 3)
    for at in range(0, len(audio), 160):
        for result in stream.feed(audio[at : at + 160]):
            return (at + 160) / RATE - result.words[-1].end
    return None


def test_a_finished_sentence_is_reported_sooner_than_one_that_could_go_on():
    assert delay(fixvox.Recognizer(phrases=["go left"]), "go") < 0.43
    assert 0.6 < delay(fixvox.Recognizer(phrases=["go left", "go left now"]), "go") < 0.93


@pytest.mark.parametrize("task", [None, {"phrases": ["go left", "go left stop", "stop"]}])
@pytest.mark.parametrize("live", [False, True])
def test_the_pause_that_ends_an_utterance_can_be_set(task, live, few_words):
    task = task or few_words

    def count(pause, **settings):
        results = hear(fixvox.Recognizer(**task, **settings), talk("go", pause, "command"), live)
        return sum(len(result.utterances) for result in results)

    assert (count(1.6), count(1.6, pauses=2), count(2.4, pauses=2)) == (2, 1, 2)


def test_each_kind_of_pause_can_be_set():
    assert delay(fixvox.Recognizer(phrases=["go left"], pauses={"closed": 1}), "go") > 0.9
    assert (
        delay(fixvox.Recognizer(phrases=["go left", "go left now"], pauses={"open": 0.4}), "go")
        < 0.6
    )
    audio = talk("go", 3, "command")
    assert texts(fixvox.Recognizer(phrases=["go left stop"]), audio) == []
    assert texts(fixvox.Recognizer(phrases=["go left stop"], pauses={"inside": 4}), audio)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wake": []}, "wake= takes a list"),
        ({"wake": "computer"}, "wake= takes a list"),
        ({"wake": {"computer": 2}}, "threshold of 'computer' must be a number from 0 to 1"),
        ({"timeout": 3}, "timeout is for wake"),
        ({"wake": WAKE, "timeout": 0}, "timeout must be a number from 0.1 to 3600"),
        ({"pauses": "long"}, "pauses must be a number"),
        ({"pauses": {"open": float("nan")}}, "the open pause must be a number from 0.05 to 60"),
        ({"pauses": {"end": 1}}, "pauses are closed, open, inside, not 'end'"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(fixvox.FixvoxError, match=message):
        fixvox.Recognizer(phrases=["stop"], **settings)


@pytest.mark.parametrize("gap", ["=", " = "])
def test_a_file_and_the_command_line_give_keywords_their_thresholds(tmp_path, gap):
    (path := tmp_path / "words.txt").write_text(f"smart mirror{gap}0.9999\ngo left{gap}.1\nstop\n")
    soundfile.write(clip := tmp_path / "talk.wav", talk("wake", 1, "go"), RATE)
    assert fixvox.Recognizer(keywords=path).decode(clip).text == "go left"
    for given in path, f"smart mirror{gap}1,go left":
        outcome = CliRunner().invoke(main, ["decode", str(clip), "--keywords", str(given)])
        assert outcome.stdout == "go left\n"


def test_the_command_line_wakes_and_takes_pauses(tmp_path):
    soundfile.write(clip := tmp_path / "talk.wav", talk("command", 1, "wake", 1.5, "go"), RATE)
    task = "decode", str(clip), "--phrases", "stop,go left", "--wake", "smart mirror"
    for options, text in [(("--pauses", "open=1,closed=0.5"), "go left"), (("--timeout", "1"), "")]:
        assert CliRunner().invoke(main, [*task, *options]).stdout == f"{text}\n"


@pytest.mark.parametrize("gap", [0, 0.4, 1.5])
@pytest.mark.parametrize("dictates", [False, True])
def test_the_phrase_may_be_said_again_and_then_the_time_starts_again(few_words, dictates, gap):
    task = few_words if dictates else {"phrases": ["go left", "stop"]}
    rec = fixvox.Recognizer(wake=WAKE, timeout=2, **task)
    assert texts(rec, talk("wake", gap, "wake", 1.5, "go")) == ["go left"]


def test_a_command_may_hold_the_phrase():
    rec = fixvox.Recognizer(wake=WAKE, phrases=["stop smart mirror go left", "go left"])
    assert texts(rec, talk("wake", 0.3, "command", "wake", "go")) == ["stop smart mirror go left"]


@pytest.mark.parametrize("body", ["<name>", "(go left) {x} | (go left stop) {y}"])
def test_words_that_another_path_goes_on_from_end_as_a_sentence_that_could_go_on(body):
    lists = {"name": ["go left", "go left stop"]} if "<" in body else None
    rec = fixvox.Recognizer(grammar=fixvox.Grammar.parse(f"public <a> = {body};"), lists=lists)
    assert texts(rec, talk("go", 0.4, "command")) == ["go left stop"]
    assert 0.6 < delay(rec, "go") < 0.93
