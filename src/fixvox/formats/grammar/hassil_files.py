"""hassil's YAML and JSON files as one dict, whose parts know their file and line."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import yaml
from hassil.util import merge_dict

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.text import quoted

MAX_DEPTH = 50
MAX_VALUES = 1_000_000
# JSON is YAML, but for how it escapes a character such as an emoji.
_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


class Placed:
    path: Path
    line: int

    def error(self, cause: str) -> FormatError:
        return FormatError(f"{self.path}, line {self.line}: {cause}")


class Text(Placed, str):
    pass


class Items(Placed, list[Any]):
    def each(self, kind: type["_Part"], what: str) -> list["_Part"]:
        return [checked(item, kind, self, what) for item in self]


class Table(Placed, dict[Any, Any]):
    def part(self, key: str, kind: type["_Part"], needed: bool = False) -> "_Part":
        """An empty one, if the key is missing or has no value."""
        if self.get(key) is None and not needed:
            return _at(kind(), self.path, self.line)
        if key not in self:
            raise self.error(f"'{key}:' is missing")
        name = next(own for own in self if own == key)
        return checked(self[key], kind, name, quoted(key))

    def named(self, kind: type["_Part"], what: str) -> dict[Text, "_Part"]:
        names = [checked(name, Text, self, f"the name of {what}") for name in self]
        return {name: checked(self[name], kind, name, quoted(name)) for name in names}


_Part = TypeVar("_Part", Text, Items, Table)
_SHAPES = {Text: "text", Items: "a list, with a - before each item", Table: "'key: value' lines"}


def checked(value: object, kind: type[_Part], near: Placed, what: str) -> _Part:
    if isinstance(value, kind):
        return value
    # YAML reads on, no and 5 as other things than text, and so it does what starts with [ or {.
    found = "nothing" if value is None else f"{value!r:.40}"
    hint = "; put it in quotes" * (kind is Text and value is not None)
    place = value if isinstance(value, Placed) else near
    raise place.error(f"{what} must be {_SHAPES[kind]}, not {found}{hint}")


def _at(part: _Part, path: Path, line: int) -> _Part:
    part.path, part.line = path, line
    return part


class _Loader(yaml.CSafeLoader):
    path: Path

    def text(self, node: yaml.ScalarNode) -> Text:
        return _at(Text(node.value), self.path, node.start_mark.line + 1)

    def items(self, node: yaml.SequenceNode) -> Items:
        return _at(Items(self.construct_sequence(node)), self.path, node.start_mark.line + 1)

    def table(self, node: yaml.MappingNode) -> Table:
        seen: set[str] = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                line = key.start_mark.line + 1
                doubt(self.path, f"line {line}: this {quoted(key.value)} replaces an earlier one")
            seen.add(key.value)
        return _at(Table(self.construct_mapping(node)), self.path, node.start_mark.line + 1)


_Loader.add_constructor("tag:yaml.org,2002:str", _Loader.text)
_Loader.add_constructor("tag:yaml.org,2002:seq", _Loader.items)
_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.table)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.text)


def _check_size(text: str, path: Path) -> None:
    """Before loading: that recurses in C, and aliases can stand for any amount."""
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        if len(opened) > MAX_DEPTH or count > MAX_VALUES:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise FormatError(
                f"{path}, line {line}: past the limit of {MAX_VALUES:,} "
                f"values, or of {MAX_DEPTH} levels"
            )


def _documents(text: str, path: Path) -> Iterator[Any]:
    if is_json := text.lstrip().startswith("{"):
        text = _PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
    loader = _Loader(text)
    loader.path = path
    try:
        _check_size(text, path)
        while loader.check_node():
            yield loader.get_data()
    except yaml.MarkedYAMLError as error:
        before = error.problem_mark.line if error.problem_mark else 0
        source = "".join(text.split("\n")[before : before + 1])
        hint = f", at {quoted(source.strip(' '))}" * bool(source)
        if source.lstrip(" ").startswith("\t") and not is_json:
            hint = "; indent with spaces, not tabs"
        if source.lstrip(" -")[:1] in ("[", "{") and not is_json:
            hint = "; a sentence that starts with [ or { needs quotes"
        raise FormatError(
            f"{path}, line {before + 1}: is not YAML: {error.problem}{hint}"
        ) from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        # The last four come of a tag that does not fit its value, as in "!!int ten".
        raise FormatError(f"{path}: is not YAML: {str(error).splitlines()[0]}") from None


def merged(files: Iterable[tuple[str, Path]], whole: Path) -> Table:
    """As hassil merges: later files add to lists and tables, and replace other values."""
    result = _at(Table(), whole, 1)
    for text, path in files:
        for document in filter(None, _documents(text, path)):
            table = checked(document, Table, _at(Text(), path, 1), "a sentence file")
            languages = {str(own["language"]) for own in (result, table) if own.get("language")}
            if len({language.lower()[:2] for language in languages}) > 1:
                raise table.error(f"{whole} mixes the languages {' and '.join(sorted(languages))}")
            try:
                merge_dict(result, table)
            except (AssertionError, AttributeError, TypeError):
                raise table.error("has a key that an earlier file uses in another way") from None
    return result
