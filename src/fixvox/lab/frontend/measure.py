"""`bits` for a front end of one's own: what its stages store, use and keep."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from fixvox.audio import AudioSource, read_blocks
from fixvox.compiler.frontend.design import dct_matrix
from fixvox.errors import FixvoxError
from fixvox.formats.lists import Item
from fixvox.frontend import Frontend, FrontendSource
from fixvox.frontend.extractor import Extractor
from fixvox.frontend.keys import LOG_NAMES, WIDTHS
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.blame import Clamps, blame
from fixvox.lab.frontend.judging import Callback, Distance
from fixvox.lab.frontend.tracing import trace
from fixvox.lab.measuring.measure import Bits, check_opens, recordings_of
from fixvox.lab.measuring.outcome import accuracy_of
from fixvox.lab.measuring.tally import Figures, Tally
from fixvox.lab.report.decision import USUAL_LIMIT, Loss
from fixvox.lab.stages.formats import frontend_formats


def bits(
    frontend: FrontendSource,
    audio: AudioSource | Iterable[AudioSource | Item],
    sample_rate: int | None = None,
    *,
    logmel: bool = False,
    figure: Callback | None = None,
    channel: int | None = None,
    seed: int = 0,
    progress: Callable[[float], object] = lambda seconds: None,
) -> Bits:
    """As `fixvox.lab.bits`, up to the MFCCs or the log-mel spectrum.

    `figure` is as for `sweep`. Recordings at other rates are resampled to the first one's.
    """
    front, recordings = Frontend(frontend), recordings_of(audio)
    judging.check_callback(figure)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise FixvoxError(f"the seed must be a whole number from 0 up, not {seed!r}")
    sources = [each.audio if isinstance(each, Item) else each for each in recordings]
    for source in sources:
        check_opens(source, sample_rate, channel)
    names = WIDTHS[: len(WIDTHS) - logmel]
    tallies = {name: Tally(name in ("logspec", "mfcc"), seed) for name in names}
    clamps = {name: Clamps() for name in names[2:]}
    distances, scores, seconds = [], [], 0.0
    for recording, source in zip(recordings, sources, strict=True):
        heard = read_blocks(source, front.sample_rate, sample_rate=sample_rate, channel=channel)
        front = front if front.sample_rate else front.replace(sample_rate=heard.rate)
        extractor = judging.extractor_of(front, logmel, heard.rate)
        samples, distance = judging.as_recorded(heard), Distance()
        for piece in judging.pieces(extractor, samples):
            stages, series = trace(extractor, piece)
            for name, tally in tallies.items():
                tally.add(stages[name])
                tally.follow(series[name])
            for name, each in clamps.items():
                each.add(stages[name])
            distance = distance.plus(stages[names[-1]].values, stages[names[-1]].reference)
            progress(seconds := seconds + len(piece) / heard.rate)
        distances.append(distance)
        if figure:
            both = extractor.whole([samples]).to_float(), judging.exact_features(extractor, samples)
            scores.append([judging.score(figure, each, _item(recording)) for each in both])
    error = judging.error_figure(distances)
    own = [judging.own_figure(column) for column in zip(*scores, strict=True)]
    loss = judging.loss_of(*own) if own else judging.loss_of(error, None)
    rows = [_row(name, tally, extractor) for name, tally in tallies.items()]
    return Bits(
        task="logmel" if logmel else "mfcc",
        live=False,
        seed=int(seed),
        plan={"preset": front.preset} | front.as_dict(),
        files=len(recordings),
        audio_seconds=seconds,
        stages=rows,
        accuracy=[accuracy_of(*own)] if own else [],
        decision=[*_decision(front, logmel, loss), *blame(rows, clamps)],
        formats=frontend_formats(extractor.image, LOG_NAMES[front.log]),
        cost=judging.cost_of(extractor).stages,
    )


def _item(recording: Any) -> Item | None:
    if isinstance(recording, str | Path):
        return Item(Path(recording))
    return recording if isinstance(recording, Item) else None


def _row(name: str, tally: Tally, extractor: Extractor) -> Figures:
    """With the bits that its range could need, and the unit that they count."""
    settings = extractor.settings
    fft_bits, octave = math.log2(settings.fft_size) + 16, math.log(2) * settings.log_unit
    cepstrum_range = np.abs(dct_matrix(settings)).sum(axis=1).max() * 2 * fft_bits * octave
    bound, unit, unit_name = {
        "audio": (16, 1, "sample step"),
        "fft": (fft_bits, 1, "sample step"),
        "logspec": (math.log2(fft_bits) + 1, octave, "octave of power"),
        "mfcc": (math.log2(cepstrum_range), 1, "output's unit"),
    }[name]
    figures = {"name": name, **tally.figures(getattr(extractor.widths, name), unit)}
    return figures | {"bound_bits": bound, "span_unit": unit_name} | tally.figures_over_time()


def _decision(front: Frontend, logmel: bool, loss: Loss) -> list[str]:
    own, widest = (
        judging.extractor_of(each, logmel, front.sample_rate)
        for each in (front, judging.at_full_width(front))
    )
    saving = judging.outlay_of(own).beside(judging.outlay_of(widest), "at full width")
    return [
        loss.headline(f"this front end ({front})", USUAL_LIMIT),
        judging.cost_of(own).in_brief() if own is widest else saving,
        *judging.risk_lines(loss, USUAL_LIMIT),
    ]
