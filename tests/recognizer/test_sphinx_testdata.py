"""PocketSphinx's own test recordings, with their three models, at the default threshold."""

import re

import numpy as np
import pytest

import fixvox

FORWARD = "go forward ten meters"


def texts(path):
    """By recording, from a file of lines such as `one two (name -1234)`."""
    return {name: text for text, name in re.findall(r"(.*) \((\S+?)[ )]", path.read_text())}


def heard(rec, path):
    return rec.decode(np.fromfile(path, "<i2"), 16000)


@pytest.mark.parametrize("model", [None, "an4_ci_cont"])
@pytest.mark.parametrize("grammar", ["goforward.gram", "goforward.fsg"])
def test_goforward(sphinx_testdata, model, grammar):
    rec = fixvox.Recognizer(
        model=model and sphinx_testdata / model, grammar=sphinx_testdata / grammar
    )
    assert heard(rec, sphinx_testdata / "goforward.raw").text == FORWARD
    assert heard(rec, sphinx_testdata / "numbers.raw").rejected
    assert heard(rec, sphinx_testdata / "something.raw").rejected


def test_turtle(sphinx_testdata):
    rec = fixvox.Recognizer(
        lm=sphinx_testdata / "turtle.lm.bin", dictionary=sphinx_testdata / "turtle.dic"
    )
    assert heard(rec, sphinx_testdata / "goforward.raw").text == FORWARD


def test_keywords(sphinx_testdata):
    rec = fixvox.Recognizer(keywords=["anything", "something", "forward"])
    assert heard(rec, sphinx_testdata / "goforward.raw").text == "forward"
    assert heard(rec, sphinx_testdata / "something.raw").text == "something"


def test_cards(sphinx_testdata):
    folder = sphinx_testdata / "cards"
    rec, peers = fixvox.Recognizer(grammar=folder / "cards.gram"), texts(folder / "cards.hyp")
    assert len(peers) == 5
    assert {name: rec.decode(folder / f"{name}.wav").text for name in peers} == peers


@pytest.mark.parametrize("task", [{"grammar": "tidigits.fsg"}, {"lm": "tidigits.lm.bin"}])
def test_tidigits(sphinx_testdata, task):
    folder = sphinx_testdata / "tidigits"
    files = {
        key: folder / "lm" / name for key, name in {**task, "dictionary": "tidigits.dic"}.items()
    }
    rec, said = fixvox.Recognizer(model=folder / "hmm", **files), texts(folder / "tidigits.lsn")
    results = {name: rec.decode(folder / f"{name}.mfc") for name in said}
    assert len(said) == 31
    wrong = [name for name, result in results.items() if result.text != said[name]]
    assert wrong in ([], ["woman.ak.ooa"])  # "oh oh", all one vowel, is a known miss
    assert all(results[name].rejected for name in wrong)
