"""Pronouncing dictionaries: a word and its phones on each line."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.base.doubts import doubt, keeping_doubts
from fixvox.errors import FormatError
from fixvox.formats.text import MAX_TEXT_BYTES, decode_text, quoted, read_bytes

Pronunciation = tuple[str, ...]
_Line = tuple[str, Pronunciation, float]  # the word, and last its probability

_KEY_BYTES = 24
_LINES_PER_ILLEGIBLE = 1000  # with more, the whole file is in another encoding
_SAMPLE_CHARACTERS = 4096
_JOINED_COLUMNS = re.compile(r'[^,;]+[,;]|".+"$')
_NUMBER = re.compile(r"(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_ALTERNATE = re.compile(r"\(\d+\)$")


def fold(word: str) -> str:
    """The form in which words are compared: no case, composed accents, a plain apostrophe."""
    if word.isascii():
        return word.lower()
    caseless = unicodedata.normalize("NFD", word).casefold()
    return unicodedata.normalize("NFC", caseless).replace("\u2019", "'")


def without_alternate(word: str) -> str:
    """Sphinx lists a word's second pronunciation as "word(2)"."""
    return _ALTERNATE.sub("", word) or word


class Dictionary:
    """Parses a line only when it is asked for: a grammar needs ten words out of 135,000."""

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._text = text

    @property
    def lines(self) -> int:
        return self._text.count("\n") + 1

    def lookup(self, word: str) -> list[Pronunciation]:
        """The word's distinct pronunciations, by their probabilities and then in the file's order;
        none if it is absent."""
        return self.lookup_all([folded := fold(word)])[folded]

    def lookup_all(self, folded: Collection[str]) -> dict[str, list[Pronunciation]]:
        """The same for many words, each as `fold` gives it."""
        found = self._by_word(self._index.candidates(folded))
        return {word: found.get(word, []) for word in folded}

    def entries(self) -> dict[str, list[Pronunciation]]:
        """The same for every word."""
        return self._by_word(enumerate(self._text.split("\n")))

    def _by_word(self, lines: Iterable[tuple[int, str]]) -> dict[str, list[Pronunciation]]:
        words: dict[str, list[_Line]] = {}
        for line in self._parse(lines):
            words.setdefault(fold(line[0]), []).append(line)
        return {w: _in_order(own) if len(own) > 1 else [own[0][1]] for w, own in words.items()}

    def sample(self, count: int) -> list[Pronunciation]:
        """From about so many lines, spread over the file."""
        with keeping_doubts([]):
            return [phones for _, phones, _ in self._parse(self._index.spread(count))]

    def _parse(self, lines: Iterable[tuple[int, str]]) -> Iterator[_Line]:
        for index, line in lines:
            fields = line.split()
            if not _is_entry(fields):
                continue
            if "#" in line:
                fields = re.split(r"\s#", line, maxsplit=1)[0].split()
            word, probability = fields.pop(0), 1.0
            if "(" in line and fields and _ALTERNATE.fullmatch(fields[0]):
                del fields[0]
            if fields and fields[0][0] in "0123456789." and (columns := _number_columns(fields)):
                probability, fields = float(fields[0].replace(",", ".")), fields[columns:]
            if not fields:
                doubt(self.path, f"line {index + 1} gives no phones for {quoted(word)}")
                continue
            if word[-1] == ")":
                word = without_alternate(word)
            yield word, tuple(fields), probability

    @cached_property
    def _index(self) -> "_LineIndex":
        return _LineIndex(self._text)


def _number_columns(fields: list[str]) -> int:
    """Kaldi and the Montreal Forced Aligner put a probability before the phones, and perhaps three
    figures on silence. In X-SAMPA, though, a digit is a phone."""
    numbers = list(takewhile(_NUMBER.fullmatch, fields[:4]))
    if not numbers or (numbers[0].isdigit() and (numbers[0] != "1" or numbers == fields)):
        return 0
    return 4 if len(numbers) == 4 else 1 + sum(not number.isdigit() for number in numbers[1:])


