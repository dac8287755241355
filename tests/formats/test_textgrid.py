import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from fixvox.errors import FormatError
from fixvox.formats.textgrid import read_textgrid
from fixvox.formats.transcript import read_transcript

TURNS = {
    "Zoë 2": [(0.5, 1.25, 'she said "3 = 4"!'), (3.0, 4.0, "two\nlines")],
    "Bo": [(1.0, 2.5, "café")],
}


def saved(path, form="long_textgrid", tiers=TURNS):
    grid = textgrid.Textgrid(0, 5)
    grid.addTier(textgrid.PointTier("beats", [(1.5, "x")], 0, 5))
    for name, turns in (tiers | {"notes": [(0, 5, "a cough")]}).items():
        grid.addTier(textgrid.IntervalTier(name, turns, 0, 5))
    grid.save(str(path), form, includeBlankSpaces=True)
    return path


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-be", "utf-16-le"])
def test_each_speakers_turns_are_read(tmp_path, form, encoding):
    text = saved(path := tmp_path / "a.TextGrid", form).read_text("utf-8")
    path.write_text("\ufeff" * ("16" in encoding) + text, encoding, newline="\r\n")
    assert read_textgrid(path) == TURNS
    assert read_transcript(path).split()[-3:] == ["café", "two", "lines"]


def test_an_aligners_output_gives_its_words_in_runs(tmp_path):
    words = [(1, 1.2, "go"), (1.2, 1.5, "left"), (4, 4.5, "stop")]
    tiers = {"A - words": words, "A - phones": [(1, 1.1, "G")]}
    turns = read_textgrid(saved(tmp_path / "a.TextGrid", tiers=tiers))
    assert turns == {"A": [(0.5, 2, "go left"), (3.5, 5, "stop")]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-60], "cut short"),
        (lambda text: "ooBinaryFile" + text, "is binary"),
        (lambda text: "hello there", "not a TextGrid"),
        (lambda text: text.replace("size = 4", "size = 3", 1), "lies past"),
        (lambda text: text.replace("xmax = 1.25", "xmax = 1,25"), r"line \d+"),
        (lambda text: text.replace("xmax = 1.25", "xmax = 0.25"), "ends before it starts"),
    ],
)
def test_a_bad_file_is_named(tmp_path, change, cause):
    path = saved(tmp_path / "a.TextGrid")
    path.write_text(change(path.read_text("utf-8")), "utf-8")
    with pytest.raises(FormatError, match=cause):
        read_textgrid(path)


@given(st.integers(0, 1500), st.integers(0, 30), st.text('"\n !=-.e0199x', max_size=8))
def test_damage_is_refused_or_leaves_turns_in_order(tmp_path_factory, at, lost, new):
    text = saved(path := tmp_path_factory.getbasetemp() / "damaged.TextGrid").read_text("utf-8")
    path.write_text(text[:at] + new + text[at + lost :], "utf-8")
    try:
        speakers = read_textgrid(path)
    except FormatError:
        return
    for turns in speakers.values():
        assert turns == sorted(turns) and all(turn.start <= turn.end for turn in turns)


def test_an_aligners_other_tiers_are_not_speakers(tmp_path):
    said, words, phones = [(0, 3, "Go!")], [(1, 1.2, "go")], [(1, 1.1, "G")]
    tiers = {"A - words": words, "A - phones": phones, "A - utterances": said}
    tiers |= {"B - phone": phones, "B - word": words}
    turns = read_textgrid(saved(tmp_path / "a.TextGrid", tiers=tiers))
    assert turns == {"A": said, "B": [(0.5, 1.7, "go")]}
