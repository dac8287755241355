import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError
from fixvox.formats.transcript import read_transcript

FILES = {
    "plain": "Meet R&D\nat 10:30.\n42\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,500\n{\\an8}<i>Meet</i> R&D\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nat 10:30.\n42\n",
    "srt without blank lines": "1\n0:00:01,0 --> 0:00:02,5\nMeet R&D at 10:30.\n"
    "2\n0:00:03,0 --> 0:00:04,0\n42\n",
    "vtt": "WEBVTT - a title\n\nopening\n00:01.000 --> 00:02.500 align:start\n"
    "<v Ann>Meet <00:01.500>R&amp;D\n\nNOTE checked\n\n00:03.000 --> 00:04.000\nat 10:30. 42\n",
    "stamped": "[00:00:01] Meet R&D\n[00:03.000 --> 00:04.000]  at 10:30. 42",
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_words_are_read(tmp_path, kind, line_end):
    (path := tmp_path / "a.txt").write_text(FILES[kind], "utf-8-sig", newline=line_end)
    assert read_transcript(path).split() == ["Meet", "R&D", "at", "10:30.", "42"]


def test_rich_text_is_named(tmp_path):
    (path := tmp_path / "a.txt").write_text("{\\rtf1\\ansi Meet}")
    with pytest.raises(FixvoxError, match="is RTF"):
        read_transcript(path)


@given(st.sampled_from(list(FILES.values())), st.integers(0, 99), st.text("\n\r<>&#{}[]\\:-19 x"))
def test_damage_never_loses_a_cue_that_follows(tmp_path_factory, text, at, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_text(text[:at] + damage + text[at:] + "\n\n9\n00:09.000 --> 00:10.000\nlast\n")
    assert read_transcript(path).endswith("last")
