"""SubRip and WebVTT, with words grouped into cues that can be read."""

import html
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from fixvox import tuning
from fixvox.results import Result, Word

_WORD_JOINER = "\u2060"


class _Cue(NamedTuple):
    start: float
    end: float
    text: str


def to_srt(result: Result, seconds: float | None = None) -> str:
    """SubRip has no escapes, so an invisible joiner breaks up what would be read as markup."""
    return "".join(
        f"{number}\n{_times(cue, ',')}\n"
        + re.sub(r"<(?=[/\w])|\{(?=\\|\w:)|--(?=>)", rf"\g<0>{_WORD_JOINER}", cue.text)
        + "\n\n"
        for number, cue in enumerate(_cues(result.words, seconds), 1)
    )


def to_vtt(result: Result, seconds: float | None = None) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n"
        for cue in _cues(result.words, seconds)
    )


def _times(cue: _Cue, point: str) -> str:
    def clock(seconds: float) -> str:
        whole, milliseconds = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"


def _cues(words: list[Word], seconds: float | None) -> Iterator[_Cue]:
    """Each cue stays up long enough to be read, unless the next one or the end comes first."""
    first = 0
    while first < len(words):
        stop = _cue_stop(words, first)
        text = "\n".join(_lines(words[first:stop]))
        start = words[first].start
        limit = words[stop].start if stop < len(words) else seconds or math.inf
        read_by = start + max(tuning.CUE_MIN_SECONDS, len(text) / tuning.CUE_CHARACTERS_A_SECOND)
        yield _Cue(start, max(words[stop - 1].end, min(read_by, limit), start + 0.001), text)
        first = stop


def _cue_stop(words: list[Word], first: int) -> int:
    stop = first + 1
    while stop < len(words) and _break_strength(words, stop) < tuning.CUE_LONG_PAUSE_SECONDS:
        if not _fits(words[first : stop + 1]):
            later_half = range(stop, (first + stop) // 2, -1)
            return max(later_half, key=lambda at: _break_merit(words, at))
        stop += 1
    return stop


def _break_strength(words: list[Word], at: int) -> float:
    """The pause before a word, in seconds; punctuation counts as one."""
    before = words[at - 1]
    mark = before.text.rstrip("\"')\u201d\u2019")[-1:]
    bonus = tuning.CUE_PUNCTUATION_SECONDS.get(mark, 0)
    return round(words[at].start - before.end + bonus, 3)


def _break_merit(words: list[Word], at: int) -> float:
    """Avoids leaving a word or two to flash by in a cue of their own."""
    following = (at + 1, at + 2)
    orphans = any(
        n >= len(words) or _break_strength(words, n) >= tuning.CUE_LONG_PAUSE_SECONDS
        for n in following
    )
    return _break_strength(words, at) - orphans * tuning.CUE_LONG_PAUSE_SECONDS


def _fits(words: list[Word]) -> bool:
    short = words[-1].end - words[0].start <= tuning.CUE_MAX_SECONDS
    return short and max(map(len, _lines(words))) <= tuning.CUE_LINE_CHARACTERS


def _lines(words: list[Word]) -> list[str]:
    """One line, or two of nearly equal length."""
    text = " ".join(" ".join([word.text for word in words]).split())
    if len(text) <= tuning.CUE_LINE_CHARACTERS or " " not in text:
        return [text]
    half = len(text) // 2
    spaces = [at for at in (text.rfind(" ", 0, half), text.find(" ", half)) if at >= 0]
    middle = min(spaces, key=lambda at: abs(2 * at + 1 - len(text)))
    return [text[:middle], text[middle + 1 :]]
