"""What the core makes of a sentence, without its sound."""

from collections import defaultdict
from functools import cache

import fixvox
from fixvox.compiler.build import Compiler
from fixvox.compiler.grammar.flat import flattened
from fixvox.core.decoder import IntegerDecoder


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
