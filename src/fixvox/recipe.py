"""What an image is made from: a model, a dictionary and a task, with defaults filled in."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fixvox.base.bundled import MODELS
from fixvox.errors import FixvoxError
from fixvox.formats.grammar.keywords import read_keywords

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One of `lm`, `grammar`, `phrases` and `keywords` is set."""

    model: Path
    dictionary: Path
    words: Mapping[str, str | Sequence[str]] | None = None
    lm: Path | None = None
    grammar: Path | None = None
    phrases: tuple[str, ...] | None = None
    keywords: tuple[str, ...] | None = None

    @property
    def task(self) -> str:
        return "dictation" if self.lm else "keywords" if self.keywords else "grammar"


@cache
def default_file(part: str) -> Path:
    """The default model's "model", "dictionary", "lm" or "notice"."""
    source = tomllib.loads((MODELS / "en-us.toml").read_text("utf-8"))
    package = find_spec(source["package"])  # finds it without running it
    if not (package and package.origin):
        raise FixvoxError(f"the default model is missing: pip install {source['package']}")
    return Path(Path(package.origin).parent, source["folder"], source[part])


def make_recipe(
    *,
    model: PathLike | None = None,
    dictionary: PathLike | None = None,
    words: Mapping[str, str | Sequence[str]] | None = None,
    lm: PathLike | None = None,
    grammar: PathLike | None = None,
    phrases: Iterable[str] | None = None,
    keywords: Iterable[str] | PathLike | None = None,
) -> Recipe:
    """From the arguments of `Recognizer`."""
    tasks = {"lm": lm, "grammar": grammar, "phrases": phrases, "keywords": keywords}
    given = [name for name, value in tasks.items() if value is not None]
    if len(given) > 1:
        raise FixvoxError(f"give one task, not {' and '.join(given)}")
    if isinstance(keywords, os.PathLike) or (isinstance(keywords, str) and "." in keywords):
        keywords = read_keywords(Path(keywords))
    return Recipe(
        model=_path("model", model) or default_file("model"),
        dictionary=_path("dictionary", dictionary) or default_file("dictionary"),
        words=dict(words) if isinstance(words, Mapping) else words,
        lm=_path("lm", lm) if given else default_file("lm"),
        grammar=_path("grammar", grammar),
        phrases=_texts("phrases", phrases),
        keywords=_texts("keywords", keywords),
    )


def _path(name: str, given: PathLike | None) -> Path | None:
    if not isinstance(given, str | os.PathLike | None):
        raise FixvoxError(f"{name}= takes a path, not {type(given).__name__}")
    return None if given is None else Path(given).absolute()


def _texts(name: str, given: Iterable[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    texts = () if isinstance(given, str) or not isinstance(given, Iterable) else tuple(given)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise FixvoxError(f"{name}= takes a list of one or more strings, such as ['yes', 'no']")
    return texts