def _in_order(lines: list[_Line]) -> list[Pronunciation]:
    return list(dict.fromkeys(line[1] for line in sorted(lines, key=lambda line: -line[2])))


class _LineIndex:
    """The lines, sorted by their first bytes after folding."""

    def __init__(self, text: str) -> None:
        self._data = f"\n{text}\n".encode()
        self._ends = _line_ends(self._data)
        folded, ends = self._data.lower(), self._ends
        firsts = np.frombuffer(folded, np.uint8)[ends[:-1] + 1]
        if not text.isascii() or ((firsts <= ord(" ")) & (firsts != ord("\n"))).any():
            lines = (" ".join(line.split()) for line in fold(text).split("\n"))
            folded = "\n".join(["", *lines, ""]).encode()
            ends = _line_ends(folded)
        heads = np.ndarray(len(folded), f"S{_KEY_BYTES}", folded + bytes(_KEY_BYTES), strides=(1,))
        keys = heads[ends[:-1] + 1]
        order = np.argsort(keys, kind="stable")
        self._keys, self._order = keys[order], order.data

    def candidates(self, folded: Iterable[str]) -> Iterator[tuple[int, str]]:
        """Numbers and yields the lines that may be for these words, in the file's order."""
        words = [word.encode(errors="replace") for word in folded]
        # White space or an alternate's bracket follows a word, and all of those sort below ")".
        firsts = np.array(words, f"S{_KEY_BYTES}")
        lasts = np.array([word + b")" for word in words], f"S{_KEY_BYTES}")
        lows, highs = self._keys.searchsorted(firsts), self._keys.searchsorted(lasts, "right")
        ranges = zip(lows.tolist(), highs.tolist(), strict=True)
        return self._numbered(sorted({n for low, high in ranges for n in self._order[low:high]}))

    def spread(self, count: int) -> Iterator[tuple[int, str]]:
        return self._numbered(range(0, len(self._order), max(len(self._order) // count, 1)))

    def _numbered(self, lines: Iterable[int]) -> Iterator[tuple[int, str]]:
        data, ends = self._data, self._ends.data  # a memoryview is quicker to index
        return ((line, data[ends[line] + 1 : ends[line + 1]].decode()) for line in lines)


def _line_ends(data: bytes) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))


def read_dictionary(path: Path) -> Dictionary:
    # Files that were joined with cat keep their byte-order marks.
    text = _legible_text(path).replace("\ufeff", "")
    if not text or text.isspace():
        raise FormatError(f"{path}: the dictionary is empty")
    _refuse_spreadsheet(text, path)
    return Dictionary(text, path)


def _legible_text(path: Path) -> str:
    """Blanks the odd line that is not UTF-8: a guess at its encoding could change the word."""
    data = read_bytes(path, MAX_TEXT_BYTES)
    text = decode_text(data, path, errors="replace")
    if "\ufffd" not in text:
        return text
    lines = text.split("\n")
    marked = [n for n, line in enumerate(lines) if "\ufffd" in line and _is_entry(line.split())]
    if len(marked) * _LINES_PER_ILLEGIBLE > len(lines):
        return decode_text(data, path)
    for n in marked:
        doubt(path, f"line {n + 1} is not UTF-8, and is skipped: {quoted(lines[n])}")
        lines[n] = ""
    return "\n".join(lines)


def _refuse_spreadsheet(text: str, path: Path) -> None:
    """Every line would parse, with the first phone as part of the word."""
    lines = [line.split() for line in text[:_SAMPLE_CHARACTERS].split("\n")]
    words = [fields[0] for fields in lines if _is_entry(fields)]
    if 2 * sum(bool(_JOINED_COLUMNS.match(word)) for word in words) > len(words):
        raise FormatError(
            f"{path}: looks like CSV; put a space or tab between each word and its phones, "
            "and no quotes"
        )


def _is_entry(fields: list[str]) -> bool:
    return bool(fields) and not fields[0].startswith(("#", ";;"))
