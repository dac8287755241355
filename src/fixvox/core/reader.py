"""Turns what the core's transcriber delivers into Results."""

from collections.abc import Sequence
from typing import Any

from fixvox.core.native import Image, check
from fixvox.results import Phone, Result, Word


class ResultReader:
    """Joins the parts of an utterance that outgrew one of the core's results."""

    def __init__(
        self, image: Image, transcriber: Any, frame_seconds: float, phones: Sequence[str]
    ) -> None:
        self._ffi, self._lib = image.core.ffi, image.core.lib
        self._transcriber, self._frame_seconds, self._phones = transcriber, frame_seconds, phones
        self._vocabulary = self._ffi.new("fv_vocabulary *")
        check(self._lib.fv_vocabulary_open(self._vocabulary, image.view), image.name)
        self._spellings: dict[int, tuple[str, tuple[str, ...]]] = {}
        self._result, self._frames = self._ffi.new("fv_result *"), self._ffi.new("uint64_t *")
        self.begin(0)

    def begin(self, first_frame: int) -> None:
        self._first_frame = first_frame
        self._earlier: list[tuple[int, int, int, int, int]] = []

    def take(self) -> Result | None:
        """After FV_EVENT or the finish. None if the utterance goes on."""
        items = self._earlier + self._items()
        self._earlier = items if self._result.continues else []
        return None if self._result.continues else self._result_of(items)

    def partial(self) -> Result:
        self._lib.fv_transcriber_partial(self._transcriber)
        return self._result_of(self._earlier + self._items())

    def _items(self) -> list[tuple[int, int, int, int, int]]:
        items = self._lib.fv_transcriber_result(self._transcriber, self._result, self._frames)
        now: int = self._frames[0]
        at = self._first_frame + now  # the core's items count frames modulo 2^32
        return [
            (
                at - (now - i.start) % 2**32,
                at - (now - i.end) % 2**32,
                i.word,
                i.confidence,
                i.phone,
            )
            for i in items[0 : self._result.words]
        ]

    def _result_of(self, items: list[tuple[int, int, int, int, int]]) -> Result:
        words, phones, slots = [], list[Phone](), dict[str, str]()
        certain, microseconds = self._lib.FV_CERTAIN, self._frame_seconds * 1e6
        for first, last, word, confidence, phone in items:
            start, end = round(first * microseconds) / 1e6, round(last * microseconds) / 1e6
            if not word:
                phones.append(Phone("".join(self._phones[phone : phone + 1]), start, end))
                continue
            text, tags = self._spellings.get(word) or self._spell(word)
            words.append(Word(text, start, end, confidence / certain, tuple(phones)))
            phones.clear()
            for tag in tags:
                slots[tag] = f"{slots[tag]} {text}" if tag in slots else text
        best = Result(words, self._result.confidence / certain, self._result.score, slots)
        return Result([], best.confidence, best.score, {}, best) if self._result.rejected else best

    def _spell(self, label: int) -> tuple[str, tuple[str, ...]]:
        vocabulary, word = self._vocabulary, label - 1
        row = vocabulary.fills + word * ((vocabulary.slots + 7) // 8)
        slots = [slot for slot in range(vocabulary.slots) if row[slot // 8] >> slot % 8 & 1]
        tags = tuple(self._text(vocabulary.words + slot) for slot in slots)
        return self._spellings.setdefault(label, (self._text(word), tags))

    def _text(self, number: int) -> str:
        text: bytes = self._ffi.string(self._vocabulary.text + self._vocabulary.starts[number])
        return text.decode(errors="replace")
