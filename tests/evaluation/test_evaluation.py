from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError, Result, Word
from fixvox.evaluation import Figure, Run, score, words_of
from fixvox.evaluation.word_errors import word_errors
from fixvox.formats.lists import Item, read_list
from fixvox.results import Entity, merge_results
from fixvox.text.plain import readings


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


@pytest.mark.parametrize(
    ("said", "result", "errors"),
    [
        ("40", "forty", 0),
        ("Forty-two", "42", 0),
        ("40", "fourteen", 1),
        ("In 1984, Mr. Li paid $5.", "in nineteen eighty four mister li paid five dollars", 0),
        ("1984", "one thousand nine hundred and eighty five", 1),
        ("room 0 0 7", "room oh zero seven", 0),
        ("R&D is up 5%", "r and d is up five", 1),
    ],
)
def test_numerals_and_symbols_count_as_they_are_said(said, result, errors):
    assert word_errors(said, result) == errors
    assert values("grammar", [said], [heard(result)])[0] == ("right", 0 if errors else 100)


def test_slots_and_keywords_may_be_numerals():
    assert values("grammar", [{"size": "12 ounce"}], [heard("x", size="twelve ounce")])[0][1] == 100
    assert (
        values("keywords", ["see channel four"], [heard("channel 4")], ["channel 4"])[0][1] == 100
    )


@given(
    st.lists(st.sampled_from(["0", "100", "1984", "$5.50", "3-5", "Dr.", "one", "of"])), st.data()
)
def test_no_reading_of_a_label_is_an_error(tokens, data):
    said = " ".join(tokens)
    spoken = [word for forms in readings(said) for word in data.draw(st.sampled_from(forms))]
    assert word_errors(said, " ".join(spoken)) == 0


@given(st.text(), st.text())
def test_any_text_can_be_scored(said, result):
    assert word_errors(said, said) == 0
    assert word_errors(said, result) <= max(len(words_of(said)), len(words_of(result)))


def test_few_files_give_a_wide_interval():
    """By hand: 0.025 ** (1 / 3) is 0.2924, and -ln(0.025) is 3.689."""
    three = Figure("right", np.ones(3), np.ones(3))
    assert three.interval() == pytest.approx((29.24, 100), abs=0.01)
    assert three.minus(three).interval() == pytest.approx((-70.76, 70.76), abs=0.01)
    quiet = Figure("false_alarms", np.zeros(1), np.full(1, 2.0))
    assert quiet.interval() == pytest.approx((0, 3.689 / 2), abs=0.01)
    low, high = Figure("wer", np.array([9.0]), np.array([3.0])).interval()
    assert 0 < low < 300 < high


def test_many_files_give_the_binomial_interval():
    figure = Figure("right", np.arange(400.0) % 2, np.ones(400))
    assert figure.interval() == pytest.approx((45, 55), abs=0.05)


@pytest.mark.parametrize("files", [3, 10, 100])
def test_intervals_hold_the_truth(files):
    random, ones = np.random.default_rng(0), np.ones(files)

    def held(truth, draw):
        intervals = (draw().interval() for _ in range(300))
        return np.mean([low <= truth <= high for low, high in intervals])

    def change():
        return Figure("right", random.choice([-1, 0, 1], files, p=[0.06, 0.93, 0.01]), ones, True)

    def uneven_speakers():
        return Figure("wer", random.binomial(20, random.beta(2, 8, files)), 20 * ones)

    assert held(95, lambda: Figure("right", random.binomial(1, 0.95, files), ones)) > 0.92
    assert held(-5, change) > 0.92
    assert held(20, uneven_speakers) > 0.92


def test_merged_utterances_are_rejected_only_if_none_was_accepted():
    refused = Result(best=heard("no"))
    assert merge_results([Result(), refused]).rejected
    merged = merge_results([heard("a", x="a"), refused, heard("b", y="b")])
    assert (merged.text, merged.slots, merged.rejected) == ("a b", {"y": "b"}, False)


@pytest.mark.parametrize(
    ("slots", "right"),
    [
        ('{"level": 250, "side": -1}', True),
        ('{"level": "250", "side": "Left", "kind": "lamp", "room": null}', True),
        ('{"level": [250], "side": -1.0}', True),
        ('{"level": 25, "side": -1}', False),
        ('{"level": 250}', False),
        ('{"level": 250, "side": -1, "kind": "fan"}', False),
        ('{"level": [250, 250], "side": {}}', False),
    ],
)
def test_a_list_may_give_values_and_intents(tmp_path, slots, right):
    said = {"level": ("two hundred fifty", 250), "side": ("left", -1), "kind": ("", "lamp")}
    result = replace(
        heard("x", **{name: words for name, (words, _) in said.items() if words}),
        intent="Set",
        entities=[Entity(name, *own, 0, 1, 1) for name, own in said.items()],
    )
    (tmp_path / "a.wav").touch()
    rows = f"audio\tslots\tIntent\na.wav\t{slots}\tset\na.wav\t{slots}\tget\na.wav\t\t\n"
    (tmp_path / "list.tsv").write_text(rows)
    figures = score("grammar", read_list(tmp_path / "list.tsv"), Run([result] * 3, [1] * 3, 0, 0))
    assert {name: figure.value for name, figure in figures.items()} == {
        "slots_right": 100 * right,
        "intent_right": 50,
        "accepted": 100,
        "wrongly_accepted": 100,
    }
