"""`bits`: what the eleven stages and the network store, use and keep, on any amount of audio."""

import json
import math
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fixvox.audio import AUDIO_SUFFIXES, AudioSource, header_seconds, holds_cepstra, read_blocks
from fixvox.base.files import check_replaceable, marked, write_atomically
from fixvox.compiler.frontend.design import dct_matrix
from fixvox.compiler.scorer.mixtures import normalized_limit
from fixvox.core.native import lib
from fixvox.errors import FixvoxError
from fixvox.evaluation import check_labels, seconds_of
from fixvox.formats.lists import Item, read_list
from fixvox.formats.text import read_text
from fixvox.lab.measuring import estimators
from fixvox.lab.measuring import page as bits_report
from fixvox.lab.measuring.findings import Findings
from fixvox.lab.measuring.outcome import Outcome
from fixvox.lab.measuring.tally import Figures, Tally
from fixvox.lab.report import page_titled, write_page
from fixvox.lab.stages.formats import formats
from fixvox.lab.tracing.blame import Blame
from fixvox.lab.tracing.tracer import Block, Tracer
from fixvox.lab.tracing.traces import ACTIVATIONS, COSTS, ENHANCED, NETWORK_ROWS
from fixvox.plan import COST_UNIT, STAGES

FORMAT = 2
_MOST_FILE_BYTES = 1 << 20
_OPTIONAL = ("network", "decision", "formats", "cost", "errors")
_SUBSETS = {"euclid": "best", "mahalanobis": "best", "density": "best", "lm": "used"}
_TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".tab", ".lst", ".list")


class Bits(Findings):
    """What `bits` found, ready to print or save."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Bits":
        """From the bits.json of this or any earlier release."""
        text = read_text(Path(path), _MOST_FILE_BYTES)
        try:
            fields = json.loads(text)
            if (version := fields.pop("format")) not in range(1, FORMAT + 1):
                raise FixvoxError(f"{path}: format {version!r:.20} is not known to this fixvox")
            found = cls(**{key: fields[key] for key in fields if key in cls.__dataclass_fields__})
            json.dumps(fields, allow_nan=False)
            bits_report.sections(found)  # these two read all that can be shown
            bits_report.as_text(found)
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ):
            raise FixvoxError(f"{path}: is not a whole bits.json") from None
        return found

    def __str__(self) -> str:
        return bits_report.as_text(self)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes bits.json and report.html."""
        check_folder(Path(folder), overwrite)
        fields = {
            key: value for key, value in asdict(self).items() if value or key not in _OPTIONAL
        }
        version = FORMAT if self.decision else 1  # whose local figures include the tables' error
        text = json.dumps({"format": version, **fields}, indent=2, allow_nan=False)
        with write_atomically(Path(folder, "bits.json")) as file:
            file.write(text.encode() + b"\n")
        write_page(Path(folder, "report.html"), bits_report.TITLE, bits_report.sections(self))


def check_folder(folder: Path, overwrite: bool) -> None:
    """Only an earlier measurement is replaced."""
    record = marked(rb'{\s+"format": \d+,\s+"task": "\w+",\s+"live": \w+,\s+"seed"')
    check_replaceable(folder / "bits.json", overwrite, record)
    check_replaceable(folder / "report.html", overwrite, page_titled(bits_report.TITLE))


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
    sources = [each.audio if isinstance(each, Item) else each for each in recordings]
    for source in sources:
        check_opens(source, sample_rate, channel)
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


def _blame(errors: list[Figures]) -> list[str]:
    if not errors:
        return []
    worst = max(errors, key=lambda source: source["share"])
    return [
        f"The largest part of the error in the Gaussians' scores, {100 * worst['share']:.0f} %, "
        f"comes from {bits_report.source_title(worst['name'])}."
    ]


def recordings_of(audio: Any) -> list[AudioSource | Item]:
    """With lists and folders opened."""
    several = isinstance(audio, list | tuple | Iterator) and not hasattr(audio, "read")
    found: list[AudioSource | Item] = []
    for source in audio if several else [audio]:
        found += read_list(source) if _is_list(source) else [source]
    if not found:
        raise FixvoxError("no recordings were given")
    return found


