"""What each use of a list offers, and the words of that as a piece of a graph."""

import json
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from fixvox import tuning
from fixvox.base.doubts import doubt
from fixvox.compiler.grammar.expansion import expand
from fixvox.compiler.grammar.flat import EXIT, Piece, piece_of
from fixvox.compiler.grammar.words import HANDICAP_NATS, Mark
from fixvox.errors import FormatError
from fixvox.formats.grammar.numbers import shipped_rule, spoken_numbers
from fixvox.formats.grammar.rules import (
    Entry,
    Intent,
    ListUse,
    NumberRange,
    Rule,
    Sentences,
    Shipped,
    Values,
)
from fixvox.formats.grammar.values import MAX_STEPPED_NUMBERS, fault_of
from fixvox.formats.text import quoted
from fixvox.text.marks import refuse_marks
from fixvox.text.normalising import Known, bare, split_phrase

_INT32 = range(-(2**31), 2**31)
_MOST_DECIMALS = 15

_Offer = tuple[bool | None, ...]
"""For each different context of a list: whether it is in doubt, or None if it is not offered."""


class Lists:
    """The lists of one grammar. Uses that offer the same entries share a piece."""

    def __init__(
        self,
        uses: Iterable[tuple[ListUse, Rule]],
        given: Mapping[str, Values],
        known: Known,
        english: Callable[[], bool],
    ) -> None:
        self.pieces: list[Piece] = []
        self._given, self._known, self._english = given, known, english
        self._numbers: dict[object, int] = {}
        self._grouped: dict[int, tuple[list[dict[str, Any]], list[int]]] = {}
        self._offers: dict[object, tuple[int, int] | None] = {}
        for use, rule in uses:
            if (key := _key(use)) not in self._offers:
                self._offers[key] = self._offer(use, rule)

    def __call__(self, use: ListUse) -> tuple[int, int] | None:
        return self._offers[_key(use)]

    @property
    def layout(self) -> list[tuple[int, int] | None]:
        """All that the grammar's own graph depends on."""
        return list(self._offers.values())

    def _offer(self, use: ListUse, rule: Rule) -> tuple[int, int] | None:
        values = self._given.get(use.name, use.own)
        fault = "is not given" if values is None else fault_of(values)
        if use.optional and not values:
            doubt(rule.path, f"the list <{use.name}> {fault}, so what uses it is left out")
            return None
        if fault or values is None:
            raise rule.error(f"the list <{use.name}> {fault}", use.line)
        offer: _Offer = ()
        if isinstance(values, tuple):
            offer = tuple(_doubted(own, use) for own in self._contexts(values)[0])
            if set(offer) == {None}:
                return None
        if doubted := bool(offer) and False not in offer:  # which the use is charged with instead
            offer = tuple(own and False for own in offer)
        key = (id(values), offer) if offer else values
        if key not in self._numbers:
            self._numbers[key] = len(self.pieces)
            self.pieces.append(
                self._piece(values, offer, f"{rule.place(use.line)}: the list <{use.name}>")
            )
        return self._numbers[key], doubted * tuning.UNKNOWN_CONTEXT_HANDICAP

    def _contexts(self, entries: tuple[Entry, ...]) -> tuple[list[dict[str, Any]], list[int]]:
        """The different ones, which are few, and the number of each entry's."""
        if id(entries) not in self._grouped:
            texts = [repr(entry.context) if entry.context else "" for entry in entries]
            members = dict(zip(texts, entries, strict=True))
            numbers = {text: number for number, text in enumerate(members)}
            contexts = [dict(entry.context) for entry in members.values()]
            self._grouped[id(entries)] = contexts, [numbers[text] for text in texts]
        return self._grouped[id(entries)]

    def _piece(self, values: Values, offer: _Offer, name: str) -> Piece:
        if isinstance(values, tuple):
            pairs = zip(values, map(offer.__getitem__, self._contexts(values)[1]), strict=True)
            return _tree([(e, own) for e, own in pairs if own is not None], name, self._known)
        if self._english():
            return _english_piece(values)
        return _tree([(entry, False) for entry in _numerals(values, name)], name, self._known)


def _key(use: ListUse) -> object:
    return use.name, id(use.own), repr((use.requires, use.excludes))


def _doubted(context: dict[str, Any], use: ListUse) -> bool | None:
    if any(key in context and context[key] in values for key, values in use.excludes) or any(
        key in context and context[key] not in values for key, values in use.requires
    ):
        return None
    return any(key not in context for key, _ in use.requires)


