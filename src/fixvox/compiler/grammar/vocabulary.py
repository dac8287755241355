"""A task's words, their slots and their marks, as csrc/utterance/vocabulary.h reads them."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from fixvox.compiler.grammar.lists import value_marks
from fixvox.compiler.grammar.words import Mark
from fixvox.compiler.image import Sections
from fixvox.core.native import dtype_of, lib
from fixvox.errors import FormatError
from fixvox.formats.grammar.rules import Intent

MAX_SLOT_BITS = 500_000_000  # each word has a bit for each tag
_NO_SLOT = 0xFFFF
_KINDS = {
    kind: getattr(lib, f"FV_MARK_{kind.upper()}")
    for kind in ("begin", "digit", "unit", "scale", "wrap", "wildcard", "intent", "name")
}


def vocabulary_sections(
    words: list[str],
    tags: list[tuple[str, ...]],
    marks: Sequence[tuple[Mark, ...]] = (),
    intents: Sequence[Intent] = (),
    first_intent: int = 0,
) -> Sections:
    """A spelling is kept once, however many slots and marks it comes with."""
    kinds = {own: number for number, own in enumerate(dict.fromkeys(tags))}
    names = [tag for own in kinds for tag in own] + [s for i in intents for s, _ in i.fixed]
    slots = {tag: number for number, tag in enumerate(dict.fromkeys(names))}
    if len(words) * len(slots) > MAX_SLOT_BITS or len(slots) >= _NO_SLOT:
        raise FormatError(
            f"the grammar has {len(words):,} words and {len(slots):,} different tags; the tags may "
            f"be {_NO_SLOT - 1:,}, and the one times the other {MAX_SLOT_BITS:,} at most"
        )
    fills = np.zeros((len(kinds), (len(slots) + 7) // 8), np.uint8)
    for kind, own in enumerate(kinds):
        for tag in own:
            fills[kind, slots[tag] // 8] |= 1 << slots[tag] % 8
    texts = _Texts()
    sections: Sections = {
        "wslo": np.array([len(slots)], "<u4"),
        "wsta": np.array([texts[text] for text in [*words, *slots]], "<u4"),
        "wfil": fills[[kinds[own] for own in tags]],
    }
    if intents:
        sections |= _Runs(slots, texts, intents, first_intent).sections(marks)
    return sections | {"wtxt": np.frombuffer(bytes(texts.data) or b"\0", np.uint8)}


class _Texts(dict[str, int]):
    """Where each text starts in `data`."""

    def __init__(self) -> None:
        self.data = bytearray()

    def __missing__(self, text: str) -> int:
        self[text] = start = len(self.data)
        self.data += text.replace("\0", " ").encode(errors="replace") + b"\0"
        return start


class _Runs(dict[tuple[Mark, ...], int]):
    """Where each run of marks starts."""

    def __init__(
        self, slots: dict[str, int], texts: _Texts, intents: Sequence[Intent], first: int
    ) -> None:
        self._slots, self._texts, self._intents = slots, texts, intents
        self._rows: list[tuple[int, int, bool, int, int]] = []
        self[()] = self._intent(first)

    def sections(self, marks: Iterable[tuple[Mark, ...]]) -> Sections:
        firsts = np.array([self[own] for own in marks], "<u4")
        table = np.array(self._rows, dtype_of("fv_mark"))
        return {"wmar": table, "wfir": firsts} if firsts.any() else {"wmar": table}

    def _intent(self, number: int) -> int:
        name, fixed = self._intents[number]
        values = [
            m for slot, text in fixed for m in (Mark("begin", slot), *value_marks(slot, text))
        ]
        return self[(Mark("name", "", name), *values)]

    def __missing__(self, marks: tuple[Mark, ...]) -> int:
        rows = [
            self._row(mark, mark_number < len(marks)) for mark_number, mark in enumerate(marks, 1)
        ]
        self[marks] = start = len(self._rows)
        self._rows += rows
        return start

    def _row(self, mark: Mark, more: bool) -> tuple[int, int, bool, int, int]:
        kind, slot, a, b = mark
        code = _KINDS.get(kind, lib.FV_MARK_JSON)
        if kind == "intent":
            a = self._intent(int(a))
        elif isinstance(a, str):
            if kind == "value" and a.startswith('"'):
                code, a = lib.FV_MARK_TEXT, json.loads(a)
            a = self._texts[str(a)]
        return self._slots.get(slot, _NO_SLOT), code, more, a, b
