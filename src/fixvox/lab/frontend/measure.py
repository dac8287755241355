"""`bits` for a front end of one's own: what its stages store, use and keep."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from fixvox.audio import AudioSource, read_blocks
from fixvox.formats.lists import Item
from fixvox.frontend import Frontend, FrontendSource
from fixvox.frontend.keys import LOG_NAMES
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.blame import Clamps, blame
from fixvox.lab.frontend.judging import Callback, Distance
from fixvox.lab.frontend.tracing import trace
from fixvox.lab.measuring.bits_file import Bits
from fixvox.lab.measuring.measure import frontend_bounds
from fixvox.lab.measuring.outcome import accuracy_of
from fixvox.lab.measuring.recordings import recordings_of, sources_of
from fixvox.lab.measuring.tally import Tally
from fixvox.lab.report.decision import USUAL_LIMIT, Loss, Outlay
from fixvox.lab.report.formats import frontend_formats
from fixvox.lab.tracing.tracer import check_seed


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
    check_seed(seed)
    sources = sources_of(recordings, sample_rate, channel)
    names = judging.stages_of(logmel)
    tallies = {name: Tally(name in ("logspec", "mfcc"), seed) for name in names}
    clamps = {name: Clamps() for name in names[2:]}
    distances, scores, seconds = [], [], 0.0
    for recording, source in zip(recordings, sources, strict=True):
        heard = read_blocks(source, front.sample_rate, sample_rate=sample_rate, channel=channel)
        front = front if front.sample_rate else front.replace(sample_rate=heard.rate)
        extractor = judging.extractor_of(front, logmel)
        samples, distance = judging.as_recorded(heard), Distance()
        for piece in judging.pieces(extractor, samples):
            block = trace(extractor, piece)
            stages = block.stages
            for name, tally in tallies.items():
                tally.add(stages[name])
                tally.follow(block.series[name])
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
    bounds, widths = frontend_bounds(extractor.settings, "output's unit"), front.as_dict()
    rows = [tally.row(name, widths[name], bounds[name]) for name, tally in tallies.items()]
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
        cost=judging.cost_of(front, logmel).stages,
    )


def _item(recording: Any) -> Item | None:
    if isinstance(recording, str | Path):
        return Item(Path(recording))
    return recording if isinstance(recording, Item) else None


def _decision(front: Frontend, logmel: bool, loss: Loss) -> list[str]:
    def outlay(frontend: Frontend) -> Outlay:
        cost, extractor = judging.cost_of(frontend, logmel), judging.extractor_of(frontend, logmel)
        return Outlay(cost.bit_operations, extractor.image.size, extractor.arena_bytes)

    if (widest := judging.at_full_width(front)) == front:
        saving = judging.cost_of(front, logmel).in_brief()
    else:
        saving = outlay(front).beside(outlay(widest), "at full width")
    headline = loss.headline(f"this front end ({front})", USUAL_LIMIT)
    return [headline, saving, loss.sentence(), loss.sufficiency(USUAL_LIMIT)]
