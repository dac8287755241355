"""Stage 10: the language costs that an integer image stores, beside a float64 image's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.image import pack
from fixvox.core.native import Image, dtype_of, float_core, lib
from fixvox.lab import tuning
from fixvox.lab.tracing.traces import Floats, StageTrace, joined
from fixvox.plan import COST_UNIT


def _stored(image: Image) -> dict[str, tuple[NDArray[Any], int]]:
    """By the float64 image's section: the costs in path steps, and the path steps in a code."""
    sections = image.sections
    if "npar" not in sections:
        return {"gtst": (image.array("gtst", "fv_token") >> 16, 1)}
    params = image.struct("npar", "fv_ngram_params")
    mask, step = (1 << params.cost_bits) - 1, params.cost_step
    backoffs = image.array("nsta", "fv_ngram_state")["backoff"][:-1].astype(np.int32) & mask
    return {
        "ntre": (image.array("ntre", "fv_tree_node")["unigram"], 1),
        "nsuf": ((np.frombuffer(sections["nsuc"], "<i4") & mask) * step, step),
        "nbof": ((backoffs - params.backoff_zero) * step, step),
    }


def _costs_in(section: NDArray[Any] | memoryview, name: str) -> Floats:
    """A view of the costs in a section of a float64 image."""
    c_type, field = {"gtst": ("fv_token", "cost"), "ntre": ("fv_tree_node", "unigram")}.get(
        name, ("fv_cost", None)
    )
    table = np.frombuffer(section, dtype_of(c_type, float_core))
    return table[field] if field else table


def language_trace(
    image: Image, exact_image: Image, unit: float, bits: int, seed: int
) -> StageTrace:
    """A sample, drawn with replacement, of a graph's arcs or of an n-gram model's unigram
    look-aheads, successors and back-offs. `unit` is the nats in a path step."""
    random, tables, parts = np.random.default_rng(seed), _stored(image), []
    total = sum(len(costs) for costs, _ in tables.values())
    for number, (name, (costs, step)) in enumerate(tables.items()):
        possible = costs != lib.FV_HIGHEST_COST
        if not possible.any():
            continue
        drawn = random.integers(len(costs), size=tuning.TRACE_NGRAMS_DRAWN * len(costs) // total)
        drawn = drawn[possible[drawn]]
        low, high = float(costs[possible].min()), float(costs[possible].max())
        spacing = max(step, (high - low) / (2**bits - 1))  # of a narrowed table's levels
        values: Floats = costs[drawn] * unit
        reference = _costs_in(exact_image.sections[name], name)[drawn] * COST_UNIT
        parts.append(
            StageTrace(
                np.rint((costs[drawn] - low) / spacing).astype(np.int32),
                *(values, reference, reference, np.asarray(spacing * unit)),
                {"table": np.full(len(drawn), number), "entry": drawn},
                np.abs(values - reference) > (spacing + step + 1) / 2 * unit,
            )
        )
    return joined(parts)


def with_stored_costs(image: Image, exact_image: Image, unit: float) -> Image:
    """The float64 image, with the integer image's language costs."""
    sections = {}
    for name, (costs, _) in _stored(image).items():
        sections[name] = np.array(exact_image.sections[name])
        np.copyto(
            _costs_in(sections[name], name),
            costs * (unit / COST_UNIT),
            where=costs != lib.FV_HIGHEST_COST,
        )
    return Image(pack({**exact_image.sections, **sections}), core=exact_image.core)
