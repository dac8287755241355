"""Results as text, JSON, subtitles, CTM, Praat TextGrid and HTK lattices."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import PurePath
from typing import NamedTuple

from fixvox.results import Result, Word
from fixvox.writers.ctm import to_ctm
from fixvox.writers.slf import to_slf
from fixvox.writers.subtitles import to_srt, to_vtt
from fixvox.writers.textgrid import to_textgrid

__all__ = ["FORMATS", "Origin", "to_ctm", "to_json", "to_slf", "to_srt", "to_textgrid", "to_vtt"]


class Origin(NamedTuple):
    """What a result came from. `label` names it in CTM, and defaults to the file's stem."""

    file: str
    label: str | None = None
    channel: int | None = None
    seconds: float | None = None
    english: bool = True
    alternatives: int = 0
    """How many were asked for."""


def to_text(result: Result, scored: bool = False) -> str:
    """If `scored`, a line for the result and for each alternative, which starts with its score."""
    if not scored:
        return result.text + "\n"
    return "".join(f"{own.score}\t{own.text}\n" for own in (result, *result.alternatives))


def to_json(result: Result, file: str) -> str:
    # Words and utterances become fields one at a time, as hours of speech hold tens of thousands.
    fields = {"file": file, **_fields(result), "utterances": result.utterances}
    return json.dumps(fields, ensure_ascii=False, default=_part_fields) + "\n"


def _fields(result: Result) -> dict[str, object]:
    fields = {
        "text": result.text,
        "confidence": round(result.confidence, 4),
        "words": result.words,
        "slots": result.slots,
        **_meaning(result),
        "score": result.score,
        "rejected": result.rejected,
    }
    if result.mismatches:
        fields["mismatches"] = [{"kind": m.kind, **asdict(m)} for m in result.mismatches]
    if result.alternatives:
        fields["alternatives"] = list(map(_fields, result.alternatives))
    return fields | {"best": _fields(result.best)} if result.best else fields


def _meaning(result: Result) -> dict[str, object]:
    entities = [
        asdict(entity) | {"confidence": round(entity.confidence, 4)} for entity in result.entities
    ]
    wake = {"wake": result.wake} if result.wake else {}
    return {"intent": result.intent, "entities": entities, **wake}


def _part_fields(part: Word | Result) -> dict[str, object]:
    return _word_fields(part) if isinstance(part, Word) else _utterance_fields(part)


def _utterance_fields(utterance: Result) -> dict[str, object]:
    """Without its words, which the whole result lists."""
    heard, doubtful = utterance.best or utterance, utterance.doubtful
    fields: dict[str, object] = {
        "text": utterance.text,
        "start": round(heard.words[0].start, 3) if heard.words else None,
        "end": round(heard.words[-1].end, 3) if heard.words else None,
        "confidence": round(utterance.confidence, 4),
        "slots": utterance.slots,
        **_meaning(utterance),
        "rejected": utterance.rejected,
        "doubtful": doubtful,
        "doubtful_slot": utterance.doubtful_slot,
    }
    if utterance.alternatives:
        fields["alternatives"] = [
            {"text": other.text, "slots": other.slots, "loss": other.score - utterance.score}
            for other in utterance.alternatives
        ]
    return (
        fields | {"best": {"text": heard.text, "slots": heard.slots}} if utterance.best else fields
    )


def _word_fields(word: Word) -> dict[str, object]:
    def span(text: str, start: float, end: float) -> dict[str, object]:
        return {"text": text, "start": round(start, 3), "end": round(end, 3)}

    fields = span(word.text, word.start, word.end) | {"confidence": round(word.confidence, 4)}
    phones = [span(phone.text, phone.start, phone.end) for phone in word.phones]
    return fields | {"phones": phones} if phones else fields


class Format(NamedTuple):
    suffix: str
    appendable: bool
    """Whether the output for several results can follow each other in one file."""
    render: Callable[[Result, Origin], str]


FORMATS = {
    "text": Format(".txt", True, lambda result, origin: to_text(result, origin.alternatives > 0)),
    "json": Format(".json", True, lambda result, origin: to_json(result, origin.file)),
    "srt": Format(".srt", False, lambda result, origin: to_srt(result, origin.seconds)),
    "vtt": Format(".vtt", False, lambda result, origin: to_vtt(result, origin.seconds)),
    "ctm": Format(
        ".ctm",
        True,
        lambda result, origin: to_ctm(
            result, origin.label or PurePath(origin.file).stem, origin.channel, origin.english
        ),
    ),
    "slf": Format(
        ".slf",
        False,
        lambda result, origin: to_slf(result, origin.label or PurePath(origin.file).stem),
    ),
    "textgrid": Format(
        ".TextGrid", False, lambda result, origin: to_textgrid(result, origin.seconds)
    ),
}
