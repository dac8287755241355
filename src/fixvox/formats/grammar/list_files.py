"""A grammar's list as a file, or on the command line: an entry a line, perhaps with its value."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from fixvox.errors import FormatError
from fixvox.formats.grammar.phrases import MAX_LIST_BYTES, without_item_mark
from fixvox.formats.grammar.rules import Entry
from fixvox.formats.text import quoted, read_text

_SILENT = re.compile(r"""["']?#(?!\d)|//|sep=.$|[-=|:+ ]{3,}$|[,;"\s]*$""")
_ARROW = re.compile(r"\s*(?:[-=]>|=|(?<!\d):|:(?!\d))\s*")  # but not the colon of "7:30"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
_CODE = re.compile(rf"{_NUMBER.pattern}|true|false|null|[A-Z\d_]+|\S*\w[_.]\w\S*")
_TEXT_HEADS = {"name", "text", "phrase", "word", "entry", "item", "in", "spoken"}
_VALUE_HEADS = {"value", "out", "id", "code"}


def entry_of(text: str, place: str = "") -> Entry:
    """From "words", or "words:value" with any of : = ->."""
    words, *value = _ARROW.split(text, maxsplit=1)
    return Entry(words, _value(value[0]) if value else words, place=place)


def read_list_file(path: Path, name: str) -> Any:
    """In a form that `lists=` takes."""
    text = read_text(path, MAX_LIST_BYTES).replace("\ufeff", "")
    if path.suffix.lower() == ".json":
        return _from_json(text, path, name)
    numbered = ((n, line.strip()) for n, line in enumerate(text.split("\n"), 1))
    lines = [(n, _unmarked(line)) for n, line in numbered if not _SILENT.match(line)]
    lines = lines[bool(lines) and lines[0][1].endswith(":") :]
    separator = next((s for s in "\t;|," if any(s in line.strip(s) for _, line in lines)), ",")
    try:
        rows = [(n, _cells(line, separator)) for n, line in lines]
    except csv.Error as error:
        raise FormatError(f"{path}: {error}") from None
    titles = _TEXT_HEADS | {name.lower(), f"{name.lower()}s", "names"}
    for at, (_, cells) in enumerate(rows[:2]):  # a title may stand above a table's header
        heads = [cell.lower() for cell in cells]
        if (said := [n for n, head in enumerate(heads) if head in titles]) and (
            heads[1:] or not at
        ):
            return _named_columns(rows[at + 1 :], said[0], heads, path)
    if len(rows) == 1 and not any(map(_CODE.fullmatch, rows[0][1][1:2])):
        rows = [(rows[0][0], [cell]) for cell in rows[0][1]]
    return [_unnamed(cells, separator, f"{path}, line {n}") for n, cells in rows]


def _unmarked(line: str) -> str:
    """An ordinal such as "1." is the entry itself, if its value follows."""
    rest = without_item_mark(line)
    return line if rest.startswith((*"=:,;|", "->")) else rest


def _cells(line: str, separator: str) -> list[str]:
    (cells,) = csv.reader([line.strip(separator)], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _value(text: str) -> Any:
    try:
        return float(text) if text[:1] in "+." and _NUMBER.fullmatch(text) else json.loads(text)
    except (ValueError, RecursionError):
        return text


def _named_columns(
    rows: list[tuple[int, list[str]]], said: int, heads: list[str], path: Path
) -> list[Entry]:
    others = [n for n in range(len(heads)) if n != said]
    valued = [n for n in others if heads[n] in _VALUE_HEADS] or others * (len(others) == 1)
    entries = []
    for line, cells in rows:
        place = f"{path}, line {line}"
        if len(cells) > len(heads) > 1 or said >= len(cells):
            raise FormatError(f"{place}: has {len(cells)} cells, and the header {len(heads)}")
        if len(heads) == 1:
            entries.append(_unnamed(cells, ",", place))
        else:
            given = [cells[n] for n in valued[:1] if n < len(cells) and cells[n]]
            entries.append(
                Entry(cells[said], _value(given[0]) if given else cells[said], (), place)
            )
    return entries


def _unnamed(cells: list[str], separator: str, place: str) -> Entry:
    if len(cells) == 1:
        return entry_of(cells[0], place)
    if len(cells) == 2 and (separator == "\t" or _CODE.fullmatch(cells[1])):
        return Entry(cells[0], _value(cells[1]), (), place)
    raise FormatError(
        f"{place}: {quoted(separator.join(cells))} may be one entry, several, or one with its "
        f"value; put an entry in double quotes, or add the header text{separator}value"
    )


def _from_json(text: str, path: Path, name: str) -> Any:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: is not JSON ({error})") from None
    if isinstance(found, dict) and len(found) == 1:
        ((key, inner),) = found.items()
        if isinstance(inner, list | dict):
            if key.lower() not in (name.lower(), f"{name.lower()}s", "values"):
                raise FormatError(
                    f"{path}: {quoted(key)} is not the list <{name}>; give its entries alone"
                )
            found = inner
    return [found] if isinstance(found, str) else found
