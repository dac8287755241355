"""Which of a pass's words to believe, and what the gaps between the believed ones mean."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from fixvox import tuning
from fixvox.results import Mismatch, Word


class Heard(NamedTuple):
    """A step of a path: the text's word number `index`, or else speech that is not in the text."""

    index: int | None  # type: ignore[assignment]
    word: Word


class Placement:
    """The path through the text so far."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = tokens
        self.position = 0  # of the next word
        self.stray_seconds = 0.0  # since the last word
        self._path: list[Heard] = []

    def agrees(self, path: Sequence[Heard]) -> bool:
        """Whether the path simply goes on with the text."""
        return all(step.index == n for n, step in enumerate(path, self.position))

    def believed(self, path: Sequence[Heard], ends: bool) -> list[Heard]:
        """A few words that match far from any others do so by chance, and count as stray speech."""
        groups: list[list[int]] = [[]]  # of steps; the first goes on from the path so far
        position, stray = self.position, self.stray_seconds
        for step, (index, word) in enumerate(path):
            if index is None:
                stray += word.end - word.start
                continue
            if not _near(index - position, stray):
                groups.append([])
            groups[-1].append(step)
            position, stray = index + 1, 0.0
        if ends and _near(len(self.tokens) - position, stray):
            groups.pop()
        doubted = {
            step
            for group in groups[1:]
            if sum(len(path[step].word.phones) for step in group) < tuning.ALIGN_ANCHOR_PHONES
            for step in group
        }
        return [Heard(None, h.word) if step in doubted else h for step, h in enumerate(path)]

    def extend(self, path: Sequence[Heard]) -> None:
        self._path += path
        for index, word in path:
            if index is None:
                self.stray_seconds += word.end - word.start
            else:
                self.position, self.stray_seconds = index + 1, 0.0

    def rewind(self, position: int) -> None:
        """Takes the words from `position` on for stray speech."""
        stray = []
        while self._path and ((index := self._path[-1].index) is None or index >= position):
            stray.append(Heard(None, self._path.pop().word))
        self.position, self.stray_seconds = position, 0.0
        self.extend(stray[::-1])

    def finish(self, lengths: Sequence[int]) -> tuple[list[Word], list[Mismatch]]:
        """Every word of the text. `lengths` has each one's count of phones."""
        words: list[Word] = []
        mismatches = []
        stray: list[Word] = []
        for index, word in [*self._path, Heard(len(self.tokens), Word("", 0, 0, 0))]:
            if index is None:
                stray.append(word)
                continue
            if index > len(words) or stray:
                first, before = len(words), words[-1].end if words else 0.0
                start, end = (stray[0].start, stray[-1].end) if stray else (before, before)
                mismatches.append(Mismatch(first, tuple(self.tokens[first:index]), start, end))
                words += _spread(mismatches[-1], lengths[first:index])
            stray = []
            if index < len(self.tokens):
                words.append(
                    Word(self.tokens[index], word.start, word.end, word.confidence, word.phones)
                )
        return words, mismatches


def _near(skipped_words: int, stray_seconds: float) -> bool:
    return (
        0 <= skipped_words <= tuning.ALIGN_NEAR_WORDS and stray_seconds <= tuning.ALIGN_NEAR_SECONDS
    )


def _spread(mismatch: Mismatch, lengths: Sequence[int]) -> Iterator[Word]:
    """Words that were not found share the speech that was, by their lengths. Their phones were not
    heard, and have no times."""
    step = (mismatch.end - mismatch.start) / max(sum(lengths), 1)
    times = (round(mismatch.start + done * step, 6) for done in accumulate(lengths, initial=0))
    for text, (start, end) in zip(mismatch.words, pairwise(times), strict=True):
        yield Word(text, start, end, 0.0)
