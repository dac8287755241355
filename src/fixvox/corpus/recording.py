"""Aligns one recording with its transcript, which may give the turns of several speakers."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from fixvox.align.aligner import Aligner
from fixvox.align.mismatches import described
from fixvox.audio import Audio, Samples, read_blocks
from fixvox.corpus import tuning
from fixvox.errors import FixvoxError, FormatError
from fixvox.formats.textgrid import Turn
from fixvox.results import Mismatch, Phone, Result, Word
from fixvox.text.normalising import split_tokens

Span = TypeVar("Span", Word, Phone, Mismatch)


class Doubt(NamedTuple):
    """A row of the table. Times are in seconds, where the doubt has a place."""

    problem: str
    detail: str
    speaker: str = ""
    start: float | None = None
    end: float | None = None


@dataclass
class Aligned:
    seconds: float = 0.0
    speakers: dict[str, list[Word]] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    guessed: dict[str, str] = field(default_factory=dict)
    mismatches: list[Mismatch] = field(default_factory=list)

    def add(self, speaker: str, result: Result, start: float, end: float) -> None:
        self.speakers.setdefault(speaker, []).extend(result.words)
        self.mismatches += result.mismatches
        for mismatch in result.mismatches:
            place = speaker, mismatch.start, mismatch.end
            self.doubts.append(Doubt(mismatch.kind, described(mismatch, result), *place))
        if not result.mismatches and result.confidence < tuning.LEAST_CONFIDENCE:
            detail = f"the words' mean confidence is {result.confidence:.2f}"
            self.doubts.append(Doubt("low confidence", detail, speaker, start, end))

    def as_result(self) -> Result:
        """All the speakers' words, in the order of time."""
        words = sorted(chain(*self.speakers.values()), key=lambda word: word.start)
        starts = [word.start for word in words]
        mismatches = [replace(m, index=bisect_left(starts, m.start)) for m in self.mismatches]
        confidence = sum(word.confidence for word in words) / max(len(words), 1)
        return Result(
            words, confidence, mismatches=tuple(sorted(mismatches, key=lambda m: m.start))
        )


def align_text(
    aligner: Aligner, path: Path, text: str, rate: int | None, channel: int | None
) -> Aligned:
    tokens, aligned = aligner.tokens(text), Aligned()

    def reached(seconds: float) -> None:
        aligned.seconds = seconds

    result = aligner.align_tokens(path, tokens, rate, channel, reached)
    aligned.guessed = aligner.guessed(tokens)
    aligned.add("", result, 0.0, aligned.seconds)
    return aligned


def align_turns(
    aligner: Aligner,
    path: Path,
    speakers: dict[str, list[Turn]],
    rate: int | None,
    channel: int | None,
    progress: Callable[[float], object] = lambda seconds: None,
) -> Aligned:
    """In stereo, the first half of several speakers are on the left, unless `channel` is given."""
    audio = read_blocks(path, None, sample_rate=rate, channel=channel)
    by_side = channel is None and audio.source_channels == 2 and len(speakers) > 1
    sides: dict[int | None, list[tuple[Turn, str]]] = {}
    for number, (speaker, turns) in enumerate(speakers.items()):
        side = int(number >= len(speakers) / 2) if by_side else channel
        sides.setdefault(side, []).extend((t, speaker) for t in turns if split_tokens(t.text))
    aligned = Aligned(speakers={speaker: [] for speaker in speakers})
    for done, (side, own) in enumerate(sides.items()):
        audio = read_blocks(path, None, sample_rate=rate, channel=side)
        excerpts = _Excerpts(audio)
        for turn, speaker in sorted(own):
            start, samples = excerpts.take(turn)
            try:
                tokens = aligner.tokens(turn.text)
                if turn.end > turn.start and not len(samples):
                    raise FormatError("the interval lies outside the audio")
                result = _moved(aligner.align_tokens(samples, tokens, audio.rate), start)
            except FixvoxError as error:
                aligned.doubts.append(Doubt("not aligned", str(error), speaker, *turn[:2]))
                continue
            aligned.guessed |= aligner.guessed(tokens)
            aligned.add(speaker, result, start, start + len(samples) / audio.rate)
            progress((done * (audio.seconds or 0) + turn.end) / len(sides))
        aligned.seconds = excerpts.finish()
    return aligned


class _Excerpts:
    """Reads the audio once, for turns that come in the order of their starts."""

    def __init__(self, audio: Audio) -> None:
        self._rate, self._blocks = audio.rate, iter(audio)
        self._held: list[Samples] = []
        self._read = 0

    def take(self, turn: Turn) -> tuple[float, Samples]:
        """The second at which the samples start, and they."""
        first, stop = (max(round(seconds * self._rate), 0) for seconds in turn[:2])
        while self._read < stop and (block := next(self._blocks, None)) is not None:
            self._read += len(block)
            self._held = [*self._held, block] if self._read > first else []
        samples = np.concatenate([np.empty(0, np.int16), *self._held])
        self._held = [samples[max(first - (self._read - len(samples)), 0) :]]
        return first / self._rate, self._held[0][: stop - first]

    def finish(self) -> float:
        """The length of all the audio."""
        return (self._read + sum(map(len, self._blocks))) / self._rate


def _moved(result: Result, seconds: float) -> Result:
    def later(span: Span) -> Span:
        return replace(span, start=round(span.start + seconds, 6), end=round(span.end + seconds, 6))

    words = [replace(later(w), phones=tuple(map(later, w.phones))) for w in result.words]
    return replace(result, words=words, mismatches=tuple(map(later, result.mismatches)))
