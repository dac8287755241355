"""Compiles the sections that csrc/scorer reads. docs/reference/image-format.md lists them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.compiler.image import Sections, c_struct
from fixvox.compiler.scorer.garbage import Garbage, chosen_garbage
from fixvox.compiler.scorer.gaussians import GaussianStore, StoredStream, stream_of
from fixvox.compiler.scorer.grid import Grid, fit_grid
from fixvox.compiler.scorer.mixtures import (
    Floats,
    Mixtures,
    grouped,
    stream_lengths,
    stream_spans,
    task_mixtures,
)
from fixvox.compiler.scorer.quantisers import lloyd_levels, nearest
from fixvox.compiler.scorer.scales import Scales, fit_scales
from fixvox.compiler.scorer.sharpening import sharpened
from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import COST_UNIT, Plan


@dataclass(frozen=True, eq=False)
class CompiledScorer:
    sections: Sections
    columns: NDArray[np.int32]  # of each of the model's senones, or -1
    any_column: int  # -1 without a garbage model
    quiet_column: int
    feature_steps: Floats
    grid: Grid
    scales: Scales
    streams: list[StoredStream]
    groups: list[Mixtures]
    key: tuple[object, ...]  # all that those two depend on


def mixture_groups(
    model: AcousticModel, plan: Plan, senones: ArrayLike, garbage: Garbage | None
) -> list[Mixtures]:
    """The task's mixtures, and then any garbage model's."""
    task = task_mixtures(model, senones, plan.gaussians)
    return sharpened([task, garbage.mixtures()] if garbage else [task], model, plan, senones)


def compile_scorer(
    model: AcousticModel,
    plan: Plan,
    senones: ArrayLike,
    feature_steps: ArrayLike,
    *,
    unit: float = COST_UNIT,
    garbage: bool | Garbage = False,
    earlier: CompiledScorer | None = None,
) -> CompiledScorer:
    """`garbage` may be the result of `fit_garbage`, which is slow and worth caching. So is merging
    and clustering, which an `earlier` scorer of the same model and `garbage` may have done."""
    kept = grouped(model, senones)
    _check_limits(model, len(kept))
    extra, lengths = chosen_garbage(model, plan, garbage), stream_lengths(model)
    key = kept.tobytes(), plan.gaussians, plan.merging, plan.compression, plan.mean, plan.variance
    same = earlier if earlier and earlier.key == key else None
    groups = same.groups if same else mixture_groups(model, plan, kept, extra)
    grid = same.grid if same else fit_grid(model)
    books = np.concatenate(
        [np.c_[np.full_like(g.sizes, g.means.shape[1]), g.sizes] for g in groups]
    )
    store = GaussianStore(grid, plan, int(books[:, 0].sum()), lengths)
    streams = same.streams if same else _stored(store, groups, stream_spans(model))
    scales = fit_scales(grid, plan, len(lengths), unit)
    weights, fields = _weights(groups, plan.weight)
    floor = store.floor + scales.density_bottom - scales.steps["density"] / 2
    fields |= scales.fields | store.fields
    fields["density"]["floor"] = int(np.clip(round(floor / grid.sum_step), 0, 0xFFFF))
    fields |= {"garbage": len(groups) - 1, "quiet_senones": extra.quiet.sum() if extra else 0}
    widths = np.append(groups[0].sizes, 2) if extra else groups[0].sizes
    # A model that was made smaller is meant for a device with little RAM and no use for batches.
    batch = 1 if plan.gaussians or plan.compression != "none" else lib.FV_SCORER_MAX_BATCH
    steps = np.asarray(feature_steps, np.float64)
    sections = scales.sections | {
        "spar": c_struct("fv_scorer_params", top_n=plan.top_n, batch=batch, **fields),
        "sstr": np.array(lengths, "<u2"),
        "saxe": _axes(grid, steps),
        "sbok": books.astype("<u2"),
        "scol": np.repeat(np.arange(len(widths)), widths).astype("<u2"),
        "sgau": _with_spare([stream.words for stream in streams], "<u2"),
        "swei": weights,
    }
    if plan.compression != "none":
        sections["scod"] = _with_spare([stream.codes for stream in streams], "u1")
    columns = np.full(len(model.senone_codebook), -1, np.int32)
    columns[kept] = np.arange(len(kept))
    any_column, quiet_column = (len(kept), len(kept) + 1) if extra else (-1, -1)
    return CompiledScorer(
        sections, columns, any_column, quiet_column, steps, grid, scales, streams, groups, key
    )


def _stored(store: GaussianStore, groups: list[Mixtures], spans: list[slice]) -> list[StoredStream]:
    uses = [group.occupancy() for group in groups]
    return [store.store(stream_of(groups, uses, n, span), n) for n, span in enumerate(spans)]


def _check_limits(model: AcousticModel, senones: int) -> None:
    for what, count, limit in (
        ("streams", len(model.means), lib.FV_SCORER_MAX_STREAMS),
        ("dimensions", sum(stream_lengths(model)), lib.FV_SCORER_MAX_DIMENSIONS),
        ("Gaussians in a codebook", model.means[0].shape[1], lib.FV_SCORER_MAX_GAUSSIANS),
        ("senones in use", senones, lib.FV_SCORER_MAX_COLUMNS - 2),
    ):
        if count > limit:
            raise FormatError(f"the acoustic model has {count} {what}; the limit is {limit}")


def _axes(grid: Grid, feature_steps: Floats) -> NDArray[np.int32]:
    gains, offsets = feature_steps / grid.steps * (1 << 24), -grid.centres / grid.steps * 256
    return np.asarray(np.clip(np.rint(np.c_[gains, offsets]), -(2**31), 2**31 - 1), "<i4")


def _with_spare(parts: list[NDArray[Any]], dtype: str) -> NDArray[Any]:
    spare = np.zeros(lib.FV_SCORER_SPARE // np.dtype(dtype).itemsize, dtype)
    return np.concatenate([*parts, spare], axis=None, dtype=dtype, casting="unsafe")


def _weights(groups: list[Mixtures], bits: int) -> tuple[NDArray[np.uint8], dict[str, Any]]:
    costs = [np.clip(g.weight_costs / COST_UNIT + 0.5, 0, 255).astype(np.uint8) for g in groups]
    fields: dict[str, Any] = {"weight_bits": 4 if bits <= 4 else 8}
    if bits < 8:
        values = np.arange(256.0)
        histogram = sum(np.bincount(cost.ravel(), minlength=256) for cost in costs)
        importance = np.exp(-values * COST_UNIT / tuning.WEIGHT_TEMPERATURE_NATS)
        levels = lloyd_levels(histogram * importance, values, 1 << bits)
        recode = nearest(levels, values)
        if bits <= 4:
            fields["weight_levels"] = levels.tolist()
        costs = [(recode if bits <= 4 else levels[recode]).astype(np.uint8)[cost] for cost in costs]
    rows = [
        cost[..., span] for cost, g in zip(costs, groups, strict=True) for span in g.senone_spans
    ]
    return _with_spare([_nibbles(row) for row in rows] if bits <= 4 else rows, "u1"), fields


def _nibbles(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    pairs = codes[..., ::2].copy()
    pairs[..., : codes.shape[-1] // 2] |= codes[..., 1::2] << 4
    return pairs
