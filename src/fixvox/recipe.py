"""What an image is made from: a model, a dictionary and tasks, with defaults filled in."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fixvox.core.native import lib
from fixvox.errors import FixvoxError
from fixvox.formats.companions import companions, is_adapted_from
from fixvox.formats.default_model import default_file
from fixvox.formats.grammar.phrases import read_phrases
from fixvox.formats.lm.sources import Source, TextLike, text_sources

PathLike = str | os.PathLike[str]


C_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")  # what may become part of a name in exported C
TASK_KINDS = ("lm", "grammar", "phrases", "keywords")
_OWN_LM = Path()  # until the model is known; every path that is given is absolute


@dataclass(frozen=True, kw_only=True)
class Task:
    """One of `lm`, `grammar`, `phrases` and `keywords` is set."""

    name: str = ""
    lm: Path | None = None
    grammar: Path | None = None
    phrases: tuple[str, ...] | None = None
    keywords: tuple[str, ...] | None = None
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


def make_recipe(
    *,
    model: PathLike | None = None,
    dictionary: PathLike | None = None,
    words: Mapping[str, str | Sequence[str]] | None = None,
    tasks: Mapping[str, Mapping[str, Any]] | None = None,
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
    elif given := [kind for kind, value in task.items() if value is not None]:
        raise FixvoxError(f"give tasks or {given[0]}, not both")
    else:
        made = _named_tasks(tasks)
    return Recipe(
        model=folder,
        dictionary=_path("dictionary", dictionary) or own("dictionary"),
        words=dict(words) if isinstance(words, Mapping) else words,
        tasks=tuple(replace(t, lm=own("lm")) if t.lm == _OWN_LM else t for t in made),
        borrowed=tuple(sorted(borrowed)),
    )


def _named_tasks(tasks: Mapping[str, Mapping[str, Any]]) -> tuple[Task, ...]:
    if not isinstance(tasks, Mapping) or not 1 <= len(tasks) <= lib.FV_MAX_TASKS:
        raise FixvoxError(f"tasks= takes a dict of 1 to {lib.FV_MAX_TASKS} tasks, by name")
    for name, task in tasks.items():
        if not (isinstance(name, str) and C_NAME.fullmatch(name)):
            raise FixvoxError(
                f"{name!r} cannot name a task: use a small letter and up to 39 more small "
                "letters, digits or _"
            )
        if not isinstance(task, Mapping) or not set(task) <= {*TASK_KINDS, "domain", "boost"}:
            raise FixvoxError(f"task {name} takes a dict with one of {', '.join(TASK_KINDS)}")
    return tuple(_task(name, **task) for name, task in tasks.items())


def _task(
    name: str,
    lm: PathLike | None = None,
    grammar: PathLike | None = None,
    phrases: Iterable[str] | PathLike | None = None,
    keywords: Iterable[str] | PathLike | None = None,
    domain: TextLike | None = None,
    boost: Iterable[str] | PathLike | None = None,
) -> Task:
    values = zip(TASK_KINDS, (lm, grammar, phrases, keywords), strict=True)
    given = [kind for kind, value in values if value is not None]
    if len(given) > 1:
        raise FixvoxError(f"give one task, not {' and '.join(given)}")
    if given not in ([], ["lm"]) and (domain is not None or boost is not None):
        raise FixvoxError(f"domain and boost are for dictation, so they cannot go with {given[0]}")
    return Task(
        name=name,
        lm=_path("lm", lm) if given else _OWN_LM,
        grammar=_path("grammar", grammar),
        phrases=_texts("phrases", phrases),
        keywords=_texts("keywords", keywords),
        domain=text_sources("domain", domain),
        boost=() if boost in ([], ()) else _texts("boost", boost) or (),
    )


def _path(name: str, given: PathLike | None) -> Path | None:
    if not isinstance(given, str | os.PathLike | None):
        raise FixvoxError(f"{name}= takes a path, not {type(given).__name__}")
    return None if given is None else Path(given).absolute()


def _texts(name: str, given: Iterable[str] | PathLike | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and (os.path.isfile(given) or Path(given).suffix[1:].isalnum())
    ):
        return tuple(read_phrases(given))
    texts = () if isinstance(given, str) or not isinstance(given, Iterable) else tuple(given)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise FixvoxError(
            f"{name}= takes a list of one or more strings, such as ['yes', 'no'], or a path"
        )
    return texts
