"""Lists of phrases or keywords, as people type them and as spreadsheets export them.

docs/reference/grammar-formats.md gives the forms. A file that can be read in two ways is refused.
"""

import csv
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.text import quoted, read_text

MAX_LIST_BYTES = 16 << 20

# A header's names for the column of phrases, the surest first. The last four may be commands too.
_NAMES = ("phrase", "keyphrase", "keyword", "wakeword", "utterance", "voicecommand")
_NAMES_OR_PHRASES = ("sentence", "text", "command", "word")
_MAX_TITLE_LINES = 20
_SILENT_LINE = re.compile(r"""["']?#|//|; ?;|; \w|sep=.$|```|[-=|:+ ]{3,}$|[,;"\s]*$""")
_COMMENT = re.compile(r"(?:\t|  )#(?=\s*[^\W\d])|\s//")
_PERHAPS_COMMENT = re.compile(r"\s#\s*[^\W\d]")
_THRESHOLD = re.compile(r"(/ ?[-+]?[\d.,]++(e[-+]?\d+)? ?|\s[\d.]++e[-+]?\d+)/?$", re.IGNORECASE)
_OWN_THRESHOLD = re.compile(r"([^=]*[^=\s])\s*=\s*(\d*\.?\d+)")
_ITEM_MARK = re.compile(
    r"(?:[•·▪◦‣●○■\uf0b7]|[-–—*+>]\s|-(?=[^\W\d])|\(?\d{1,6}(?:\.?\)|\.(?!\d))(?=\s*\S))"  # noqa: RUF001
    r"\s*(?:\[[ xX]\]\s*)?"
)
_NEXT_ITEM = re.compile(r"\s(?=•|\d+[.)]\s)")
_GAP = re.compile(r"(?<!\s)(?: {2,}+|\s++(?:[-–—]|=(?!\s*\d?\.\d+$)|[-=]>)\s|:\s)")  # noqa: RUF001
_THOUSANDS = re.compile(r"\d,\d{3}\b")
_QUOTED = re.compile(r""""((?:[^"]|"")*+)"|'([^']*)'|“([^“”]*)”""")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_NUMBER = re.compile(r"[-+/#]?\d[-+\d.,e/)%]*", re.IGNORECASE)
_IN_QUOTES = "put each phrase on a line of its own, in double quotes"


class Phrase(str):
    """A phrase that can say where it was read."""

    place = ""


class _Row(NamedTuple):
    line: int
    cells: list[str]


_Lines = dict[int, str]


class _Unclear(Exception):
    def __init__(self, line: int, text: str, cause: str) -> None:
        super().__init__(f"line {line}: {quoted(text)} {cause}")


def with_thresholds(phrases: Sequence[str]) -> dict[str, float | None]:
    """Keywords, of which some may be written as "computer=0.5"."""
    matches = [(phrase, _OWN_THRESHOLD.fullmatch(phrase)) for phrase in phrases]
    return dict((own[1], float(own[2])) if own else (phrase, None) for phrase, own in matches)


def read_phrases(path: str | os.PathLike[str]) -> list[str]:
    path = Path(path)
    text = read_text(path, MAX_LIST_BYTES).replace("\ufeff", "")
    try:
        found = _from_json(text) or _from_lines(text, path)
    except _Unclear as error:
        raise FormatError(f"{path}, {error}") from None
    phrases: dict[str, None] = {}
    for line, words in found:
        if phrase := Phrase(" ".join(words.split())):
            phrase.place = f"{path}, line {line}"
            phrases.setdefault(phrase)
    if not phrases:
        raise FormatError(f"{path}: holds no phrases")
    return list(phrases)


def _from_json(text: str) -> list[tuple[int, str]]:
    with suppress(ValueError, RecursionError):
        items = json.loads(text)
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            lines = enumerate(text.split("\n"), 1)
            places = [n for n, line in lines for _ in _JSON_STRING.finditer(line)]
            return list(zip(places, items, strict=True))
    return []


