"""The keys of a recogniser's plan, as a sweep varies them and a search lowers them."""

import math
from functools import partial
from typing import Any

from fixvox.errors import PlanError
from fixvox.lab.sweep.points import GAIN, NETWORK_WIDTHS, SNR, WIDTHS, Axes
from fixvox.plan import CHOICES, Plan

SIZE_LADDERS: Axes = {
    "network": ["large", "small", "none"],
    "compression": ["none", "qhmm", "sdchmm"],
    "gaussians": [None, 96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 2, 1],
    "top_n": [4, 3, 2, 1],
    "max_hmms": [None, 3000, 2000, 1500, 1000, 700, 500, 300, 200, 128, 96, 64, 48, 32, 24, 16, 8],
}


def checked(key: str, given: Any) -> Any:
    """The value in its usual form, or an error that lists the choices."""
    if key not in CHOICES:
        raise PlanError(
            f"{key!r} cannot be varied; the keys are {', '.join([*CHOICES, SNR, GAIN])}"
        )
    return getattr(anchored(Plan(**{key: given})), key)


def anchored(plan: Plan) -> Plan:
    """With the whole path of its network, which a plan file in another folder needs."""
    return plan.replace(network=file.absolute()) if (file := plan.network_file) else plan


def total_bits(plan: Plan) -> int:
    unused = NETWORK_WIDTHS if plan.network == "none" else ()
    return sum(getattr(plan, key) for key in WIDTHS if key not in unused)


def ladders(start: Plan, axes: Axes, cost: str) -> Axes:
    """The values that the search may give each key, dearest first."""
    known = {key: list(reversed(CHOICES[key])) for key in WIDTHS}
    known |= {} if cost == "bits" else SIZE_LADDERS
    if stray := [key for key in axes if key not in known]:
        hint = "" if stray[0] == GAIN else "; to fix its value, give a plan"
        raise PlanError(
            f"the search for least {cost} varies {', '.join(known)}, not {stray[0]}{hint}"
        )
    if axes:
        return {
            key: sorted(values, key=partial(_dearness, key), reverse=True)
            for key, values in axes.items()
        }
    own = start.as_dict()
    return {
        key: [own[key], *(v for v in values if _dearness(key, v) < _dearness(key, own[key]))]
        for key, values in known.items()
    }


def _dearness(key: str, value: Any) -> float:
    if isinstance(value, str):  # any other network ranks with the large one
        return -SIZE_LADDERS[key].index(value) if value in SIZE_LADDERS[key] else 0
    return math.inf if value is None else float(value)
