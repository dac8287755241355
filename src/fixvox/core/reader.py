"""Reads a decoder's results through the public C API."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from fixvox.core.native import Image, integer_core, lib
from fixvox.errors import ImageError
from fixvox.results import Entity, Phone, Result, Word

Numbered = list[tuple[Word, int]]
"""Words, each with its number in the task's vocabulary."""


class ResultReader:
    """Joins the parts of an utterance that outgrew one of the core's results."""

    def __init__(
        self, image: Image, decoder: Any, frame_seconds: float, phones: Sequence[str]
    ) -> None:
        self._image, self._ffi, self._lib = image, image.core.ffi, image.core.lib
        self._decoder, self.frame_seconds, self._phones = decoder, frame_seconds, phones
        self._result, self._word, self._phone, self._entity = (
            self._ffi.new(f"fv_{name} *") for name in ("result", "word", "phone", "entity")
        )
        self.begin(0)

    def begin(self, first_frame: int) -> None:
        self.first_frame = first_frame
        self._earlier: Numbered = []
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

    def wake_word(self) -> Word | None:
        wakes = self._image.core is integer_core and "wake" in self._image.sections
        if not wakes or self._lib.fv_get_wake_word(self._decoder, self._word):
            return None
        return self._word_read(0)

    def _words(self) -> Numbered:
        self._lib.fv_get_result(self._decoder, self._result)
        own = range(self._result.words)
        return self._earlier + [(self._word_at(n), self._word.number) for n in own]

    def _word_at(self, index: int) -> Word:
        self._lib.fv_get_word(self._decoder, index, self._word)
        return self._word_read(index)

    def _word_read(self, index: int) -> Word:
        word = self._word
        phones = self._phones_of(index, word.phones) if word.phones else ()
        return Word(
            self._text(word.text), *self._times(word), word.confidence / lib.FV_CERTAIN, phones
        )

    def _phones_of(self, word: int, count: int) -> tuple[Phone, ...]:
        phones, phone, names = [], self._phone, self._phones
        for index in range(count):
            self._lib.fv_get_phone(self._decoder, word, index, phone)
            name = names[number] if (number := phone.number) < len(names) else ""
            phones.append(Phone(name, *self._times(phone)))
        return tuple(phones)

    def _times(self, span: Any) -> tuple[float, float]:
        first, microseconds = self.first_frame, self.frame_seconds * 1e6
        start, end = (first + span.start) * microseconds, (first + span.end) * microseconds
        return round(start) / 1e6, round(end) / 1e6

    def _text(self, text: Any) -> str:
        spelling: bytes = self._ffi.string(text)
        return spelling.decode(errors="replace")

    def _result_of(self, numbered: Numbered) -> Result:
        result = self._result
        best = self.sentence(numbered, result.confidence / lib.FV_CERTAIN, result.score)
        if wake := (numbered or result.rejected) and self.wake_word():
            best = replace(best, wake=wake)
        return (
            Result([], best.confidence, best.score, {}, best, wake=best.wake)
            if result.rejected
            else best
        )

    def sentence(self, numbered: Numbered, confidence: float, score: int) -> Result:
        """Any sentence of the current task, with its intent, entities and slots."""
        words, entity = [word for word, _ in numbered], self._entity
        sentence = self._decoder, self._ffi.new("uint32_t[]", [n for _, n in numbered]), len(words)
        entities: list[Entity] = []
        filled: dict[str, tuple[Word, ...]] = {}
        while not self._lib.fv_entity_of(*sentence, len(entities), entity):
            name, own = self._text(entity.name), words[entity.first_word :][: entity.words]
            text, span = " ".join(word.text for word in own), own or words
            sure = min((word.confidence for word in own), default=confidence)
            entities.append(
                Entity(name, text, self._value(text), span[0].start, span[-1].end, sure)
            )
            if own:
                filled[name] = (*filled.get(name, ()), *own)
        intent = self._lib.fv_intent_of(*sentence)
        return Result(
            words,
            confidence,
            score,
            {name: " ".join(word.text for word in own) for name, own in filled.items()},
            slot_words=filled,
            intent=self._text(intent) if intent else None,
            entities=entities,
        )

    def _value(self, said: str) -> Any:
        entity = self._entity
        if entity.kind == lib.FV_VALUE_NUMBER:
            return entity.number / 10**entity.decimals if entity.decimals else entity.number
        if entity.kind == lib.FV_VALUE_JSON:
            try:
                return json.loads(self._text(entity.text))
            except (ValueError, RecursionError):
                raise ImageError(f"{self._image.name}: a value in the image is damaged") from None
        if entity.kind == lib.FV_VALUE_TEXT:
            return self._text(entity.text)
        return said if entity.kind == lib.FV_VALUE_WORDS else None
