"""A measured point beside the float64 reference."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from fixvox.evaluation import Figure, Run, labelled_by, score
from fixvox.formats.lists import Item
from fixvox.lab.cost import Cost, price
from fixvox.lab.report.decision import FALSE_ACCEPTS, Loss
from fixvox.lab.sweep.jobs import Measurement
from fixvox.lab.sweep.points import FLOAT64, Point
from fixvox.plan import Plan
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


@dataclass(frozen=True)
class Row:
    point: Point
    part: str  # of the list: "all", "search" or "held-out"
    figures: dict[str, Estimate]  # the task's main one first
    words_changed: float | None  # edits from the reference's words, in per cent of them
    words_moved: float | None  # per cent of the reference's words with other text or times
    files_changed: int
    image_bytes: int | None
    arena_bytes: int | None
    cpu_seconds: float
    first_parting: Parting | None
    counts: dict[str, Figure] = field(repr=False, compare=False)  # `figures`, by recording
    losses: list[Loss] = field(repr=False, compare=False)  # the main figure's, then false accepts'
    work: dict[str, int] = field(repr=False)
    audio_seconds: float

    @property
    def plan(self) -> Plan:
        return self.point.plan

    @cached_property
    def cost(self) -> Cost | None:
        """For a second of audio. The references have none."""
        return price(self.work, self.plan, self.audio_seconds) if self.image_bytes else None

    @property
    def bit_operations(self) -> int | None:
        return self.cost.bit_operations if self.cost else None


class Judge:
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
        self._baseline = self._figures(reference)

    def _figures(self, measurement: Measurement) -> dict[str, Figure]:
        """Always with a "wer", if there are words to count: failing labels, the reference's."""
        figures = score(self._task, self._items, self._run(measurement), self._keywords)
        if accepted := figures.get("accepted"):
            right = next(iter(figures.values()))
            figures["misheard"] = replace(accepted.minus(right), name="misheard", is_change=False)
        return figures if "wer" in figures else figures | self._changes(measurement)

    def row(self, point: Point, part: str, measurement: Measurement) -> Row:
        figures = self._figures(measurement)
        changes = self._changes(measurement)
        pairs = zip(self._items, self._reference, measurement.results, strict=True)
        changed = [(i, a, b) for i, a, b in pairs if _texts(a.words) != _texts(b.words)]
        is_baseline = point.arithmetic == FLOAT64
        return Row(
            point,
            part,
            {name: _estimate(f, self._baseline[name], is_baseline) for name, f in figures.items()},
            changes["wer"].value if changes else None,
            _share_moved(self._reference, measurement.results),
            len(changed),
            measurement.image_bytes,
            measurement.arena_bytes,
            measurement.cpu_seconds,
            _parting(*changed[0]) if changed else None,
            figures,
            [  # accepting more is no way to find more
                Loss(figure.minus(self._baseline[name]))
                for n, (name, figure) in enumerate(figures.items())
                if n == 0 or name in FALSE_ACCEPTS
            ],
            measurement.work,
            sum(self._seconds),
        )

    def _changes(self, measurement: Measurement) -> dict[str, Figure]:
        figures = score("dictation", self._stand_ins, self._run(measurement))
        return {"wer": figures["wer"]} if "wer" in figures else {}

    def _run(self, measurement: Measurement) -> Run:
        return Run(measurement.results, self._seconds, measurement.cpu_seconds, 0)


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
