"""ARPA text, parsed a block of lines at a time so that no Python code runs once a line."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.lm.limits import MAX_COST, check_counts
from fixvox.formats.lm.model import NgramModel, Ngrams
from fixvox.formats.text import decode_text, quoted, with_line_feeds

MAX_HEADER_BYTES = 1 << 20
_ROUNDING = 0.01  # some tools write the log of 1 as a little above 0
_DATA = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t]*$", re.MULTILINE | re.IGNORECASE)
_IRSTLM = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*([iq]ARPA)\b", re.MULTILINE)
_COUNT = re.compile(rb"\s*ngram[ \t]+(\d{1,9})[ \t]*=[ \t]*(\d{1,18})[ \t]*(?=\n)", re.IGNORECASE)
_MARK = re.compile(rb"\\(?:(\d{1,9})-grams:|end\\)[ \t]*$", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class _Span:
    """Whole lines of the file."""

    path: Path
    data: bytes
    start: int
    end: int

    @property
    def content(self) -> bytes:
        return self.data[self.start : self.end]

    def first_line(self) -> int:
        return self.data.count(b"\n", 0, self.start) + 1

    def part(self, start: int, end: int) -> "_Span":
        return _Span(self.path, self.data, start, end)

    def error(self, line: int, cause: str) -> FormatError:
        """`line` counts from 0 within the span."""
        return FormatError(f"{self.path}: line {self.first_line() + line}: {cause}")

    def blocks(self) -> Iterator["_Span"]:
        start = self.start
        while self.end - start > tuning.ARPA_BLOCK_BYTES:
            end = self.data.rfind(b"\n", start, start + tuning.ARPA_BLOCK_BYTES) + 1
            if not end:
                raise self.part(start, start).error(
                    0, f"longer than {tuning.ARPA_BLOCK_BYTES >> 10} KiB"
                )
            yield self.part(start, end)
            start = end
        yield self.part(start, self.end)


class _Rows:
    """The lines of a block that are not blank: a log probability, words, perhaps a back-off."""

    def __init__(self, block: _Span, order: int) -> None:
        content = block.content
        sizes = _fields_per_line(content)
        self._block = block
        self._order = order
        self._lines = np.flatnonzero(sizes)
        self._sizes = sizes[self._lines]
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._fields = np.array(content.split(), dtype=object)
        wrong = (self._sizes <= order) | (self._sizes > order + 2)
        if wrong.any():
            raise block.error(
                int(self._lines[wrong.argmax()]),
                f"expected a log probability, a {order}-gram and perhaps a back-off weight",
            )

    def column(self, position: int) -> list[bytes]:
        return list(self._fields[self._starts + position].tolist())

    def words(self, ids: dict[bytes, int]) -> NDArray[np.int32]:
        words = np.empty((len(self._starts), self._order), np.int32)
        for position in range(self._order):
            found = map(ids.get, self.column(position + 1), repeat(-1))
            words[:, position] = np.fromiter(found, np.int32, len(words))
            self._refuse(words[:, position] < 0, position + 1, "is not among the 1-grams")
        return words

    def costs(self) -> NDArray[np.float32]:
        logs = _numbers(self.column(0))
        self._refuse(~(logs <= _ROUNDING), 0, "is not a log probability like -1.25")
        return _costs(np.minimum(logs, 0))

    def backoffs(self) -> NDArray[np.float32]:
        given = self._sizes == self._order + 2
        logs = np.zeros(len(given))
        logs[given] = _numbers(self._fields[self._starts[given] + self._order + 1].tolist())
        self._refuse(~(logs < np.inf), self._order + 1, "is not a back-off weight like -0.5")
        return _costs(logs)

    def _refuse(self, wrong: NDArray[np.bool_], position: int, cause: str) -> None:
        if wrong.any():
            row = wrong.argmax()
            field = self._fields[self._starts[row] + position].decode(errors="replace")
            raise self._block.error(int(self._lines[row]), f"{quoted(field)} {cause}")


def is_arpa(data: bytes) -> bool:
    head = with_line_feeds(data[:MAX_HEADER_BYTES])
    return bool((match := _DATA.search(head)) and _COUNT.match(head, match.end()))


def parse_arpa(data: bytes, path: Path) -> NgramModel:
    data = with_line_feeds(data)
    counts, body = _parse_header(_Span(path, data, 0, len(data)))
    sections = _sections(body, len(counts))
    # Every other word must equal one of these, so only they need be checked as text.
    decode_text(sections[0].content, path, sections[0].first_line())
    names = [name for block in sections[0].blocks() for name in _Rows(block, 1).column(1)]
    ids = {name: index for index, name in enumerate(names)}
    orders = [
        _parse_section(section, order, ids, is_last=order == len(counts))
        for order, section in enumerate(sections, 1)
    ]
    found = [len(ngrams.cost) for ngrams in orders]
    check_counts(found, path)
    if found != counts:
        # The end mark shows that nothing was cut off, so lines were added or removed by hand.
        doubt(path, f"declares {counts} n-grams but lists {found}; using those listed")
    return NgramModel([name.decode() for name in names], orders)


def _parse_header(file: _Span) -> tuple[list[int], _Span]:
    """Returns the declared counts, and what follows them."""
    match = _DATA.search(file.data, 0, MAX_HEADER_BYTES)
    if not match:
        head = file.data[:MAX_HEADER_BYTES].lower()
        if head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0d\0a\0t\0a\0" in head:
            raise FormatError(f"{file.path}: the text is UTF-16; save it as UTF-8")
        raise FormatError(
            f"{file.path}: neither an ARPA file (no line '\\data\\') nor .lm.bin or DMP"
        )
    if kind := _IRSTLM.search(file.data, 0, match.start()):
        raise FormatError(
            f"{file.path}: is IRSTLM's {kind[1].decode()}, whose numbers are not ARPA's; "
            "convert it with: compile-lm --text=yes IN OUT"
        )
    counts: list[int] = []
    position = match.end()
    while (match := _COUNT.match(file.data, position)) and int(match[1]) == len(counts) + 1:
        counts.append(int(match[2]))
        position = match.end()
    if not counts:
        raise file.part(position, position).error(1, "expected a count like 'ngram 1=100'")
    check_counts(counts, file.path)
    return counts, file.part(position, file.end)


def _sections(body: _Span, orders: int) -> list[_Span]:
    """The lines of each order. Tools may leave out the mark of an order that has none."""
    sections = [body.part(body.start, body.start)] * (orders + 1)
    order, start = 0, body.start
    for mark in _MARK.finditer(body.data, body.start):
        line_start = body.data.rfind(b"\n", 0, mark.start()) + 1
        if body.data[line_start : mark.start()].strip():
            continue
        sections[order] = body.part(start, line_start)
        if mark[1] is None:
            break
        if not order < int(mark[1]) <= orders:
            raise body.part(line_start, line_start).error(
                0, f"{int(mark[1])}-grams are out of place in a model of order {orders}"
            )
        order, start = int(mark[1]), mark.end()
    else:
        raise FormatError(f"{body.path}: cut short: it has no line '\\end\\'")
    before = sections[0].content
    if stray := before.lstrip():
        line = before.count(b"\n", 0, len(before) - len(stray))
        raise sections[0].error(line, "expected the next 'ngram N=count', or '\\1-grams:'")
    return sections[1:]


def _parse_section(section: _Span, order: int, ids: dict[bytes, int], is_last: bool) -> Ngrams:
    words, costs, backoffs = [], [], []
    for block in section.blocks():
        rows = _Rows(block, order)
        costs.append(rows.costs())
        words.append(rows.words(ids))
        backoffs.append(rows.backoffs())
    backoff = np.concatenate(backoffs)
    if is_last:
        backoff[:] = 0
    return Ngrams(np.concatenate(words), np.concatenate(costs), backoff)


def _fields_per_line(content: bytes) -> NDArray[np.intp]:
    """White space is what bytes.split takes it to be: the space, and codes 9 to 13."""
    codes = np.frombuffer(b"\n" + content + b"\n", np.uint8)
    space = (codes == ord(" ")) | ((codes >= 9) & (codes <= 13))
    field_starts = np.flatnonzero(space[:-1] & ~space[1:])
    return np.diff(field_starts.searchsorted(np.flatnonzero(codes == ord("\n"))))


def _numbers(fields: list[bytes]) -> NDArray[np.float64]:
    """The first field that is no number gives NaN, for the caller to report."""
    numbers: list[float] = []
    try:
        numbers.extend(map(float, fields))
    except ValueError:
        numbers.extend(repeat(math.nan, len(fields) - len(numbers)))
    return np.array(numbers, np.float64)


def _costs(logs: NDArray[np.float64]) -> NDArray[np.float32]:
    limit = MAX_COST / math.log(10)
    return (np.clip(logs, -limit, limit) * -math.log(10)).astype(np.float32)
