"""hassil's templates work on characters, as in "light[s]". This makes them work on words."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

from hassil import expression as hassil
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError
from hassil.util import remove_punctuation

from fixvox.formats.grammar.hassil_files import Text
from fixvox.formats.grammar.rules import (
    NULL,
    Choice,
    Expansion,
    Reference,
    Rule,
    Series,
    Words,
    one_of,
)
from fixvox.formats.text import quoted

MAX_CHARACTERS = 100_000  # of a template: hassil's parser takes quadratic time
MAX_PERMUTED = 10
MAX_JOININGS = 10_000  # of the pieces of words in one template

# Beside its name, a symbol is another spelling of the same sounds.
_SYMBOLS = {"%": "percent", "°": "degrees"}


@lru_cache(maxsize=4096)
def _parse(text: str) -> hassil.Expression:
    return parse_sentence(text).expression


def parsed(text: Text) -> hassil.Expression:
    if len(text) > MAX_CHARACTERS:
        raise text.error(f"a template is longer than the limit of {MAX_CHARACTERS:,} characters")
    try:
        return _parse(str(text))
    except (ParseError, AssertionError, RecursionError):
        cause = "has brackets that do not match or hold nothing" if text.strip() else "is empty"
        raise text.error(f"the template {quoted(text)} {cause}") from None


class _Edges(NamedTuple):
    """Whether some reading is empty, starts without a space, or ends without one."""

    empty: bool
    starts: bool
    ends: bool

    def then(self, after: "_Edges") -> "_Edges":
        return _Edges(
            self.empty and after.empty,
            self.starts or (self.empty and after.starts),
            after.ends or (after.empty and self.ends),
        )


_NOTHING, _APART = _Edges(True, False, False), _Edges(False, False, False)


class Templates:
    """Turns templates into rules, with the expansion rules and lists of one block of sentences."""

    def __init__(
        self,
        named: Mapping[Text, Text],
        use: Callable[[hassil.ListReference, Text], Expansion],
        spaced: bool,
    ) -> None:
        """In a language that is not `spaced`, pieces that touch are words of their own."""
        self._spaced = spaced
        self._named, self.list_use = named, use
        self._rules: dict[str, Rule] = {}
        self._edges_of: dict[str, _Edges] = {}

    def rule(self, text: Text, name: str) -> Rule:
        try:
            return self._fill(Rule(text.path, text.line, name, True, NULL), text)
        except RecursionError:
            raise text.error("its brackets or expansion rules are nested too deeply") from None

    def _fill(self, rule: Rule, text: Text) -> Rule:
        rule.body = _Template(self, text, rule).words(parsed(text))
        return rule

    def text_of(self, name: str, user: Text) -> Text:
        if name not in self._named:
            raise user.error(f"the expansion rule <{name}> is not defined")
        return self._named[Text(name)]

    def expansion_rule(self, name: str, user: Text) -> Rule:
        if name not in self._rules:
            text = self.text_of(name, user)
            self._rules[name] = Rule(text.path, text.line, name, False, NULL)
            self._fill(self._rules[name], text)
        return self._rules[name]

    def edges(self, item: hassil.Expression, user: Text) -> _Edges:
        if not self._spaced:
            return _APART
        if isinstance(item, hassil.TextChunk):
            return _Edges(not item.text, bool(item.text[:1].strip()), bool(item.text[-1:].strip()))
        if isinstance(item, hassil.RuleReference):
            name = item.rule_name
            if name not in self._edges_of:
                self._edges_of[name] = _Edges(True, True, True)  # for a rule that uses itself
                text = self.text_of(name, user)
                self._edges_of[name] = self.edges(parsed(text), text)
            return self._edges_of[name]
        if isinstance(item, hassil.Alternative):
            options = [self.edges(option, user) for option in item.items]
            return _Edges(*map(any, zip(*options, strict=True)))
        if isinstance(item, hassil.Sequence):
            return _running(self.edges(part, user) for part in item.items)[-1]
        return _APART  # an entry of a list is whole words, and so is a permutation


def _running(edges: Iterable[_Edges]) -> list[_Edges]:
    return list(accumulate(edges, _Edges.then, initial=_NOTHING))


class _Template:
    def __init__(self, templates: Templates, text: Text, rule: Rule) -> None:
        self._templates, self._text, self._rule = templates, text, rule
        self._joinings = 0

    def words(self, item: hassil.Expression) -> Expansion:
        """Of an item that has a break between words at both of its ends."""
        if isinstance(item, hassil.TextChunk):
            return self._spoken(item.text)
        if isinstance(item, hassil.ListReference):
            return self._templates.list_use(item, self._text)
        if isinstance(item, hassil.RuleReference):
            return self._link(self._templates.expansion_rule(item.rule_name, self._text))
        assert isinstance(item, hassil.Group)
        if isinstance(item, hassil.Sequence):
            return self._series(item.items)
        parts = [self.words(part) for part in item.items]
        return self._in_any_order(parts) if isinstance(item, hassil.Permutation) else _choice(parts)

    def _link(self, other: Rule) -> Reference:
        self._rule.links[other.name] = other
        return Reference(other.name, self._text.line)

    def _spoken(self, text: str) -> Expansion:
        return Words(said, self._text.line) if (said := _said(text)) else NULL

    def _series(self, items: list[hassil.Expression]) -> Expansion:
        parts = [self._joined(run) for run in self._runs(list(_flat(items)))]
        parts = [part for part in parts if part is not NULL]
        return parts[0] if len(parts) == 1 else Series(parts) if parts else NULL

    def _runs(self, items: list[hassil.Expression]) -> Iterator[list[hassil.Expression]]:
        """Cuts wherever no word can run on from one item into the next."""
        edges = [self._templates.edges(item, self._text) for item in items]
        before = _running(edges)
        after = _running(_Edges(own.empty, own.ends, own.starts) for own in reversed(edges))[::-1]
        first = 0
        for end in range(1, len(items) + 1):
            if not (before[end].ends and after[end].ends):
                yield items[first:end]
                first = end

    def _joined(self, run: list[hassil.Expression]) -> Expansion:
        """Tries each reading of the first item that has several, until only text is left."""
        if len(run) == 1:
            return self.words(run[0])
        at, item = next((n, own) for n, own in enumerate(run) if type(own) is not hassil.TextChunk)
        if isinstance(item, hassil.RuleReference):
            options = [parsed(self._templates.text_of(item.rule_name, self._text))]
        else:
            assert isinstance(item, hassil.Alternative)
            options = item.items
        self._joinings += len(options)
        if self._joinings > MAX_JOININGS:
            raise self._text.error(
                f"its pieces of words join in more than the limit of {MAX_JOININGS:,} ways"
            )
        return _choice([self._series([*run[:at], own, *run[at + 1 :]]) for own in options])

    def _in_any_order(self, parts: list[Expansion]) -> Expansion:
        """A rule for each set of parts still to be said: 2^n of them, where orders are n!."""
        if len(parts) > MAX_PERMUTED:
            raise self._text.error(f"a permutation has more than the limit of {MAX_PERMUTED} parts")
        links, line = self._rule.links, self._text.line
        rest: dict[int, Expansion] = {0: NULL}
        for left in range(1, 1 << len(parts)):
            firsts = [(part, left ^ 1 << n) for n, part in enumerate(parts) if left >> n & 1]
            body = one_of([Series([part, rest[others]]) for part, others in firsts])
            key = f";{len(links)}"
            links[key] = Rule(self._text.path, line, self._rule.name, False, body)
            rest[left] = Reference(key, line)
            own = links[key]
            own.links = {name: links[name] for name, _ in own.references()}
        return rest[len(rest) - 1]


@lru_cache(maxsize=4096)
def _said(text: str) -> str:
    """The hyphen of "{minutes}-minute" is not said, but that of "-5" is."""
    words = [word.rstrip("-") for word in remove_punctuation(text.strip()).split()]
    return " ".join(word if word[1:2].isdigit() else word.lstrip("-") for word in words).strip()


def _flat(items: Iterable[hassil.Expression]) -> Iterator[hassil.Expression]:
    """Without brackets that only group, and with text that touches as one chunk."""

    def opened(items: Iterable[hassil.Expression]) -> Iterator[hassil.Expression]:
        for item in items:
            yield from opened(item.items) if isinstance(item, hassil.Sequence) else [item]

    for is_text, run in groupby(opened(items), lambda item: isinstance(item, hassil.TextChunk)):
        if not is_text:
            yield from run
        elif text := "".join(own.text for own in run if isinstance(own, hassil.TextChunk)):
            # Only its first and last words can join their neighbours.
            yield from map(hassil.TextChunk, re.findall(r"[^ ]* +|[^ ]+", text))


def _choice(options: list[Expansion]) -> Expansion:
    """Flat, and with the same words only once."""
    flat = [
        inner
        for option in options
        for _, inner in (option.options if isinstance(option, Choice) else [(1.0, option)])
    ]
    kept = {option.text if isinstance(option, Words) else id(option): option for option in flat}
    for symbol, name in _SYMBOLS.items():
        if name in kept:
            kept.pop(symbol, None)
    return one_of(list(kept.values()))
