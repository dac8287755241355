"""The tree that JSGF and hassil grammars are read into."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from fixvox.errors import FormatError


class Step(NamedTuple):
    """What a word does to the number being said. fv_mark_kind in csrc/base/format.h has each."""

    kind: str  # "digit", "unit", "scale" or "wrap"
    a: int
    b: int = 0


class Words(NamedTuple):
    text: str
    line: int
    steps: tuple[Step, ...] = ()  # of the last word


class Reference(NamedTuple):
    name: str
    line: int


class Series(NamedTuple):
    items: list["Expansion"]


class Choice(NamedTuple):
    options: list[tuple[float, "Expansion"]]  # with weights above 0, of which the largest is 1


class Repeat(NamedTuple):
    """Once or more."""

    item: "Expansion"


class Tagged(NamedTuple):
    item: "Expansion"
    tag: str


class Wildcard(NamedTuple):
    """Any speech. An empty `slot` makes no entity."""

    slot: str


class Entry(NamedTuple):
    """One spoken form in a list. The value, and those of the context, are as JSON has them."""

    text: str
    value: Any
    context: tuple[tuple[str, Any], ...] = ()
    place: str = ""


@dataclass(frozen=True)
class NumberRange:
    values: range
    tenths: tuple[int, ...] = ()  # that may follow each: (5,) for halves
    multiplier: float = 1


@dataclass(frozen=True)
class Shipped:
    """One of the rules that come with the package."""

    name: str


Values = tuple[Entry, ...] | NumberRange | Shipped
Filter = tuple[tuple[str, tuple[Any, ...]], ...]  # keys of a context, each with some values


class ListUse(NamedTuple):
    """One entry of a list, as the entity `slot`; an empty `slot` makes none.

    Of two readings of the same words, that with the least `handicap` in all wins. An entry whose
    context lacks a key of `requires` may still be said, but yields to any other reading.
    """

    name: str
    slot: str
    line: int
    own: Values | None = None  # the grammar's, unless lists= gives others
    requires: Filter = ()
    excludes: Filter = ()
    optional: bool = False  # without values, what uses it is left out instead of refused
    handicap: int = 0  # for each word, in steps of the path score; may be negative


Expansion = Words | Reference | Series | Choice | Repeat | Tagged | Wildcard | ListUse
NULL = Series([])
VOID = Choice([])


def one_of(options: Sequence[Expansion]) -> Expansion:
    return options[0] if len(options) == 1 else Choice([(1.0, option) for option in options])


def optional(item: Expansion) -> Expansion:
    return one_of([item, NULL])


@dataclass(eq=False)
class Rule:
    path: Path
    line: int
    name: str
    public: bool
    body: Expansion
    links: dict[str, "Rule"] = field(default_factory=dict)  # what its references name, once linked

    def place(self, line: int | None = None) -> str:
        return f"{self.path}, line {line or self.line}, rule <{self.name}>"

    def error(self, cause: str, line: int | None = None) -> FormatError:
        return FormatError(f"{self.place(line)}: {cause}")

    def parts(self) -> list[Expansion]:
        """At every depth, but not those of the rules that it refers to."""
        parts = [self.body]
        for part in parts:
            if isinstance(part, Series):
                parts += part.items
            elif isinstance(part, Choice):
                parts += [option for _, option in part.options]
            elif isinstance(part, Repeat | Tagged):
                parts.append(part.item)
        return parts

    def references(self) -> list[Reference]:
        return [part for part in self.parts() if isinstance(part, Reference)]


class Intent(NamedTuple):
    """What a sentence means, apart from the entities in its words."""

    name: str
    fixed: tuple[tuple[str, str], ...] = ()  # slots, each with its value as JSON text


class Sentences(NamedTuple):
    """A linked rule that may be spoken. Where two allow the same words in the same slots, the
    earlier wins."""

    rule: Rule
    intent: Intent


def texts_of(part: Expansion, links: Mapping[str, Rule], most: int) -> Iterator[str]:
    """The texts, up to so many, of an expansion that has no lists and does not repeat."""
    texts: Iterable[str] = ()
    if isinstance(part, Words):
        texts = [part.text]
    elif isinstance(part, Reference):
        texts = texts_of(links[part.name].body, links[part.name].links, most)
    elif isinstance(part, Choice):
        texts = (text for _, option in part.options for text in texts_of(option, links, most))
    elif isinstance(part, Series):
        picks = product(*(texts_of(item, links, most) for item in part.items))
        texts = (" ".join(filter(None, words)) for words in picks)
    yield from islice(texts, most)


def rules_reached(first: Sequence[Rule]) -> list[Rule]:
    reached = list(dict.fromkeys(first))
    seen = set(reached)
    for rule in reached:
        reached += [other for other in dict.fromkeys(rule.links.values()) if other not in seen]
        seen.update(rule.links.values())
    return reached
