"""What an image is made from: a model, a dictionary and tasks, with defaults filled in."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fixvox import tuning
from fixvox.base.arguments import number
from fixvox.core.native import lib
from fixvox.errors import FixvoxError
from fixvox.formats.companions import companions, is_adapted_from
from fixvox.formats.default_model import default_file
from fixvox.formats.grammar.phrases import read_phrases, with_thresholds
from fixvox.formats.grammar.rules import Values
from fixvox.formats.grammar.source import Grammar
from fixvox.formats.grammar.values import list_values
from fixvox.formats.lm.sources import Source, TextLike, text_sources

PathLike = str | os.PathLike[str]
Keywords = Iterable[str] | Mapping[str, float | None] | PathLike


C_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")  # what may become part of a name in exported C
TASK_KINDS = ("lm", "grammar", "phrases", "keywords")
_TASK_KEYS = (*TASK_KINDS, "domain", "boost", "rule", "lists")
_PAUSES, _TIMEOUTS = (0.05, 60), (0.1, 3600)  # seconds, least and most
_OWN_LM = Path()  # until the model is known; every path that is given is absolute


class FinalLists(dict[str, Any]):
    """Lists that will not change, so that nothing is read ahead for `with_lists`."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """One of `lm`, `grammar`, `phrases` and `keywords` is set."""

    name: str = ""
    lm: Path | None = None
    grammar: Grammar | Path | None = None
    rule: str | None = None  # with `grammar`, as is `lists`
    lists: tuple[tuple[str, Values], ...] = ()
    phrases: tuple[str, ...] | None = None
    keywords: tuple[str, ...] | None = None
    thresholds: tuple[tuple[str, float], ...] = ()  # of some keywords
    domain: tuple[Source, ...] = ()  # with `lm`, as is `boost`
    boost: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return "dictation" if self.lm else "keywords" if self.keywords else "grammar"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: Path
    dictionary: Path
    words: Mapping[str, str | Sequence[str]] | None = None
    tasks: tuple[Task, ...]
    borrowed: tuple[str, ...] = ()  # "dictionary", "lm": English, for want of the model's own
    wake: Task | None = None
    timeout: float = tuning.WAKE_TIMEOUT_SECONDS
    pauses: tuple[tuple[str, float], ...] = ()

    @property
    def all_tasks(self) -> tuple[Task, ...]:
        return (*self.tasks, self.wake) if self.wake else self.tasks


def make_recipe(
    *,
    model: PathLike | None = None,
    dictionary: PathLike | None = None,
    words: Mapping[str, str | Sequence[str]] | None = None,
    tasks: Mapping[str, Mapping[str, Any]] | None = None,
    wake: Keywords | None = None,
    timeout: float | None = None,
    pauses: float | Mapping[str, float] | None = None,
    **task: Any,
) -> Recipe:
    """From the arguments of `Recognizer`."""
    folder = _path("model", model) or default_file("model")
    borrowed: set[str] = set()

    def own(part: str) -> Path:
        found = companions(folder, part, default_file("model")) if model else []
        if len(found) == 1:
            return found[0]
        if found or not is_adapted_from(folder, default_file("model")):
            borrowed.add(part)
        return default_file(part)

    if tasks is None:
        made: tuple[Task, ...] = (_task("", **task),)
    elif given := [kind for kind, value in task.items() if value is not None and kind != "lists"]:
        raise FixvoxError(f"give tasks or {given[0]}, not both")
    else:
        made = _named_tasks(tasks, task.get("lists"))
    if timeout is not None and wake is None:
        raise FixvoxError("timeout is for wake, which is not given")
    return Recipe(
        model=folder,
        dictionary=_path("dictionary", dictionary) or own("dictionary"),
        words=dict(words) if isinstance(words, Mapping) else words,
        tasks=tuple(replace(t, lm=own("lm")) if t.lm == _OWN_LM else t for t in made),
        borrowed=tuple(sorted(borrowed)),
        wake=None if wake is None else _waking(wake, made),
        timeout=number(
            "timeout", tuning.WAKE_TIMEOUT_SECONDS if timeout is None else timeout, *_TIMEOUTS
        ),
        pauses=_pauses(pauses),
    )


def _named_tasks(tasks: Mapping[str, Mapping[str, Any]], lists: Any) -> tuple[Task, ...]:
    """`lists` serve each grammar that has none of its own."""
    if not isinstance(tasks, Mapping) or not 1 <= len(tasks) <= lib.FV_MAX_TASKS:
        raise FixvoxError(f"tasks= takes a dict of 1 to {lib.FV_MAX_TASKS} tasks, by name")
    for name, task in tasks.items():
        if not (isinstance(name, str) and C_NAME.fullmatch(name)):
            raise FixvoxError(
                f"{name!r} cannot name a task: use a small letter and up to 39 more small "
                "letters, digits or _"
            )
        if not isinstance(task, Mapping):
            raise FixvoxError(f"task {name} takes a dict with one of {', '.join(TASK_KINDS)}")
        if unknown := [key for key in task if key not in _TASK_KEYS]:
            raise FixvoxError(
                f"task {name} has {unknown[0]!r}, but takes only {', '.join(_TASK_KEYS)}"
            )
    return tuple(
        _task(name, **({"lists": lists} if task.get("grammar") else {}) | dict(task))
        for name, task in tasks.items()
    )


def _task(
    name: str,
    lm: PathLike | None = None,
    grammar: Grammar | PathLike | None = None,
    phrases: Iterable[str] | PathLike | None = None,
    keywords: Keywords | None = None,
    rule: str | None = None,
    lists: Mapping[str, Any] | None = None,
    domain: TextLike | None = None,
    boost: Iterable[str] | PathLike | None = None,
) -> Task:
    values = zip(TASK_KINDS, (lm, grammar, phrases, keywords), strict=True)
    given = [kind for kind, value in values if value is not None]
    if len(given) > 1:
        raise FixvoxError(f"give one task, not {' and '.join(given)}")
    if given not in ([], ["lm"]) and (domain is not None or boost is not None):
        raise FixvoxError(f"domain and boost are for dictation, so they cannot go with {given[0]}")
    if grammar is None and (rule is not None or lists is not None):
        raise FixvoxError(
            f"{'lists' if rule is None else 'rule'} is for a grammar, which is not given"
        )
    if not isinstance(rule, str | None):
        raise FixvoxError(f"rule= takes a name, not {type(rule).__name__}")
    if isinstance(grammar, str) and ("\n" in grammar or grammar.rstrip().endswith(";")):
        raise FixvoxError(
            "grammar= takes a path; for a grammar's text, give fixvox.Grammar.parse(text)"
        )
    if keywords is not None:
        return _spotting("keywords", keywords, name)
    return Task(
        name=name,
        lm=_path("lm", lm) if given else _OWN_LM,
        grammar=grammar if isinstance(grammar, Grammar) else _path("grammar", grammar),
        rule=rule,
        lists=() if lists is None else tuple(named_lists(lists).items()),
        phrases=_texts("phrases", phrases),
        domain=text_sources("domain", domain),
        boost=_texts("boost", boost, may_be_empty=True) or (),
    )


def _spotting(argument: str, given: Keywords, name: str) -> Task:
    if isinstance(given, str | os.PathLike):
        given = with_thresholds(_texts(argument, given) or ())
    own = [(k, v) for k, v in given.items() if v is not None] if isinstance(given, Mapping) else []
    thresholds = tuple((k, number(f"the threshold of {k!r}", v, 0, 1)) for k, v in own)
    return Task(name=name, keywords=_texts(argument, given), thresholds=thresholds)


def _waking(given: Keywords, tasks: tuple[Task, ...]) -> Task:
    task = _spotting("wake", given, "wake")
    if any(own.kind != "grammar" for own in tasks):
        return task
    usual = dict.fromkeys(task.keywords or (), tuning.WAKE_THRESHOLD)
    return replace(task, thresholds=tuple((usual | dict(task.thresholds)).items()))


def named_lists(lists: object) -> dict[str, Values]:
    if not isinstance(lists, Mapping) or not all(isinstance(name, str) for name in lists):
        raise FixvoxError("lists take a dict by name, such as {'room': ['hall', 'study']}")
    return {name: list_values(name, given) for name, given in lists.items()}


def _pauses(given: object) -> tuple[tuple[str, float], ...]:
    """One number is for every place where a sentence may end."""
    if given is None:
        return ()
    if not isinstance(given, Mapping):
        seconds = number("pauses", given, *_PAUSES)
        given = {
            "closed": seconds,
            "open": seconds,
            "inside": max(seconds, tuning.GRAMMAR_PAUSES.inside),
        }
    if unknown := set(given) - set(tuning.Pauses._fields):
        raise FixvoxError(f"pauses are {', '.join(tuning.Pauses._fields)}, not {unknown.pop()!r}")
    return tuple((k, number(f"the {k} pause", v, *_PAUSES)) for k, v in sorted(given.items()))


def _path(name: str, given: PathLike | None) -> Path | None:
    if not isinstance(given, str | os.PathLike | None):
        raise FixvoxError(f"{name}= takes a path, not {type(given).__name__}")
    return None if given is None else Path(given).absolute()


def _texts(
    name: str, given: Iterable[str] | PathLike | None, may_be_empty: bool = False
) -> tuple[str, ...] | None:
    if given is None:
        return None
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and (os.path.isfile(given) or Path(given).suffix[1:].isalnum())
    ):
        return tuple(read_phrases(given))
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else None
    if texts is None or not (texts or may_be_empty) or not all(isinstance(t, str) for t in texts):
        raise FixvoxError(
            f"{name}= takes a list of one or more strings, such as ['yes', 'no'], or a path"
        )
    return texts
