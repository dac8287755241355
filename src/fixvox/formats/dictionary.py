"""Pronouncing dictionaries: a word and its phones on each line."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox.base.doubts import doubt
from fixvox.errors import FormatError
from fixvox.formats.text import MAX_TEXT_BYTES, decode_text, quoted, read_bytes

Pronunciation = tuple[str, ...]

_KEY_BYTES = 24
_LINES_PER_ILLEGIBLE = 1000  # with more, the whole file is in another encoding
_SAMPLE_CHARACTERS = 4096
_JOINED_COLUMNS = re.compile(r'[^,;]+[,;]|".+"$')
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

    def lookup(self, word: str) -> list[Pronunciation]:
        """The word's distinct pronunciations, in the file's order; none if it is absent."""
        return list(dict.fromkeys(phones for _, phones in self._find(word)))

    def entries(self) -> dict[str, list[Pronunciation]]:
        """What `lookup` gives for every word, keyed by `fold(word)`."""
        entries: dict[str, list[Pronunciation]] = {}
        for word, phones in self.spelled_entries():
            entries.setdefault(fold(word), []).append(phones)
        for pronunciations in entries.values():
            if len(pronunciations) > 1:
                pronunciations[:] = dict.fromkeys(pronunciations)
        return entries

    def spelled_entries(self) -> Iterator[tuple[str, Pronunciation]]:
        """Each line's word, as the file spells it, and its phones."""
        return self._parse(enumerate(self._text.split("\n")))

    def _find(self, word: str) -> list[tuple[str, Pronunciation]]:
        folded = fold(word)
        lines = self._parse(self._index.candidates(folded))
        return [(spelling, phones) for spelling, phones in lines if fold(spelling) == folded]

    def _parse(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[str, Pronunciation]]:
        for index, line in lines:
            fields = line.split()
            if not _is_entry(fields):
                continue
            if "#" in line:
                fields = re.split(r"\s#", line, maxsplit=1)[0].split()
            word = fields[0]
            if "(" in line and len(fields) > 1 and _ALTERNATE.fullmatch(fields[1]):
                del fields[1]
            if len(fields) == 1:
                doubt(self.path, f"line {index + 1} gives no phones for {quoted(word)}")
                continue
            if word[-1] == ")":
                word = without_alternate(word)
            yield word, tuple(fields[1:])

    @cached_property
    def _index(self) -> "_LineIndex":
        return _LineIndex(self._text)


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
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def candidates(self, folded: str) -> Iterator[tuple[int, str]]:
        """Numbers and yields the lines that may be for this word, in the file's order."""
        word = folded.encode(errors="replace")
        # White space or an alternate's bracket follows the word, and all of those sort below ")".
        low = self._keys.searchsorted(word[:_KEY_BYTES], "left")
        high = self._keys.searchsorted((word + b")")[:_KEY_BYTES], "right")
        for line in sorted(self._order[low:high].tolist()):
            yield line, self._data[self._ends[line] + 1 : self._ends[line + 1]].decode()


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
