"""`bits`: what the eleven stages and the network store, use and keep, on any amount of audio."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fixvox.audio import AudioSource, header_seconds
from fixvox.compiler.frontend.design import dct_matrix, in_full
from fixvox.compiler.scorer.mixtures import normalized_limit
from fixvox.core.native import lib
from fixvox.errors import FixvoxError
from fixvox.evaluation import check_labels, seconds_of
from fixvox.formats.lists import Item
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.lab.measuring import estimators
from fixvox.lab.measuring.bits_file import Bits
from fixvox.lab.measuring.outcome import Outcome
from fixvox.lab.measuring.page import source_title
from fixvox.lab.measuring.recordings import recordings_of, sources_of
from fixvox.lab.measuring.tally import Bound, Entry, Tally
from fixvox.lab.report.formats import formats
from fixvox.lab.tracing.blame import Blame
from fixvox.lab.tracing.tracer import Tracer
from fixvox.lab.tracing.traces import ACTIVATIONS, ENHANCED, HYBRID, NETWORK_ROWS, Block
from fixvox.plan import COST_UNIT, STAGES

_SUBSETS = {"euclid": "best", "mahalanobis": "best", "density": "best", "lm": "used"}


def bits(
    audio: AudioSource | Iterable[AudioSource | Item],
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    live: bool = False,
    seed: int = 0,
    progress: Callable[[float], object] = lambda seconds: None,
    **settings: Any,
) -> Bits:
    """Measures every stage on a recording, a list file, a folder, or several of them.

    `settings` are Recognizer's. `progress` is told how many seconds are done.
    """
    recordings = recordings_of(audio)
    sources = sources_of(recordings, sample_rate, channel)
    tracer = Tracer(settings, live, seed)
    labelled = [each for each in recordings if isinstance(each, Item) and each.labelled]
    if scored := len(labelled) == len(recordings):
        check_labels(tracer.recognizer.task, labelled)
    tallies = _Tallies(tracer)
    outcome = Outcome(tracer, labelled if scored else [], settings.get("plan"))
    heard, rate = [0.0] * len(sources), tracer.recognizer.sample_rate
    samples = 0
    for number, source in enumerate(sources):
        for piece in tracer.pieces(source, sample_rate, channel):
            for block in tracer.blocks(piece, number):
                tallies.add(block)
            outcome.add(number, piece)
            samples += len(piece.samples)
            heard[number] += len(piece.samples) / rate
            progress(samples / rate)
    if not samples:
        raise FixvoxError("the audio holds no samples but zeros, so there is nothing to measure")
    recognizer, seconds = tracer.recognizer, samples / rate
    lengths = [_stated_seconds(item, sample_rate) for item in labelled] if scored else heard
    errors = tallies.blame.figures()
    return Bits(
        *(recognizer.task, live, int(seed), recognizer.info()["plan"], len(recordings), seconds),
        *(tallies.figures(), outcome.accuracy(lengths), tallies.network_figures()),
        decision=outcome.decision(lengths, seconds) + _blame(errors),
        formats=formats(tracer.sources, recognizer.plan, tracer.unit),
        cost=outcome.cost(seconds).stages,
        errors=errors,
    )


def _stated_seconds(item: Item, sample_rate: int | None) -> float:
    stated = header_seconds(item.audio, sample_rate)
    return seconds_of(item) if stated is None else stated


def _blame(errors: list[Entry]) -> list[str]:
    if not errors:
        return []
    worst = max(errors, key=lambda source: source["share"])
    return [
        f"The largest part of the error in the Gaussians' scores, {100 * worst['share']:.0f} %, "
        f"comes from {source_title(worst['name'])}."
    ]


class _Tallies:
    def __init__(self, tracer: Tracer) -> None:
        names = [*STAGES, *NETWORK_ROWS, *(f"{name}.{subset}" for name, subset in _SUBSETS.items())]
        self._tracer, self._sums = tracer, Counter[str]()
        self._stages = {
            name: Tally(name in ("logspec", ENHANCED, "mfcc"), tracer.seed) for name in names
        }
        self._bounds, self.blame = _bounds(tracer), Blame()
        self._stages["lm"].add(tracer.language)
        self._cross_entropy = self._divergence = self._local_divergence = 0.0

    def add(self, block: Block) -> None:
        for name, stage in block.stages.items():
            self._stages[name].add(stage)
        for name, series in block.series.items():
            self._stages[name].follow(series)
        self._sums.update(shared=block.shared, held=block.held)
        self.blame.add(block.errors, block.scored)
        if scores := block.stages.get(HYBRID if self._tracer.has_network else "acoustic"):
            cross_entropy, divergence = estimators.divergences(scores.reference, scores.values)
            self._sums.update(frames=len(divergence))
            self._cross_entropy += cross_entropy.sum()
            self._divergence += divergence.sum()
            self._local_divergence += estimators.divergences(scores.local, scores.values)[1].sum()

    def figures(self) -> list[Entry]:
        plan, stages = self._tracer.recognizer.plan.as_dict(), {}
        for name in STAGES:
            bound = self._bounds[name]
            stages[name] = self._stages[name].row(name, plan[name], bound)
            if subset := _SUBSETS.get(name):
                stored = plan["path" if name == "lm" else name]  # the search holds path costs
                stages[name][subset] = self._stages[f"{name}.{subset}"].figures(stored, bound.unit)
        frames, held = self._sums["frames"], self._sums["held"]
        stages["acoustic"]["cross_entropy_bits"] = float(self._cross_entropy / frames)
        stages["acoustic"]["kl_bits"] = float(self._divergence / frames)
        local = stages["acoustic"]["local"] or {}  # a shut gate leaves the stage no values
        stages["acoustic"]["local"] = local | {"kl_bits": float(self._local_divergence / frames)}
        stages["path"]["shared_hypotheses"] = self._sums["shared"] / held if held else None
        return list(stages.values())

    def network_figures(self) -> list[Entry]:
        plan = self._tracer.recognizer.plan
        widths = {"weight_bits": plan.network_weight, "activation_bits": plan.network_activation}
        stored = {ACTIVATIONS: plan.network_activation, ENHANCED: 16, HYBRID: 16}
        rows = NETWORK_ROWS if self._tracer.has_network else ()
        return [self._stages[n].row(n, stored[n], self._bounds[n]) | widths for n in rows]


def _bounds(tracer: Tracer) -> dict[str, Bound]:
    front, costs = frontend_bounds(tracer.model.settings), (COST_UNIT, f"{COST_UNIT} nat")
    return front | {
        ENHANCED: front["logspec"],
        ACTIVATIONS: Bound(lib.FV_MAX_ACTIVATION.bit_length()),
        **dict.fromkeys(("euclid", "mahalanobis", "density"), Bound(8)),
        "normalized": Bound(math.log2(normalized_limit(tracer.model) / COST_UNIT + 1), *costs),
        **dict.fromkeys(("acoustic", HYBRID, "lm", "path"), Bound(16, *costs)),
    }


def frontend_bounds(
    settings: FeatureSettings, cepstrum_unit: str = "model's unit"
) -> dict[str, Bound]:
    fft_bits = math.log2(settings.fft_size) + 16
    octave = math.log(2) * in_full(settings).log_unit
    cepstrum_range = np.abs(dct_matrix(settings)).sum(axis=1).max() * 2 * fft_bits * octave
    return {
        "audio": Bound(16, 1, "sample step"),
        "fft": Bound(fft_bits, 1, "sample step"),
        "logspec": Bound(math.log2(fft_bits) + 1, octave, "octave of power"),
        "mfcc": Bound(math.log2(cepstrum_range), 1, cepstrum_unit),
    }
