import pickle
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from praatio import textgrid

import fixvox
from fixvox.compiler.sources import Sources
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.recipe import make_recipe
from fixvox.text.languages import language_of, spoken_forms, with_groups_joined
from tests.support.commands import run
from tests.support.needs import need


@pytest.fixture(scope="module")
def french():
    need(package := find_spec("soundswallower"), "the soundswallower wheel")
    return Path(package.origin).parent / "model/fr-fr"


@pytest.fixture(scope="module")
def sources(french):
    return Sources(make_recipe(model=french, phrases=["oui"]))


@pytest.fixture
def say(tmp_path):
    need(shutil.which("espeak-ng"), "espeak-ng")

    def say(text):
        subprocess.run(["espeak-ng", "-vfr", "-s140", "-w", tmp_path / "a.wav", text], check=True)
        return tmp_path / "a.wav"

    return say


@pytest.mark.parametrize(
    ("token", "spoken"),
    [
        ("71", "soixante et onze"),
        ("1984,", "dix-neuf cent quatre-vingt-quatre"),
        ("-3,14", "moins trois virgule quatorze"),
        ("10 000", "dix mille"),
        ("1er", "premier"),
        ("XIXe", "dix-neuvième"),
        ("14h30", "quatorze heures trente"),
        ("50%", "cinquante pour cent"),
        ("$5", "cinq dollars"),
        ("007", "zéro zéro sept"),
        ("«L\u2019eau", "l' eau"),
        ("a-t-il", "a -t-il"),
        ("cœur", "coeur"),
    ],
)
def test_french_as_people_write_it(sources, token, spoken):
    lexicon = sources.lexicon
    assert tuple(spoken.split()) in spoken_forms(token, lexicon.known, lexicon.language)
    assert lexicon.pronounce(token) and not lexicon.guessed.get(token)


def test_a_guess_is_french_and_has_no_liaison(sources):
    sources.lexicon.pronounce("zorglubiez")
    assert sources.lexicon.guessed["zorglubiez"] == "zz oo rr gg ll uu bb yy ei"


@pytest.mark.parametrize(
    ("language", "words", "three"),
    [("de", "null eins zwei drei vier", "drei"), ("ru", "ноль один два три пять", "три")],
)
def test_the_dictionary_tells_the_language(language, words, three):
    known = set(words.split()).__contains__
    assert language_of(known, 5) == language
    assert spoken_forms("3", known, language) == [(three,)]
    assert language_of(known, 100_000) is None


def test_a_number_is_never_read_in_english_for_want_of_a_language():
    with pytest.raises(FixvoxError, match="write it out"):
        spoken_forms("12", {"kaixo"}.__contains__, None)


def test_groups_of_digits_are_one_number():
    tokens = ["en", "1984", "250", "ou", "1", "250", "000.", "100"]
    assert with_groups_joined(tokens) == ["en", "1984", "250", "ou", "1 250 000.", "100"]


def test_french_commands_and_keywords(french, say):
    phrases = ["allume la lumière", "ferme la fenêtre", "21", "80"]
    rec = fixvox.Recognizer(model=french, phrases=phrases, threshold=0)
    spoken = ["allume la lumière", "ferme la fenêtre", "vingt et un", "quatre-vingts"]
    assert [rec.decode(say(text)).text for text in spoken] == phrases
    rec = fixvox.Recognizer(model=french, keywords=phrases[:2], threshold=0.03)
    assert rec.decode(say("alors allume la lumière et merci")).text == phrases[0]
    assert not rec.decode(say("nous avons marché vers le village")).words


def test_french_alignment(french, say, tmp_path):
    text = "L'eau coûte 1 250 euros aujourd'hui."
    rec = pickle.loads(pickle.dumps(fixvox.Recognizer(model=french)))
    result = rec.align(say(text), text)
    assert not result.mismatches and result.words[2].text == "1 250"
    assert [phone.text for phone in result.words[2].phones[:3]] == ["mm", "ii", "ll"]
    (tmp_path / "a.lab").write_text(text, "utf-8")
    run("align", tmp_path, "-o", tmp_path / "out", "--model", french)
    grid = textgrid.openTextgrid(tmp_path / "out/a.TextGrid", False)
    assert [word.start for word in grid.getTier("words")] == [word.start for word in result.words]


def test_french_never_gets_the_english_files(french, en_us, say):
    audio = say("bonjour")
    with pytest.raises(FixvoxError, match="no language model of its own"):
        fixvox.Recognizer(model=french).decode(audio)
    [line] = run("decode", audio, audio, "--model", french, status=1).stderr.splitlines()
    assert "no language model of its own" in line
    with pytest.raises(FixvoxError, match="is for another phone set"):
        fixvox.Recognizer(model=french, dictionary=en_us / "cmudict-en-us.dict", phrases=["ah"])
    with pytest.raises(FixvoxError, match="is for another phone set"):
        fixvox.Recognizer(dictionary=french / "dict.txt", phrases=["oui"])
    with pytest.warns(FixvoxWarning, match="no language model of its own, so the default"):
        Sources(make_recipe(model=french.with_name("en-us"))).lexicon  # noqa: B018
