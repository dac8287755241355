"""The table to build from: how each stage holds, rounds and clamps its values under a plan."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fixvox.compiler.frontend.cepstra import compile_frontend
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.image import pack
from fixvox.compiler.scorer.gaussians import GaussianStore
from fixvox.compiler.scorer.grid import fit_grid
from fixvox.compiler.scorer.mixtures import stream_lengths
from fixvox.compiler.scorer.scales import Scales, fit_scales
from fixvox.compiler.sources import Sources
from fixvox.compiler.tasks import beam_for
from fixvox.core.native import Image, lib
from fixvox.core.stages import cepstrum_steps
from fixvox.formats.network import Network
from fixvox.lab.frontend_stages import log_scale
from fixvox.lab.report.pages import Section, Table
from fixvox.plan import COST_UNIT, Plan

Format = dict[str, Any]
"""One row, as bits.json holds it. docs/reference/lab-results.md lists the keys."""

_HALF_UP, _NEAREST = "half up", "nearest"
_LEVELS = "fitted levels"
_LEGEND = (
    "Qm.n has a sign, m integer bits and n fraction bits, and UQ has no sign. The lowest code "
    "stands for the low end of the range, and each further code adds a step. Tables are rounded "
    "and clamped once, when they are compiled. The accumulator is the widest sum that the stage "
    "needs at these widths."
)
_SCORER_LEGEND = (
    " A grid step is 1/255 of a dimension's range. "
    'The command "fixvox vectors" writes the exact constants, with test vectors.'
)


def path_unit(task: str, plan: Plan, words: int) -> float:
    """The nats in one step of a path score."""
    return Costs.for_path(plan.path, beam_for(task, plan, words), plan.lm, exact=False).unit


def formats(sources: Sources, plan: Plan, unit: float) -> list[Format]:
    """In the order of the data path. `unit` is the `path_unit`."""
    network = sources.network(plan)
    frontend = compile_frontend(sources.model, plan, sources.mean, for_network=bool(network))
    *spectra, mfcc = frontend_formats(Image(pack(frontend.sections)))
    sigma = 2.0**-lib.FV_SIGMA_BITS
    return [
        *spectra,
        *(_network_formats(network, plan) if network else ()),
        mfcc,
        _format("features", 16, True, sigma, "sigma", _HALF_UP, "clamps", 32),
        *_scorer_formats(sources, plan, unit),
        _format("lm", plan.lm, False, unit, "nat", _NEAREST, "clamps", None)
        | ({"step": None, "low": None, "high": None} if plan.lm < 16 else {}),
        _format("path", plan.path, False, unit, "nat", "exact", "the path dies", 16),
    ]


def frontend_formats(image: Image, log_unit: str = "nat") -> list[Format]:
    """Of stages 1 to 4, or to 3 where a front end of one's own stops there."""
    p = image.struct("fpar", "fv_frontend_parameters")
    wide, bins = "frad" in image.sections, int(image.array("fmel", "fv_mel_filter")["bins"].max())
    log_step, log_centre = log_scale(image)
    room = "has room" if wide else "halves" if p.fft_fixed else "rescales"
    narrow, most = p.fft_bits < (lib.FV_WIDE_BITS if wide else 16), 2 ** (p.fft_bits - 1) - 1
    rows = [
        _format(
            *("audio", p.audio_bits, True, 2.0 ** (p.audio_shift - 15), "of full scale"),
            *(_HALF_UP if p.audio_shift else "exact", "clamps", None),
        ),
        _format(
            *("fft", p.fft_bits, True, 2.0 ** (1 - p.fft_bits), "of frame's scale", _HALF_UP),
            "clamps" if narrow else f"none: {room}",
            lib.FV_WIDE_BITS if wide else p.fft_bits + 16,
            codes=(-most, most) if narrow else None,
        ),
        _format(
            *("logspec", p.logspec_bits, True, log_step, log_unit, _HALF_UP, "clamps"),
            min(2 * p.fft_bits + 16 + _growth(bins), 64),
            offset=log_centre,
        ),
    ]
    if "frow" not in image.sections:
        return rows
    lows = image.array("frow", "fv_cepstrum_row")["low"].astype(np.int64)
    return [
        *rows,
        _format(
            *("mfcc", p.mfcc_bits, True, cepstrum_steps(image), "", _HALF_UP, "clamps"),
            p.logspec_bits + 16,
            codes=(lows, lows + 2**p.mfcc_bits - 1),
        ),
    ]


def _network_formats(network: Network, plan: Plan) -> list[Format]:
    weight, activation = plan.network_weight, plan.network_activation
    taps = max(block.depthwise.weights.shape[1] for block in network.blocks)
    inputs = lib.FV_MAX_ACTIVATION.bit_length() + _growth(network.input.weights.shape[1])
    dense, most = weight + max(activation + _growth(network.width), inputs), 2 ** (weight - 1) - 1
    return [
        _format(
            *("network weights", weight, True, 1 / most, "of row's scale", _NEAREST),
            *("none", None),
            codes=(-most, most),
        ),
        _format("network residual", 16, True, 2.0**-15, "", _HALF_UP, "clamps", dense),
        _format(
            *("network activations", activation, False, 1 / (2**activation - 1), "", _HALF_UP),
            *("clamps", weight + 16 + _growth(taps)),
        ),
    ]


