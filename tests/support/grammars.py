"""The sentences of a word graph, and what the core makes of one, without its sound."""

import math
from collections import defaultdict
from functools import cache

from hypothesis import strategies as st

import fixvox
from fixvox.compiler.build import Compiler
from fixvox.compiler.grammar.flat import flattened
from fixvox.core.decoder import IntegerDecoder

HEADER = "#JSGF V1.0;\ngrammar test;\n"
LONGEST = 4


def least(pairs):
    costs = {}
    for key, cost in pairs:
        costs[key] = min(cost, costs.get(key, math.inf))
    return costs


def word_arcs(graph, state):
    """Those beyond its skips too."""
    for arc in graph.arcs[state]:
        if arc.word or arc.marks:
            yield arc
        else:
            yield from (on._replace(cost=arc.cost + on.cost) for on in word_arcs(graph, arc.target))


def language(graph, longest=LONGEST):
    """The least cost of each sentence, as (word, tags) pairs."""
    found, paths = [], {(0, ()): 0.0}
    for _ in range(longest + 1):
        found += [(w, c + graph.finals[s]) for (s, w), c in paths.items() if s in graph.finals]
        paths = least(
            ((arc.target, (*words, (arc.word, arc.tags))), cost + arc.cost)
            for (state, words), cost in paths.items()
            for arc in word_arcs(graph, state)
        )
    return least(found)


def sentences(graph, longest=LONGEST):
    return {" ".join(word for word, _ in words) for words in language(graph, longest)}


def expansions(leaves):
    return st.recursive(
        st.sampled_from(leaves),
        lambda inner: st.one_of(
            st.tuples(st.sampled_from(["[]", "*", "+", "{s}", "{t}"]), inner),
            st.tuples(st.sampled_from([" ", "|", "weighted"]), inner, inner),
        ),
        max_leaves=6,
    )


def written(tree):
    if isinstance(tree, str):
        return tree
    kind, *parts = tree[0], *map(written, tree[1:])
    if kind == "weighted":
        return f"(/1/ {parts[0]} | /4/ {parts[1]})"
    if kind == "[]":
        return f"[{parts[0]}]"
    return f"({kind.join(parts)})" if len(parts) == 2 else f"({parts[0]}){kind}"


@cache
def _parts(recognizer):
    (task,) = recognizer.recipe.tasks
    graph = flattened(*Compiler(recognizer.recipe).grammar(task).graph(dict(task.lists)))
    arcs = defaultdict(list)
    for source, target, cost, label in zip(*(own.tolist() for own in graph.arcs), strict=True):
        arcs[source, graph.labels[label][0].lower()].append((target, cost, label))
    return graph, arcs, IntegerDecoder(recognizer.image, ())


def understood(recognizer, text):
    """By the grammar's cheapest path, or None. Word n lasts from second n to the next."""
    graph, arcs, decoder = _parts(recognizer)
    paths = {0: (0.0, ())}
    for word in text.lower().split():
        longer = [
            (cost + more, (*labels, label), target)
            for state, (cost, labels) in paths.items()
            for target, more, label in arcs[state, word]
        ]
        paths = {target: (cost, labels) for cost, labels, target in sorted(longer, reverse=True)}
    ends = [(cost + graph.final_costs[state], labels) for state, (cost, labels) in paths.items()]
    cost, labels = min(ends, default=(float("inf"), ()))
    if cost == float("inf"):
        return None
    words = [(fixvox.Word(graph.labels[n][0], at, at + 1, 1), n) for at, n in enumerate(labels)]
    return decoder.reader.sentence(words, 1, 0)


def values(recognizer, text):
    result = understood(recognizer, text)
    return result and [(entity.name, entity.value) for entity in result.entities]
