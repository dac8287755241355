"""Builds replay.c round an export, runs it, and reads what it reports."""

import json
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from targets import HERE, Target

from fixvox.audio import Samples
from fixvox.core.native import lib
from fixvox.results import Entity, Result, Word, merge_results

_LONGEST_RUN_SECONDS = 3600


@dataclass
class Replay:
    results: list[list[Result]] = field(default_factory=list)
    """For each recording, what a stream's `feed` returns and then what its `finish` does."""
    figures: dict[str, int] = field(default_factory=dict)

    def instructions(self, figure: str) -> float:
        return self.figures[figure] * 1e6 / self.figures["calibration"]


def build(target: Target, export: Path, core: Path) -> Path:
    """`core` is an object file, which may come from another export."""
    sources = (HERE / "replay.c", export / "fixvox_model.c")
    return target.link(export / "replay", f"-I{export}", *sources, core)


def replay(
    target: Target,
    program: Path,
    recordings: Iterable[Samples],
    frame_seconds: float,
    threshold: float | None = None,
    narrowband: bool = False,
    turn_frames: int = 0,
) -> Replay:
    """With `turn_frames`, the image's tasks take turns of that length."""
    folder = program.parent
    least = 0xFFFFFFFF if threshold is None else round(threshold * lib.FV_CERTAIN)
    with (folder / "recordings").open("wb") as file:
        for samples in recordings:
            file.write(struct.pack("<4I", len(samples), least, narrowband, turn_frames))
            file.write(samples.tobytes())
    with (folder / "recordings").open("rb") as source, (folder / "results").open("wb") as sink:
        subprocess.run(
            [*target.emulator, program],
            stdin=source,
            stdout=sink,
            cwd=folder,
            check=True,
            timeout=_LONGEST_RUN_SECONDS,
        )
    return _parse((folder / "results").read_text("utf-8"), frame_seconds)


def _parse(output: str, frame_seconds: float) -> Replay:
    found, finished_at, slot = Replay(), 0, ""
    results, words = list[Result](), list[Word]()
    said, filled = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    entities, meaning, first = list[Entity](), {}, 0
    for line in output.split("\n")[:-1]:
        head, _, text = line.partition("\t")
        kind, *digits = head.split()
        numbers = [int.from_bytes(bytes.fromhex(number), signed=True) for number in digits]
        start, end = (round(frame * frame_seconds, 6) for frame in [*numbers, 0, 0][:2])
        if kind == "word":
            words.append(Word(text, start, end, numbers[2] / lib.FV_CERTAIN))
        elif kind == "fills":
            filled[text].append(words[-1].text)
        elif kind in ("slot", "name"):
            slot = text
        elif kind == "entity":
            own = " ".join(word.text for word in words[first + numbers[3] :][: numbers[4]])
            value = _value(own, text, *numbers[5:])
            entities.append(Entity(slot, own, value, start, end, numbers[2] / lib.FV_CERTAIN))
        elif kind == "intent":
            meaning["intent"] = text
        elif kind == "wake":
            meaning["wake"] = Word(text, start, end, numbers[2] / lib.FV_CERTAIN)
        elif kind == "value":
            said[slot].append(text)
        elif kind == "result":
            score, confidence, rejected, continues = numbers
            first = len(words) * continues
            if not continues:
                slots = {name: " ".join(texts) for name, texts in said.items()}
                result = Result(words, confidence / lib.FV_CERTAIN, score, slots)
                if words or rejected:
                    result = replace(result, entities=entities, **meaning)
                if rejected:  # fv_slot_text hides the nearest match's slots
                    nearest = {name: " ".join(texts) for name, texts in filled.items()}
                    best = replace(result, slots=nearest)
                    result = replace(result, words=[], intent=None, entities=[], best=best)
                results.append(result)
                words, entities, meaning = [], [], {}
                said.clear()
                filled.clear()
        elif kind == "finish":
            finished_at = len(results)
        elif kind == "end":
            found.results.append(_as_a_stream_returns(results, finished_at))
            results = []
        else:
            found.figures[kind] = numbers[0]
    return found


def _value(said: str, text: str, kind: int, number: int, decimals: int) -> object:
    if kind == lib.FV_VALUE_JSON:
        return json.loads(text)
    exact = number / 10**decimals if decimals else number
    return {lib.FV_VALUE_WORDS: said, lib.FV_VALUE_NUMBER: exact, lib.FV_VALUE_TEXT: text}.get(kind)


def _as_a_stream_returns(results: list[Result], finished_at: int) -> list[Result]:
    fed, late = (
        [result for result in part if result.words or result.rejected]
        for part in (results[:finished_at], results[finished_at:-1])
    )
    return [*fed, merge_results([*late, results[-1]]) if late else results[-1]]
