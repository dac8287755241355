"""The text that a grammar's results become."""

import hassil
import pytest
import yaml

import fixvox
from fixvox.serve.sentences import written
from tests.support.clips import CLIPS, SAID, one_after_another
from tests.support.wyoming_client import in_a_loop, serving, transcribe

RANGE = """
language: en
intents: {Set: {data: [sentences: ["to {n} now"]]}}
lists: {n: {range: {from: -10, to: 3000, fractions: halves, multiplier: %d}}}
"""


def sentence(said, value):
    texts = ["to", *said.split(), "now"]
    words = [fixvox.Word(text, n, n + 1, 1) for n, text in enumerate(texts)]
    entities = [
        fixvox.Entity("n", said, value, 1, len(words) - 1, 1),
        fixvox.Entity("fixed", "", 100, 0, len(words), 1),
    ]
    return fixvox.Result(words, entities=entities)


@pytest.mark.parametrize("multiplier", [1, -1])
def test_hassil_finds_the_same_number_however_it_was_said(multiplier):
    intents = hassil.Intents.from_dict(yaml.safe_load(RANGE % multiplier))
    for said, number in {
        "forty five": 45,
        "a hundred": 100,
        "hundred and five": 105,
        "one oh five": 105,
        "twenty seven hundred": 2700,
        "twenty and a half": 20.5,
        "twenty point five": 20.5,
        "negative three": -3,
    }.items():
        text = written(sentence(said, number * multiplier), str)
        assert hassil.recognize(text, intents).entities["n"].value == number * multiplier, text


@pytest.mark.parametrize(
    ("said", "value"), [("maximum", 100), ("one", 1), ("half", 0.5), ("all", 1e30), ("on", True)]
)
def test_an_entry_of_a_list_stays_as_it_is(said, value):
    assert written(sentence(said, value), str) == f"to {said} now"


WILD = fixvox.Grammar.parse(
    "intents: {See: {data: [sentences: ['we will see {what} morning', go left]]}}\n"
    "lists: {what: {wildcard: true}}"
)


@in_a_loop
async def test_a_wildcard_is_dictated():
    async with serving(fixvox.Recognizer(grammar=WILD)) as (_, uri):
        assert await transcribe(uri, one_after_another("go", "sentence")[0]) == SAID["sentence"]


@in_a_loop
async def test_without_dictation_its_mark_is_never_sent(tmp_path, caplog):
    recognizer = fixvox.Recognizer(grammar=WILD)
    assert recognizer.decode(CLIPS["sentence"], 16000).text == "we will see * morning"
    recognizer.save(tmp_path / "wild.fvx")
    async with serving(fixvox.Recognizer(model=tmp_path / "wild.fvx")) as (_, uri):
        assert "wildcard will be heard as nothing" in caplog.text
        assert await transcribe(uri, CLIPS["sentence"]) == ""
        assert await transcribe(uri, CLIPS["go"]) == "go left"
