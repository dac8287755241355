"""Chooses the weights of the core's confidence model. tools/fit/fit_confidence.py fits them."""

import json
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.base.bundled import MODELS
from fixvox.compiler.graph.costs import Costs
from fixvox.compiler.image import c_struct
from fixvox.compiler.scorer.garbage import is_pooled
from fixvox.plan import Plan

WEIGHTS = MODELS / "confidence.json"
_WEIGHT_ONE, _UNIT_ONE, _NAT = 1 << 10, 1 << 12, 1 << 4


def weight_set(plan: Plan) -> str:
    """A small garbage model fits all sounds less well, so every path seems better beside it."""
    return "small" if is_pooled(plan) else "full"


@cache
def _weights() -> Any:
    return json.loads(WEIGHTS.read_text("utf-8"))


def confidence_params(task: str, plan: Plan, costs: Costs) -> NDArray[np.uint8]:
    weights = _weights()[weight_set(plan)][task]
    if task == "keywords" and is_pooled(plan):
        bias, *others = weights["word"]
        weights = {"word": [bias - tuning.ALWAYS_ON_CAUTION, *others]}
    spots = task == "keywords"
    allowance = tuning.KEYWORD_FILLER_ALLOWANCE_NATS if spots else tuning.FILLER_ALLOWANCE_NATS
    return c_struct(
        "fv_confidence_params",
        unit=round(costs.unit * _UNIT_ONE),
        allowance=round(allowance * _NAT),
        **{kind: [round(w * _WEIGHT_ONE) for w in values] for kind, values in weights.items()},
    )
