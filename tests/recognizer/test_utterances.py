"""A recording's utterances stay apart, in results, JSON, messages and scores."""

import json

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import fixvox
from fixvox import Result, Word
from fixvox.cli import main
from fixvox.results import merge_results, split_at_pauses
from tests.support.clips import CLIPS, RATE, SAID, hear, noise, one_after_another

GRAMMAR = """#JSGF V1.0; grammar g; public <a> = go (left | right) {side} | turn right now {when}
    | i'd like a (small | large) {size} coffee with (soy | oat) {milk} milk;"""

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture
def options(tmp_path, in_an_empty_folder):
    """Writes two commands around an order of a size that the grammar lacks, and that alone. The
    threshold lies between them."""
    soundfile.write(tmp_path / "all.wav", one_after_another("go", "order", "turn")[0], RATE)
    soundfile.write(tmp_path / "order.wav", CLIPS["order"], RATE)
    (tmp_path / "g.gram").write_text(GRAMMAR)
    go, order, turn = fixvox.Recognizer(grammar="g.gram", threshold=0).decode("all.wav").utterances
    threshold = (order.confidence + min(go.confidence, turn.confidence)) / 2
    return "--grammar", "g.gram", "--threshold", str(threshold)


def run(*arguments, stdin=None):
    outcome = CliRunner().invoke(main, arguments, stdin, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.stderr
    return outcome


def test_slots_are_the_last_accepted_utterances_alone(options):
    result = fixvox.Recognizer(grammar="g.gram", threshold=float(options[-1])).decode("all.wav")
    assert (result.text, result.slots) == ("go left turn right now", {"when": "now"})
    go, order, turn = result.utterances
    assert (go.slots, order.slots, turn.slots) == ({"side": "left"}, {}, {"when": "now"})
    assert (order.rejected, order.doubtful_slot) == (True, "size")
    assert order.doubtful == order.best.doubtful == order.best.words[3]
    assert [each.utterances for each in result.utterances] == [[go], [order], [turn]]


@pytest.mark.parametrize("live", [(), ("--live",)])
def test_json_has_each_utterance(options, live):
    fields = json.loads(run("decode", "all.wav", "-f", "json", *options, *live).stdout)
    go, order, turn = utterances = fields["utterances"]
    assert [(u["text"], u["slots"], u["rejected"]) for u in utterances] == [
        ("go left", {"side": "left"}, False),
        ("", {}, True),
        ("turn right now", {"when": "now"}, False),
    ]
    spans = np.array(one_after_another("go", "order", "turn")[1])
    assert np.array([[u["start"], u["end"]] for u in utterances]) == pytest.approx(spans, abs=0.2)
    assert order["confidence"] < min(go["confidence"], turn["confidence"])
    assert order["doubtful_slot"] == "size"
    assert order["doubtful"]["text"] == order["best"]["slots"]["size"]


@pytest.mark.parametrize("source", [("order.wav",), ("-", "--live")])
def test_the_message_for_rejected_speech_names_the_word_and_its_slot(options, tmp_path, source):
    outcome = run(
        "decode", *source, *options[:-1], "1", stdin=(tmp_path / "order.wav").read_bytes()
    )
    (line,) = outcome.stderr.splitlines()
    assert outcome.stdout.strip() == "" and line.startswith(f"fixvox: {source[0]}: rejected ")
    assert any(f"least sure of '{size}' in the slot 'size'" in line for size in ("small", "large"))


@pytest.mark.parametrize("live", [(), ("--live",)])
def test_eval_scores_the_last_accepted_utterance(options, tmp_path, live):
    def right(slots):
        (tmp_path / "list.tsv").write_text(f"audio\tslots\nall.wav\t{json.dumps(slots)}\n")
        outcome = run("eval", "list.tsv", "-f", "json", *options, *live)
        return json.loads(outcome.stdout)["slots_right"]

    assert (right({"when": "now"}), right({"side": "left", "when": "now"})) == (100, 0)


def test_dictation_has_the_utterances_of_a_stream():
    recognizer, (audio, _) = fixvox.Recognizer(), one_after_another(*["sentence"] * 14)
    result = recognizer.decode(audio, RATE)  # long enough to be cut into pieces
    texts = [utterance.text for utterance in result.utterances]
    assert texts == [r.text for r in hear(recognizer, audio, True)] == [SAID["sentence"]] * 14
    assert [word for each in result.utterances for word in each.words] == result.words
    assert recognizer.decode(noise(1), RATE).utterances == []


def test_pauses_part_dictation_and_the_ends_of_pieces_do_not():
    a, b, c, d = (
        Word(text, at, at + 1, at / 8) for text, at in zip("abcd", (0, 1.5, 3.1, 6), strict=True)
    )
    refused = Result(best=Result([d]))
    result = split_at_pauses(merge_results([Result([a]), Result([b, c]), refused]), 0.6)
    assert result.utterances == [Result([a, b], 1.5 / 16), Result([c], 3.1 / 8), refused]


def test_the_doubtful_word_is_one_that_fills_a_slot_and_the_slot_is_the_innermost():
    a, b, c = Word("a", 0, 1, 0.1), Word("b", 1, 2, 0.9), Word("c", 2, 3, 0.5)
    tagged = Result([a, b, c], slot_words={"outer": (b, c), "inner": (c,)})
    assert (tagged.doubtful, tagged.doubtful_slot) == (c, "inner")
    assert (Result([a, b]).doubtful, Result([a, b]).doubtful_slot) == (a, None)
    assert (Result().doubtful, Result().doubtful_slot) == (None, None)