def _tree(entries: list[tuple[Entry, bool]], name: str, known: Known) -> Piece:
    """Entries share their first words. Of two that are said alike, the first stays."""
    arcs: list[tuple[int, int, float, tuple[str, tuple[Mark, ...]]]] = []
    children: dict[tuple[int, str], int] = {}
    seen = set()
    for (text, value, _, place), doubted in entries:
        words = split_phrase(text)
        if not text.replace(" ", "").isalpha():
            refuse_marks(text, place or name, known)
            words = [
                word for word in words if bare(word) or word.isascii() or known(word)
            ]  # no emoji
            if not words:
                raise FormatError(f"{name} has the entry {quoted(text)}, with nothing to say")
        said = " ".join(words)
        if (folded := said.casefold()) in seen:
            continue
        seen.add(folded)
        state = 0
        for word in words[:-1]:
            if (state, word) not in children:
                children[state, word] = len(children) + 1
                arcs.append((state, len(children), 0.0, (word, ())))
            state = children[state, word]
        cost = doubted * tuning.UNKNOWN_CONTEXT_HANDICAP * HANDICAP_NATS
        arcs.append((state, EXIT, cost, (words[-1], () if value == said else _marks_of(value))))
    return piece_of(arcs)


def _marks_of(value: object) -> tuple[Mark, ...]:
    """A number stays one, so that firmware need not parse it."""
    if type(value) is int and value in _INT32:
        return (Mark("digit", "", 0, value),)
    if type(value) is float and (fixed := _fixed_point(value, 1)):
        return Mark("digit", "", 0, fixed[0]), Mark("scale", "", 1, fixed[1])
    return (Mark("value", "", json.dumps(value)),)


def _fixed_point(value: float, least_decimals: int) -> tuple[int, int] | None:
    """An integer, and by how many decimal places to shift it."""
    exact = Decimal(repr(value)).normalize()
    decimals = max(-int(exact.as_tuple().exponent), least_decimals)
    whole = int(exact.scaleb(decimals))
    return (whole, decimals) if whole in _INT32 and decimals <= _MOST_DECIMALS else None


@lru_cache(maxsize=4096)
def value_marks(slot: str, text: str) -> tuple[Mark, ...]:
    """For a value as JSON text."""
    return tuple(mark._replace(slot=slot) for mark in _marks_of(json.loads(text)))


@lru_cache(maxsize=64)
def _english_piece(values: NumberRange | Shipped) -> Piece:
    body = shipped_rule(values.name) if isinstance(values, Shipped) else spoken_numbers(values)
    intent = Intent("")
    opening: tuple[Mark, ...] = ()
    sentences = [Sentences(Rule(Path("fixvox"), 1, "number", True, body), intent)]
    graph = expand(sentences, [intent], lambda word: False, lambda use: None, skips=False)
    if isinstance(values, NumberRange) and values.multiplier != 1:
        if not (fixed := _fixed_point(values.multiplier, 0)):
            raise FormatError(f"a range's multiplier, {values.multiplier}, has too many digits")
        opening = (Mark("scale", "", *fixed),)
    inner = {state: n for n, state in enumerate(s for s, own in enumerate(graph.arcs) if own)}
    arcs = []
    for source, number in inner.items():
        for word, _, cost, target, marks in graph.arcs[source]:
            label = word, marks if source else opening + marks
            if target in inner:
                arcs.append((number, inner[target], cost, label))
            if target in graph.finals:
                arcs.append((number, EXIT, cost + graph.finals[target], label))
    return piece_of(arcs)


def _numerals(values: NumberRange | Shipped, name: str) -> tuple[Entry, ...]:
    """In another language, each number is a word, which the lexicon speaks."""
    if isinstance(values, Shipped):
        raise FormatError(f"{name} is in English, and the model is not; use a range")
    if len(values.values) > MAX_STEPPED_NUMBERS:
        raise FormatError(
            f"{name} passes the limit of {MAX_STEPPED_NUMBERS:,} numbers for this language"
        )
    tenths = [(n, tenth) for n in values.values for tenth in values.tenths]
    said = [*map(str, values.values), *(f"{n}.{tenth}" for n, tenth in tenths)]
    return tuple(Entry(text, json.loads(text) * values.multiplier) for text in said)
