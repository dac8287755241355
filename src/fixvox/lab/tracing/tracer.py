"""Runs audio through the integer core and the reference together, and hands out every stage."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fixvox import reference
from fixvox.audio import AudioSource, ChunkConverter, Samples, cut_at_pauses, read_blocks, unpadded
from fixvox.compiler.build import compile_acoustics
from fixvox.core.stages import Stages
from fixvox.errors import FixvoxError
from fixvox.lab import tuning
from fixvox.lab.report.formats import path_unit
from fixvox.lab.tracing.frontend import FrontendTracer
from fixvox.lab.tracing.language import language_trace
from fixvox.lab.tracing.scorer import ScorerTracer
from fixvox.lab.tracing.search import SearchTracer
from fixvox.lab.tracing.traces import NETWORK_ROWS, Block, StageTrace, Trace, joined
from fixvox.plan import STAGES
from fixvox.recipe import Recipe
from fixvox.recognizer import Recognizer
from fixvox.reference.decoder import FloatDecoder
from fixvox.results import Result
from fixvox.tuning import NARROWBAND_BELOW_HZ

MOST_FRAMES = 6000  # of one trace: with the default model, dictation takes 170 kB a frame


class Piece(NamedTuple):
    """A recording, or the part of a long one that is decoded alone."""

    samples: Samples
    first: int  # frame
    narrowband: bool


def check_seed(seed: object) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise FixvoxError(f"the seed must be a whole number from 0 up, not {seed!r}")


def one_task(settings: dict[str, Any]) -> tuple[Recognizer, Recipe]:
    recognizer = Recognizer(**settings)
    if len(recognizer.tasks) > 1:
        raise FixvoxError("the laboratory takes one task at a time; give it without tasks=")
    if not recognizer.recipe:
        raise FixvoxError(
            f"{recognizer.image.name}: a compiled image has no float64 parameters; "
            "give the model's folder and the plan"
        )
    return recognizer, recognizer.recipe


def blocks_at(
    rate: int, source: AudioSource, sample_rate: int | None, channel: int | None, live: bool
) -> tuple[Iterator[Samples], int]:
    """Resampled as a file or as a stream would be, and the rate that they had."""
    audio = read_blocks(source, None if live else rate, sample_rate=sample_rate, channel=channel)

    def streamed() -> Iterator[Samples]:
        converter = ChunkConverter(rate, audio.rate)
        yield from map(converter.convert, audio)
        yield converter.flush()

    return streamed() if live else iter(audio), audio.source_rate


class Tracer:
    """`settings` are Recognizer's. One object serves one thread."""

    def __init__(self, settings: dict[str, Any], live: bool, seed: int) -> None:
        check_seed(seed)
        self.live, self.seed = live, seed
        recognizer, recipe = one_task(settings)
        self.recognizer, plan, image = recognizer, recognizer.plan, recognizer.image
        twin = reference.Recognizer(model=recipe, plan=plan)
        sources = self.sources = twin.sources
        model = self.model = sources.model
        self.unit = path_unit(recognizer.task, plan, recognizer.info()["words"])
        exact = FloatDecoder(twin.image, sources, twin.plan)
        senones = exact.senones
        scorer = compile_acoustics(sources, plan, senones, self.unit).scorer
        listener = exact.listener
        self.has_network, self._delay = bool(listener.network), listener.delay
        columns = np.r_[scorer.columns[senones], scorer.any_column, scorer.quiet_column]
        frame_seconds = model.settings.frame_shift / model.settings.sample_rate
        self._frontend = FrontendTracer(image, listener, scorer.feature_steps)
        self._scorer = ScorerTracer(scorer, listener, columns, self.unit, seed)
        self._search = SearchTracer(
            image, twin.image, self.unit, columns, recognizer.description.phones, frame_seconds
        )
        self._frames_at_once = listener.step * min(
            max(tuning.TRACE_SCORES_AT_ONCE // len(columns), 1), tuning.TRACE_FRAMES_AT_ONCE
        )
        self.language = language_trace(image, twin.image, self.unit, plan.lm, seed)

    def pieces(
        self, source: AudioSource, sample_rate: int | None, channel: int | None
    ) -> Iterator[Piece]:
        rate, shift = self.model.settings.sample_rate, self.model.settings.frame_shift
        audio, source_rate = blocks_at(rate, source, sample_rate, channel, self.live)
        pieces = cut_at_pauses(audio, rate, shift, Stages(self.recognizer.image).presence)
        for piece in pieces:
            start, samples = piece if self.live else unpadded(*piece, shift)
            yield Piece(np.asarray(samples), start // shift, source_rate < NARROWBAND_BELOW_HZ)

    def blocks(self, piece: Piece, number: int = 0) -> Iterator[Block]:
        """`number` gives each recording of a list its own sample."""
        random = np.random.default_rng([self.seed, number, piece.first])
        names = int(random.integers(1 << 63))
        self._search.begin(piece.first, self.recognizer.threshold, self.live, names)
        if not len(piece.samples):
            return
        block, whole = self._frontend.run(piece.samples, piece.first, piece.narrowband, self.live)
        yield block
        early = len(whole.scores) - self._delay
        for at in range(0, len(whole.scores), self._frames_at_once):
            heard = whole.rows(slice(at, at + self._frames_at_once))
            block, exact_scores = self._scorer.run(heard, piece.first + at, random)
            yield block
            yield self._search.run(heard, exact_scores, early - at)

    def exact_result(self) -> Result:
        """The reference's, after all of a piece's blocks."""
        return self._search.finish()


def trace(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    frames: range | None = None,
    channel: int | None = None,
    live: bool = False,
    seed: int = 0,
    **settings: Any,
) -> Trace:
    """Every stage's values for a recording, or for a range of its frames, from the C core and
    from the reference. `settings` are Recognizer's. docs/guide/bits.md describes the arrays."""
    if frames is not None and not (isinstance(frames, range) and frames and frames.step > 0):
        raise FixvoxError(f"frames= takes a rising range, such as range(100, 200), not {frames!r}")
    wanted, tracer = frames or range(1 << 62), Tracer(settings, live, seed)
    parts: dict[str, list[StageTrace]] = {"lm": [tracer.language]}
    shift, count = tracer.model.settings.frame_shift, 0
    for piece in tracer.pieces(source, sample_rate, channel):
        if piece.first > wanted[-1]:
            break
        own = np.arange(piece.first, piece.first + -(-len(piece.samples) // shift))
        if not (fresh := np.count_nonzero(_within(own, wanted))):
            continue
        if (count := count + int(fresh)) > MOST_FRAMES:
            raise FixvoxError(f"a trace holds at most {MOST_FRAMES} frames; choose with frames=")
        for block in tracer.blocks(piece):
            for name, stage in block.stages.items():
                parts.setdefault(name, []).append(stage.rows(_within(stage.index["frame"], wanted)))
    if not count:
        raise FixvoxError(f"the audio has no frames{f' in {frames}' if frames else ''}")
    follows = {name: NETWORK_ROWS.get(name, name.split(".")[0]) for name in parts}
    names = sorted(parts, key=lambda name: (STAGES.index(follows[name]), name))
    return {name: joined(parts.pop(name)) for name in names}


def _within(numbers: Any, frames: range) -> Any:
    inside = (numbers >= frames.start) & (numbers < frames.stop)
    return inside & ((numbers - frames.start) % frames.step == 0)
