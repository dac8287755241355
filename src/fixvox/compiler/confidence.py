"""Chooses the weights of the core's confidence model. tools/fit/fit_confidence.py fits them."""

import json
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.base.bundled import MODELS
from fixvox.compiler.image import c_struct
from fixvox.compiler.scorer.garbage import garbage_size
from fixvox.formats.network import Network
from fixvox.plan import Plan

WEIGHTS = MODELS / "confidence.json"
_WEIGHT_ONE, _UNIT_ONE, _NAT = 1 << 10, 1 << 12, 1 << 4


def weight_set(plan: Plan, network: Network | None) -> str:
    """The network is part of the scores. And a small garbage model fits all sounds less well, so
    every path seems better beside it."""
    garbage = plain_weight_set(garbage_size(plan))
    if network:
        return "large network" if network.senones else f"small network, {garbage}"
    return garbage


def plain_weight_set(garbage_gaussians: int) -> str:
    pooled = garbage_gaussians <= tuning.GARBAGE_POOLED_GAUSSIANS
    return "pooled garbage" if pooled else "full garbage"


@cache
def _weights() -> Any:
    return json.loads(WEIGHTS.read_text("utf-8"))


def confidence_params(
    task: str, chosen: str, unit: float, branching: float = 0.0, lenient: bool = False
) -> NDArray[np.uint8]:
    """`chosen` is a `weight_set`, and `unit` the nats in a step of cost. `lenient` favours each
    word, for a model that the weights were not fitted on."""
    weights = _weights()[chosen][task]
    if lenient:
        bias, *others = weights["word"]
        weights = weights | {"word": [bias + tuning.UNFITTED_WORD_NATS, *others]}
    spots = task == "keywords"
    allowance = tuning.KEYWORD_FILLER_ALLOWANCE_NATS if spots else tuning.FILLER_ALLOWANCE_NATS
    return c_struct(
        "fv_confidence_params",
        unit=round(unit * _UNIT_ONE),
        branching=round(branching * 256),
        allowance=round(allowance * _NAT),
        **{kind: [round(w * _WEIGHT_ONE) for w in values] for kind, values in weights.items()},
    )
