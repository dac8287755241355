"""Labelled recordings as short utterances, and whether each says its text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from fixvox.adapting import tuning
from fixvox.align.aligner import Aligner
from fixvox.align.mismatches import described
from fixvox.audio import Samples, read_blocks
from fixvox.errors import FixvoxError
from fixvox.evaluation.word_errors import word_errors
from fixvox.formats.lists import Item
from fixvox.formats.text import quoted
from fixvox.results import Word
from fixvox.text.normalising import bare

Outcome = list[Word] | str
"""An utterance's timed words, or why it is of no use."""


@dataclass(frozen=True, eq=False)
class Utterance:
    name: str  # of its file, with its times if it is a part
    samples: Samples
    rate: int  # the file's own, which tells telephone audio
    tokens: list[str]

    @property
    def text(self) -> str:
        return " ".join(map(bare, self.tokens))


def utterances_of(item: Item, aligner: Aligner) -> list[Utterance] | str:
    """A long recording is cut at pauses, so that a slip in reading loses little of it."""
    try:
        audio = read_blocks(item.audio, None)
        samples, rate, tokens = audio.samples(), audio.rate, aligner.tokens(item.text or "")
        aligner.guessed(tokens)
        if len(samples) <= tuning.WHOLE_SECONDS * rate:
            return [Utterance(str(item.audio), samples, rate, tokens)]
        words = aligner.align_tokens(samples, tokens, rate).words
    except FixvoxError as error:
        return str(error).removeprefix(f"{item.audio}: ")
    cuts = [(0, 0.0), *_cuts(words), (len(words), len(samples) / rate)]
    return [
        Utterance(
            f"{item.audio}, {start:.1f} to {end:.1f} s",
            samples[round(start * rate) : round(end * rate)],
            rate,
            tokens[first:stop],
        )
        for (first, start), (stop, end) in pairwise(cuts)
    ]


def _cuts(words: list[Word]) -> Iterator[tuple[int, float]]:
    """Each is a word's number and a second, in the longest pause that gives a fit length."""
    shortest, longest = tuning.UTTERANCE_SECONDS
    start, gaps = 0.0, []
    for number, (before, after) in enumerate(pairwise(words), 1):
        if before.phones and after.phones:
            gaps.append((after.start - before.end, number, (before.end + after.start) / 2))
        gaps = [gap for gap in gaps if gap[2] >= start + shortest]
        if gaps and after.end > start + longest:
            _, first, start = max(gaps)
            yield first, start


def checked(utterance: Utterance, aligner: Aligner) -> Outcome:
    if not len(utterance.samples) or utterance.samples.min() == utterance.samples.max():
        return "is silent"
    result = aligner.align_tokens(utterance.samples, utterance.tokens, utterance.rate)
    if result.mismatches:
        return f"does not match its text {described(result.mismatches[0], result)}"
    return result.words


def contested(heard: Mapping[Utterance, str]) -> dict[Utterance, str]:
    """A short phrase may align with one that sounds like it, so a list of few phrases is decoded
    too. A confusion that keeps coming back is the speaker's accent; a rare one is a wrong text."""
    texts = Counter(utterance.text for utterance in heard)
    confusions = Counter((utterance.text, other) for utterance, other in heard.items())
    return {
        utterance: f"does not match its text: it sounds more like {quoted(other)}"
        for utterance, other in heard.items()
        if other
        and word_errors(utterance.text, other)
        and confusions[utterance.text, other] < tuning.ACCENT_SHARE * texts[utterance.text] + 1
    }
