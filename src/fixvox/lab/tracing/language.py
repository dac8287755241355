"""Stage 10: the language costs that an integer image stores, beside a float64 image's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.graph.costs import NO_COST
from fixvox.compiler.image import pack
from fixvox.core.native import Image, ffi
from fixvox.lab.tracing.traces import Floats, StageTrace, joined
from fixvox.plan import COST_UNIT


def _node(cost: str) -> np.dtype[np.void]:
    """fv_tree_node"""
    return np.dtype([("links", "<u4", 2), ("sound", "<u2"), ("cost", cost)], align=True)


_FLOAT_LAYOUTS: dict[str, np.dtype[np.void]] = {
    "gtst": np.dtype([("cost", "<f8"), ("tag", "<u2")], align=True),
    "ntre": _node("<f8"),
    "nsuf": np.dtype([("cost", "<f8")]),
    "nbof": np.dtype([("cost", "<f8")]),
}


def _stored(image: Image) -> dict[str, tuple[NDArray[Any], int]]:
    """By the float64 image's section: the costs in path steps, and the path steps in a code."""
    sections = image.sections
    if "npar" not in sections:
        return {"gtst": (np.frombuffer(sections["gtst"], "<u4") >> 16, 1)}
    params = ffi.from_buffer("fv_ngram_params *", sections["npar"])
    mask, step = (1 << params.cost_bits) - 1, params.cost_step
    backoffs = np.frombuffer(sections["nsta"], "<i4")[1:-2:2] & mask
    return {
        "ntre": (np.frombuffer(sections["ntre"], _node("<u2"))["cost"], 1),
        "nsuf": ((np.frombuffer(sections["nsuc"], "<i4") & mask) * step, step),
        "nbof": ((backoffs - params.backoff_zero) * step, step),
    }


def _exact(exact_image: Image, name: str) -> NDArray[np.void]:
    return np.frombuffer(exact_image.sections[name], _FLOAT_LAYOUTS[name])


def language_trace(
    image: Image, exact_image: Image, unit: float, bits: int, seed: int
) -> StageTrace:
    """A sample, drawn with replacement, of a graph's arcs or of an n-gram model's unigram
    look-aheads, successors and back-offs. `unit` is the nats in a path step."""
    random, tables, parts = np.random.default_rng(seed), _stored(image), []
    total = sum(len(costs) for costs, _ in tables.values())
    for number, (name, (costs, step)) in enumerate(tables.items()):
        possible = costs != NO_COST
        if not possible.any():
            continue
        drawn = random.integers(len(costs), size=tuning.TRACE_NGRAMS_DRAWN * len(costs) // total)
        drawn = drawn[possible[drawn]]
        low, high = float(costs[possible].min()), float(costs[possible].max())
        spacing = max(step, (high - low) / (2**bits - 1))  # of a narrowed table's levels
        values: Floats = costs[drawn] * unit
        reference = _exact(exact_image, name)["cost"][drawn] * COST_UNIT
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
        table = sections[name] = _exact(exact_image, name).copy()
        np.copyto(table["cost"], costs * (unit / COST_UNIT), where=costs != NO_COST)
    return Image(pack({**exact_image.sections, **sections}), core=exact_image.core)
