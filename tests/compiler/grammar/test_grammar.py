import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fixvox.compiler.grammar.graphs import grammar_graph, phrases_graph
from fixvox.errors import FormatError
from fixvox.formats.grammar.phrases import read_phrases
from fixvox.formats.grammar.source import imported_files
from tests.support.grammars import LONGEST, expansions, language, least, sentences, written

EXAMPLES = Path(__file__).parents[3] / "models/grammars"


def slots(graph, sentence):
    paths = [(0, ())]
    for word in sentence.split():
        arcs = [(arc, tags) for state, tags in paths for arc in graph.arcs[state]]
        paths = [(a.target, (*t, *((g, word) for g in a.tags))) for a, t in arcs if a.word == word]
    (tags,) = {tags for state, tags in paths if state in graph.finals}
    return {tag: " ".join(word for other, word in tags if other == tag) for tag, _ in tags}


def assert_trim(graph):
    reached, ending = {0}, set(graph.finals)
    for _ in graph.arcs:
        reached |= {arc.target for state in reached for arc in graph.arcs[state]}
        ending |= {n for n, arcs in enumerate(graph.arcs) if any(a.target in ending for a in arcs)}
    assert reached == ending == set(range(len(graph.arcs)))
    assert all(arc.word and arc.cost >= 0 for arcs in graph.arcs for arc in arcs)


def joined(left, right):
    pairs = ((a, b) for a in left for b in right if len(a) + len(b) <= LONGEST)
    return least((a + b, left[a] + right[b]) for a, b in pairs)


def fixed_point(step):
    current = {}
    while (following := step(current)) != current:
        current = following
    return current


def meaning(tree, rules):
    """The oracle: an expansion's sentences, straight from the definition of each operator."""
    if isinstance(tree, str):
        return {"<NULL>": {(): 0}, "<VOID>": {}, **rules}.get(tree, {((tree, ()),): 0})
    kind, first, second = tree[0], meaning(tree[1], rules), meaning(tree[-1], rules)
    if kind == " ":
        return joined(first, second)
    if kind in ("|", "weighted"):
        extra = math.log(4) if kind == "weighted" else 0
        return least([*((words, cost + extra) for words, cost in first.items()), *second.items()])
    if kind in ("*", "+"):
        first = fixed_point(lambda more: least([*second.items(), *joined(second, more).items()]))
    if kind in ("*", "[]"):
        return {**first, (): 0}
    if kind == "+":
        return first
    return least(
        (tuple((word, tuple(dict.fromkeys([kind[1], *tags]))) for word, tags in words), cost)
        for words, cost in first.items()
    )


LEAVES = ["a", "b", "c", "a", "b", "<NULL>", "<VOID>"]


@settings(max_examples=200)
@given(expansions([*LEAVES, "<x>", "<x>"]), expansions(LEAVES), expansions(LEAVES), st.booleans())
@example(("weighted", ("+", ("weighted", "a", "b")), (" ", ("+", "a"), "<x>")), "c", "c", True)
def test_a_graph_accepts_exactly_its_grammar(build, top, base, step, tagged):
    recursive = ("|", base, (" ", step, ("{s}", "<x>") if tagged else "<x>"))
    inner = fixed_point(lambda x: meaning(recursive, {"<x>": x}))
    expected = least([*meaning(top, {"<x>": inner}).items(), ((("c", ()),), 0)])
    graph = build(f"public <a> = {written(top)}; public <b> = c; <x> = {written(recursive)};")
    assert language(graph) == pytest.approx(expected, abs=1e-4)
    assert_trim(graph)


STATES = st.integers(0, 4)


@given(st.lists(st.tuples(STATES, STATES, st.sampled_from([1, 0.5]), st.sampled_from("ab "))))
def test_a_graph_accepts_exactly_its_fsg(build, transitions):
    transitions = [(0, 4, 0.25, "a"), *transitions[:12]]

    def step(paths):
        longer = [
            ((target, words + ((word, ()),) * (word != " ")), cost - math.log(chance))
            for (state, words), cost in paths.items()
            for source, target, chance, word in transitions
            if source == state
        ]
        return least([((0, ()), 0), *(path for path in longer if len(path[0][1]) <= LONGEST)])

    expected = {words: cost for (state, words), cost in fixed_point(step).items() if state == 4}
    lines = "".join("T {} {} {} {}\n".format(*transition) for transition in transitions)
    graph = build(f"FSG_BEGIN\nN 5\nS 0\nF 4\n{lines}FSG_END", header="")
    assert language(graph) == pytest.approx(expected, abs=1e-4)
    assert_trim(graph)


