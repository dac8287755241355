"""Lists of phrases as people type and export them."""

import pickle
import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fixvox
from fixvox.errors import FixvoxWarning, FormatError
from fixvox.formats.grammar.phrases import read_phrases

PHRASES = ["yes", "turn on", "route 66"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("list") / "list.txt"

    def read(text):
        path.unlink(missing_ok=True)
        path.write_bytes(text.encode())
        return read_phrases(path)

    return read


def each(form):
    return "".join(form.format(p=p, n=n, a="abc"[n - 1]) + "\n" for n, p in enumerate(PHRASES, 1))


ROWS = [
    *("{p}", " {p} \r", "\t{p}", "{p},", "{p};;", '"{p}"', '"{p}",', "'{p}',", "“{p}”", "{p}\n"),
    *("{n}. {p}", "{n}.{p}", "{n}) {p}", "({n}) {p}", "{n}.\t{p}", "{a}) {p}", "{n}: {p}"),
    *("{n} - {p}", "- {p}", "-{p}", "* {p}", "•\t{p}", "  - [ ] {p}", '- "{p}"'),
    *("{p}  # why", "{p}\t# why", "{p} // why", "# why\n{p}", "; why\n{p}\n,,"),
    *("{n},{p}", "{n}\t{p}\tACT", "{p},ACT", "{p}, ACT", "{p};0,5", '"{p}","do_{n}"', ",{p},"),
    *("ACT\t{p}", "{p} -> ACT", "{p} = do_it", "{p}     ACT"),
]
TITLES = ["phrase\n", "Keywords\n", "My commands\n\n", "Say one of these:\n", "Robot\n=====\n"]
TABLES = [
    ("phrase\taction\n", "{p}\tdo {n}"),
    ("Robot,,\n,,\nID,Voice command,Note\n", '{n},{p},"one,\ntwo"'),
    ("sep=;\nCommand;Phrase\n", "do it;{p}"),
    ('"text","reply"\n', '"{p}"'),
    ("| Phrase | Action |\n|---|---|\n", "| {p} | do it |"),
    ("phrase      action\n", "{p}   do it"),
    ("\ufeffPhrase,Action\r\n", "{p},do it\r\nPhrase,Action\r"),
    ("Robot\n", "{n}. {p}"),
]
LINES = [
    *("yes, turn on, route 66", "yes,turn on,route 66,\n", "yes; turn on; route 66"),
    *("yes\tturn on\troute 66", "1. yes 2. turn on 3. route 66", "• yes • turn on • route 66"),
    *("Commands: yes, turn on, route 66", '"yes", "turn on", "route 66"'),
    "```\nyes\nturn on\nroute 66\n```",
    *('[\n"yes",\n"turn on", "route 66"]', "phrases\nyes, turn on, route 66"),
]


@pytest.mark.parametrize(
    "text",
    [
        *map(each, ROWS),
        *(title + each("{p}") for title in TITLES),
        *(header + each(row) for header, row in TABLES),
        *LINES,
    ],
)
def test_a_list_reads_the_same_however_written(read, text):
    assert read(text) == PHRASES


@pytest.mark.parametrize(
    "phrases",
    [
        ["Call Zoë, please!", "stop", "go"],
        ["set 1,000", "set 2,500"],
        ["set to 1,000"],
        ["3.5 volts", "-5 degrees", "1.", "2", "J. Smith"],
        ["5 minutes", "10 minutes"],
        ["press #", "room #5", "press *", "and/or", "at 9:30"],
        ["show commands", "text", "phrase"],
    ],
)
def test_what_only_looks_like_a_layout_is_kept(read, phrases):
    assert read("\n".join(phrases)) == phrases


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hey, computer", "line 1: 'hey, computer' may be one phrase or two"),
        ("yes\tconfirm\nno\tcancel", "line 1: 'yes\\tconfirm' may hold several columns"),
        ("go\nstop\nleft\nyes, no, up", "line 4: 'yes, no, up' may hold several columns"),
        ("yes - confirm\nno - cancel", "line 1: 'yes - confirm' may hold several columns"),
        ("1 minute\n2 minutes", "line 1: '1 minute' may be numbered"),
        ("text\ncall", "line 1: 'text' may be a header"),
        ("go\npress # now", "line 2: 'press # now' may end in a comment"),
        ("phrase,action\nyes, please,OK", "line 2: 'yes, please,OK' has more cells"),
        ('phrase,action\n"yes,OK\nno,NO', "line 2: '\"yes,OK' is not CSV"),
        ("phrase,uses\nyes,3\nTotal,3", "line 3: 'Total' may be a row of sums"),
        ("phrase,action\n", "holds no phrases"),
        ("# nothing\n\n", "holds no phrases"),
    ],
)
def test_a_list_with_two_readings_is_refused(read, text, cause):
    with pytest.raises(FormatError, match=rf"list\.txt.*{re.escape(cause)}"):
        read(text)


