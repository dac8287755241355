"""Expands linked JSGF rules into a draft word graph."""

from functools import cache
from typing import NamedTuple

from fixvox.compiler.graph.words import MAX_ARCS, Draft, TooLargeError, cost_of
from fixvox.errors import FormatError
from fixvox.formats.grammar import jsgf
from fixvox.text.marks import refuse_marks
from fixvox.text.normalising import Known, split_phrase

MAX_DEPTH = 100


class _Scope(NamedTuple):
    """One copy of a rule in the graph."""

    rule: jsgf.Rule
    exit: int
    callers: tuple[jsgf.Rule, ...]  # the rules that have more to say once this one ends


class _Job(NamedTuple):
    """An expansion to lay between two states. It adds no arc into `source` or out of `target`."""

    part: jsgf.Expansion
    source: int
    target: int
    cost: int
    tags: tuple[str, ...]
    scope: _Scope


def jsgf_draft(grammar: jsgf.Grammar, known: Known) -> Draft:
    """Any public rule of the grammar may be spoken."""
    public = [rule for rule in grammar.rules.values() if rule.public]
    if not public:
        raise FormatError(f"{grammar.path}: no rule is public; write 'public <name> = ...;'")
    expander = _Expander(known)
    for rule in public:
        try:
            expander.expand(rule)
        except TooLargeError:
            raise rule.error(f"expands past the limit of {MAX_ARCS:,} arcs") from None
    return expander.draft


class _Expander:
    def __init__(self, known: Known) -> None:
        self.draft, self._known = Draft(), known
        self._jobs: list[_Job] = []
        self._entries: dict[tuple[jsgf.Rule, int, tuple[str, ...]], int] = {}
        self._sizes: dict[jsgf.Rule, int] = {}
        self._tokens = cache(split_phrase)

    def expand(self, rule: jsgf.Rule) -> None:
        if self._least_size(rule.body, rule, 0) > MAX_ARCS:
            raise TooLargeError
        self.draft.empty(Draft.START, self._entry(_Scope(rule, Draft.END, ()), ()))
        while self._jobs:
            self.draft.count_step()
            self._jobs += reversed(self._lay(self._jobs.pop()))

    def _least_size(self, part: jsgf.Expansion, rule: jsgf.Rule, depth: int) -> int:
        """A lower bound on the arcs, so that a grammar that explodes is refused before it does."""
        if depth > MAX_DEPTH:
            return 1
        match part:
            case jsgf.Reference(name):
                called = rule.links[name]
                if called not in self._sizes:
                    self._sizes[called] = 1  # what it counts for where it recurs
                    self._sizes[called] = self._least_size(called.body, called, depth + 1)
                return self._sizes[called]
            case jsgf.Series(items):
                return sum(self._least_size(item, rule, depth + 1) for item in items)
            case jsgf.Choice(options):  # alternatives may share the copy of a rule, but no word
                words = sum(isinstance(option, jsgf.Words) for _, option in options)
                return max([1, words, *(self._least_size(o, rule, depth + 1) for _, o in options)])
            case jsgf.Repeat(item) | jsgf.Tagged(item):
                return self._least_size(item, rule, depth + 1)
        return 1

    def _entry(self, scope: _Scope, tags: tuple[str, ...]) -> int:
        """Uses of a rule that end in one state share a copy, which makes right recursion a loop."""
        key = scope.rule, scope.exit, tags
        if key not in self._entries:
            self._entries[key] = entry = self.draft.state()
            self._jobs.append(_Job(scope.rule.body, entry, scope.exit, 0, tags, scope))
        return self._entries[key]

    def _lay(self, job: _Job) -> list[_Job]:
        """Adds the expansion's own arcs, and returns the jobs for its parts."""
        part, source, target, cost, tags, scope = job
        match part:
            case jsgf.Words(text, line):
                refuse_marks(text, scope.rule.place(line), self._known)
                self.draft.words(source, target, self._tokens(text), tags, cost)
            case jsgf.Reference():
                self.draft.empty(source, self._entry(_called(part, target, scope), tags), cost)
            case jsgf.Series([]):
                self.draft.empty(source, target, cost)
            case jsgf.Series(items):
                states = [source, *(self.draft.state() for _ in items[1:]), target]
                return [
                    _Job(item, states[n], states[n + 1], 0 if n else cost, tags, scope)
                    for n, item in enumerate(items)
                ]
            case jsgf.Choice(options):
                return [
                    _Job(option, source, target, cost + cost_of(weight), tags, scope)
                    for weight, option in options
                ]
            case jsgf.Repeat(item):
                first, last = self.draft.state(), self.draft.state()
                self.draft.empty(source, first, cost)
                self.draft.empty(last, first)
                self.draft.empty(last, target)
                return [_Job(item, first, last, 0, tags, scope)]
            case jsgf.Tagged(item, tag):
                if len(tags) >= MAX_DEPTH:
                    raise scope.rule.error(f"tags nest more than {MAX_DEPTH} deep")
                return [job._replace(part=item, tags=tags if tag in tags else (*tags, tag))]
        return []


def _called(reference: jsgf.Reference, target: int, scope: _Scope) -> _Scope:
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
