"""Draws Home Assistant's English sentences, and compares their meanings in fixvox and in hassil.

No audio is used. Each text takes its cheapest paths through the compiled word graph, and the core
reads their intents and values. They agree only if every such path has hassil's meaning.
"""

import sys
from collections import defaultdict
from random import Random

import click
import home
from home import Matcher, Meaning, meaning_of

import fixvox
from fixvox.compiler.build import Compiler
from fixvox.compiler.grammar.flat import flattened
from fixvox.core.decoder import IntegerDecoder
from fixvox.core.reader import ResultReader

WILD_WORD_NATS = 50  # in place of what its sounds would cost


class Walker:
    def __init__(self, recognizer: fixvox.Recognizer) -> None:
        (task,) = recognizer.recipe.tasks
        self.graph = flattened(*Compiler(recognizer.recipe).grammar(task).graph(dict(task.lists)))
        self.arcs = defaultdict(list)
        for source, target, cost, label in zip(*(a.tolist() for a in self.graph.arcs), strict=True):
            self.arcs[source, self.graph.labels[label][0].lower()].append((target, cost, label))
        self.decoder = IntegerDecoder(recognizer.image, ())
        self.reader = ResultReader(recognizer.image, self.decoder.state, 0.01, ())

    def meanings(self, text: str) -> list[Meaning]:
        words = text.lower().split()
        paths, ends = [(0, 0, 0.0, ())], []
        for at, state, cost, labels in paths:
            if at == len(words):
                ends.append((round(cost + self.graph.final_costs[state], 3), labels))
                continue
            steps = [(words[at], 1, 0)]
            steps += [("*", n, n * WILD_WORD_NATS) for n in range(1, len(words) - at + 1)]
            for word, taken, more in steps:
                paths += [
                    (at + taken, target, cost + own + more, (*labels, label))
                    for target, own, label in self.arcs.get((state, word), ())
                ]
        least = min([cost for cost, _ in ends] + [sys.float_info.max])
        return [self.meaning(labels) for cost, labels in ends if cost == least]

    def meaning(self, labels: tuple[int, ...]) -> Meaning:
        numbered = [(fixvox.Word(self.graph.labels[n][0], 0, 0, 1), n) for n in labels]
        return meaning_of(self.reader.sentence(numbered, 1, 0))


@click.command(help=__doc__)
@click.option("--sentences", "count", default=5000)
@click.option("--seed", default=0)
def main(count: int, seed: int) -> None:
    matcher, walker, random, agreed = Matcher(), Walker(home.recognizer()), Random(seed), 0
    for _ in range(count):
        text = matcher.draw(random)
        ours, theirs = walker.meanings(text), matcher.meaning(text)
        if ours and all(own == theirs for own in ours):
            agreed += 1
        else:
            print(f"{text!r}: {ours}; hassil has {theirs}")
    print(f"{agreed} of {count} agree")


if __name__ == "__main__":
    main()
