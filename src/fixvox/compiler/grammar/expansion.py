"""Expands a grammar's linked rules into a word graph, in which each list is a single arc."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from fixvox.compiler.grammar.words import (
    MAX_ARCS,
    Draft,
    Mark,
    TooLargeError,
    WordGraph,
    cost_of,
    handicap_cost,
)
from fixvox.formats.grammar import rules
from fixvox.text.marks import refuse_marks
from fixvox.text.normalising import Known, split_phrase

MAX_DEPTH = 100
WILDCARD_WORD = "*"

Listing = Callable[[rules.ListUse], tuple[int, int] | None]
"""The number of what a list offers there, and its handicap; None if that is nothing."""


class _Scope(NamedTuple):
    """One copy of a rule in the graph."""

    rule: rules.Rule
    exit: int
    callers: tuple[rules.Rule, ...]  # the rules that have more to say once this one ends


class _Job(NamedTuple):
    """An expansion to lay between two states. It adds no arc into `source` or out of `target`."""

    part: rules.Expansion
    source: int
    target: int
    cost: int
    tags: tuple[str, ...]
    holder: str  # the tag that takes the value of a list, if any does
    scope: _Scope


def expand(
    sentences: Sequence[rules.Sentences],
    intents: Sequence[rules.Intent],
    known: Known,
    listing: Listing,
    skips: bool = True,
) -> WordGraph:
    """Marks number the `intents`. Raises TooLargeError only where no one rule is to blame."""
    numbers = {intent: number for number, intent in enumerate(intents)}
    expander = _Expander(Draft([numbers[own.intent] for own in sentences]), known, listing)
    for end, (rule, _) in enumerate(sentences, Draft.END):
        try:
            expander.expand(rule, end)
        except TooLargeError:
            raise rule.error(f"expands past the limit of {MAX_ARCS:,} arcs") from None
    return expander.draft.finish(skips)


class _Expander:
    def __init__(self, draft: Draft, known: Known, listing: Listing) -> None:
        self.draft, self._known, self._listing = draft, known, listing
        self._jobs: list[_Job] = []
        self._entries: dict[tuple[rules.Rule, int, tuple[str, ...], str], int] = {}
        self._sizes: dict[rules.Rule, int] = {}
        self._values: dict[rules.Rule, int] = {}
        self._tokens = cache(split_phrase)

    def expand(self, rule: rules.Rule, end: int) -> None:
        if self._least_size(rule.body, rule, 0) > MAX_ARCS:
            raise TooLargeError
        self.draft.empty(Draft.START, self._entry(_Scope(rule, end, ()), (), ""))
        while self._jobs:
            self.draft.count_step()
            self._jobs += reversed(self._lay(self._jobs.pop()))

    def _most_values(self, part: rules.Expansion, rule: rules.Rule, depth: int) -> int:
        """How many lists and wildcards a path through it can pass: 0, 1, or 2 for more. One that
        has a tag of its own is not to be had, which counts as more."""
        if depth > MAX_DEPTH:
            return 2
        match part:
            case rules.ListUse() | rules.Wildcard():
                return 1
            case rules.Reference(name):
                called = rule.links[name]
                if called not in self._values:
                    self._values[called] = 2  # what it counts for where it recurs
                    self._values[called] = self._most_values(called.body, called, depth + 1)
                return self._values[called]
            case rules.Series(items):
                return min(sum(self._most_values(item, rule, depth + 1) for item in items), 2)
            case rules.Choice(options):
                return max((self._most_values(o, rule, depth + 1) for _, o in options), default=0)
            case rules.Repeat(item) | rules.Tagged(item):
                return 2 * bool(self._most_values(item, rule, depth + 1))
        return 0

    def _least_size(self, part: rules.Expansion, rule: rules.Rule, depth: int) -> int:
        """A lower bound on the arcs, so that a grammar that explodes is refused before it does."""
        if depth > MAX_DEPTH:
            return 1
        match part:
            case rules.Reference(name):
                called = rule.links[name]
                if called not in self._sizes:
                    self._sizes[called] = 1  # what it counts for where it recurs
                    self._sizes[called] = self._least_size(called.body, called, depth + 1)
                return self._sizes[called]
            case rules.Series(items):
                return sum(self._least_size(item, rule, depth + 1) for item in items)
            case rules.Choice(options):  # alternatives may share the copy of a rule, but no word
                words = sum(isinstance(option, rules.Words) for _, option in options)
                return max([1, words, *(self._least_size(o, rule, depth + 1) for _, o in options)])
            case rules.Repeat(item) | rules.Tagged(item):
                return self._least_size(item, rule, depth + 1)
        return 1

    def _entry(self, scope: _Scope, tags: tuple[str, ...], holder: str) -> int:
        """Uses of a rule that end in one state share a copy, which makes right recursion a loop."""
        key = scope.rule, scope.exit, tags, holder
        if key not in self._entries:
            self._entries[key] = entry = self.draft.state()
            self._jobs.append(_Job(scope.rule.body, entry, scope.exit, 0, tags, holder, scope))
        return self._entries[key]

    def _lay(self, job: _Job) -> list[_Job]:
        """Adds the expansion's own arcs, and returns the jobs for its parts."""
        part, source, target, cost, tags, holder, scope = job
        match part:
            case rules.Words(text, line, steps):
                refuse_marks(text, scope.rule.place(line), self._known)
                marks = tuple(Mark(kind, "", a, b) for kind, a, b in steps)
                self.draft.words(source, target, self._tokens(text), tags, cost, marks)
            case rules.Reference():
                entry = self._entry(_called(part, target, scope), tags, holder)
                self.draft.empty(source, entry, cost)
            case rules.Series([]):
                self.draft.empty(source, target, cost)
            case rules.Series(items):
                states = [source, *(self.draft.state() for _ in items[1:]), target]
                return [
                    _Job(item, states[n], states[n + 1], 0 if n else cost, tags, holder, scope)
                    for n, item in enumerate(items)
                ]
            case rules.Choice(options):
                return [
                    _Job(option, source, target, cost + cost_of(weight), tags, holder, scope)
                    for weight, option in options
                ]
            case rules.Repeat(item):
                first, last = self.draft.state(), self.draft.state()
                self.draft.empty(source, first, cost)
                self.draft.empty(last, first)
                self.draft.empty(last, target)
                return [_Job(item, first, last, 0, tags, holder, scope)]
            case rules.Tagged(item, tag):
                return [self._tagged(job, item, tag)]
            case rules.ListUse() | rules.Wildcard() if part.slot and not holder:
                return [self._tagged(job, part, part.slot)]
            case rules.ListUse():
                if offered := self._listing(part):
                    mark = Mark("list", holder, offered[0], part.handicap)
                    cost += handicap_cost(offered[1])
                    self.draft.words(source, target, [""], tags, cost, (mark,))
            case rules.Wildcard():
                mark = Mark("wildcard", holder)
                self.draft.words(source, target, [WILDCARD_WORD], tags, cost, (mark,))
        return []

    def _tagged(self, job: _Job, item: rules.Expansion, tag: str) -> _Job:
        """A tag takes the value of the one list in it."""
        if len(job.tags) >= MAX_DEPTH:
            raise job.scope.rule.error(f"tags nest more than {MAX_DEPTH} deep")
        holder = tag if self._most_values(item, job.scope.rule, 0) == 1 else ""
        if tag in job.tags:
            return job._replace(part=item, holder=holder)
        first, tags = self.draft.state(), (*job.tags, tag)
        self.draft.empty(job.source, first, job.cost, tags)
        return _Job(item, first, job.target, 0, tags, holder, job.scope)


def _called(reference: rules.Reference, target: int, scope: _Scope) -> _Scope:
    rule = scope.rule.links[reference.name]
    callers = scope.callers if target == scope.exit else (*scope.callers, scope.rule)
    if rule in callers:
        raise scope.rule.error(
            f"<{reference.name}> recurs with more to follow it; JSGF allows recursion "
            "only at the very end of a rule, so use * or + here",
            reference.line,
        )
    if len(callers) > MAX_DEPTH:
        raise scope.rule.error(f"rules nest more than {MAX_DEPTH} deep", reference.line)
    return _Scope(rule, target, callers)
