"""Grammar files as people save them, and as PocketSphinx reads them."""

import itertools
import math
import random
import re
from pathlib import Path

import pocketsphinx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.base.doubts import keeping_doubts
from fixvox.compiler.grammar.graphs import grammar_graph
from fixvox.errors import FixvoxError, FixvoxWarning, FormatError
from fixvox.formats.grammar.phrases import read_phrases
from tests.support.grammars import HEADER, expansions, language, sentences, written

EXAMPLES = Path(__file__).parents[3] / "models/grammars"


def read_any(path):
    return read_phrases(path) if path.suffix == ".kws" else grammar_graph(path)


@pytest.mark.parametrize("name", ["numbers.gram", "robot.fsg", "wake.kws"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n\n"])
def test_files_read_the_same_however_saved(tmp_path, name, line_end):
    text = (
        (EXAMPLES / name)
        .read_text()
        .replace(" ", "  " if "kws" in name else " \t")
        .replace("\n", line_end)
    )
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert read_any(tmp_path / name) == read_any(EXAMPLES / name)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("ISO8859-5", "iso8859-5"),
        ("Cp1251", "cp1251"),
        ("JIS", "iso2022_jp"),
        ("SJIS", "shift_jis"),
        ("UTF-16", "utf-16"),
        ("UTF8", "utf-8-sig"),
    ],
)
def test_the_header_names_the_encoding(tmp_path, name, encoding):
    path = tmp_path / "yes.gram"
    path.write_text(f"// да\n#JSGF V1.0 {name} ru;\ngrammar yes; public <a> = да;", encoding)
    assert sentences(grammar_graph(path)) == {"да"}


def test_a_file_that_is_not_as_its_header_says(tmp_path):
    path = tmp_path / "yes.gram"
    path.write_text("#JSGF V1.0 ISO8859-5;\npublic <a> = да;", "utf-8")
    with pytest.warns(FixvoxWarning, match="header says ISO8859-5, but the text is UTF-8"):
        assert sentences(grammar_graph(path)) == {"да"}
    path.write_text("#JSGF V1.0; // © Zoë\npublic <a> = tea;", "latin-1")
    assert sentences(grammar_graph(path)) == {"tea"}
    for header, cause in [("", "line 2, .* is not UTF-8"), (" Klingon", "read as Klingon")]:
        path.write_text(f"#JSGF V1.0{header};\npublic <a> = café;", "latin-1")
        with pytest.raises(FormatError, match=cause):
            grammar_graph(path)


@pytest.fixture(scope="module")
def peer_accepts(tmp_path_factory):
    """Which sentences of up to three words PocketSphinx's reading of a grammar allows."""
    path = tmp_path_factory.mktemp("peer") / "test.gram"
    words = "go", "stop", "yes"
    tried = [" ".join(said) for n in (1, 2, 3) for said in itertools.product(words, repeat=n)]

    def accepts(text):
        path.write_text(text, "utf-8")
        grammar = pocketsphinx.Jsgf(str(path))
        fsg = grammar.build_fsg(grammar.get_rule("test.a"), pocketsphinx.LogMath(), 1.0)
        return set(filter(fsg.accept, tried))

    return accepts


