"""fixvox lm, and the options for domains, alternatives and lattices."""

import json
from pathlib import Path

import pytest

from fixvox.base.bundled import MODELS
from tests.support.commands import run

COMMAND, ORDER = MODELS / "samples/command.wav", MODELS / "samples/order.wav"
PHRASES = ("--phrases", "stop,top,shop")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_from_text_to_words():
    Path("a.txt").write_text("I'd like 2 teas.\n")
    Path("b.txt").write_text("A medium coffee.")
    told = run("lm", "a.txt", "-", "-o", "a.arpa", "--order", 2, stdin="With milk!").stderr
    assert "a.arpa: 8 1-grams, 8 2-grams, from 6 words in 2 sentences" in told
    said = run("decode", ORDER, "--lm", "a.arpa", "--domain", "b.txt", "--boost", "Soy").stdout
    assert said == "i'd like a medium coffee with Soy milk\n"


def test_lm_loses_no_file():
    Path("a.txt").write_text("go")
    Path("empty.txt").touch()
    Path("a.arpa").write_text("mine")
    assert "a.arpa: exists" in run("lm", "a.txt", "-o", "a.arpa", status=1).stderr
    told = run("lm", "empty.txt", "-o", "a.arpa", "--overwrite", status=1).stderr
    assert "empty.txt: the text is empty" in told
    assert "the text itself" in run("lm", "a.txt", "-o", "a.txt", "--overwrite", status=1).stderr
    assert [Path(name).read_text() for name in ("a.txt", "a.arpa")] == ["go", "mine"]


def test_alternatives_as_text_and_as_json():
    fields = json.loads(run("decode", COMMAND, *PHRASES, "--alternatives", 2, "-f", "json").stdout)
    ranked = [f"{own['score']}\t{own['text']}" for own in (fields, *fields["alternatives"])]
    assert len(ranked) == 3 and len(fields["utterances"][0]["alternatives"]) == 2
    assert run("decode", COMMAND, *PHRASES, "--alternatives", 2).stdout.splitlines() == ranked
    twice = run("decode", COMMAND, COMMAND, *PHRASES, "--alternatives", 2).stdout.splitlines()
    assert twice == [f"{COMMAND}\t{line}" for line in ranked] * 2


def test_a_lattice_by_the_output_s_suffix():
    run("decode", COMMAND, *PHRASES, "-o", "talk.slf")
    assert Path("talk.slf").read_text().startswith("VERSION=1.0\nUTTERANCE=command\n")


@pytest.mark.parametrize(
    "options",
    [("--alternatives", 2, "--live"), ("--alternatives", 2, "-f", "srt"), ("-f", "slf", "--live")],
)
def test_what_has_no_place_for_them_is_refused(options):
    assert "alternatives" in run("decode", COMMAND, *PHRASES, *options, status=2).stderr
