import hashlib
import random
import zlib

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixvox.compiler.sources import Sources
from fixvox.errors import FormatError
from fixvox.formats.dictionary import Dictionary, read_dictionary
from fixvox.recipe import make_recipe
from fixvox.text.g2p import Rules, guess, guess_all, learn_rules, rules_from
from fixvox.text.lexicon import MAX_PRONUNCIATIONS, Lexicon
from fixvox.text.normalising import MAX_FORMS, split_tokens, spoken_forms


def held_out(word):
    return zlib.crc32(word.encode()) % 200 == 0


@pytest.fixture(scope="module")
def english(en_us):
    return read_dictionary(en_us / "cmudict-en-us.dict")


@pytest.fixture(scope="module")
def entries(english):
    return english.entries()


@pytest.fixture(scope="module")
def rules(entries):
    return rules_from((w, p) for w, listed in entries.items() if not held_out(w) for p in listed)


@pytest.fixture(scope="module")
def phones(rules):
    return rules.phones[1:].tolist()


def said(lexicon, phones, token):
    return [" ".join(phones[n] for n in said) for said in lexicon.pronounce(token)]


def small_lexicon(text, phones, words=None):
    dictionary = Dictionary(text, "small.dict")
    return Lexicon(dictionary, phones.split(), words, lambda: learn_rules(dictionary))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("“Hello,” he\nsaid.", "“Hello,”|he|said."),
        ("well—maybe--not...yet", "well—|maybe--|not...|yet"),
        ("- yes - ( no ) !", "- yes -|( no ) !"),
        ("twenty-one 1914\u20131918 Rome\u2013Oslo", "twenty-one|1914\u20131918|Rome\u2013|Oslo"),
        ("$5 million & No. 5 on May 5, no 6", "$5 million|&|No. 5|on|May 5,|no|6"),
        ("* * *", ""),
    ],
)
def test_tokens(text, tokens):
    assert "|".join(split_tokens(text)) == tokens


@pytest.mark.parametrize(
    ("token", "form"),
    [
        ("“DON\u2019T!”", "don't"),
        ("\u2019em,", "'em"),
        ("Café", "cafe"),
        ("co\u00adoperate", "cooperate"),
        ("to-day", "today"),
        ("sea-blue", "sea blue"),
        ("_very_", "very"),
        ("1,234", "one thousand two hundred thirty four"),
        ("101", "a hundred and one"),
        ("1905", "nineteen oh five"),
        ("2005", "two thousand and five"),
        ("1200", "twelve hundred"),
        ("007", "oh oh seven"),
        ("21st", "twenty first"),
        ("1980s", "nineteen eighties"),
        ("3.14", "three point one four"),
        ("(.5)", "point five"),
        ("-5°C", "minus five degrees celsius"),
        ("1½", "one and a half"),
        ("3/4", "three quarters"),
        ("3-5", "three to five"),
        ("$1.50", "one dollar and fifty cents"),
        ("$0.01", "one cent"),
        ("£2.5m", "two point five million pounds"),
        ("$5 million,", "five million dollars"),
        ("50%", "fifty percent"),
        ("9:00", "nine o'clock"),
        ("10:05pm", "ten oh five pm"),
        ("May 5,", "may fifth"),
        ("2020-01-05", "january fifth twenty twenty"),
        ("25/12/1999", "the twenty fifth of december nineteen ninety nine"),
        ("555-1234", "five five five one two three four"),
        ("60km/h", "sixty kilometers per hour"),
        ("No. 5", "number five"),
        ("VIII", "the eighth"),
        ("R&D", "r. and d."),
        ("Capt.", "captain"),
        ("N.A.T.O.", "n. a. t. o."),
        ("USGS", "u. s. g. s."),
        ("MP3", "m. p. three"),
        ("example.com", "example dot com"),
    ],
)
def test_spoken_forms(entries, token, form):
    assert tuple(form.split()) in spoken_forms(token, entries.get)


def test_punctuation_adds_no_other_word(entries):
    assert spoken_forms("No.", entries.get) == [("no",)]
    assert spoken_forms("Jan,", entries.get) == [("jan",)]


TEXT = st.text(st.sampled_from("0011259 .,:/-'$%stmxiéß½°—٣") | st.characters(), max_size=30)


@settings(max_examples=300)
@given(TEXT)
def test_any_text_keeps_its_spelling_and_has_few_readings(english, entries, phones, rules, text):
    tokens = split_tokens(text)
    assert not tokens or "".join("".join(tokens).split()) == "".join(text.split())
    lexicon = Lexicon(english, phones, None, lambda: rules)
    for token in tokens:
        assert 1 <= len(spoken_forms(token, entries.get)) <= MAX_FORMS
        try:
            found = lexicon.pronounce(token)
        except FormatError as error:
            assert "words=" in str(error) and not token.isascii()
        else:
            assert 1 <= len(found) <= MAX_PRONUNCIATIONS and all(found)


def test_only_a_guess_loads_the_rules(english, phones):
    lexicon = Lexicon(english, phones, {"Zorp": "z ao1 r p", "READ": ["R IY D"]}, pytest.fail)
    assert said(lexicon, phones, "“zorp!”") == ["Z AO R P"]
    assert said(lexicon, phones, "Read.") == ["R IY D"]
    assert said(lexicon, phones, "THE") == ["DH AH", "DH IY"]
    assert said(lexicon, phones, "2") == ["T UW"]
    assert said(lexicon, phones, "Zorp\u2019s") == ["Z AO R P S"]
    assert said(lexicon, phones, "quiche's") == ["K IY SH IH Z"]
    assert said(lexicon, phones, "tofu's") == ["T OW F UW Z"]
    assert lexicon.known("2") == lexicon.known("frobnik") == []
    assert lexicon.guessed == {}