RULE = "public <a> = go | stop yes;"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (f"#JSGF;\ngrammar test;{RULE}", None),
        (f"#JSGF v1.0 UTF-8 en-US ;grammar test ;{RULE};", None),
        (f"#JSGF V2.0;grammar test;{RULE}", "line 1: '#JSGF V2.0' is read as JSGF V1.0"),
        (f"# mine\n{HEADER}# the moves; all\n{RULE} # two\n#end", None),
        (f"My moves\n{HEADER}{RULE}", "line 1: text outside a rule is ignored, from 'My'"),
        (f"{HEADER}{RULE}\n| yes;", "line 4: text outside a rule is ignored, from '|'"),
        (f"{HEADER}{RULE}\n/* <b> = yes;", "line 4: text outside a rule is ignored"),
        (f"{HEADER}{RULE}\x1a", "line 3: text outside a rule is ignored"),
        (f"{HEADER}{RULE}\n# <b> = yes;", "line 4: a rule after # is a comment here"),
        (f"{HEADER}{RULE}\n<a> = yes;", "line 4: <a> is defined again; only that on line 3"),
        (f"{HEADER}{RULE}\n<NULL> = yes;", "line 4: <NULL> is built in"),
        (f"{HEADER}{RULE}\n<b> = <c>;", "line 4, rule <b>: <c> is not defined; no public rule"),
        (f"{HEADER}import <gone.*>;{RULE}", "line 3, import <gone.*>: cannot find gone.gram"),
        (f"{HEADER}public<a> = <my moves> yes; <my moves> = go | stop;", None),
        (f"{HEADER}public <a> = <x.y> <b>; <x.y> = go; <test.b> = [yes];", None),
        (f"{HEADER}public <a> = /5/ go | stop | yes;", "line 3: an alternative without a weight"),
        (f"{HEADER}public <a> = /1/ yes /.5/ go | /1/ stop;", "line 3: a weight inside a sequence"),
        (f"{HEADER}public <a> = yes/0.5/go;", "line 3: a weight inside a sequence"),
    ],
)
def test_jsgf_that_pocketsphinx_loads_means_the_same(build, peer_accepts, text, warning):
    with keeping_doubts(told := []):
        assert sentences(build(text, header=""), 3) == peer_accepts(text) != set()
    assert [message[11:][: len(warning)] for message in told] == [warning] * bool(warning)


LOOSE = ["go", "stop", "yes", "<my b>", "/0.5/ go", "/.2/ <my b>", "<NULL>"]
BETWEEN = ["", "\n", "\n# no\n", ";", " oops\n", "// <a> = no;\n", "/* ; */", "\n-----\n"]


@given(expansions(LOOSE), st.lists(st.sampled_from(BETWEEN), min_size=3, max_size=3))
def test_loose_grammars_agree_with_pocketsphinx(build, peer_accepts, tree, gaps):
    body = re.sub(r"/\d/ (?=/)", "", written(tree))
    text = f"{HEADER}{gaps[0]}public <a> = yes {body};{gaps[1]}<my b> = go | stop;{gaps[2]}"
    with keeping_doubts([]):
        assert sentences(build(text, header=""), 3) == peer_accepts(text)


def test_loose_weights(build):
    with keeping_doubts([]):
        graph = build("public <a> = /4/ a | b | c /0.5/ d | e (/0/ f | /0/ g)\n # | h\n | #;")
    costs = {" ".join(word for word, _ in words): cost for words, cost in language(graph).items()}
    quarter = math.log(4)
    assert costs == pytest.approx({"a": 0, "b": quarter, "c d": math.log(8), "#": quarter})


def fuzz(folder, rounds):
    """Returns how many damaged files were still read. Only FixvoxError may refuse one."""
    rng, accepted = random.Random(1), 0
    samples = {path.name: path.read_bytes() for path in sorted(EXAMPLES.iterdir())}
    (folder / "numbers.gram").write_bytes(samples["numbers.gram"])
    marks = [bytes([byte]) for byte in b';=|*+<>()[]{}"/\\#.\n \0\xff\x1c-019']
    marks += [b"<NULL>", b"<VOID>", b"<lights>", b"/*", b"1e999", b"nan", b"9" * 5000, b"x" * 300]
    for _ in range(rounds):
        name = rng.choice(list(samples))
        data = bytearray(samples[name])
        for _ in range(rng.randint(1, 3)):
            start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
            patch = rng.choice([b"", rng.choice(marks), data[other : other + rng.randrange(30)]])
            data[start : start + rng.choice([0, 0, 1, 1, 8, 999])] = patch
        path = folder / f"fuzzed-{name}"
        path.write_bytes(data)
        try:
            accepted += bool(read_any(path))
        except FixvoxError as error:
            assert "\n" not in str(error) and str(folder) in str(error)
    return accepted


@pytest.mark.filterwarnings("ignore::fixvox.errors.FixvoxWarning")
def test_damaged_files_raise_only_our_errors(tmp_path):
    assert 100 < fuzz(tmp_path, 1500) < 1400
