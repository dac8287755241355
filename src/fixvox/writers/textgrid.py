"""Praat's TextGrid, in its long text form."""

from collections.abc import Iterator, Mapping, Sequence

from fixvox.results import Phone, Result, Word

_Interval = tuple[int, int, str]
"""Times are in milliseconds, so that neighbours meet exactly."""


def to_textgrid(result: Result, seconds: float | None = None) -> str:
    """A tier of words, and one of phones after alignment."""
    tiers = _tiers_of(result.words)
    return _grid(tiers if tiers["phones"] else {"words": tiers["words"]}, seconds)


def speakers_to_textgrid(speakers: Mapping[str, Sequence[Word]], seconds: float | None) -> str:
    """Both tiers for each speaker, named as the Montreal Forced Aligner names them."""
    tiers = {
        f"{speaker} - {name}" if len(speakers) > 1 else name: tier
        for speaker, words in speakers.items()
        for name, tier in _tiers_of(words).items()
    }
    return _grid(tiers, seconds)


def _tiers_of(words: Sequence[Word]) -> dict[str, list[_Interval]]:
    phones = [phone for word in words for phone in word.phones]
    return {"words": _intervals(words), "phones": _intervals(phones)}


def _grid(tiers: dict[str, list[_Interval]], seconds: float | None) -> str:
    end = max(1, round((seconds or 0) * 1000), *(tier[-1][1] for tier in tiers.values() if tier))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", _extent(0, end, "")]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, tier) in enumerate(tiers.items(), 1):
        reached = tier[-1][1] if tier else 0
        lines += _tier_lines(number, name, tier + [(reached, end, "")] * (reached < end))
    return "\n".join(lines) + "\n"


def _intervals(spans: Sequence[Word | Phone]) -> list[_Interval]:
    """Praat allows no gap, overlap or empty interval in a tier."""
    intervals: list[_Interval] = []
    reached = 0
    for span in spans:
        start = max(round(span.start * 1000), reached)
        if start > reached:
            intervals.append((reached, start, ""))
        reached = max(round(span.end * 1000), start + 1)
        intervals.append((start, reached, span.text))
    return intervals


def _extent(start: int, end: int, indent: str) -> str:
    return f"{indent}xmin = {start / 1000}\n{indent}xmax = {end / 1000}"


def _tier_lines(number: int, name: str, intervals: list[_Interval]) -> Iterator[str]:
    yield f"    item [{number}]:"
    yield '        class = "IntervalTier"'
    yield f"        name = {_quoted(name)}"
    yield _extent(0, intervals[-1][1], " " * 8)
    yield f"        intervals: size = {len(intervals)}"
    for index, (start, end, text) in enumerate(intervals, 1):
        extent = _extent(start, end, " " * 12)
        yield f"        intervals [{index}]:\n{extent}\n            text = {_quoted(text)}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