def test_guesses_are_reported(english, phones, rules):
    lexicon = Lexicon(english, phones, None, lambda: rules)
    for token in ("Frobnik,", "FROBNIK", "Фробник", "hello"):
        lexicon.pronounce(token)
    assert lexicon.guessed == dict.fromkeys(["Frobnik,", "FROBNIK", "Фробник"], "F R AA B N IH K")
    with pytest.raises(FormatError, match="longer than 200"):
        lexicon.pronounce("ab" * 101)


def test_many_lookups_agree_with_few(english, entries, phones):
    lexicon = Lexicon(english, phones, {"zorp": "Z AO R P"}, pytest.fail)
    words = ["ZORP", "frobnik", *list(entries)[:2000]]
    first, _, last = ([lexicon.known(word) for word in words] for _ in range(3))
    assert first == last and first[0] and not first[1]


def test_reading_ahead_changes_no_pronunciation(entries):
    ahead, plain = (Sources(make_recipe(words={"zorp": "Z AO R P"})).lexicon for _ in range(2))
    unknown = [f"{word}ix" for word in list(entries)[::9000]]
    tokens = ["Zorp", "a", "A.", "read", "40", *unknown, *(f"{own.title()}'s," for own in unknown)]
    assert ahead.pronounce_all(tokens) == [plain.pronounce(token) for token in tokens]
    assert ahead.guessed == plain.guessed != {}


def test_phone_names():
    lexicon = small_lexicon("one AH0 b\ntwo t T a1\nodd AH Q\nodd(2) AH\nbad Q", "ah B t T a1 a")
    assert lexicon.pronounce("one") == [(0, 1)]
    assert lexicon.pronounce("two") == [(2, 3, 4)]
    assert lexicon.pronounce("odd") == [(0,)]
    assert lexicon.known("bad") == []
    with pytest.raises(FormatError, match=r"small\.dict: 'Bad' needs the phone 'Q'"):
        lexicon.pronounce("Bad")


def test_a_dictionary_of_digits_reads_numbers_by_digit():
    lexicon = small_lexicon("one W\ntwo T", "W T")
    assert lexicon.pronounce("12") == [(0, 1)]
    with pytest.raises(FormatError, match="cannot guess how '\\*' is said"):
        lexicon.pronounce("*")


def test_overrides_may_have_several_pronunciations():
    lexicon = small_lexicon("", "A B", {"x": ["A B", "B A"], "*": "A", "*(2)": "B"})
    assert lexicon.pronounce("X") == [(0, 1), (1, 0)]
    assert lexicon.pronounce("*") == [(0,), (1,)]
    with pytest.raises(FormatError, match="cannot guess"):
        lexicon.pronounce("other")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"x": "A Q"}, "words=: 'x' needs the phone 'Q'"),
        ({"x": ["A", "B"]}, "as one string, 'A B'"),
        ({"x": ""}, "its phones as text"),
        ({"x": None}, "its phones as text"),
        (["x"], "must map words to phones"),
    ],
)
def test_bad_overrides(words, message):
    with pytest.raises(FormatError, match=message):
        small_lexicon("", "A B", words)


def test_phone_error_on_held_out_words(entries, rules):
    words = list(filter(held_out, entries))
    truths = [" ".join(entries[word][0]) for word in words]
    assert jiwer.wer(truths, [" ".join(guess(rules, word)) for word in words]) < 0.08


def test_rules_are_the_same_everywhere_and_can_be_saved(rules, tmp_path):
    np.savez(tmp_path / "rules.npz", **rules._asdict())
    with np.load(tmp_path / "rules.npz") as arrays:
        loaded = Rules(**arrays)
    assert guess(loaded, "zorp") == ("Z", "AO", "R", "P")
    values = [a.astype("<f8").tobytes() for a in (loaded.keys, loaded.shares, loaded.backoffs)]
    assert hashlib.sha256(b"".join(values)).hexdigest()[:16] == "3ea3d0b80bfb1023"


@pytest.mark.parametrize(
    "script",
    [
        {"м": "m", "я": "j a", "ь": "", "ш": "sh", "у": "u", "ц": "t s", "й": "j"},  # noqa: RUF001
        {"क": "k", "ि": "i", "म": "m", "ा": "aa", "ं": "n"},
        {"中": "zh o ng", "国": "g u o", "啊": "a", "你": "n i", "天": "t i a n", "马": "m a"},
        {"한": "h a n", "국": "g u k", "어": "eo", "말": "m a l"},
    ],
    ids=["cyrillic", "devanagari", "chinese", "hangul"],
)
def test_rules_are_learnt_in_any_script(script):
    rng = random.Random(0)
    words = sorted({"".join(rng.choices(list(script), k=rng.randint(2, 6))) for _ in range(900)})
    sounds = [(word, tuple(" ".join(map(script.get, word)).split())) for word in words]
    rules = rules_from(entry for n, entry in enumerate(sounds) if n % 10)
    assert np.mean([guess(rules, word) == truth for word, truth in sounds[::10]]) > 0.95


def test_words_are_guessed_together_as_they_are_alone():
    rules = Sources(make_recipe()).lexicon.rules
    words = ["zorp", "", "q", "okafor", "übermäßig", "北", "a" * 60, "zorp"]
    assert guess_all(rules, words) == [guess(rules, word) for word in words]
    assert guess_all(rules, words)[:2] == [("Z", "AO", "R", "P"), ()]
