"""The values of lists, from the forms in which users give them."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fixvox.errors import FormatError
from fixvox.formats.grammar.list_files import read_list_file
from fixvox.formats.grammar.numbers import LARGEST
from fixvox.formats.grammar.rules import Entry, NumberRange, Values
from fixvox.formats.text import quoted

MAX_ENTRIES = 100_000
MAX_STEPPED_NUMBERS = 10_000
RANGE = re.compile(r"(-?\d{1,30})\.\.(-?\d{1,30})(?:,(\d{1,30}))?")

_PLAIN_TYPES = (str, int, bool, type(None))


def range_of(match: re.Match[str]) -> range:
    """A match of RANGE, which includes its end."""
    step = int(match[3] or 1)
    return range(int(match[1]), int(match[2]) + 1, step) if step else range(0)


def list_values(name: str, given: Any) -> Values:
    """An empty list, or a range past the limit, is refused where a grammar uses it."""
    if isinstance(given, range):
        return NumberRange(given if given.step > 0 else given[::-1])
    if isinstance(given, str | os.PathLike):
        given = read_list_file(Path(given), name)
    if isinstance(given, Mapping):
        entries = [Entry(text, _plain(value)) for text, value in given.items()]
    elif isinstance(given, Iterable):
        items = sorted(given, key=str) if isinstance(given, set | frozenset) else given
        entries = [Entry(own, own) if type(own) is str else _entry(_plain(own)) for own in items]
    else:
        raise FormatError(f"the list <{name}> must be a list, a dict, a range or a path")
    for text, value, context, _ in entries:
        if not isinstance(text, str):
            raise FormatError(f"the list <{name}> has {text!r:.40} where the words to say belong")
        if context or type(value) not in _PLAIN_TYPES:
            _check_json(name, text, [value, context])
    return tuple(entries)


def fault_of(values: Values) -> str | None:
    """Why a list cannot be used, as the end of a sentence about it."""
    if isinstance(values, NumberRange):
        own = values.values
        if own and max(-own[0], own[-1]) > LARGEST:
            return f"goes past the limit of {LARGEST:,}"
        if own.step > 1 and len(own) > MAX_STEPPED_NUMBERS:
            return f"has a step, and more than the limit of {MAX_STEPPED_NUMBERS:,} numbers"
        return None if own else "is empty"
    if isinstance(values, tuple) and len(values) > MAX_ENTRIES:
        return f"has more than the limit of {MAX_ENTRIES:,} entries"
    return None if values else "is empty"


def _plain(value: Any) -> Any:
    """NumPy's numbers and text, as Python's."""
    return value.item() if isinstance(value, np.generic) else value


def _entry(item: Any) -> Entry:
    if isinstance(item, Entry):
        return item
    if type(item) in (int, float):
        return Entry(str(item), item)
    if isinstance(item, Mapping) and "in" in item:  # as hassil writes it
        context = item.get("context")
        pairs = tuple(context.items()) if isinstance(context, Mapping) else ()
        return Entry(item["in"], item.get("out", item["in"]), pairs)
    if isinstance(item, tuple | list) and len(item) == 2:
        return Entry(item[0], _plain(item[1]))
    return Entry(item, item)


def _check_json(name: str, text: str, value: object) -> None:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise FormatError(
            f"the list <{name}> gives {quoted(text)} a value that an image cannot hold; "
            "use text, numbers, True, False, None, or lists and dicts of those"
        ) from None
