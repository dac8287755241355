"""From text as people write it to sentences of spoken words."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError
from fixvox.ngrams import corpus
from fixvox.ngrams.making import read_corpus
from fixvox.ngrams.reading import Reading, reading_in
from fixvox.text.plain import words_of

NUMERAL = r"-?\$?[0-9]{1,4}(,[0-9]{3})?([.:/][0-9]{1,2})?(th|s)?[.,]?"
WRAPPED = "This line is long enough to have been wrapped by\nan editor. So it runs on."


def sentences(*sources, reading=None):
    read = read_corpus(sources, reading or Reading())
    marked = " ".join(read.vocabulary[word] for word in read.words)
    return marked.removeprefix("<s> ").removesuffix(" </s>").split(" </s> <s> ")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Stop! “Isn\u2019t it late?” She left…", "stop|isn't it late|she left"),
        ("go left\nGO RIGHT\n\n\nstop", "go left|go right|stop"),
        (WRAPPED, "this line is long enough to have been wrapped by an editor|so it runs on"),
        ("A heading\nIts text.", "a heading|its text"),
        (
            "Mr. J. Okafor of the U.S. is on Elm St. now.",
            "mister j okafor of the u s is on elm st now",
        ),
        ("On May 5 we paid $5 million.", "on may fifth we paid five million dollars"),
        ("R&D: 50% (21st), at 9:30", "r and d fifty percent twenty first at nine thirty"),
        ("# Plan\n- **buy** milk\n2. call `Zoë`\n> yes\n=====", "plan|buy milk|call zoë|yes"),
        ("see <b>this</b> [noise] at https://a.org/b <unk>", "see this at"),
        ("<s> ONE TWO </s> (an4-01)\n<s> GO </s> (an4-02)", "one two|go"),
        ("1\n00:00:01,000 --> 00:00:02,500\nHello there.\n", "hello there"),
        ("My film\n\n1\n00:00:01,000 --> 00:00:02,500\nHello there.\n", "my film|hello there"),
        ('1\n0:01,0 --> 0:02,5\n{\\an8}<font color="red">Hello</font>\n', "hello"),
        ("WEBVTT\n\nNOTE mine\n\ncue\n00:01.000 --> 00:02.000\n<v Ann>R&amp;D\n", "r and d"),
        ("Cafe\u0301 sea-blue and/or so—yes", "café sea blue and or so yes"),
    ],
)
def test_written_forms(text, said):
    assert sentences(text) == said.split("|")


def test_long_transcripts_have_a_sentence_a_line():
    lines = [f"{WRAPPED[:47].lower()} {word}" for word in ("one", "two", "three")]
    assert sentences("\n".join(lines)) == lines


@given(st.text("abé'-.,:/()\"", min_size=1, max_size=9) | st.from_regex(NUMERAL, fullmatch=True))
def test_the_quick_readings_are_the_thorough_one(chunk):
    assert [word for word in Reading().words(chunk) if word != "</s>"] == words_of(chunk)


@given(st.text() | st.text("a1 \n.$<s>/-#*,'%:Ma5y", max_size=40))
def test_any_text_gives_whole_sentences_or_a_message(text):
    try:
        said = sentences(text)
    except FixvoxError as error:
        assert "the text is empty" in str(error)
    else:
        assert all(s.split(" ") == s.split() and "<s>" not in s and "</s>" not in s for s in said)


def test_another_language_takes_its_dictionary_s_words():
    known = {"l'", "homme", "a", "dix", "mille", "euros"}.__contains__
    said = sentences("L\u2019homme a 10 000 €.", reading=reading_in("fr", known))
    assert said == ["l' homme a dix mille euros"]


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    saved = {"a.txt": b"\xef\xbb\xbf" + WRAPPED.upper().replace("\n", " \r\n").encode()}
    saved |= {"b.gz": gzip.compress(WRAPPED.encode()), "c": WRAPPED.replace("\n", "\r").encode()}
    for name, data in saved.items():
        (tmp_path / name).write_bytes(data)
        assert sentences(tmp_path / name) == sentences(WRAPPED)


def test_folders_and_lists_of_recordings(tmp_path):
    files = {"b/two.md": "two", "a.TXT": "one", ".git/x.txt": "hidden", "a.wav": "sound"}
    for name, text in (files | {"list.tsv": "audio\ttext\na.wav\tGo left\n"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert sentences(tmp_path, tmp_path / "list.tsv", "stop") == ["one", "two", "go left", "stop"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b" \r\n", "the text is empty"),
        ("a.txt", b"caf\xe9", "line 1 is not UTF-8"),
        ("a.docx", b"PK\3\4\0\0", "holds binary data"),
        ("a.csv", b"name,town\nOkafor,Lagos", "a table is read as a list of recordings"),
        ("a.txt", b"\\data\\\nngram 1=1\n", "is a language model already"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(FixvoxError, match=f"{name}: .*{cause}"):
        sentences(tmp_path / name)


def test_the_limit_on_words(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_WORDS", 3)
    assert sentences("one\ntwo\nthree")
    with pytest.raises(FixvoxError, match="limit of 3 words"):
        sentences("one two", "three four")