@given(st.sets(st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple), min_size=1))
def test_phrases_make_the_smallest_deterministic_graph(build, phrases):
    graph = phrases_graph(sorted(map(" ".join, phrases)))
    assert sentences(graph) == set(map(" ".join, phrases))
    prefixes = {phrase[:n] for phrase in phrases for n in range(5)}
    futures = {frozenset(p[len(s) :] for p in phrases if p[: len(s)] == s) for s in prefixes}
    assert len(graph.arcs) == len(futures)
    assert build(f"public <a> = {'|'.join(sorted(map(' '.join, phrases)))};") == graph


def test_phrases_keep_their_spelling():
    graph = phrases_graph(["Call Zoë, please!", "call zoë please", "Set -5°", "Set 5°", ""])
    assert sentences(graph) == {"Call Zoë, please!", "Set -5°", "Set 5°"}


def test_a_lone_symbol_is_a_word_but_punctuation_is_not(build):
    assert sentences(phrases_graph(["press *", "press ~", "press"]), 1) == {"press"}
    assert len(language(phrases_graph(["press *", "press ~", "press !", "press"]))) == 3
    assert sentences(build('public <a> = press ("*" | one) ?;')) == {"press *", "press one"}


def test_an_fsg_saved_by_sphinx_loses_its_fillers(build):
    lines = "T 0 0 0.1 <sil>\nT 0 0 0.1 [NOISE]\nT 0 1 1 the\nT 0 1 1 the(2)\n"
    assert sentences(build(f"FSG_BEGIN\nN 2\nS 0\nF 1\n{lines}FSG_END", header="")) == {"the"}


@pytest.mark.parametrize("phrases", ["yes", [], [" "], ["yes", "?!"], ["yes", 5]])
def test_bad_phrases_are_refused(phrases):
    with pytest.raises(FormatError, match="phrase"):
        phrases_graph(phrases)


