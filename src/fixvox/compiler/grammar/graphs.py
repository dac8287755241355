"""Phrases and grammars as word graphs."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from fixvox.base.cache import fingerprint
from fixvox.base.doubts import doubt
from fixvox.compiler.grammar.expansion import expand
from fixvox.compiler.grammar.flat import Piece
from fixvox.compiler.grammar.lists import Lists
from fixvox.compiler.grammar.words import (
    MAX_ARCS,
    Draft,
    TooLargeError,
    WordGraph,
    cost_of,
    sentences_graph,
)
from fixvox.errors import FormatError
from fixvox.formats.grammar.fsg import parse_fsg
from fixvox.formats.grammar.phrases import Phrase
from fixvox.formats.grammar.rules import (
    Intent,
    ListUse,
    Rule,
    Sentences,
    Shipped,
    Values,
    rules_reached,
)
from fixvox.formats.grammar.source import Grammar, imported_files
from fixvox.formats.grammar.values import RANGE
from fixvox.text.marks import refuse_marks
from fixvox.text.normalising import Known, bare, split_phrase


def phrases_graph(phrases: Iterable[str]) -> WordGraph:
    """Accepts any one phrase. Of phrases that differ in case or punctuation, the first stays."""
    if isinstance(phrases, str):
        raise FormatError(f"phrases must be a list, such as [{phrases[:40]!r}], not one string")
    try:
        graph = sentences_graph(distinct_phrases(phrases))
    except TooLargeError:
        raise FormatError(f"the phrases pass the limit of {MAX_ARCS:,} words in all") from None
    if not graph.finals:
        raise FormatError("the list of phrases is empty")
    return graph


def refuse_marks_in(phrases: Iterable[str], known: Known) -> None:
    for number, phrase in enumerate(phrases, 1):
        place = phrase.place if isinstance(phrase, Phrase) else f"phrase {number}"
        refuse_marks(phrase, place, known)


def distinct_phrases(phrases: Iterable[str]) -> Iterator[list[str]]:
    seen, plain = set(), cache(lambda token: bare(token) or token)
    for phrase in phrases:
        if not isinstance(phrase, str):
            raise FormatError(f"a phrase must be text, not {phrase!r:.40}")
        tokens = split_phrase(phrase)
        if not tokens and phrase.strip():
            raise FormatError(f"the phrase {phrase[:40]!r} has nothing to say")
        key = tuple(map(plain, tokens))
        if tokens and key not in seen:
            seen.add(key)
            yield tokens


class GrammarGraphs:
    """Makes a grammar's graph for any lists. It keeps the part that their entries do not change.

    `top` chooses a rule, and `known` excuses a mark.
    """

    def __init__(
        self, grammar: Grammar, top: str | None, known: Known, english: Callable[[], bool]
    ) -> None:
        self._grammar, self._top, self._known, self._english = grammar, top, known, english
        self._names: frozenset[str] | None = None
        self._graph: tuple[object, WordGraph] | None = None
        self._sentences: list[Sentences] = []
        self._uses: list[tuple[ListUse, Rule]] = []
        self.intents: list[Intent] = []

    def graph(self, given: Mapping[str, Values]) -> tuple[WordGraph, list[Piece]]:
        path = self._grammar.path
        self.read(frozenset(given))
        lists = Lists(self._uses, given, self._known, self._english)
        if not self._graph or self._graph[0] != lists.layout:
            try:
                self._graph = lists.layout, self._expanded(lists)
            except TooLargeError:
                raise FormatError(f"{path}: expands past the limit of {MAX_ARCS:,} arcs") from None
        if not self._graph[1].arcs[0]:
            raise FormatError(f"{path}: the grammar accepts no sentence, as no path of words ends")
        return self._graph[1], lists.pieces

    @cached_property
    def digest(self) -> str:
        """Of its text, and of the files that it imports."""
        texts = [own.text for own in (self._grammar, *self._grammar.files)]
        return fingerprint(texts, [Grammar.read(own).text for own in imported_files(self._grammar)])

    @property
    def list_names(self) -> set[str]:
        """Of those that the last graph uses, the ones that can change."""
        return {
            use.name
            for use, _ in self._uses
            if use.name in (self._names or ())
            or not (isinstance(use.own, Shipped) or RANGE.fullmatch(use.name))
        }

    def read(self, names: frozenset[str]) -> None:
        """With the lists of these names given."""
        grammar = self._grammar
        if names == self._names:
            return
        if grammar.format != "fsg":
            self._sentences = grammar.sentences(self._top, names)
        elif self._top is not None:
            raise FormatError(f"{grammar.path}: an FSG has no rules to choose from")
        reached = rules_reached([own.rule for own in self._sentences])
        self._uses = [(p, rule) for rule in reached for p in rule.parts() if isinstance(p, ListUse)]
        if unused := sorted(names - {use.name for use, _ in self._uses}):
            doubt(grammar.path, f"no sentence uses the list <{unused[0]}>")
        self.intents = list(dict.fromkeys(own.intent for own in self._sentences))
        self._names, self._graph = names, None

    def _expanded(self, lists: Lists) -> WordGraph:
        if self._sentences:
            return expand(self._sentences, self.intents, self._known, lists)
        return _fsg_draft(self._grammar.text, self._grammar.path, self._known).finish()


def grammar_graph(path: str | os.PathLike[str]) -> WordGraph:
    """Of a file that needs no lists."""
    return GrammarGraphs(Grammar.read(Path(path)), None, lambda word: False, lambda: True).graph(
        {}
    )[0]


def _fsg_draft(text: str, path: Path, known: Known) -> Draft:
    fsg, draft = parse_fsg(text, path), Draft()
    states: dict[int, int] = defaultdict(draft.state)
    draft.empty(Draft.START, states[fsg.start])
    for final in fsg.finals:
        draft.empty(states[final], Draft.END)
    for source, target, probability, word, line in fsg.transitions:
        refuse_marks(word, f"{path}, line {line}", known)
        if probability > 0:
            words = split_phrase(word)
            draft.words(states[source], states[target], words, cost=cost_of(probability))
    return draft
