import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError
from fixvox.formats.lists import Item, read_list


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("list")
    (folder / "in").mkdir()
    for name in ("in/a.wav", "b.wav"):
        (folder / name).touch()
    return folder


def read(folder, text, encoding="utf-8"):
    (folder / "list.tsv").write_bytes(text.encode(encoding))
    return read_list(folder / "list.tsv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    [
        'audio\ttext\nin/a.wav\t"Café, no\nb.wav\t\n',
        'Audio \t Text\t\r\n\r\nin\\a.wav\t"""Café, no"\t\r\n\t\t\r\nb.wav',
        'Audio, first batch\n\nfile,transcript\nin/a.wav, """Café, no"\nb.wav,\n',
        'sep=;\r"";"TEXT";"audio"\r1;"""Café, no";in/a.wav\r2;;b.wav\r',
        'audio\ttext\nin/a.wav\t"Café, no\n# second part\naudio\ttext\nb.wav\n',
    ],
)
def test_however_it_was_saved(folder, text, encoding):
    expected = [Item(folder / "in/a.wav", text='"Café, no'), Item(folder / "b.wav", text="")]
    assert read(folder, text, encoding) == expected


@pytest.mark.parametrize("cell", ['{"size": "large"}', '"{""size"": ""large""}"'])
def test_slots(folder, cell):
    items = read(folder, f"audio\tspeaker\tslots\nb.wav\tann\t{cell}\n")
    assert items == [Item(folder / "b.wav", "ann", slots={"size": "large"})]


def test_quotes_hold_a_cell_together_but_never_two_rows(folder):
    items = read(folder, 'audio\ttext\nb.wav\t"a\nb"\nb.wav\t"c\td"\nb.wav\t"e\nb.wav\tf"\n')
    assert [item.text for item in items] == ["a b", "c d", '"e', 'f"']


@pytest.mark.parametrize("text", ["audio\nb.wav\n", "b.wav\n"])
def test_unlabelled(folder, text):
    assert read(folder, text) == [Item(folder / "b.wav")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("b.wav\thello\n", "no header"),
        ("audio,text\n", "no recordings"),
        ("audio,text\nb.wav,yes, please\n", "line 2: has more cells"),
        ('audio,text\n\nb.wav,"yes\nb.wav,no\n', "line 3: unmatched quotes"),
        ("audio,text\nc.wav,yes\n", "line 2: no audio file 'c.wav'"),
        ("audio,text,text\nb.wav,yes,no\n", "two columns"),
        ("audio\tslots\nb.wav\t[1]\n", "line 2: slots"),
    ],
)
def test_refusals_name_the_cause(folder, text, cause):
    with pytest.raises(FixvoxError, match=cause):
        read(folder, text)


def test_librispeech_folder(tmp_path):
    (chapter := tmp_path / "19/198").mkdir(parents=True)
    (chapter / "19-198-0001.flac").touch()
    (chapter / "19-198.trans.txt").write_text("19-198-0001 GOOD DAY\n")
    assert read_list(tmp_path) == [Item(chapter / "19-198-0001.flac", "19", "GOOD DAY")]


def test_folder_with_text_files(tmp_path):
    (tmp_path / "a.WAV").touch()
    (tmp_path / "._a.WAV").touch()
    (tmp_path / "a.txt").write_text("Good\nday.\n")
    assert read_list(tmp_path) == [Item(tmp_path / "a.WAV", text="Good day.")]
    (tmp_path / "b.mp3").touch()
    with pytest.raises(FixvoxError, match=r"b\.mp3: has no transcript"):
        read_list(tmp_path)


PIECES = ["audio", "text", "slots", "b.wav", "x" * 300, "{}", *'\t,;"\n\r\0{[\\# é']


@given(
    st.sampled_from(["", "audio,text\n", "audio\tslots\nb.wav\t"]),
    st.lists(st.sampled_from(PIECES), max_size=20),
)
def test_any_text_gives_items_or_one_line(folder, header, pieces):
    try:
        assert all(item.audio.is_file() for item in read(folder, header + "".join(pieces)))
    except FixvoxError as error:
        assert "list.tsv: " in str(error)
        assert "\n" not in str(error)


def test_each_linked_folder_is_read_once(tmp_path):
    for name in "corpus", "ann/monday", "bob":
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.wav").touch()
    links = {"a": "ann", "b": "ann", "c": "ann/monday", "d": "bob", "e": ".", "f": "corpus"}
    for name, target in links.items():
        (tmp_path / "corpus" / name).symlink_to(tmp_path / target)
    found = [item.audio.relative_to(tmp_path / "corpus") for item in read_list(tmp_path / "corpus")]
    assert [path.as_posix() for path in found] == ["a/monday/a.wav", "a.wav", "d/a.wav"]
