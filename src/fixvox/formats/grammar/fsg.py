"""Sphinx finite-state grammars."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from fixvox.errors import FormatError
from fixvox.formats.dictionary import without_alternate

_BEGIN = re.compile(r"^[^\S\n]*FSG_BEGIN(?!\S).*", re.IGNORECASE | re.MULTILINE)
_FILLER = re.compile(r"</?s>|<sil>|\[\w+\]|\+\+\w+\+\+", re.IGNORECASE)
_SHORT_FORMS = {"N": "NUM_STATES", "S": "START_STATE", "F": "FINAL_STATE", "T": "TRANSITION"}


class Transition(NamedTuple):
    source: int
    target: int
    probability: float
    word: str  # empty for a null transition
    line: int


class Fsg(NamedTuple):
    start: int
    finals: list[int]
    transitions: list[Transition]


def is_fsg(text: str) -> bool:
    return _BEGIN.search(text) is not None


def parse_fsg(text: str, path: Path) -> Fsg:
    """Reads from FSG_BEGIN to FSG_END; as in Sphinx, text around them is ignored."""
    reader, begun = _Reader(), False
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if not begun:
            begun = is_fsg(line)
        elif fields and not fields[0].startswith("#"):
            keyword = _SHORT_FORMS.get(fields[0].upper(), fields[0].upper())
            try:
                if keyword == "FSG_END":
                    return reader.finish()
                reader.read(keyword, _before_comment(fields[1:]), number)
            except ValueError as error:
                raise FormatError(f"{path}, line {number}: {error}") from None
    raise FormatError(f"{path}: FSG_END is missing; is the file cut off?")


def _before_comment(fields: list[str]) -> list[str]:
    return fields[: fields.index("#")] if "#" in fields else fields


class _Reader:
    def __init__(self) -> None:
        self._count: int | None = None
        self._starts: list[int] = []
        self._finals: list[int] = []
        self._transitions: list[Transition] = []

    def read(self, keyword: str, values: list[str], line: int) -> None:
        match keyword, values:
            case "NUM_STATES", [count]:
                self._count = _whole_number(count)
            case "START_STATE", [state]:
                self._starts.append(self._state(state))
            case "FINAL_STATE", [state]:
                self._finals.append(self._state(state))
            case "TRANSITION", [source, target, chance, *word] if len(word) <= 1:
                ends = self._state(source), self._state(target)
                self._transitions.append(
                    Transition(*ends, _probability(chance), _word("".join(word)), line)
                )
            case "TRANSITION", _:
                raise ValueError("TRANSITION takes two states, a probability and at most one word")
            case "NUM_STATES" | "START_STATE" | "FINAL_STATE", _:
                raise ValueError(f"{keyword} takes one number")
            case _:
                raise ValueError(f"unknown keyword {keyword[:30]!r}")

    def finish(self) -> Fsg:
        if len(self._starts) != 1 or not self._finals:
            raise ValueError("a grammar needs one START_STATE and a FINAL_STATE")
        return Fsg(self._starts[0], self._finals, self._transitions)

    def _state(self, text: str) -> int:
        if self._count is None:
            raise ValueError("NUM_STATES must come first")
        state = _whole_number(text)
        if state >= self._count:
            raise ValueError(f"state {state} is not below NUM_STATES, {self._count}")
        return state


def _word(text: str) -> str:
    """Sphinx saves its fillers and second pronunciations too; fixvox adds both by itself."""
    return "" if _FILLER.fullmatch(text) else without_alternate(text)


def _whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise ValueError(f"{text[:30]!r} is not a state number")
    return int(text)


def _probability(text: str) -> float:
    try:
        probability = float(text)
    except ValueError:
        probability = math.nan
    if not 0 <= probability <= 1:
        raise ValueError(f"{text[:30]!r} is not a probability from 0 to 1, such as 0.5")
    return probability
