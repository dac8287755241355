"""The step and the clamp of stages 5 to 9, for the plan's widths."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fixvox import tuning
from fixvox.compiler.image import Sections
from fixvox.compiler.scorer.grid import Grid
from fixvox.core.native import lib
from fixvox.plan import COST_UNIT, Plan

_Q8, _Q15, _Q16 = 1 << 8, 1 << 15, 1 << 16


@dataclass(frozen=True)
class Scales:
    fields: dict[str, Any]  # of fv_scorer_params
    sections: Sections
    steps: dict[str, float]  # by plan key: grid steps, sigmas (or octaves of both), then nats
    density_bottom: float  # nats from a stream's bottom to density 0
    lowest_octaves: dict[str, float]  # the log2 of code 0, in the stages that hold logarithms


def fit_scales(grid: Grid, plan: Plan, streams: int, unit: float) -> Scales:
    distances = _log_distances if plan.distance == "log" else _linear_distances
    fields, sections, steps = distances(grid, plan)
    bottom, reach = _density_range(grid, plan.density)
    largest = (1 << plan.density) - 1
    gain = min(round(_Q16 * grid.sum_step * largest / reach), _Q16 - 1)
    steps["density"] = grid.sum_step * _Q16 / max(gain, 1)
    fields["density"] = {"gain": max(gain, 1), "max": largest}
    fields |= _normalized(grid, plan.normalized, steps)
    fields |= _acoustic(grid.limit * streams, plan.acoustic, unit, steps)
    levels = _log_levels(plan) if plan.distance == "log" else {}
    return Scales(fields, sections, steps, bottom, {key: low for key, (low, _) in levels.items()})


def _line(line: tuple[float, float], bits: int) -> float:
    return line[0] + line[1] * bits


def _linear_distances(grid: Grid, plan: Plan) -> tuple[dict[str, Any], Sections, dict[str, float]]:
    """Steps are in Q8 of the grid, and in Q7 of the 8-bit stage 6."""
    euclid_codes, z_codes = 1 << plan.euclid - 1, (1 << plan.mahalanobis) - 1
    euclid_reach = min(_line(tuning.EUCLID_REACH, plan.euclid), 128)  # grid steps
    euclid_step = int(euclid_reach) * _Q8 // euclid_codes
    z_reach = _line(tuning.MAHALANOBIS_REACH, plan.mahalanobis)  # sigmas
    finest = 128 >> max(plan.mahalanobis - 8, 0)  # 8 bits are tied to what SIMD can multiply
    z_step = min(max(round(128 * z_reach / grid.z_step / z_codes), finest), (_Q15 - 1) // z_codes)
    scale = {
        "euclid_gain": round(_Q15 / euclid_step),
        "euclid_step": euclid_step,
        "euclid_max": euclid_codes - 1,
        "mahalanobis_gain": min(round(_Q15 / z_step), _Q15 - 1),
        "mahalanobis_step": z_step,
        "mahalanobis_max": z_codes,
    }
    is_bytes = plan.euclid == plan.mahalanobis == 8
    form = lib.FV_DISTANCE_BYTES if is_bytes else lib.FV_DISTANCE_SCALED
    steps = {"euclid": euclid_step / _Q8, "mahalanobis": z_step / 128 * grid.z_step}
    return {"distance": form, "distances": scale}, {}, steps


def _log_levels(plan: Plan) -> dict[str, tuple[float, float]]:
    """The log2 of code 0, and the octaves in a step."""
    levels, z_reach = {}, _line(tuning.LOG_MAHALANOBIS_REACH, plan.mahalanobis)
    for key, bits, top in (
        ("euclid", plan.euclid, min(_line(tuning.LOG_EUCLID_REACH, plan.euclid), 128)),
        ("mahalanobis", plan.mahalanobis, min(z_reach, tuning.LOG_MAHALANOBIS_MOST)),
    ):
        octaves = min(_line(tuning.LOG_OCTAVES, bits), tuning.LOG_MOST_OCTAVES)
        levels[key] = float(np.log2(top)) - octaves, octaves / ((1 << bits) - 1)
    return levels


def _log_distances(grid: Grid, plan: Plan) -> tuple[dict[str, Any], Sections, dict[str, float]]:
    (euclid_low, euclid_step), (z_low, z_step) = _log_levels(plan).values()
    euclid_max, z_max = ((1 << bits) - 1 for bits in (plan.euclid, plan.mahalanobis))
    differences = (4 * np.arange(lib.FV_SCORER_LOG_ENTRIES) + 1.5) / _Q8
    codes = np.clip(np.rint((np.log2(differences) - euclid_low) / euclid_step), 0, euclid_max)
    precisions = np.log2(np.maximum(np.arange(256), 1) / (255 * grid.sigma_floor))
    offsets, gain = (precisions + euclid_low - z_low) / z_step + 0.5, euclid_step / z_step
    shift = 29 - int(np.log2(np.abs(offsets).max() + gain * euclid_max))
    z = np.exp2(z_low + z_step * np.arange(z_max + 1))
    sections: Sections = {
        "slge": codes.astype("<u2"),
        "slgp": np.append(np.rint(np.append(offsets, gain) * 2**shift), shift).astype("<i4"),
        "slgs": np.minimum(np.rint((z / grid.z_step) ** 2), _Q16 - 1).astype("<u2"),
    }
    scale = {"euclid_max": euclid_max, "mahalanobis_max": z_max}
    steps = {"euclid": euclid_step, "mahalanobis": z_step}
    return {"distance": lib.FV_DISTANCE_LOG, "distances": scale}, sections, steps


def _density_range(grid: Grid, bits: int) -> tuple[float, float]:
    """Nats from a stream's bottom to the least code, and from there to the greatest."""
    full = grid.spread + 2 * grid.dimensions + grid.limit
    share = min(
        _line(tuning.DENSITY_SHARE, bits), 1 + tuning.DENSITY_SHARE_PER_WIDE_BIT * (bits - 8)
    )
    return tuning.DENSITY_CUT_BELOW * full * max(1 - share, 0), full * share


def _normalized(grid: Grid, bits: int, steps: dict[str, float]) -> dict[str, int]:
    reach = grid.limit * min(_line(tuning.NORMALIZED_SHARE, bits), 1)
    gain = min(round(_Q15 * steps["density"] * ((1 << bits) - 1) / reach), _Q15)
    step = steps["normalized"] = steps["density"] * _Q15 / gain
    return {
        "normalized_gain": gain,
        "normalized_step": min(round(_Q8 * step / COST_UNIT), _Q16 - 1),
        "normalized_max": min(max(round(reach / step), 1), (1 << bits) - 1),
    }


def _acoustic(limit: float, bits: int, unit: float, steps: dict[str, float]) -> dict[str, int]:
    largest = (1 << bits) - 1
    step = max(limit * _line(tuning.ACOUSTIC_SHARE, bits) / largest, unit, COST_UNIT)
    gain = max(round(_Q15 * COST_UNIT / step), 1)
    steps["acoustic"] = COST_UNIT * _Q15 / gain
    if bits == 16 and unit == COST_UNIT:
        return {}
    return {
        "acoustic_gain": gain,
        "acoustic_step": min(round(_Q8 * steps["acoustic"] / unit), _Q16 - 1),
        "acoustic_max": largest,
    }