def check_opens(source: AudioSource, sample_rate: int | None, channel: int | None) -> None:
    """A bad file is better found before the work than at its turn. A pipe opens only once."""
    if not isinstance(source, str | os.PathLike):
        return
    if holds_cepstra(source):
        raise FixvoxError(f"{source}: holds cepstra; the stages before them need audio")
    if os.access(source, os.F_OK) and not Path(source).is_file():
        return
    with warnings.catch_warnings(action="ignore"):  # they come again at its turn
        read_blocks(source, None, sample_rate=sample_rate, channel=channel)


def _is_list(source: object) -> bool:
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() in AUDIO_SUFFIXES:
        return False
    return Path(source).suffix.lower() in _TABLE_SUFFIXES or os.path.isdir(source)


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
        if scores := block.stages.get(COSTS if self._tracer.has_network else "acoustic"):
            cross_entropy, divergence = estimators.divergences(scores.reference, scores.values)
            self._sums.update(frames=len(divergence))
            self._cross_entropy += cross_entropy.sum()
            self._divergence += divergence.sum()
            self._local_divergence += estimators.divergences(scores.local, scores.values)[1].sum()

    def figures(self) -> list[Figures]:
        plan, stages = self._tracer.recognizer.plan.as_dict(), {}
        for name in STAGES:
            stages[name], unit = self._row(name, plan[name]), self._bounds[name][1]
            if subset := _SUBSETS.get(name):
                stored = plan["path" if name == "lm" else name]  # the search holds path costs
                stages[name][subset] = self._stages[f"{name}.{subset}"].figures(stored, unit)
        frames, held = self._sums["frames"], self._sums["held"]
        stages["acoustic"]["cross_entropy_bits"] = float(self._cross_entropy / frames)
        stages["acoustic"]["kl_bits"] = float(self._divergence / frames)
        local = stages["acoustic"]["local"] or {}  # a shut gate leaves the stage no values
        stages["acoustic"]["local"] = local | {"kl_bits": float(self._local_divergence / frames)}
        stages["path"]["shared_hypotheses"] = self._sums["shared"] / held if held else None
        return list(stages.values())

    def network_figures(self) -> list[Figures]:
        plan = self._tracer.recognizer.plan
        widths = {"weight_bits": plan.network_weight, "activation_bits": plan.network_activation}
        stored = {ACTIVATIONS: plan.network_activation, ENHANCED: 16, COSTS: 16}
        rows = NETWORK_ROWS if self._tracer.has_network else ()
        return [self._row(name, stored[name]) | widths for name in rows]

    def _row(self, name: str, stored_bits: int) -> Figures:
        tally, (bound, unit, unit_name) = self._stages[name], self._bounds[name]
        figures = {"name": name, **tally.figures(stored_bits, unit)}
        return figures | {"bound_bits": bound, "span_unit": unit_name} | tally.figures_over_time()


def _bounds(tracer: Tracer) -> dict[str, tuple[float, float | None, str]]:
    """The bits that the data-path plan allows each stage's range, the unit that it counts them in
    (None for the stage's step), and that unit's name."""
    settings, sample_bits = tracer.model.settings, 16
    fft_bits = math.log2(settings.fft_size) + sample_bits
    log_range = 2 * fft_bits * math.log(2)  # of the power, in nats
    cepstrum_range = np.abs(dct_matrix(settings)).sum(axis=1).max() * log_range
    costs = COST_UNIT, f"{COST_UNIT} nat"
    return {
        "audio": (sample_bits, 1, "sample step"),
        "fft": (fft_bits, 1, "sample step"),
        **dict.fromkeys(
            ("logspec", ENHANCED), (math.log2(fft_bits) + 1, math.log(2), "octave of power")
        ),
        ACTIVATIONS: (lib.FV_MAX_ACTIVATION.bit_length(), None, "stage's step"),
        "mfcc": (math.log2(cepstrum_range), 1, "model's unit"),
        **dict.fromkeys(("euclid", "mahalanobis", "density"), (8, None, "stage's step")),
        "normalized": (math.log2(normalized_limit(tracer.model) / COST_UNIT + 1), *costs),
        **dict.fromkeys(("acoustic", COSTS, "lm", "path"), (16, *costs)),
    }
