"""Decoding that keeps lattices, and the alternatives and confidences that come of them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise

from fixvox.base.arguments import whole_number
from fixvox.core.exits import ExitLog
from fixvox.core.native import Image
from fixvox.core.reader import ResultReader
from fixvox.errors import FixvoxError
from fixvox.lattices import tuning
from fixvox.lattices.confidence import combined, odds, word_shares
from fixvox.lattices.lattice import Lattice, Scales, joined, spoken_words
from fixvox.lattices.sentences import best_combinations, best_sentences
from fixvox.lattices.variety import varied
from fixvox.plan import COST_UNIT, Plan
from fixvox.recognizer.decoding import Decoding, Hear
from fixvox.results import Result, Word, merge_results

MAX_ALTERNATIVES = 1000
_UNIT_ONE = 1 << 12  # of fv_confidence_params

_SentenceMaker = Callable[[list[tuple[Word, int]], float, int], Result]


class LatticeDecoding(Decoding):
    """Gives `count` alternatives, and the lattice itself if it `keeps` that."""

    def __init__(
        self, plain: Decoding, image: Image, plan: Plan, task: str, count: object, keeps: bool
    ) -> None:
        super().__init__(plain.borrow, plain.release, plain.frame_shift, plain.pause)
        self._count = whole_number("alternatives", count, 0, MAX_ALTERNATIVES)
        if task == "keywords":
            raise FixvoxError("keywords make no sentences, so they have no alternatives or lattice")
        self._dictates, self._keeps = task == "dictation", keeps
        self._candidates = max(self._count, tuning.CANDIDATES) if count else 0
        unit = max(COST_UNIT, image.struct("tcon", "fv_confidence_params").unit / _UNIT_ONE)
        weights = (plan.language_weight, plan.word_penalty) if self._dictates else (1, 0)
        self._scales = Scales(unit, *weights)

    def search(self, first_frame: int, hear: Hear) -> Result:
        """Hears the piece again if its exits did not fit."""
        size = tuning.EXIT_BYTES
        while True:
            decoder = self.borrow(first_frame)
            log = ExitLog(decoder.image, decoder.state, self._scales, size)
            decoder.reader.watcher = partial(self._with_lattice, log, decoder.reader)
            result = hear(decoder)
            decoder.reset(None)  # lets go of the log
            self.release(decoder)
            if log.needed <= size:
                return result
            size = log.needed

    def finish(self, result: Result, pieces: Iterable[Result]) -> Result:
        result = super().finish(result, pieces)
        heard = [part for piece in pieces for part in piece.utterances if part.words] or [result]
        lattice = joined([part.lattice for part in heard if part.lattice], self._scales)
        parts, spans = [], _spans([part for part in result.utterances if part.words])
        for part in result.utterances:
            others = part.alternatives
            if self._dictates and part.words:  # its utterances were searched as one
                others = self._candidates_for(part, lattice, next(spans), _plain_sentence)
            parts.append(replace(part, alternatives=others, lattice=None))
        accepted = [part for part in parts if part.words]
        return replace(
            result,
            parts=tuple(replace(p, alternatives=self._chosen(p)) for p in parts if result.parts),
            alternatives=self._combined(result, accepted) if accepted else self._chosen(result),
            lattice=lattice if self._keeps else None,
        )

    def _with_lattice(self, log: ExitLog, reader: ResultReader, result: Result) -> Result:
        """As each utterance ends, while the reader can still tell what its words mean."""
        words = (result.best or result).words
        if not words or not (
            lattice := log.lattice(words, reader.first_frame, reader.frame_seconds)
        ):
            return result
        if self._dictates and result.words:
            return replace(_with_surer_words(result, lattice), lattice=lattice)
        others = self._candidates_for(result, lattice, (-math.inf, math.inf), reader.sentence)
        return replace(result, lattice=lattice, alternatives=others)

    def _candidates_for(
        self, utterance: Result, lattice: Lattice, span: tuple[float, float], make: _SentenceMaker
    ) -> list[Result]:
        best = utterance.best or utterance
        found = list(islice(_other_sentences(lattice, span, best.text), self._candidates))
        known = {(word.text, word.start, word.end): word for word in best.words}
        if new := list({word for _, said in found for word, _ in said} - known.keys()):
            trust = 1.0 if self._dictates else best.confidence  # that the grammar has the sentence
            shares = (trust * word_shares(lattice, new)).tolist()
            known |= {word: Word(*word, share) for word, share in zip(new, shares, strict=True)}
        others = []
        for loss, said in found:
            words = [(known[word], number) for word, number in said]
            if self._dictates:
                confidence = sum(word.confidence for word, _ in words) / len(words)
            else:
                confidence = best.confidence * float(odds(lattice, loss))
            others.append(make(words, confidence, utterance.score + loss))
        return others

    def _chosen(self, utterance: Result) -> list[Result]:
        """Of the candidates that it holds as its alternatives."""
        ranked = [utterance.best or utterance, *utterance.alternatives]
        nats = [(other.score - utterance.score) * self._scales.unit for other in ranked]
        places = varied([spoken_words(other.text) for other in ranked], nats, self._count)
        return [ranked[place] for place in places]

    def _combined(self, whole: Result, utterances: Sequence[Result]) -> list[Result]:
        """The whole, with candidates in place of some of its utterances."""
        losses = [[other.score - own.score for other in own.alternatives] for own in utterances]
        ways = [(0, {}), *islice(best_combinations(losses), self._candidates)]
        plain = [replace(own, alternatives=[]) for own in utterances]

        def parts(picks: dict[int, int], places: Iterable[int]) -> list[Result]:
            return [
                utterances[n].alternatives[picks[n]] if n in picks else plain[n] for n in places
            ]

        changed = sorted({n for _, picks in ways for n in picks})  # few, even in hours of speech
        texts: dict[tuple[str, ...], tuple[int, dict[int, int]]] = {}
        for loss, picks in ways:
            texts.setdefault(
                spoken_words(" ".join(p.text for p in parts(picks, changed))), (loss, picks)
            )
        ways = list(texts.values())
        places = varied(list(texts), [loss * self._scales.unit for loss, _ in ways], self._count)
        return [
            replace(merge_results(parts(picks, range(len(plain)))), score=whole.score + loss)
            for loss, picks in map(ways.__getitem__, places)
        ]


def _plain_sentence(words: list[tuple[Word, int]], confidence: float, score: int) -> Result:
    return Result([word for word, _ in words], confidence, score)


def _other_sentences(
    lattice: Lattice, span: tuple[float, float], text: str
) -> Iterator[tuple[int, list[tuple[tuple[str, float, float], int]]]]:
    """Each one's loss, and its words with their numbers. Silence is no sentence."""
    spoken = spoken_words(text)
    for loss, said in best_sentences(lattice, *span):
        if said and tuple(chain(*(entry.spoken for entry, _, _ in said))) != spoken:
            yield loss, [((entry.text, start, end), entry.number) for entry, start, end in said]


def _with_surer_words(result: Result, lattice: Lattice) -> Result:
    shares = word_shares(lattice, [(w.text, w.start, w.end) for w in result.words])
    chances = combined([word.confidence for word in result.words], shares).tolist()
    words = [replace(word, confidence=c) for word, c in zip(result.words, chances, strict=True)]
    return replace(result, words=words, confidence=sum(chances) / len(chances))


def _spans(utterances: Sequence[Result]) -> Iterator[tuple[float, float]]:
    """Each reaches to the middle of the pauses around it."""
    cuts = [(a.words[-1].end + b.words[0].start) / 2 for a, b in pairwise(utterances)]
    return pairwise([-math.inf, *cuts, math.inf])