def test_quotes_settle_any_doubt(read):
    phrases = ["1 minute", "2 hey, computer", "3 press # now"]
    assert read("\n".join(f'"{phrase}"' for phrase in phrases)) == phrases
    assert read('"hey, computer"') == ["hey, computer"]
    assert read("text,SEND_SMS\ncall,DIAL") == ["text", "call"]


def test_a_line_that_may_be_a_title_is_kept_with_a_warning(read):
    with pytest.warns(FixvoxWarning, match="line 1: 'Robot' is taken as a phrase"):
        assert read("Robot\n\nyes\nno") == ["Robot", "yes", "no"]


def test_sphinx_thresholds(read):
    text = "smart  mirror /1e-20/\n\n# no\nhey you/1.0E-5/ \nroute 66\t/1e-3/\nroute 66 1e-9\n"
    with pytest.warns(FixvoxWarning, match="thresholds are ignored") as caught:
        assert read(text) == ["smart mirror", "hey you", "route 66"]
        assert read("hey, you /1e-20/") == ["hey, you"]
    assert len(caught) == 2


PIECES = [*'\n\n\t ,;|"#:-[]•/', "  ", "1", "2.", "a)", "yes", "GO", "phrase", "text", "/1e-9/"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_gives_phrases_or_our_error(read, text):
    with warnings.catch_warnings(action="ignore", category=FixvoxWarning):
        try:
            phrases = read(text)
        except FormatError as error:
            assert str(error).isprintable()
        else:
            assert phrases and all(phrase == " ".join(phrase.split()) != "" for phrase in phrases)


@pytest.mark.parametrize("task", ["phrases", "keywords"])
@pytest.mark.parametrize(
    "mark",
    [
        *("(0..100)", "{slot}", "$name", "<unk>", "[optional]", "a|b", "/1e-20/", "/high/"),
        *("++NOISE++", "lights*", "the(2)", "ten:10", "%HESITATION", ":1.5"),
    ],
)
def test_a_mark_is_never_guessed(tmp_path, task, mark):
    (path := tmp_path / "wake").write_text(f"# mine\nstop\nset {mark} now\n")
    with pytest.raises(FormatError, match=f"wake, line 3: '{re.escape(mark)}' looks like syntax"):
        fixvox.Recognizer(**{task: str(path)})
    with pytest.raises(FormatError, match=f"phrase 2: '{re.escape(mark)}' looks like syntax"):
        fixvox.Recognizer(**{task: ["stop", f"set {mark} now"]})


@pytest.mark.filterwarnings("ignore:guessed")
def test_ordinary_marks_and_those_with_phones_are_words():
    phrases = ["$5", "50%", "1/2/2020", "9:30", "go... now", "Bob (home)", "C++", "so: go", "<hum>"]
    assert fixvox.Recognizer(phrases=phrases, words={"<hum>": "M"}).info()["words"] == 12


def test_warnings_come_from_the_cache_too(tmp_path):
    path = tmp_path / "moves.gram"
    path.write_text(
        "#JSGF V1.0 ISO8859-1; // ©\npublic <a> = /5/ go | <moves.b>; <b> = up;", "utf-8"
    )
    for _ in range(2):
        with pytest.warns(FixvoxWarning) as caught:
            recognizer = fixvox.Recognizer(grammar=path)
        assert [str(warning.message)[:30] for warning in caught] == [
            "moves.gram: the header says IS",
            "moves.gram: line 2: an alterna",
        ]
    assert str(tmp_path).encode() not in bytes(recognizer.image.sections["meta"])


def test_phrases_keep_their_place_in_a_pickle(read):
    (phrase,) = pickle.loads(pickle.dumps(read("\ngo")))
    assert phrase == "go" and phrase.place.endswith("list.txt, line 2")