def test_phrases_need_no_heavy_import():
    code = (
        "import sys; from fixvox.compiler.grammar.graphs import phrases_graph;"
        "phrases_graph(['go 2']);"
        "assert 'lark' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_jsgf_tokens_comments_and_weights(build):
    graph = build(
        r"""/** @example public <no> = no; */
        public <a+b/c> = /2f/ "New  York" { city \} } {} // not this
            | / 0.5e0 / and/or/* nor this */public "\"x;\"" | /0/ never;"""
    )
    assert language(graph) == {
        (("New", ("city }",)), ("York", ("city }",))): 0,
        (("and/or", ()), ("public", ()), ('"x;"', ())): pytest.approx(math.log(4)),
    }


def test_rules_may_recur_through_each_other(build):
    graph = build("public <a> = x <b> <NULL> | stop; <b> = y [<a>];")
    assert sentences(graph) == {"stop", "x y", "x y stop", "x y x y"}


def test_imports(tmp_path):
    files = {
        "com/acme/main.gram": "grammar com.acme.main; import <com.acme.pets.*>; import <own.name>;"
        "public <a> = <pet> | <own.name> <main.end> | <pets.name> | <org.far.thing>; <end> = end;",
        "com/acme/pets.gram": "grammar com.acme.pets; import <com.acme.main.a>;"
        "public <pet> = cat <end>; public <name> = rex; <end> = purrs;",
        "com/acme/own.jsgf": "grammar own; public <name> = ann;",
        "org/far.gram": "grammar org.far; public <thing> = star;",
    }
    paths = [tmp_path / name for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#JSGF V1.0;\n{text}")
    assert sentences(grammar_graph(paths[0])) == {"cat purrs", "ann end", "rex", "star"}
    assert imported_files(paths[0]) == paths[1:]
    for wrong, cause in [("<name>", "is in both"), ("<pets.end>", "no public rule <end>")]:
        paths[0].write_text(files["com/acme/main.gram"].replace("<pet>", wrong))
        with pytest.raises(FormatError, match=cause):
            grammar_graph(paths[0])


def doubling(leaf, levels):
    rules = "".join(f"<r{n + 1}> = <r{n}> <r{n}>;" for n in range(levels))
    return f"public <a> = <r{levels}>; <r0> = {leaf}; {rules}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <a> = x\n<B>; <b> = y;", "line 4, rule <a>: <B> is not defined (rule names are"),
        ("public <a> = x\n<b> = y;", "line 4, rule <a>: unexpected '='; is a ';' missing"),
        ("public <a> = x | ;", "line 3, rule <a>: unexpected ';'"),
        ("public <a> = (x", "line 3, rule <a>: the file ends too soon"),
        ("public <a> = x {tag;", "line 3, rule <a>: '{tag;' is not closed"),
        ("public <a> = /-1/ x | /1/ y;", "rule <a>: the weight '/-1/'"),
        ("public <a> = <a> x | y;", "line 3, rule <a>: <a> recurs"),
        ("public <a> = x <b> y | z;\n<b> = <a>;", "line 4, rule <b>: <a> recurs"),
        ("public <a> = " + "x|" * 250_000 + "x;", "limit of 500,000 words and marks"),
        ("public <a> = x # a comment\n| y;", "line 3, rule <a>: write // for a comment"),
        ("public <a> = x\n(9..1);", "line 4, rule <a>: the list <9..1> is empty"),
        (
            "public <a> = x\n(0..1000000000);",
            "line 4, rule <a>: the list <0..1000000000> goes past",
        ),
        ("public <a> = call $name;", "line 3, rule <a>: '$name' looks like syntax"),
        ('public <a> = "<unk>";', "line 3, rule <a>: '<unk>' looks like syntax"),
        ("<a> = x;", "no rule is public"),
        ("public <a> = x <VOID>;", "accepts no sentence"),
        ("import <gone.*>; public <a> = <x>;", "line 3, import <gone.*>: cannot find gone.gram"),
        ("import </etc/x.*>; public <a> = <x>;", "is not the name of a grammar"),
        (doubling("x", 60), "line 3, rule <a>: expands past the limit"),
        (doubling("<VOID>", 60), "line 3, rule <a>: expands past the limit"),
        (
            "public " + "".join(f"<r{n}> = <r{n + 1}> x;" for n in range(200)) + "<r200> = x;",
            "nest",
        ),
        ("public <a> = (" + "[x] " * 1500 + ")+;", "expands past the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_jsgf_errors_name_the_place_and_cause(build, text, message):
    with pytest.raises(FormatError, match=rf"test\.gram.*{re.escape(message)}"):
        build(text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T 0 2 1 go\nFSG_END", "line 5: state 2 is not below"),
        ("T 0 1 0,5 go\nFSG_END", "line 5: '0,5' is not a probability"),
        ("T 0 1 1 go on\nFSG_END", "line 5: TRANSITION takes"),
        ("T 0 1 1 <unk>\nFSG_END", "line 5: '<unk>' looks like syntax"),
        ("T 0 1 1 go", "FSG_END is missing"),
    ],
)
def test_fsg_errors_name_the_line(build, line, message):
    with pytest.raises(FormatError, match=message):
        build(f"FSG_BEGIN\nN 2\nS 0\nF 1\n{line}", header="")


def test_hard_shapes_stay_small(build):
    def size(text, **options):
        return sum(map(len, build(text, **options).arcs))

    assert size("public <a> = (a | b)* a " + "(a | b) " * 40 + ";") < 100
    assert size("public <a> = " + "[x " * 3000 + "]" * 3000 + ";") == 3000
    chain = "".join(f"<r{n}> = x <r{n + 1}>;" for n in range(3000))
    assert size(f"public {chain} <r3000> = x;") == 3001
    loop = "".join(f"T 0 {n} 1 w{n}\nT {n} 1 1\n" for n in range(2, 2002))
    assert size(f"FSG_BEGIN\nN 2002\nS 0\nF 1\nT 1 0 1\n{loop}FSG_END", header="") == 4000


def test_examples():
    lights = grammar_graph(EXAMPLES / "lights.gram")
    assert slots(lights, "dim the living room lights to forty five percent") == {
        "room": "living room",
        "level": "forty five",
    }
    assert len(sentences(grammar_graph(EXAMPLES / "commands.gram"))) == 10
    assert len(sentences(grammar_graph(EXAMPLES / "robot.fsg"))) == 8
    assert read_phrases(EXAMPLES / "wake.kws") == ["hey computer", "smart mirror"]


def test_coffee_orders(speech):
    graph = grammar_graph(speech / "orders/orders.gram")
    assert slots(graph, "i'd like a dark roast twelve ounce iced coffee with some soy milk") == {
        "roast": "dark roast",
        "size": "twelve ounce",
        "coffeeDrink": "iced coffee",
        "milkAmount": "some soy milk",
    }


def test_sphinx_grammars(sphinx_testdata):
    def read(name, longest):
        return sentences(grammar_graph(sphinx_testdata / name), longest)

    assert len(read("goforward.gram", 4)) == 60
    assert len(read("goforward.fsg", 4)) == 40
    assert len(read("tidigits/lm/tidigits.fsg", 2)) == 11 + 11 * 11
    assert "ten of clubs" in read("cards/cards.gram", 3)