def _from_lines(text: str, path: Path) -> list[tuple[int, str]]:
    every = [line.strip(" ") for line in text.split("\n")]
    lines = {
        number: _COMMENT.split(line)[0].rstrip()
        for number, line in enumerate(every, 1)
        if not _SILENT_LINE.match(line.strip())
    }
    if named := _named_column(lines):
        return named
    plain = {number: _THRESHOLD.sub("", line) or line for number, line in lines.items()}
    if is_sphinx_list := plain != lines:
        doubt(
            path,
            "Sphinx's thresholds are ignored, because fixvox's are confidences from 0 to 1; "
            "write one as in 'smart mirror=0.5', or set threshold= or --threshold",
        )
    lines = _without_titles(plain, every)
    if len(lines) == 1 and not is_sphinx_list:
        return _from_one_line(*lines.popitem())
    first, *rest = lines or [0]
    if (
        len(rest) > 1
        and not every[first]
        and rest[-1] - first == len(lines)
        and first == min(plain)
    ):
        doubt(
            path, f"line {first}: {quoted(lines[first])} is taken as a phrase; put # before a title"
        )
    lines = _without_item_marks(lines)
    return _unnamed_column(lines) or [(n, _phrase(n, line)) for n, line in lines.items()]


def _phrase(line: int, text: str) -> str:
    text = text.strip().strip(",;\t ")
    if whole := _QUOTED.fullmatch(text):
        return "".join(whole.groups("")).replace('""', '"')
    if _PERHAPS_COMMENT.search(text):
        raise _Unclear(
            line, text, f"may end in a comment; put two spaces before the #, or {_IN_QUOTES}"
        )
    return text


# Titles, numbers and bullets


def _name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).casefold()


def _without_titles(lines: _Lines, every: list[str]) -> _Lines:
    lines = {n: line for n, line in lines.items() if not line.rstrip(',;"\t').endswith(":")}
    if len(lines) < 2:
        return lines
    (number, first), (_, second), *_ = lines.items()
    name, below = _name(first), every[number].strip(",;\t")
    if name in _NAMES_OR_PHRASES:
        raise _Unclear(number, first, "may be a header; put # before it, or else move it down")
    ends_in_name = name.removesuffix("s").endswith(_NAMES + _NAMES_OR_PHRASES)
    if (
        name.removesuffix("s") in _NAMES + _NAMES_OR_PHRASES
        or (ends_in_name and name.endswith("s") and not below)
        or re.fullmatch(r"[-=]{3,}", below)
        or (_ITEM_MARK.match(second.strip()) and not _ITEM_MARK.match(first.strip()))
    ):
        del lines[number]
    return lines


def _without_item_marks(lines: _Lines) -> _Lines:
    starts = [line.split(maxsplit=1)[0].lower() if line.strip() else "" for line in lines.values()]
    if len(lines) > 1 and all(" " in line.strip() for line in lines.values()):
        if any(starts == [a + mark for a in ascii_lowercase[: len(lines)]] for mark in ".)"):
            return {n: line.split(maxsplit=1)[1] for n, line in lines.items()}
        counted = [start.lstrip("0") for start in starts] == [*map(str, range(1, len(lines) + 1))]
        if counted and not all("\t" in line or _GAP.search(line) for line in lines.values()):
            raise _Unclear(
                *next(iter(lines.items())), f"may be numbered; write '1.' if so, or {_IN_QUOTES}"
            )
    return {n: without_item_mark(line) for n, line in lines.items()}


def without_item_mark(text: str) -> str:
    mark = _ITEM_MARK.match(text.strip())
    return text.strip()[mark.end() :] if mark else text


# Several phrases or columns on a line


def _unquoted_part(line: str) -> str:
    return _THOUSANDS.sub("", re.sub(r'"[^"]*"|“[^“”]*”', "_", line)).strip(",;\t ")


def _rows(lines: _Lines, separator: str) -> list[_Row]:
    numbers, rows, done = list(lines), [], 0
    texts = (line + "\n" for line in lines.values())
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            rows.append(_Row(numbers[done], [cell.strip() for cell in cells]))
            done = reader.line_num
    except csv.Error as error:
        raise _Unclear(numbers[done], lines[numbers[done]], f"is not CSV: {error}") from None
    return rows


