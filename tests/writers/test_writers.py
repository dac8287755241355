import html
import io
import json
import re
from itertools import pairwise

import pytest
import srt
import webvtt
from hypothesis import given
from hypothesis import strategies as st
from meeteval.io.ctm import CTM
from praatio import textgrid

from fixvox import Phone, Result, Word
from fixvox.writers import to_ctm, to_json, to_srt, to_textgrid, to_vtt


def spoken(texts, pauses=(), start=3599.5):
    words = []
    for index, text in enumerate(texts):
        start += pauses[index] if pauses else 0
        words.append(Word(text, start, start + 0.3, 0.75))
        start += 0.3
    return Result(words, 0.5)


AWKWARD = spoken(["<i>café</i>", "R&D", "-->", '"said"', "{\\an8}"])


def test_json():
    line = to_json(Result(best=AWKWARD), "a\nb.wav")
    fields = json.loads(line)
    assert line.count("\n") == 1
    assert (fields["file"], fields["text"], fields["rejected"]) == ("a\nb.wav", "", True)
    assert fields["best"]["words"][1] == {
        "text": "R&D",
        "start": 3599.8,
        "end": 3600.1,
        "confidence": 0.75,
    }


def test_srt_markup_stays_text():
    [cue] = srt.parse(to_srt(AWKWARD))
    assert cue.start.total_seconds() == 3599.5
    assert cue.content.replace("\u2060", "") == AWKWARD.text
    assert not any(markup in cue.content for markup in ("<i>", "</i>", "-->", "{\\"))


def test_vtt_markup_stays_text():
    [cue] = webvtt.from_buffer(io.StringIO(to_vtt(AWKWARD, seconds=3601.25)))
    assert (cue.start, cue.end) == ("00:59:59.500", "01:00:01.250")
    assert html.unescape(cue.text) == AWKWARD.text


@given(
    st.lists(st.tuples(st.integers(1, 20), st.sampled_from([0, 0, 0, 0.1, 0.7, 3])), max_size=80)
)
def test_cues_can_be_read(shapes):
    result = spoken(["x" * length for length, _ in shapes], [pause for _, pause in shapes])
    cues = list(srt.parse(to_srt(result)))
    assert " ".join(cue.content for cue in cues).split() == result.text.split()
    for cue in cues:
        lines = cue.content.split("\n")
        assert len(lines) <= 2
        assert max(map(len, lines)) <= 42
        assert 0 < (cue.end - cue.start).total_seconds() <= 7
    for cue, following in pairwise(cues):
        assert cue.end <= following.start
        assert cue.end == following.start or (cue.end - cue.start).total_seconds() >= 1


def test_cues_break_at_pauses_and_leave_no_orphan():
    def sizes(pauses):
        cues = srt.parse(to_srt(spoken(["word"] * len(pauses), pauses)))
        return [len(cue.content.split()) for cue in cues]

    assert sizes([0] * 11 + [0.2] + [0] * 9) == [11, 10]
    assert sizes([0] * 17) == [14, 3]


def test_ctm():
    lines = CTM.parse(to_ctm(spoken(["smart mirror"]), ";; my/café", channel=1)).lines
    assert {(line.filename, str(line.channel)) for line in lines} == {("___my_cafe", "2")}
    timed = [(line.word, float(line.begin_time), float(line.duration)) for line in lines]
    assert timed == [("smart", 3599.5, 0.15), ("mirror", 3599.65, 0.15)]


def test_ctm_holds_words_as_they_are_said():
    def tokens(texts, **options):
        return [line.word for line in CTM.parse(to_ctm(spoken(texts), "a", **options)).lines]

    texts = ["\u201cHello,", "O\u2019Neil", "well-known", "café!", "$40."]
    assert tokens(texts) == ["Hello", "o'neil", "well-known", "cafe", "forty", "dollars"]
    assert tokens(["«Été,", "ni3"], english=False) == ["Été", "ni3"]


@given(st.text(), st.lists(st.text()), st.none() | st.integers(0, 63))
def test_ctm_keeps_the_rules_of_the_nist_validator(label, texts, channel):
    number = r"[0-9]+\.[0-9]+"
    token = rf"([A-Za-z'-]+ {number}|\S+ {number} for-lex)"
    for line in to_ctm(spoken(texts), label, channel).splitlines():
        assert re.fullmatch(rf"[A-Za-z0-9_-]+ [0-9]+ {number} {number} {token}", line)


def read_grid(tmp_path, result, seconds):
    (path := tmp_path / "a.TextGrid").write_text(to_textgrid(result, seconds), "utf-8")
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=True, reportingMode="error")
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def test_textgrid_with_phones(tmp_path):
    word = Word('"Go"', 0.5, 1, 1, (Phone("G", 0.5, 0.6), Phone("OW", 0.6, 1)))
    assert read_grid(tmp_path, Result([word]), 2) == {
        "words": [(0, 0.5, ""), (0.5, 1, '"Go"'), (1, 2, "")],
        "phones": [(0, 0.5, ""), (0.5, 0.6, "G"), (0.6, 1, "OW"), (1, 2, "")],
    }


@pytest.mark.parametrize(
    ("words", "intervals"),
    [
        ([], [(0, 2, "")]),
        ([Word("a", 0, 1.5, 1), Word("b", 1, 3, 1)], [(0, 1.5, "a"), (1.5, 3, "b")]),
    ],
)
def test_textgrid_of_silence_and_of_overlapping_keywords(tmp_path, words, intervals):
    assert read_grid(tmp_path, Result(words), 2) == {"words": intervals}
