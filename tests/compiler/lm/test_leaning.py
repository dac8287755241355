"""domain=, boost= and the plan's weights, in dictation."""

import pickle

import jiwer
import pytest

import fixvox
from fixvox import FixvoxError, FixvoxWarning
from fixvox.evaluation import words_of
from fixvox.formats.lists import read_list
from fixvox.ngrams import make_lm, tuning
from tests.support.clips import CLIPS, RATE, SAID

GENERAL = ["we will see you in the morning", "i'd like a cup of tea", "stop the car", "go left"]
ORDERS = "I\u2019d like a large latte with soy milk.\nA medium coffee, please!\n"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A model that lacks most words of the order, and compiles at once."""
    make_lm(GENERAL, path := tmp_path_factory.mktemp("lm") / "general.arpa")
    return path


def heard(rec, clip):
    return rec.decode(CLIPS[clip], RATE).text


def test_a_domain_adds_its_words_and_keeps_the_rest(small, tmp_path):
    assert "coffee" not in heard(fixvox.Recognizer(lm=small), "order")
    (text := tmp_path / "orders.txt").write_text(ORDERS, "utf-8")
    make_lm(text, model := tmp_path / "orders.arpa.gz")
    for domain in (text, str(tmp_path), [str(text)], ORDERS, ORDERS.split("\n"), model):
        rec = fixvox.Recognizer(lm=small, domain=domain)
        assert [heard(rec, clip) for clip in ("order", "sentence")] == [
            SAID["order"],
            SAID["sentence"],
        ]
    assert heard(pickle.loads(pickle.dumps(rec)), "order") == SAID["order"]


def test_an_edited_domain_is_compiled_again(small, tmp_path):
    for word in ("morning", "coffee"):
        (text := tmp_path / "notes.txt").write_text(word)
        assert ("coffee" in heard(fixvox.Recognizer(lm=small, domain=text), "order")) == (
            word == "coffee"
        )


def test_boosted_names_are_guessed_and_keep_their_spelling(small):
    with pytest.warns(FixvoxWarning, match="guessed how to say Koffee"):
        rec = fixvox.Recognizer(lm=small, boost=["Medium Koffee", "with soy milk"])
    assert heard(rec, "order") == "i'd like a Medium Koffee with soy milk"
    assert heard(rec, "sentence") == SAID["sentence"]


def test_each_task_has_its_own(small):
    tasks = {"plain": {"lm": small}, "cafe": {"lm": small, "domain": ORDERS, "boost": ["soy"]}}
    found = [heard(fixvox.Recognizer(tasks=tasks, select=name), "order") for name in tasks]
    assert "coffee" not in found[0] and found[1] == SAID["order"]


def test_the_rarest_of_very_many_new_words_are_left_out(small, monkeypatch):
    monkeypatch.setattr(tuning, "DOMAIN_NEW_WORDS", 1)
    with pytest.warns(FixvoxWarning) as told:
        rec = fixvox.Recognizer(lm=small, domain=["go zorpine", "stop zorpine", "the blickette"])
    assert list(rec.guessed) == ["zorpine"]
    assert any("the 1 rarest are left out" in str(warning.message) for warning in told)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"domain": ["", "..."]}, "the text is empty"),
        ({"domain": []}, "domain= takes a path"),
        ({"domain": "notes.txt"}, "notes.txt: No such file"),
        ({"domain": ["go"], "phrases": ["go"]}, "for dictation"),
        ({"boost": "Okafor"}, "boost= takes a list"),
        ({"boost": ["Okafor:10"]}, "boost=: 'Okafor:10' looks like syntax"),
        ({"boost": ["?"]}, "has no word"),
        ({"boost": ["*"]}, "cannot guess how"),
    ],
)
def test_refusals(settings, cause):
    with pytest.raises(FixvoxError, match=cause):
        fixvox.Recognizer(**settings)


def test_the_plan_sets_what_a_word_costs(small):
    def score(**keys):
        result = fixvox.Recognizer(lm=small, plan=fixvox.Plan(**keys)).decode(
            CLIPS["sentence"], RATE
        )
        assert result.text == SAID["sentence"]
        return result.score

    plain, charged = score(), len(SAID["sentence"].split()) + 1  # the end pays as a word does
    assert (score(word_penalty=14.5) - plain) * 0.1024 == pytest.approx(2.5 * charged, abs=1.5)
    more = score(language_weight=10) - plain
    assert more > 50 and plain - score(language_weight=7) == pytest.approx(more / 2, abs=12)


def word_errors(rec, items):
    heard = rec.decode_many([item.audio for item in items])
    return jiwer.wer(*([" ".join(words_of(each.text)) for each in own] for own in (items, heard)))


def test_half_of_an4_teaches_the_other_half_and_costs_little_elsewhere(speech):
    an4, read = (read_list(speech / name / "list.tsv") for name in ("an4", "read-test"))
    plain, taught = fixvox.Recognizer(), fixvox.Recognizer(domain=[i.text for i in an4[:65]])
    before, after = (word_errors(rec, an4[65:]) for rec in (plain, taught))
    assert after < 0.6 * before
    before, after = (word_errors(rec, read[::4]) for rec in (plain, taught))
    assert after < before + 0.01