def _from_one_line(number: int, line: str) -> list[tuple[int, str]]:
    label, colon, rest = line.partition(":")
    if colon and _name(label).removesuffix("s") in _NAMES + _NAMES_OR_PHRASES:
        line = rest
    outside = _unquoted_part(line)
    if _ITEM_MARK.match(line.strip()) and _NEXT_ITEM.search(line.strip()):
        items = _NEXT_ITEM.split(line)
    elif outside.count(",") == 1 and ", " in outside and '"' not in line and ";" not in outside:
        raise _Unclear(number, line, f"may be one phrase or two; {_IN_QUOTES}")
    elif separator := next((mark for mark in "\t;," if mark in outside), None):
        items = re.findall(rf'(?:"[^"]*"|(?<=\d),(?=\d{{3}}\b)|[^{separator}])+', line)
    else:
        items = [line]
    if len(items) > 1 and any(_name(item).removesuffix("s") in _NAMES for item in items):
        return []  # a header without rows
    return [(number, _phrase(number, without_item_mark(item))) for item in items]


def _is_code(cell: str) -> bool:
    """A number or a program's name for an action, as in 0.5, HALT or lights_on."""
    return bool(_NUMBER.fullmatch(cell)) or cell.isupper() or "_" in cell


def _named_column(lines: _Lines) -> list[tuple[int, str]]:
    """The phrases of a table with a header. Any lines above that are titles."""
    for number, line in list(lines.items())[: min(_MAX_TITLE_LINES, len(lines) - 1)]:
        gaps = _GAP.sub("\t", line)
        separator = next((mark for mark in "\t;,|" if mark in line.strip(",;\t ")), None)
        cells = line.split(separator) if separator else gaps.split("\t")
        names = [_name(cell).removesuffix("s") for cell in cells]
        known = [names.index(name) for name in _NAMES + _NAMES_OR_PHRASES if name in names]
        if sum(map(bool, names)) < 2 or not known:
            continue
        column = known[0]
        if names[column] in _NAMES_OR_PHRASES and not cells[column].isupper():
            if any(_is_code(cell) and len(cell) > 2 for cell in map(str.strip, cells)):
                return []  # a row such as "text,SEND_SMS"
            if ", " in line and sum("," in text for text in lines.values()) < 2:
                return []  # a phrase such as "text, please"
        body = {n: t if separator else _GAP.sub("\t", t) for n, t in lines.items() if n > number}
        found = []
        for at, row in _rows(body, separator or "\t"):
            if any(row[len(cells) :]):
                raise _Unclear(at, lines[at], "has more cells than the header; quote its phrase")
            if row[column:] and _name(row[column]) != _name(cells[column]):
                found.append((at, without_item_mark(row[column])))
        if found and _name(found[-1][1]).removeprefix("grand") in ("total", "totals"):
            raise _Unclear(*found[-1], "may be a row of sums; delete it, or else move it up")
        return found
    return []


def _unnamed_column(lines: _Lines) -> list[tuple[int, str]]:
    """The phrases of a table without a header, if all its other columns are codes."""
    outside = {number: _unquoted_part(line) for number, line in lines.items()}
    commas = [text for text in outside.values() if "," in text]
    if separator := next((m for m in "\t;" if any(m in text for text in outside.values())), None):
        rows = _rows(lines, separator)
    elif 2 * len(commas) > max(len(lines), 2) or any(map(_is_no_punctuation, commas)):
        rows = _rows(lines, ",")
    elif len(lines) > 1 and all(
        _GAP.search(text.replace("  ", " ", 1)) for text in outside.values()
    ):
        rows = _rows({n: _GAP.sub("\t", line) for n, line in lines.items()}, "\t")
    else:
        return []
    columns: dict[int, list[tuple[int, str]]] = {}
    for line, cells in rows:
        for column, cell in enumerate(cells):
            if cell:
                columns.setdefault(column, []).append((line, cell))
    for is_silent in (_NUMBER.fullmatch, _is_code):
        spoken = [cells for cells in columns.values() if not all(is_silent(c) for _, c in cells)]
        if len(spoken) == 1 and len(spoken[0]) == len(rows):
            return spoken[0]
    line = max(rows, key=lambda row: sum(map(bool, row.cells))).line
    raise _Unclear(
        line,
        lines[line],
        f"may hold several columns or phrases; add a header that names one column 'phrase', "
        f"or {_IN_QUOTES}",
    )


def _is_no_punctuation(text: str) -> bool:
    """As in "yes,CONFIRM" and "yes, no, stop"."""
    return bool(re.search(r",\S", text) or re.fullmatch(r"([^\s,]+, +){2,}[^\s,]+", text))
