from pathlib import Path

import numpy as np
import pytest

from fixvox import FixvoxError, Result, Word
from fixvox.evaluation import Figure, Run, score, words_of
from fixvox.formats.lists import Item
from fixvox.results import merge_results


def heard(*words, **slots):
    return Result([Word(word, 0, 1, 1) for word in words], slots=slots)


def values(task, labels, results, keywords=()):
    items = [Item(Path(), **{"text" if isinstance(x, str) else "slots": x}) for x in labels]
    figures = score(task, items, Run(results, [900] * len(items), 0, 0), keywords)
    return [(name, figure.value) for name, figure in figures.items()]


def test_case_and_punctuation_are_ignored():
    assert words_of("\u2018Don\u2019t,\u2019 said Well-Known हिंदी!") == [
        *("don't", "said", "well", "known", "हिंदी")
    ]


def test_dictation():
    labels = ["One, two three.", "four five", ""]
    results = [heard("one", "too", "three"), heard(), heard("six")]
    assert values("dictation", labels, results) == [("wer", 80), ("wrongly_accepted", 100)]


def test_commands():
    results = [heard("yes"), heard("go"), heard(), heard(), heard("no")]
    assert values("grammar", ["Yes!", "no", "", "", ""], results) == [
        *(("right", 50), ("wer", 100), ("accepted", 100)),
        ("wrongly_accepted", pytest.approx(100 / 3)),
    ]


def test_all_slots_must_be_right():
    results = [heard("x", size="large"), heard("x", size="large", roast="dark")]
    assert values("grammar", [{"size": "Large"}] * 2, results)[0] == ("slots_right", 50)
    with pytest.raises(FixvoxError, match="need a grammar"):
        values("dictation", [{"size": "large"}] * 2, results)


def test_keywords():
    labels = ["smart mirror, smart mirror", "a smart man"]
    results = [heard("smart mirror"), heard("smart mirror")]
    assert values("keywords", labels, results, ["Smart Mirror"]) == [
        *(("found", 50), ("false_alarms", 2))
    ]


def test_intervals_match_the_binomial_and_pair_up():
    figure = Figure("right", np.arange(400.0) % 2, np.ones(400))
    assert figure.interval() == figure.interval() == pytest.approx((45.1, 54.9), abs=0.5)
    assert figure.minus(figure).interval() == (0, 0)


def test_merged_utterances_are_rejected_only_if_none_was_accepted():
    refused = Result(best=heard("no"))
    assert merge_results([Result(), refused]).rejected
    merged = merge_results([heard("a", x="a"), refused, heard("b", y="b")])
    assert (merged.text, merged.slots, merged.rejected) == ("a b", {"x": "a", "y": "b"}, False)
