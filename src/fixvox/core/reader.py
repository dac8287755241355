"""Reads a decoder's results through the public C API."""

from collections.abc import Callable, Sequence
from typing import Any

from fixvox.core.native import Image, lib
from fixvox.results import Phone, Result, Word

_Tagged = list[tuple[Word, list[str]]]


class ResultReader:
    """Joins the parts of an utterance that outgrew one of the core's results."""

    def __init__(
        self, image: Image, decoder: Any, frame_seconds: float, phones: Sequence[str]
    ) -> None:
        self._ffi, self._lib = image.core.ffi, image.core.lib
        self._decoder, self.frame_seconds, self._phones = decoder, frame_seconds, phones
        self._result, self._word, self._phone = (
            self._ffi.new(f"fv_{name} *") for name in ("result", "word", "phone")
        )
        self.begin(0)

    def begin(self, first_frame: int) -> None:
        self.first_frame = first_frame
        self._earlier: _Tagged = []
        self.watcher: Callable[[Result], Result] = lambda result: result
        """May add to each result while the core still holds its utterance."""

    def take(self) -> list[Result]:
        """After FV_EVENT: the utterance, if it has ended and was not silence."""
        words = self._words()
        self._earlier = words if self._result.continues else []
        if self._result.continues or not (words or self._result.rejected):
            return []
        return [self.watcher(self._result_of(words))]

    def current(self) -> Result:
        return self.watcher(self._result_of(self._words()))

    def sentence(self, words: list[tuple[Word, int]], confidence: float, score: int) -> Result:
        """Of any words of the current task, each with its number, as a lattice gives them."""
        tagged = [(word, self._slots_of(n, self._lib.fv_vocabulary_slot)) for word, n in words]
        return _tagged_result(tagged, confidence, score)

    def _words(self) -> _Tagged:
        self._lib.fv_get_result(self._decoder, self._result)
        own = range(self._result.words)
        return self._earlier + [
            (self._word_at(n), self._slots_of(n, self._lib.fv_word_slot)) for n in own
        ]

    def _word_at(self, index: int) -> Word:
        word = self._word
        self._lib.fv_get_word(self._decoder, index, word)
        phones = tuple(self._phone_at(index, n) for n in range(word.phones))
        return Word(
            self._text(word.text), *self._times(word), word.confidence / lib.FV_CERTAIN, phones
        )

    def _phone_at(self, word: int, index: int) -> Phone:
        self._lib.fv_get_phone(self._decoder, word, index, self._phone)
        return Phone("".join(self._phones[self._phone.number :][:1]), *self._times(self._phone))

    def _slots_of(self, word: int, next_slot: Any) -> list[str]:
        names, slot, count = [], -1, self._lib.fv_slot_count(self._decoder)
        while count and (slot := next_slot(self._decoder, word, slot + 1)) < count:
            names.append(self._text(self._lib.fv_slot_name(self._decoder, slot)))
        return names

    def _times(self, span: Any) -> tuple[float, float]:
        first, microseconds = self.first_frame, self.frame_seconds * 1e6
        return round((first + span.start) * microseconds) / 1e6, round(
            (first + span.end) * microseconds
        ) / 1e6

    def _text(self, text: Any) -> str:
        spelling: bytes = self._ffi.string(text)
        return spelling.decode(errors="replace")

    def _result_of(self, tagged: _Tagged) -> Result:
        result = self._result
        best = _tagged_result(tagged, result.confidence / lib.FV_CERTAIN, result.score)
        return Result([], best.confidence, best.score, {}, best) if result.rejected else best


def _tagged_result(tagged: _Tagged, confidence: float, score: int) -> Result:
    filled: dict[str, list[Word]] = {}
    for word, names in tagged:
        for name in names:
            filled.setdefault(name, []).append(word)
    return Result(
        [word for word, _ in tagged],
        confidence,
        score,
        {name: " ".join(word.text for word in own) for name, own in filled.items()},
        slot_words={name: tuple(own) for name, own in filled.items()},
    )
