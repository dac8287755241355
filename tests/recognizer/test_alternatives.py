"""decode(alternatives=N) and decode(lattice=True)."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import fixvox
from fixvox import FixvoxError
from fixvox.formats.lists import read_list
from fixvox.lattices import tuning
from fixvox.text.plain import words_of
from tests.support.clips import CLIPS, RATE, noise, one_after_another

GRAMMAR = """#JSGF V1.0; grammar g;
public <move> = (go | no | turn) (left | laughed | right) {side} [now];
public <halt> = stop | top;
"""


@pytest.fixture(scope="module")
def dictation():
    return fixvox.Recognizer()


def timed(result):
    return [(word.text, word.start, word.end) for word in result.words]


def check_ranking(result):
    ranked = [result.best or result, *result.alternatives]
    assert len({other.text for other in ranked}) == len(ranked)
    assert all(a.score <= b.score for a, b in pairwise([result, *result.alternatives]))
    for other in result.alternatives:
        assert other.words and not other.alternatives and 0 <= other.confidence <= 1
        assert all(a.start < a.end <= b.start for a, b in pairwise(other.words))


@pytest.mark.parametrize("clip", ["sentence", "order", "command"])
def test_alternatives_differ_and_leave_the_best_path_alone(dictation, clip):
    plain, result = (dictation.decode(CLIPS[clip], RATE, alternatives=n) for n in (0, 10))
    assert (timed(result), result.score) == (timed(plain), plain.score)
    assert not plain.alternatives and plain.lattice is result.lattice is None
    assert 3 <= len(result.alternatives) <= 10
    check_ranking(result)
    assert (
        dictation.decode(CLIPS[clip], RATE, alternatives=2).alternatives == result.alternatives[:2]
    )
    assert dictation.decode(CLIPS[clip], RATE) == plain
    assert pickle.loads(pickle.dumps(result)).alternatives == result.alternatives


def test_a_long_recording_has_them_for_each_utterance(dictation):
    audio, spans = one_after_another(*["sentence", "order", "dim"] * 5)
    assert len(audio) > fixvox.tuning.WHOLE_SECONDS * RATE
    result = dictation.decode(audio, RATE, alternatives=5, jobs=2)
    assert len(result.alternatives) == 5 and len(result.utterances) == len(spans)
    check_ranking(result)
    for utterance, (start, end) in zip(result.utterances, spans, strict=True):
        assert len(utterance.alternatives) == 5
        check_ranking(utterance)
        words = [word for other in utterance.alternatives for word in other.words]
        assert all(start - 0.5 < word.start < word.end < end + 0.5 for word in words)
    least = min(own.alternatives[0].score - own.score for own in result.utterances)
    assert result.alternatives[0].score == result.score + least


@pytest.mark.parametrize("kind", [fixvox.Recognizer, fixvox.reference.Recognizer])
def test_a_grammar_s_alternatives_have_their_own_meaning(kind):
    rec = kind(grammar=fixvox.Grammar.parse(GRAMMAR))
    result = rec.decode(one_after_another("command", "go")[0], RATE, alternatives=20)
    halt, move = result.utterances
    assert (halt.text, halt.alternatives[0].text, halt.alternatives[0].intent) == (
        "stop",
        "top",
        "halt",
    )
    assert move.text == "go left" and {"no left", "go laughed"} <= {
        o.text for o in move.alternatives
    }
    for other in move.alternatives:
        assert other.confidence < move.confidence
        if other.intent != "halt":
            assert (
                other.slots
                == {"side": other.words[1].text}
                == {e.name: e.text for e in other.entities}
            )
    assert "top go left" in [other.text for other in result.alternatives]
    for each in (result, halt, move):
        check_ranking(each)


def test_the_losses_of_separate_changes_add_up():
    pair = fixvox.Recognizer(
        phrases=["go left", "no left", "go laughed", "no laughed"], threshold=0
    )
    result = pair.decode(CLIPS["go"], RATE, alternatives=3)
    losses = {other.text: other.score - result.score for other in result.alternatives}
    assert losses["no laughed"] == pytest.approx(losses["no left"] + losses["go laughed"], abs=2)


def test_rejected_speech_has_alternatives_to_its_nearest_match():
    rec = fixvox.Recognizer(phrases=["stop", "top"], threshold=1)
    result = rec.decode(CLIPS["command"], RATE, alternatives=3, lattice=True)
    assert (result.best.text, [other.text for other in result.alternatives]) == ("stop", ["top"])
    assert {entry.text for entry in result.lattice.entries} == {"stop", "top"}


def test_silence_has_none(dictation):
    for audio in (noise(1), noise(0.001)):
        result = dictation.decode(audio, RATE, alternatives=3, lattice=True)
        assert not (result.words or result.alternatives or result.lattice.entries)


def test_too_little_room_costs_only_time_or_breadth(dictation, monkeypatch):
    full = dictation.decode(CLIPS["order"], RATE, alternatives=3, lattice=True)
    monkeypatch.setattr(tuning, "EXIT_BYTES", 4096)
    assert dictation.decode(CLIPS["order"], RATE, alternatives=3).alternatives == full.alternatives
    monkeypatch.setattr(tuning, "LINKS_PER_FRAME", 0)
    monkeypatch.setattr(tuning, "SPARE_LINKS", 60)
    narrow = dictation.decode(CLIPS["order"], RATE, alternatives=3, lattice=True)
    assert len(narrow.lattice.links) <= 60 < len(full.lattice.links)
    assert list(map(timed, narrow.alternatives)) == list(map(timed, full.alternatives))


@pytest.mark.parametrize("count", [-1, 1001, 2.5, "3"])
def test_a_bad_count_is_refused(dictation, count):
    with pytest.raises(FixvoxError, match="alternatives must be a whole number from 0 to 1,000"):
        dictation.decode(CLIPS["command"], RATE, alternatives=count)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"keywords": ["stop"]}, "keywords make no sentences"),
        ({"wake": ["hey"], "phrases": ["stop"]}, "wake"),
    ],
)
def test_spotting_has_none(settings, cause):
    with pytest.raises(FixvoxError, match=cause):
        fixvox.Recognizer(**settings).decode(CLIPS["command"], RATE, alternatives=1)


def test_the_best_of_ten_and_the_confidence_on_read_speech(dictation, speech):
    items = read_list(speech / "read-test/list.tsv")
    results = dictation.decode_many([item.audio for item in items], alternatives=10)
    said = [words_of(item.text) for item in items]
    errors = [
        [
            Levenshtein.distance(own, words_of(other.text))
            for other in (result, *result.alternatives[:9])
        ]
        for own, result in zip(said, results, strict=True)
    ]
    assert sum(own[0] - min(own) for own in errors) > 0.05 * sum(map(len, said))

    def squared_error(results):
        misses = []
        for own, result in zip(said[::4], results, strict=True):
            right = np.zeros(len(result.words))
            for block in Levenshtein.opcodes(result.text.split(), own).as_matching_blocks():
                right[block.a : block.a + block.size] = 1
            misses += list(right - [word.confidence for word in result.words])
        return np.mean(np.square(misses))

    plain = dictation.decode_many([item.audio for item in items[::4]])
    assert squared_error(results[::4]) < 0.9 * squared_error(plain)
