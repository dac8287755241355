"""`write_vectors`: from a clip and a plan to a folder for a test bench."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from fixvox import tuning
from fixvox.audio import AudioSource, Samples
from fixvox.compiler.build import compile_acoustics
from fixvox.compiler.sources import Sources
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.lab.report.formats import Format, formats, path_unit
from fixvox.lab.scorer_stages import ScorerStages
from fixvox.lab.tracing.tracer import blocks_at, one_task
from fixvox.lab.vectors import capture
from fixvox.lab.vectors.folder import check_folder, write_folder
from fixvox.lab.vectors.signals import Signal, Stage
from fixvox.lab.vectors.tables import parameters_of, tables_of
from fixvox.plan import SCORER_WIDTHS, STAGES
from fixvox.recognizer import Recognizer

MOST_SECONDS = 60

_USUAL_VALUES = 1 << 22  # in one file, where no frames are chosen
_STAGE_OF_TABLE = {"means": "euclid", "precisions": "mahalanobis", "mixture": "acoustic"}


def write_vectors(
    source: AudioSource,
    output: str | os.PathLike[str],
    sample_rate: int | None = None,
    *,
    frames: range | None = None,
    channel: int | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Writes every stage's inputs, tables and outputs for $readmemh, and returns their manifest.

    Stages 5 to 11 cover `frames`. `settings` are Recognizer's. See docs/guide/hardware.md.
    """
    if frames is not None and not (
        isinstance(frames, range) and frames and frames.step == 1 and frames.start >= 0
    ):
        raise FixvoxError(f"frames= takes a range such as range(100, 110), not {frames!r}")
    check_folder(Path(output), overwrite)
    recognizer, recipe = one_task(settings)
    pcm, narrowband = _read(recognizer, source, sample_rate, channel)
    clip = capture.Clip(recognizer, pcm, narrowband)
    plan, sources = recognizer.plan, Sources(recipe)
    unit = path_unit(recognizer.task, plan, recognizer.info()["words"])
    senones = recognizer.image.array("csen", "uint32_t").astype(np.intp)
    stages, chosen, text = clip.first_stages(), range(0), ""
    if len(clip.scored()):
        scorer = ScorerStages(compile_acoustics(sources, plan, senones, unit).scorer)
        chosen, text = _add_last_stages(stages, clip, scorer, frames)
    else:
        message = "the network hears no speech in the clip, so the vectors end with the features"
        warnings.warn(message, FixvoxWarning, stacklevel=2)
    signals: dict[str, Signal] = {}
    for stage in stages:
        stage.tables |= tables_of(recognizer.image, stage.name)
        signals |= stage.given | stage.tables | stage.outputs
    parameters = _parameters(recognizer, signals, chosen) | {"narrowband": int(narrowband)}
    rows = formats(sources, plan, unit)
    manifest = {
        "task": recognizer.task,
        "plan": recognizer.info()["plan"],
        "text": text,
        "parameters": parameters,
        "stages": [_described(stage, rows) for stage in stages],
        "files": {f"{name}.hex": _shape_of(signal) for name, signal in signals.items()},
    }
    files: dict[str, Callable[[], bytes]] = {f"{n}.hex": each.hex for n, each in signals.items()}
    header = "".join(
        f"localparam {name.upper()} = {value};\n" for name, value in parameters.items()
    )
    return write_folder(Path(output), manifest, files | {"parameters.vh": header.encode}, overwrite)


def _add_last_stages(
    stages: list[Stage], clip: capture.Clip, scorer: ScorerStages, frames: range | None
) -> tuple[range, str]:
    """Returns the frames that they cover, and the words that were heard."""
    each_frame = sum(stream.means.size for stream in scorer.compiled.streams)
    chosen = _chosen(clip, frames, max(_USUAL_VALUES // each_frame, 1))
    scored = np.intersect1d(clip.scored(), chosen)
    capture.check_size(len(scored) * each_frame)
    steps = clip.search(chosen)
    wanted, bits = clip.wanted(scored, steps), clip.recognizer.plan.normalized
    stages += capture.gaussian_stages(clip, scorer, scored)
    stages += capture.mixing_stages(scorer, clip.features[scored], wanted, bits)
    stages += capture.search_stages(clip, steps, wanted)
    return chosen, steps.result.text


def _read(
    recognizer: Recognizer, source: AudioSource, sample_rate: int | None, channel: int | None
) -> tuple[Samples, bool]:
    """And whether it is narrow-band."""
    blocks, source_rate = blocks_at(recognizer.sample_rate, source, sample_rate, channel, live=True)
    parts, count = [], 0
    for block in blocks:
        parts.append(block)
        if (count := count + len(block)) > MOST_SECONDS * recognizer.sample_rate:
            raise FixvoxError(f"vectors are made from a clip of at most {MOST_SECONDS} s")
    if not count:
        raise FixvoxError("the clip holds no samples")
    return np.concatenate(parts), source_rate < tuning.NARROWBAND_BELOW_HZ


def _chosen(clip: capture.Clip, frames: range | None, usual_steps: int) -> range:
    scored, total = clip.scored(), len(clip.features)
    if frames is None:
        loudest, length = int(scored[clip.loudness()[scored].argmax()]), usual_steps * clip.step
        first = max(min(loudest - length // 2, total - length), 0)
        return range(first, min(first + length, total))
    if frames.stop > total:
        raise FixvoxError(f"the clip has frames 0 to {total - 1}, and not {frames[-1]}")
    if not np.isin(scored, frames).any():
        nearest = scored[np.abs(scored - frames.start).argmin()]
        raise FixvoxError(f"none of those frames is scored; the nearest that is, is {nearest}")
    return frames


def _parameters(
    recognizer: Recognizer, signals: dict[str, Signal], chosen: range
) -> dict[str, int]:
    widths = {f"{key}_bits": getattr(recognizer.plan, key) for key in (*STAGES, *SCORER_WIDTHS)}
    counts = {
        f"{axis}_count": length
        for signal in signals.values()
        if not signal.axes.startswith("entry")
        for axis, length in zip(signal.axes.split(), signal.values.shape, strict=True)
    }
    return widths | counts | {"first_chosen": chosen.start} | parameters_of(recognizer.image)


def _described(stage: Stage, rows: list[Format]) -> dict[str, Any]:
    def files(*names: str) -> list[str]:
        return [f"{name}.hex" for name in names]

    owners = (_STAGE_OF_TABLE.get(word := row["name"].split()[0], word) for row in rows)
    return {
        "name": stage.name,
        "formats": [row for row, owner in zip(rows, owners, strict=True) if owner == stage.name],
        "inputs": files(*stage.inputs, *stage.given),
        "tables": files(*stage.tables),
        "outputs": files(*stage.outputs),
    }


def _shape_of(signal: Signal) -> dict[str, Any]:
    shape = {"shape": list(signal.values.shape), "axes": signal.axes.split()}
    return {"bits": signal.bits, "signed": signal.signed, **shape}
