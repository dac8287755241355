"""Long runs of optional parts, which are cut into blocks that skips join."""

from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fixvox
from fixvox.compiler.grammar import runs, words
from fixvox.compiler.grammar.graphs import GrammarGraphs
from tests.support.clips import CLIPS, RATE, SAID
from tests.support.grammars import expansions, least, word_arcs, written


def meanings(text, block):
    """The least cost of each sentence of up to three words, with its entities and intent."""
    with patch.object(runs, "RUN_BLOCK", block), patch.object(words, "RUN_BLOCK", block):
        maker = GrammarGraphs(fixvox.Grammar.parse(text), None, lambda word: False, lambda: True)
        graph = maker.graph({})[0]
    found, paths = [], {(0, (), graph.intent): 0.0}
    for _ in range(4):
        found += [(k[1:], c + graph.finals[k[0]]) for k, c in paths.items() if k[0] in graph.finals]
        paths = least(
            ((arc.target, *extended(said, intent, arc)), cost + arc.cost)
            for (state, said, intent), cost in paths.items()
            for arc in word_arcs(graph, state)
        )
    return least(found)


def extended(said, intent, arc):
    begun = {mark.slot for mark in arc.marks if mark.kind == "begin"}
    running = frozenset(said[-1][1] if said else ()) & set(arc.tags) - begun
    intent = next((mark.a for mark in arc.marks if mark.kind == "intent"), intent)
    return (*said, (arc.word, arc.tags, running)), intent


def run_of(leaves):
    parts = st.lists(expansions(leaves).map(written), min_size=2, max_size=5)
    return parts.map(lambda own: " ".join(f"[{part}]" for part in own))


@given(run_of(["a", "b", "<NULL>"]), run_of(["c", "d"]), st.integers(1, 2))
@example("a {s} [b] [b] [b] a {s}", "[c] [c] [d] [c]", 1)
@example("a {s} ([b] [b] [b] [a]) {s}", "[c] {s} [d] {s} [d] {t}", 1)
def test_skips_change_no_sentence_cost_entity_or_intent(first, second, block):
    text = f"public <x> = {first} [e]; public <y> = {second} f;"
    assert meanings(text, block) == pytest.approx(meanings(text, 1000), abs=1e-4)


@pytest.mark.parametrize("part", ["[w{}]", "[w{0}] {{t{0}}}", "[(v{0} | w{0}) x]"])
def test_a_run_takes_arcs_in_proportion(build, part):
    graphs = (build(f"public <a> = {' '.join(map(part.format, range(n)))};") for n in (300, 600))
    short, long = (sum(map(len, graph.arcs)) for graph in graphs)
    assert long < 2.3 * short


@pytest.mark.parametrize("gap", [0, 4, 40])
def test_words_are_heard_however_far_apart_they_lie_in_a_run(gap):
    others = "[zebra] [plastic] [catalogue] " * gap
    said = "".join(f"[{word} {{{word}}}] {others}" for word in SAID["sentence"].split())
    grammar = fixvox.Grammar.parse(f"public <run> = {others} {said}; public <other> = stop;")
    result = fixvox.Recognizer(grammar=grammar, threshold=0).decode(CLIPS["sentence"], RATE)
    assert (result.text, result.intent) == (SAID["sentence"], "run")
    assert [entity.name for entity in result.entities] == SAID["sentence"].split()