def _scorer_formats(sources: Sources, plan: Plan, unit: float) -> list[Format]:
    grid, lengths = fit_grid(sources.model), stream_lengths(sources.model)
    scales, store = (
        fit_scales(grid, plan, len(lengths), unit),
        GaussianStore(grid, plan, 1, lengths),
    )
    steps, fields = scales.steps, scales.fields
    return [
        _table("means", store.mean_bits, True, 1, "grid step", (-128, 127)),
        _table(
            *("precisions", store.variance_bits, False, 1 / (255 * grid.sigma_floor)),
            *("per grid step", (1, 255)),
        ),
        *_distance_formats(scales, plan),
        _format(
            "density",
            plan.density,
            False,
            steps["density"],
            "nat",
            _HALF_UP,
            "clamps, sum too",
            16,
        ),
        _format(
            *("normalized", plan.normalized, False, steps["normalized"], "nat", _HALF_UP),
            *("clamps", plan.density + 16),
            codes=(0, fields["normalized_max"]),
        ),
        _table("mixture weights", plan.weight, False, COST_UNIT, "nat", (0, 255)),
        _format(
            *("acoustic", plan.acoustic, False, steps["acoustic"], "nat"),
            f"log-add table{', half up' * ('acoustic_gain' in fields)}",
            *("clamps, streams too", 8 + _growth(len(lengths) + 1)),
        ),
    ]


def _distance_formats(scales: Scales, plan: Plan) -> list[Format]:
    steps, widths = scales.steps, {"euclid": plan.euclid, "mahalanobis": plan.mahalanobis}
    if lowest := scales.lowest_octaves:
        return [
            _format(
                *(name, widths[name], False, steps[name], f"octave ({what})", _HALF_UP, "clamps"),
                accumulator,
                offset=lowest[name],
            )
            for name, what, accumulator in (
                ("euclid", "grid steps", 17),
                ("mahalanobis", "sigma", 32),
            )
        ]
    whole = scales.fields["distance"] == lib.FV_DISTANCE_BYTES
    return [
        _format(
            *("euclid", plan.euclid, True, steps["euclid"], "grid step"),
            *("exact" if whole else _HALF_UP, "clamps", 9 if whole else 17),
        ),
        _format(
            *("mahalanobis", plan.mahalanobis, False, steps["mahalanobis"], "sigma"),
            *("half up, then abs", "none: it fits" if whole else "clamps"),
            16 if whole else 32,
        ),
    ]


def _growth(terms: int) -> int:
    """The bits that a sum of so many terms adds."""
    return (terms - 1).bit_length()


def _table(
    name: str, bits: int, signed: bool, step: float, unit: str, codes: tuple[int, int]
) -> Format:
    """A narrow one keeps some of a byte's values, so its codes need a table."""
    rounding = _NEAREST if bits == 8 else _LEVELS
    row = _format(name, 8, signed, step, unit, rounding, "clamps", None, codes=codes)
    return row if bits == 8 else row | {"bits": bits, "format": f"{2**bits} of {row['format']}"}


def _format(
    name: str,
    bits: int,
    signed: bool,
    steps: ArrayLike,
    unit: str,
    rounding: str,
    saturation: str,
    accumulator_bits: int | None,
    *,
    offset: float = 0.0,
    codes: tuple[ArrayLike, ArrayLike] | None = None,
) -> Format:
    steps, first = np.asarray(steps, np.float64), -(2 ** (bits - 1)) * signed
    low, high = (steps * end + offset for end in codes or (first, first + 2**bits - 1))
    mantissa, exponent = math.frexp(float(steps.max()))
    binary = mantissa == 0.5 and not np.ptp(steps) and not offset
    fraction = max(1 - exponent, 0) * binary
    return {
        "name": name,
        "bits": bits,
        "format": f"{'Q' if signed else 'UQ'}{bits - signed - fraction}.{fraction}",
        "step": steps.tolist(),
        "unit": unit,
        "low": float(low.min()),
        "high": float(high.max()),
        "rounding": rounding,
        "saturation": saturation,
        "accumulator_bits": accumulator_bits,
    }


def formats_section(rows: Sequence[Format]) -> Section:
    scores = any(row["name"] == "means" for row in rows)
    return Section("To build from", [formats_table(rows), _LEGEND + _SCORER_LEGEND * scores])


def formats_table(rows: Sequence[Format]) -> Table:
    header = ["stage", "bits", "format", "step", "range", "rounding", "saturation", "accumulator"]
    return Table(header, [_cells(row) for row in rows], "lrlllllr")


def _cells(row: Format) -> list[str]:
    if row["step"] is None:
        step, span = "even, and fitted", "that of the costs"
    else:
        steps = " to ".join(dict.fromkeys(_step(f(row["step"])) for f in (np.min, np.max)))
        step, span = f"{steps} {row['unit']}".strip(), f"{_end(row['low'])} to {_end(row['high'])}"
    named = [row["name"], str(row["bits"]), row["format"]]
    accumulator = str(row["accumulator_bits"] or "")
    return [*named, step, span, row["rounding"], row["saturation"], accumulator]


def _step(step: float) -> str:
    mantissa, exponent = math.frexp(step)
    return f"2^{exponent - 1}" if mantissa == 0.5 and exponent < -1 else f"{step:.4g}"


def _end(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{5 if abs(value) > 0.9 else 3}g}"
