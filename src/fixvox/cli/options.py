"""Options that several commands share."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fixvox.base.threads import usable_cores
from fixvox.formats.grammar.list_files import entry_of
from fixvox.formats.grammar.phrases import read_phrases, with_thresholds
from fixvox.formats.grammar.values import RANGE, range_of
from fixvox.recipe import TASK_KINDS, FinalLists

Command = Callable[..., None]
PATH = click.Path(path_type=Path, readable=False, allow_dash=True)
"""Unchecked, since the file's reader names the cause in one line and lets a batch go on."""

_LOOKS_LIKE_A_FILE = r"[^,]*([/\\][^,]*|\.(txt|csv|tsv|json|list|lst|kws|kwlist))"


def _pronunciations(_: object, __: object, values: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [value.partition("=") for value in values]
    if not all(word.strip() and phones.strip() for word, _, phones in pairs):
        raise click.BadParameter("write it as in --words 'zorp=Z AO R P'")
    words: dict[str, str] = {}
    for number, (word, _, phones) in enumerate(pairs, 1):
        word = word.strip()
        words[f"{word}({number})" if word in words else word] = phones  # as a dictionary does
    return words or None


def _names_a_file(value: str) -> bool:
    exists = os.path.exists(value) and not os.path.isdir(value)
    return exists or re.fullmatch(_LOOKS_LIKE_A_FILE, value, re.I) is not None


def _phrases(_: object, __: object, value: str | None) -> list[str] | None:
    if value is None:
        return None
    if _names_a_file(value):
        return read_phrases(value)
    return [phrase.strip() for phrase in value.split(",") if phrase.strip()]


def _keywords(_: object, __: object, value: str | None) -> Any:
    phrases = _phrases(None, None, value)
    return phrases and with_thresholds(phrases)


def _lists(_: object, __: object, values: tuple[str, ...]) -> dict[str, Any] | None:
    lists = FinalLists()
    for name, equals, value in (value.partition("=") for value in values):
        if not (name and equals) or name in lists:
            raise click.BadParameter("write each list once, as in --list room=hall,study")
        if match := RANGE.fullmatch(value):
            lists[name] = range_of(match)
        elif re.fullmatch(r"\d+ ?(-|to|\.\.\.|:) ?\d+", value):
            raise click.BadParameter(f"write a range as in {name}=0..100")
        elif _names_a_file(value):
            lists[name] = Path(value)
        else:
            lists[name] = [entry_of(item.strip()) for item in value.split(",") if item.strip()]
    return lists or None


def _pauses(_: object, __: object, value: str | None) -> Any:
    try:
        if value is None or "=" not in value:
            return value and float(value)
        return {k.strip(): float(v) for k, v in (part.split("=") for part in value.split(","))}
    except ValueError:
        raise click.BadParameter("write it as in 1.5, or closed=0.3,open=1.5") from None


def _tasks(
    context: click.Context, option: click.Option, values: tuple[tuple[str, str, str], ...]
) -> dict[str, dict[str, Any]] | None:
    tasks: dict[str, dict[str, Any]] = {}
    for name, kind, value in values:
        if name in tasks:
            raise click.BadParameter(f"{name!r} names two tasks")
        read = _RECOGNIZER_OPTIONS[kind].get("callback")
        tasks[name] = {kind: read(context, option, value) if read else Path(value)}
    return tasks or None


_RECOGNIZER_OPTIONS: dict[str, dict[str, Any]] = {
    "model": {"type": PATH, "help": "Sphinx model folder, or a compiled .fvx image."},
    "dictionary": {"type": PATH, "help": "Pronouncing dictionary."},
    "words": {
        "multiple": True,
        "callback": _pronunciations,
        "metavar": "WORD=PHONES",
        "help": "An extra pronunciation; may be repeated.",
    },
    "lm": {"type": PATH, "help": "Language model: ARPA, .lm.bin or DMP."},
    "domain": {
        "type": PATH,
        "multiple": True,
        "callback": lambda context, option, paths: list(paths) or None,
        "metavar": "TEXT",
        "help": "Text, or a language model, that dictation leans to; may be repeated.",
    },
    "boost": {
        "callback": _phrases,
        "metavar": "A,B|FILE",
        "help": "Names for dictation to favour, or a file with one a line.",
    },
    "grammar": {"type": PATH, "help": "Grammar: JSGF, FSG, or hassil's YAML."},
    "rule": {"metavar": "NAME", "help": "The one rule of the grammar that may be spoken."},
    "lists": {
        "multiple": True,
        "callback": _lists,
        "metavar": "NAME=A,B|FILE|0..9",
        "help": "A list for the grammar; A:VALUE gives an entry a value. May be repeated.",
    },
    "phrases": {
        "callback": _phrases,
        "metavar": "A,B|FILE",
        "help": "Phrases to choose between, or a file with one a line.",
    },
    "keywords": {
        "callback": _keywords,
        "metavar": "A,B|FILE",
        "help": "Phrases to spot, or a file with one a line; A=0.8 gives one its own threshold.",
    },
    "wake": {
        "callback": _keywords,
        "metavar": "A,B|FILE",
        "help": "Phrases, as for --keywords, of which one must come before each command.",
    },
    "timeout": {
        "type": float,
        "metavar": "SECONDS",
        "help": "For a command to start in, after --wake.",
    },
    "pauses": {
        "callback": _pauses,
        "metavar": "SECONDS",
        "help": "The pause that ends an utterance; or some of closed=S,open=S,inside=S.",
    },
    "tasks": {
        "type": (str, click.Choice(TASK_KINDS), str),
        "multiple": True,
        "callback": _tasks,
        "metavar": "NAME KIND VALUE",
        "help": f"One of several tasks; KIND is one of {', '.join(TASK_KINDS)}. May be repeated.",
    },
    "select": {"metavar": "NAME", "help": "The task to start in; by default the first."},
    "plan": {"metavar": "NAME|FILE", "help": "default, fast, tiny, micro, or a TOML plan."},
    "threshold": {"type": click.FloatRange(0, 1), "help": "Least confidence to accept."},
}


ONE_TASK = tuple(
    name for name in _RECOGNIZER_OPTIONS if name not in ("tasks", "select", "wake", "timeout")
)
"""The options of a command that measures a single task."""


def recognizer_options(*names: str) -> Callable[[Command], Command]:
    """Adds the named options, or all, and hands those that were given to the command as
    `settings`: keyword arguments for `Recognizer`."""
    chosen = names or tuple(_RECOGNIZER_OPTIONS)

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def gather(**arguments: Any) -> None:
            given = {name: value for name in chosen if (value := arguments.pop(name)) is not None}
            function(settings=given, **arguments)

        command: Command = gather
        for name in reversed(chosen):
            flag = f"--{name[:-1] if name in ('tasks', 'lists') else name}"
            command = click.option(flag, name, **_RECOGNIZER_OPTIONS[name])(command)
        return command

    return decorate


def audio_options(function: Command) -> Command:
    rate = click.option(
        "--rate", type=int, metavar="HZ", help="Sample rate of headerless 16-bit mono PCM."
    )
    channel = click.option(
        "--channel", type=int, metavar="N", help="Take one channel (0 is the left), not their mix."
    )
    return rate(channel(function))


def jobs_option(default: int | None = None) -> Callable[[Command], Command]:
    """The default is one job for each core that the process may use, unless one is given."""
    return click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 256),
        default=default or min(usable_cores(), 256),
        show_default=True,
        metavar="N",
        help="Decoders to run at once; results do not depend on it.",
    )


scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask scheduler's workers, which must see the same files.",
)


live_option = click.option(
    "--live", is_flag=True, help="Decode causally, as a stream or a device does."
)


overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace files that this command cannot tell for its own."
)
