"""What a decode returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fixvox.lattices.lattice import Lattice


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


@dataclass(frozen=True, slots=True)
class Entity:
    """One filling of a slot. One that the intent fixes has no text, and the sentence's times."""

    name: str
    text: str
    value: Any
    """What its list gives; a number; the text itself; or None for a wildcard."""
    start: float
    end: float
    confidence: float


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
    slot_words: dict[str, tuple[Word, ...]] = field(default_factory=dict, compare=False, repr=False)
    """The words that fill each slot."""
    parts: tuple["Result", ...] = field(default=(), compare=False, repr=False)
    """The utterances that were merged into this one; see `utterances`."""
    intent: str | None = None
    """The name of the grammar's rule or intent."""
    entities: list[Entity] = field(default_factory=list)
    wake: Word | None = None
    """The wake phrase that came before it."""
    alternatives: list["Result"] = field(default_factory=list, compare=False, repr=False)
    """Other sentences, best first, after decode(alternatives=N)."""
    lattice: "Lattice | None" = field(default=None, compare=False, repr=False)
    """After decode(lattice=True)."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def rejected(self) -> bool:
        return self.best is not None

    @property
    def utterances(self) -> list["Result"]:
        """Each utterance, accepted or rejected, in order."""
        return list(self.parts) or [self] * bool(self.words or self.rejected)

    @property
    def doubtful(self) -> Word | None:
        """The least sure of the words that fill slots or, if none does, of all the words. For
        rejected speech, of those in `best`."""
        heard = self.best or self
        meaningful = [word for words in heard.slot_words.values() for word in words] or heard.words
        return min(meaningful, key=lambda word: word.confidence, default=None)

    @property
    def doubtful_slot(self) -> str | None:
        """The slot that `doubtful` fills; of nested ones, that with the fewest words."""
        filled, word = (self.best or self).slot_words, self.doubtful
        holding = (tag for tag, own in filled.items() if word in own)
        return min(holding, key=lambda tag: len(filled[tag]), default=None)


def merge_results(results: Iterable[Result]) -> Result:
    """One result for a whole recording. It has every accepted word, and the meaning of the last
    accepted utterance. It is rejected only if no utterance was accepted."""
    parts = tuple(utterance for result in results for utterance in result.utterances)
    accepted = [utterance for utterance in parts if utterance.words]
    if len(accepted) < 2:
        best = max(accepted or parts, key=lambda utterance: utterance.confidence, default=Result())
        return replace(best, parts=parts) if len(parts) > 1 else best
    words = [word for utterance in accepted for word in utterance.words]
    return replace(
        accepted[-1],
        words=words,
        confidence=sum(own.confidence * len(own.words) for own in accepted) / len(words),
        score=sum(utterance.score for utterance in accepted),
        parts=parts,
    )


def split_at_pauses(result: Result, seconds: float) -> Result:
    """Dictation with its accepted words regrouped into utterances, which such a pause ends. The
    pieces that it was decoded in do not show. The path has no score for each."""
    parts: list[Result] = []
    for rejected, pieces in groupby(result.utterances, lambda piece: piece.rejected):
        if rejected:
            parts += pieces
            continue
        words = [word for piece in pieces for word in piece.words]
        pauses = (round(after.start - before.end, 6) for before, after in pairwise(words))
        cuts = [0, *(n for n, pause in enumerate(pauses, 1) if pause >= seconds), len(words)]
        for first, end in pairwise(cuts):
            own = words[first:end]
            parts.append(Result(own, sum(word.confidence for word in own) / len(own)))
    return replace(result, parts=tuple(parts) if len(parts) > 1 else ())
