"""Compiled phone graphs, against the sentences that they are to accept."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixvox.compiler.grammar.graphs import phrases_graph
from fixvox.compiler.grammar.words import WordArc, WordGraph
from fixvox.compiler.graph.keywords import KeywordGraph
from fixvox.compiler.graph.phones import EMPTY, FILLER_LABEL, FINAL, WORD_SHIFT, PhoneGraph
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST

SAID = {
    "a": ["AH", "EY"],
    "an": ["AH N"],
    "ant": ["AE N T"],
    "and": ["AE N D", "AH N D"],
    "two": ["T UW"],
    "too": ["T UW"],
    "tool": ["T UW L"],
}
MOST_WORDS = 3


@pytest.fixture(scope="module")
def model(en_us):
    return read_acoustic_model(en_us / "en-us")


def pronouncer(model):
    return lambda word: [tuple(map(model.phones.index, phones.split())) for phones in SAID[word]]


def sentences(graph, state=0, words=()):
    if state in graph.finals:
        yield words
    for arc in graph.arcs[state] if len(words) < MOST_WORDS else ():
        yield from sentences(graph, arc.target, (*words, arc.word))


def spoken_forms(model, words):
    """The HMMs of each pronunciation of the words, with or without a pause (None) between two."""
    for pronunciations in itertools.product(*map(pronouncer(model), words)):
        for pauses in itertools.product([False, True], repeat=max(len(words) - 1, 0)):
            row = [(model.silence, None)]
            for phones, pause in zip(pronunciations, [*pauses, True], strict=False):
                places = [FIRST, *[INSIDE] * (len(phones) - 2), LAST] if phones[1:] else [ALONE]
                row += [*zip(phones, places, strict=True), *[(model.silence, None)] * pause]
            yield tuple(
                None if place is None else model.triphones[place, phone, left, right]
                for (left, _), (phone, place), (right, _) in zip(
                    row, row[1:], row[2:], strict=False
                )
            )


def lists_of(graph):
    rows = np.split(graph._table.astype(int), graph._firsts[1:])
    return [own.tolist() for own in rows]


def all_paths(graph):
    graph.lists = lists_of(graph)
    return paths(graph, int(np.searchsorted(graph._firsts, graph._start_list >> 8, "right")) - 1)


def paths(graph, at, words=(), hmms=(), paused=True):
    """Follows silence once between words, and never at either end."""
    for hmm, _, label, following in graph.lists[at]:
        word = label >> WORD_SHIFT
        if hmm == FINAL and not (hmms and paused):
            yield words, hmms
        elif hmm == EMPTY:
            yield from paths(graph, following, words, hmms, paused)
        elif hmm == graph._model.silence and not paused:
            yield from paths(graph, following, words, (*hmms, None))
        elif hmm >= 0 and not label & FILLER_LABEL and len(words) < MOST_WORDS:
            said = (*words, graph.words[word - 1]) if word else words
            yield from paths(graph, following, said, (*hmms, hmm), False)


@st.composite
def word_graphs(draw):
    """With loops, homophones and twins; a chain through all states keeps each one useful."""
    count = draw(st.integers(1, 3))
    words, states = st.sampled_from(sorted(SAID)), st.integers(0, count - 1)
    arcs = [
        [
            WordArc(draw(words), (), 0.0, to)
            for to in [(n + 1) % count, *draw(st.lists(states, max_size=2))]
        ]
        for n in range(count)
    ]
    return WordGraph(arcs, dict.fromkeys(draw(st.sets(states, min_size=1)), 0.0))


@given(words=word_graphs())
def test_accepts_exactly_the_sentences_with_their_triphones(model, words):
    graph = PhoneGraph(model, words, pronouncer(model))
    expected = {(s, form) for s in sentences(words) for form in spoken_forms(model, s)}
    assert set(all_paths(graph)) == expected


def test_a_list_too_wide_for_the_core_is_split_and_loses_nothing(model):
    phones = [phone for phone in range(len(model.phones)) if phone not in model.fillers]
    pronunciations = {f"w{a}x{b}": [(a, b)] for a in phones for b in phones[::8]}
    graph = PhoneGraph(model, phrases_graph(pronunciations), pronunciations.get)
    assert max(map(len, lists_of(graph))) <= 32
    assert sorted(words for words, _ in all_paths(graph)) == sorted((w,) for w in pronunciations)


def test_fillers_know_where_in_the_sentence_they_lie(model):
    graph = PhoneGraph(model, phrases_graph(["an ant", "an ant too"]), pronouncer(model))
    kinds = [
        label & ~FILLER_LABEL
        for arcs in lists_of(graph)
        for hmm, _, label, _ in arcs
        if hmm == model.silence
    ]
    expected = {lib.FV_PAUSE_INSIDE: 2, lib.FV_PAUSE_OPEN: 1, lib.FV_PAUSE_CLOSED: 1}
    assert dict(zip(*np.unique(kinds, return_counts=True), strict=True)) == expected


def test_a_key_phrase_is_one_word_of_the_vocabulary(model):
    graph = KeywordGraph(model, ["an ant", "an", "an ant", "two tool"], pronouncer(model))
    assert sorted(graph.words) == ["an", "an ant", "two tool"]
    with pytest.raises(FormatError, match="keywords is empty"):
        KeywordGraph(model, [" "], pronouncer(model))
