"""What a decode returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Phone:
    """One phone of an aligned word; times are in seconds."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Word:
    """One word, or one detected key phrase; times are in seconds."""

    text: str
    start: float
    end: float
    confidence: float
    phones: tuple[Phone, ...] = ()


@dataclass(frozen=True)
class Mismatch:
    """A place where an aligned text and its audio disagree; times are in seconds."""

    index: int
    """Of the first of `words` among the result's; if there are none, of the word that follows."""
    words: tuple[str, ...]
    """What the text has here and the audio does not."""
    start: float
    end: float
    """The speech that the audio has here and the text does not; equal if there is none."""

    @property
    def kind(self) -> str:
        if not self.words:
            return "not in text"
        return "different" if self.end > self.start else "not in audio"


@dataclass(frozen=True)
class Result:
    """One utterance or file. Silence and rejected speech have no words."""

    words: list[Word] = field(default_factory=list)
    confidence: float = 0.0
    score: int = 0
    slots: dict[str, str] = field(default_factory=dict)
    best: "Result | None" = None
    """The nearest match to rejected speech."""
    mismatches: tuple[Mismatch, ...] = ()
    """After alignment."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def rejected(self) -> bool:
        return self.best is not None


def merge_results(utterances: Iterable[Result]) -> Result:
    """One result for a whole recording. It is rejected only if no utterance was accepted."""
    results = list(utterances)
    accepted = [result for result in results if result.words]
    if not accepted:
        rejected = [result for result in results if result.rejected]
        return max(rejected, key=lambda result: result.confidence, default=Result())
    if len(accepted) == 1:
        return accepted[0]
    words = [word for result in accepted for word in result.words]
    return Result(
        words,
        sum(result.confidence * len(result.words) for result in accepted) / len(words),
        sum(result.score for result in accepted),
        {tag: text for result in accepted for tag, text in result.slots.items()},
    )
