"""What whole decoders make of the recordings, what that costs, and the decision that follows."""

import os
from collections.abc import Sequence
from pathlib import Path

from fixvox.evaluation import Figure, Run, labelled_by, score
from fixvox.formats.lists import Item
from fixvox.lab.cost import Cost, MeteredDecoder, Work, counted, price, work_of
from fixvox.lab.measuring.tally import Entry
from fixvox.lab.report.decision import USUAL_LIMIT, Loss, Outlay
from fixvox.lab.tracing.tracer import Piece, Tracer
from fixvox.plan import Plan, PlanSource
from fixvox.recognizer import Recognizer
from fixvox.reference.recognizer import ARITHMETIC_KEYS
from fixvox.results import Result, merge_results


class _Transcript:
    """Of each recording, in pieces."""

    def __init__(self) -> None:
        self._pieces: dict[int, list[Result]] = {}

    def add(self, number: int, result: Result) -> None:
        self._pieces.setdefault(number, []).append(result)

    def results(self) -> list[Result]:
        return list(map(merge_results, self._pieces.values()))


class _Decoding(_Transcript):
    """By the integer core, which counts its work."""

    def __init__(self, recognizer: Recognizer, live: bool) -> None:
        super().__init__()
        self.recognizer, self._live, self._work = recognizer, live, Work()
        self._decoder = MeteredDecoder(recognizer.image, recognizer.description.phones)

    def decode(self, number: int, piece: Piece) -> None:
        decoder, before = self._decoder, counted()
        decoder.reset(self.recognizer.threshold, piece.narrowband, piece.first)
        if self._live:
            self.add(number, merge_results([*decoder.feed(piece.samples), decoder.finish()]))
        else:
            self.add(number, decoder.whole(piece.samples))
        self._work += work_of(self.recognizer.image, counted() - before, self._live)

    def cost(self, seconds: float) -> Cost:
        return price(self._work, self.recognizer.plan, seconds)

    def outlay(self, seconds: float) -> Outlay:
        sizes = self.recognizer.image.size, self._decoder.arena_bytes
        return Outlay(self.cost(seconds).bit_operations, *sizes)


class Outcome:
    """Of the plan, of its reference and, beside any other plan, of the default one. `items` holds
    the recordings' labels, or nothing, and `plan` is as the user named it."""

    def __init__(self, tracer: Tracer, items: Sequence[Item], plan: PlanSource) -> None:
        self._name = Path(plan).name if isinstance(plan, str | os.PathLike) else None
        recognizer = self._recognizer = tracer.recognizer
        self._tracer, self._items, self._exact = tracer, items, _Transcript()
        self._own = self._default = _Decoding(recognizer, tracer.live)
        usual, own = Plan().as_dict(), recognizer.plan.as_dict()
        self._changes = {key: value for key, value in own.items() if value != usual[key]}
        if self._changes:
            default = Recognizer(model=recognizer.recipe, threshold=recognizer.threshold)
            self._default = _Decoding(default, tracer.live)

    def add(self, number: int, piece: Piece) -> None:
        """After the blocks of a piece of the recording with this number."""
        for decoding in {self._own, self._default}:
            decoding.decode(number, piece)
        self._exact.add(number, self._tracer.exact_result())

    def cost(self, seconds: float) -> Cost:
        return self._own.cost(seconds)

    def accuracy(self, seconds: list[float]) -> list[Entry]:
        """Nothing, without labels."""
        pairs = self._pairs(self._exact, seconds) if self._items else []
        return [accuracy_of(*pair) for pair in pairs]

    def decision(self, seconds: list[float], heard_seconds: float) -> list[str]:
        baselines = {"float64": self._exact}
        if self._changes.keys() - set(ARITHMETIC_KEYS):
            baselines = {"float64 with the same model, network and beams": self._exact}
            baselines["the default plan"] = self._default
        losses = {}
        for against, baseline in baselines.items():
            own, theirs = self._pairs(baseline, seconds)[0]
            losses[against] = Loss(own.minus(theirs))
        worst = max(losses.values(), key=lambda loss: loss.gravity(USUAL_LIMIT))
        saving = self.cost(heard_seconds).in_brief()
        if self._changes:
            outlay, usual = (each.outlay(heard_seconds) for each in (self._own, self._default))
            saving = outlay.beside(usual, "the default plan")
        unlabelled = "The recordings have no labels, so a loss here is any change of words."
        return [
            self._headline(worst),
            saving,
            *(loss.sentence(against=against) for against, loss in losses.items()),
            worst.sufficiency(USUAL_LIMIT),
            *[unlabelled] * (not self._items),
        ]

    def _headline(self, loss: Loss) -> str:
        keys = " ".join(f"{key}={value}" for key, value in self._changes.items())
        return loss.headline(
            f"the plan {self._name or keys}" if keys else "the default plan", USUAL_LIMIT
        )

    def _pairs(self, baseline: _Transcript, seconds: list[float]) -> list[tuple[Figure, Figure]]:
        """The plan's figures and the baseline's, the main one first. Without labels, the
        baseline's words stand in."""
        recognizer, theirs = self._recognizer, baseline.results()
        items = self._items or labelled_by([Item(Path())] * len(theirs), theirs)
        own, other = (
            score(recognizer.task, items, Run(results, seconds), recognizer.keywords)
            for results in (self._own.results(), theirs)
        )
        return [(own[name], other[name]) for name in own]


def accuracy_of(integer: Figure, exact: Figure) -> Entry:
    """As bits.json holds it."""
    change = integer.minus(exact)
    low, high = change.interval()
    named = {"name": integer.name, "unit": integer.unit, "integer": integer.value}
    deltas = {"delta": change.value, "delta_low": low, "delta_high": high}
    return named | {"float64": exact.value} | deltas
