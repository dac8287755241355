"""Judges a point's words by the labels, and beside the float64 reference's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fixvox.evaluation import Figure, Run, labelled_by, score
from fixvox.formats.lists import Item
from fixvox.lab.report.decision import FALSE_ACCEPTS, Loss
from fixvox.lab.sweep.points import FLOAT64, INTEGER, Point
from fixvox.lab.sweep.recognizer.keys import total_bits
from fixvox.lab.sweep.rows import Measurement, Row
from fixvox.results import Result, Word

_WORDS_OF_CONTEXT = 3


class Estimate(NamedTuple):
    """A figure, its change from float64, and the paired 95 % interval of that change."""

    value: float
    delta: float
    low: float
    high: float


class Parting(NamedTuple):
    """Where a transcript first differs from the reference's."""

    file: str
    seconds: float
    shared: str
    reference: str
    heard: str


@dataclass(frozen=True, kw_only=True)
class RecognizerRow(Row):
    figures: dict[str, Estimate]  # the task's main one first
    words_changed: float | None  # edits from the reference's words, in per cent of them
    words_moved: float | None  # per cent of the reference's words with other text or times
    files_changed: int
    first_parting: Parting | None


class WordJudge:
    """Scores measurements of some recordings. Without labels, the reference's words stand in."""

    def __init__(
        self,
        task: str,
        keywords: Sequence[str],
        recordings: Sequence[tuple[Item, float]],
        reference: Measurement,
    ) -> None:
        items, self._seconds = [item for item, _ in recordings], [s for _, s in recordings]
        self._task, self._keywords, self._reference = task, keywords, reference.results
        self._stand_ins = labelled_by(items, reference.results)
        self._items = items if items[0].labelled else self._stand_ins
        self._baseline, _ = self._figures(reference)

    def __call__(self, point: Point, part: str, measurement: Measurement) -> RecognizerRow:
        figures, edits = self._figures(measurement)
        pairs = zip(self._items, self._reference, measurement.results, strict=True)
        changed = [(i, a, b) for i, a, b in pairs if _texts(a.words) != _texts(b.words)]
        is_baseline = point.arithmetic == FLOAT64
        return RecognizerRow(
            point=point,
            part=part,
            counts=figures,
            losses=[  # accepting more is no way to find more
                Loss(figure.minus(self._baseline[name]))
                for n, (name, figure) in enumerate(figures.items())
                if n == 0 or name in FALSE_ACCEPTS
            ],
            bits=total_bits(point.plan) if point.arithmetic == INTEGER else None,
            image_bytes=measurement.image_bytes,
            arena_bytes=measurement.arena_bytes,
            cpu_seconds=measurement.cpu_seconds,
            work=measurement.work,
            audio_seconds=sum(self._seconds),
            figures={n: _estimate(f, self._baseline[n], is_baseline) for n, f in figures.items()},
            words_changed=edits.value if edits else None,
            words_moved=_share_moved(self._reference, measurement.results),
            files_changed=len(changed),
            first_parting=_parting(*changed[0]) if changed else None,
        )

    def _figures(self, measurement: Measurement) -> tuple[dict[str, Figure], Figure | None]:
        """And the edits from the reference's words, which are the "wer" if the labels give none."""
        run = Run(measurement.results, self._seconds)
        figures = score(self._task, self._items, run, self._keywords)
        if accepted := figures.get("accepted"):
            right = next(iter(figures.values()))
            figures["misheard"] = replace(accepted.minus(right), name="misheard", is_change=False)
        if edits := score("dictation", self._stand_ins, run).get("wer"):
            figures.setdefault("wer", edits)
        return figures, edits


def _estimate(figure: Figure, baseline: Figure, is_baseline: bool) -> Estimate:
    change = figure.minus(baseline)
    low, high = (0.0, 0.0) if is_baseline else change.interval()
    return Estimate(figure.value, change.value, low, high)


def _share_moved(reference: Sequence[Result], heard: Sequence[Result]) -> float | None:
    before, after = (
        {(n, w.text, w.start, w.end) for n, result in enumerate(results) for w in result.words}
        for results in (reference, heard)
    )
    return 100 * len(before - after) / len(before) if before else None


def _texts(words: Sequence[Word]) -> list[str]:
    return [word.text for word in words]


def _parting(item: Item, reference: Result, heard: Result) -> Parting:
    pairs = zip(reference.words, heard.words, strict=False)
    shortest = min(len(reference.words), len(heard.words))
    at = next((n for n, (a, b) in enumerate(pairs) if a.text != b.text), shortest)
    after = [result.words[at : at + _WORDS_OF_CONTEXT] for result in (reference, heard)]
    before = reference.words[max(at - _WORDS_OF_CONTEXT, 0) : at]
    start = min(words[0].start for words in after if words)
    return Parting(item.audio.name, start, *(" ".join(_texts(w)) for w in (before, *after)))
