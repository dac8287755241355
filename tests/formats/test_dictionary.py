import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.errors import FixvoxWarning, FormatError
from fixvox.formats.dictionary import Dictionary, fold, read_dictionary
from fixvox.formats.text import MAX_LINES, MAX_TEXT_BYTES, read_bytes, read_text

CLEAN = "read R IY D\nreader R IY D ER\nread's R IY D Z\nNASA N AE S AH\nread(2) R EH D\n"
ENTRIES = {
    "read": [("R", "IY", "D"), ("R", "EH", "D")],
    "reader": [("R", "IY", "D", "ER")],
    "read's": [("R", "IY", "D", "Z")],
    "nasa": [("N", "AE", "S", "AH")],
}


def dictionary_of(folder, text):
    (folder / "words.dict").write_bytes(text.encode())
    return read_dictionary(folder / "words.dict")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.upper(),
        CLEAN * 2,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN + "\ufeffread R IY D\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("\n", " \n\n  "),
        CLEAN.replace("(2)", ""),
        CLEAN.replace("(2)", " (2)"),
        CLEAN.replace("'", "\u2019"),
        ";;; a title\n## more\n# and more\n" + CLEAN.replace("\n", " # why\n"),
    ],
)
def test_reads_the_same_however_saved(tmp_path, text):
    dictionary = dictionary_of(tmp_path, text)
    assert dictionary.entries() == ENTRIES
    for word, pronunciations in ENTRIES.items():
        assert dictionary.lookup(word.title()) == pronunciations
    for absent in "rea", "reads", "", "read(2)", "read r", "#":
        assert dictionary.lookup(absent) == []


def test_any_script(tmp_path):
    words = ["Ёлка", "ΟΔΟΣ", "Straße", "café", "你好", "नमस्ते", "достопримечательность", "c#"]
    dictionary = dictionary_of(tmp_path, "".join(f"{w} p{i} ɑː\n" for i, w in enumerate(words)))  # noqa: RUF001
    for index, word in enumerate(words):
        for form in word.upper(), word.lower(), unicodedata.normalize("NFD", word):
            assert [phones[0] for phones in dictionary.lookup(form)] == [f"p{index}"]


@pytest.mark.filterwarnings("ignore::fixvox.errors.FixvoxWarning")
@given(st.lists(st.sampled_from([*"aB'!(2) \t\n\n#é\u0301ß\x1f\u2003", "a" * 23]), max_size=80))
def test_lookup_agrees_with_entries(pieces):
    dictionary = Dictionary("".join(pieces), "words.dict")
    entries = dictionary.entries()
    for word in [*entries, *"".join(pieces).split()]:
        assert dictionary.lookup(word) == entries.get(fold(word), [])


def test_a_word_without_phones_is_named(tmp_path):
    with pytest.warns(FixvoxWarning, match="line 6 gives no phones for 'zorp'"):
        assert dictionary_of(tmp_path, CLEAN + "zorp\n").lookup("zorp") == []


@pytest.mark.parametrize("text", ["read,R IY D\n", "read;R IY D\n", '"read","R IY D"\n'])
def test_a_spreadsheet_export_is_refused(tmp_path, text):
    with pytest.raises(FormatError, match="space or tab"):
        dictionary_of(tmp_path, text * 3)


def test_an_empty_dictionary_is_refused(tmp_path):
    with pytest.raises(FormatError, match="is empty"):
        dictionary_of(tmp_path, "\n")


def test_default_dictionary_agrees_with_pocketsphinx(en_us):
    import pocketsphinx

    peer = pocketsphinx.Decoder(lm=None)
    dictionary = read_dictionary(en_us / "cmudict-en-us.dict")
    entries = dictionary.entries()
    assert len(entries) == 126052
    for word in list(entries)[::25]:
        names = [word, *(f"{word}({n})" for n in range(2, 7))]
        expected = {tuple(phones.split()) for phones in map(peer.lookup_word, names) if phones}
        assert dictionary.lookup(word) == entries[word]
        assert set(entries[word]) == expected


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-16", "is UTF-16"), ("utf-16-le", "UTF-16"), ("cp1252", "line 2 is not UTF-8")],
)
def test_other_encodings_are_refused(tmp_path, encoding, cause):
    (tmp_path / "a.txt").write_bytes("tea\r\ncafé\r\n".encode(encoding))
    with pytest.raises(FormatError, match=rf"a\.txt: .*{cause}.* UTF-8"):
        read_text(tmp_path / "a.txt")


def test_unreadable_files(tmp_path):
    with pytest.raises(FormatError, match="absent: No such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(FormatError, match="Is a directory"):
        read_text(tmp_path)


def test_limits(tmp_path):
    with pytest.raises(FormatError, match="5,000,000 lines"):
        dictionary_of(tmp_path, "\n" * (MAX_LINES + 1))
    os.truncate(tmp_path / "words.dict", MAX_TEXT_BYTES + 1)
    with pytest.raises(FormatError, match="limit of 256 MiB"):
        read_text(tmp_path / "words.dict")


def test_a_pipe_is_read_and_limited():
    def through_pipe(data):
        reader, writer = os.pipe()
        os.write(writer, data)
        os.close(writer)
        with os.fdopen(reader):
            return read_bytes(f"/dev/fd/{reader}", 4)

    assert through_pipe(b"four") == b"four"
    with pytest.raises(FormatError, match="larger than the limit"):
        through_pipe(b"seven")


def test_an_odd_line_in_another_encoding_is_skipped(tmp_path):
    path, line = tmp_path / "words.dict", "DÉJÀ  D EY2 JH AA1\n"
    path.write_text(";;; ©\n" + line + "A  AH0\nA(1)  EY1\n" * 500, "latin-1")
    with pytest.warns(FixvoxWarning, match="line 2 is not UTF-8, and is skipped"):
        assert read_dictionary(path).entries() == {"a": [("AH0",), ("EY1",)]}
    path.write_text("A  AH0\n" * 1000 + line * 2, "latin-1")
    with pytest.raises(FormatError, match=r"line 1001 is not UTF-8 .* save the file as UTF-8"):
        read_dictionary(path)


def test_quoted_cells_are_refused(tmp_path):
    with pytest.raises(FormatError, match="no quotes"):
        dictionary_of(tmp_path, '"yes"\t"Y EH S"\n"no"\t"N OW"\n')


@pytest.mark.parametrize(
    "text",
    [
        "the\t0.2\tDH IY1\nthe\t1.0\tDH AH0\n",
        "the 2e-1 DH IY1\nthe 1 DH AH0\n",
        "the\t0,2\tDH IY1\nthe\tDH AH0\n",
        "the\t0.16\t0.08\t2.17\t1.13\tDH IY1\nthe\t1\t0.04\t2\t1\tDH AH0\n",
    ],
)
def test_probabilities_order_the_pronunciations(text):
    dictionary, ordered = Dictionary(text, "mfa.dict"), [("DH", "AH0"), ("DH", "IY1")]
    assert dictionary.lookup("the") == dictionary.entries()["the"] == ordered


def test_a_digit_may_be_a_phone():
    entries = Dictionary("oeuf 9 f\neux\t0.5\t2\n", "sampa.dict").entries()
    assert entries == {"oeuf": [("9", "f")], "eux": [("2",)]}
