"""Praat's TextGrid as a transcript: a tier for each speaker, with an interval for each utterance.

Praat's long and short forms hold the same values, and it passes over the labels between them.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fixvox.errors import FormatError
from fixvox.formats.text import MAX_TEXT_BYTES, decode_text, quoted, read_bytes

_VALUE = re.compile(
    r"""(?P<text>"(?:[^"]++|"")*+") | !.*
    | (?<![^\s=])(?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?![^\s!])""",
    re.VERBOSE,
)
_HEADS = [
    codecs.BOM_UTF16_LE + "File type".encode("utf-16-le"),
    codecs.BOM_UTF16_BE + "File type".encode("utf-16-be"),
]
_OWN_TIER = re.compile(r"(?:(.*) - )?(word|phone|note|utterance)s?", re.IGNORECASE | re.DOTALL)
_MAX_SECONDS = 1e7
_MARGIN_SECONDS = 0.5  # around words that were aligned before


class Turn(NamedTuple):
    start: float
    end: float
    text: str


def is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid"


def read_textgrid(path: Path) -> dict[str, list[Turn]]:
    """Each speaker's turns, in order. Of an aligner's own output, the utterances are taken, or
    else the words."""
    tiers = [(*_owner_and_kind(name), turns) for name, turns in _interval_tiers(_Values(path))]
    transcribed = {speaker for speaker, kind, turns in tiers if kind == "utterance" and turns}
    speakers: dict[str, list[Turn]] = {}
    for owner, kind, turns in tiers:
        if kind not in ("", "utterance" if owner in transcribed else "word"):
            continue
        speaker = owner
        while speaker in speakers:
            speaker += "'"
        speakers[speaker] = _joined(turns) if kind == "word" else turns
    if not any(speakers.values()):
        raise FormatError(f"{path}: has no interval with words in it")
    return speakers


def _owner_and_kind(tier: str) -> tuple[str, str]:
    """A tier that has only a speaker's name is of no kind."""
    own = _OWN_TIER.fullmatch(tier)
    return (own[1] or "", own[2].lower()) if own else (tier, "")


class _Values:
    def __init__(self, path: Path) -> None:
        self.path, data = path, read_bytes(path, MAX_TEXT_BYTES)
        if data.startswith(b"ooBinaryFile"):
            raise FormatError(f"{path}: is binary; in Praat, choose Save as text file")
        if data.startswith(tuple(_HEADS)):  # Praat's own choice for any text beyond ASCII
            data = data.decode("utf-16", "replace").encode()
        self._text = decode_text(data, path)
        self._matches = (match for match in _VALUE.finditer(self._text) if match.lastgroup)

    def text(self) -> str:
        return self._next("text")[1:-1].replace('""', '"')

    def number(self) -> float:
        if abs(number := float(self._next("number"))) > _MAX_SECONDS:
            raise FormatError(f"{self.path}: damaged: it holds the number {number:g}")
        return number

    def counted(self) -> range:
        return range(int(self.number()))

    def end(self) -> None:
        if match := next(self._matches, None):
            raise self._fault(match, "lies past the intervals that the file counts")

    def _next(self, kind: str) -> str:
        if not (match := next(self._matches, None)):
            raise FormatError(f"{self.path}: is cut short, or is not a TextGrid")
        if match.lastgroup != kind:
            raise self._fault(match, f"is not the {kind} that a TextGrid has there")
        return match[0]

    def _fault(self, match: re.Match[str], cause: str) -> FormatError:
        line = self._text.count("\n", 0, match.start()) + 1
        return FormatError(f"{self.path}: line {line}: {quoted(match[0])} {cause}")


def _interval_tiers(values: _Values) -> Iterator[tuple[str, list[Turn]]]:
    if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise FormatError(f"{values.path}: is not a TextGrid")
    values.number(), values.number()
    for _ in values.counted():
        kind, name, *_ = values.text(), values.text(), values.number(), values.number()
        if kind != "IntervalTier":
            for _ in values.counted():
                values.number(), values.text()
            continue
        turns = [Turn(values.number(), values.number(), values.text()) for _ in values.counted()]
        if backwards := [turn for turn in turns if turn.end < turn.start]:
            raise FormatError(
                f"{values.path}: the interval at {backwards[0].start:g} s ends before it starts"
            )
        yield name.strip(), sorted(turn for turn in turns if turn.text.strip())
    values.end()


def _joined(words: list[Turn]) -> list[Turn]:
    """A word that was aligned alone could not move."""
    runs: list[list[Turn]] = []
    for word in words:
        if not runs or word.start - runs[-1][-1].end > 2 * _MARGIN_SECONDS:
            runs.append([])
        runs[-1].append(word)
    return [
        Turn(
            run[0].start - _MARGIN_SECONDS,
            run[-1].end + _MARGIN_SECONDS,
            " ".join(w.text for w in run),
        )
        for run in runs
    ]
