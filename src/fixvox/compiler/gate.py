"""Compiles the gate by which the presence of speech weighs silence against other sounds."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.compiler.image import Sections
from fixvox.core.native import lib

Floats = NDArray[np.float64]

_LOG_ODDS = np.arange(-lib.FV_PRESENCE_REACH, lib.FV_PRESENCE_REACH) / lib.FV_PRESENCE_STEPS_PER_NAT


def gate_nats(log_odds: ArrayLike, gate: tuning.Gate) -> tuple[Floats, Floats]:
    """What speech pays, and the most that silence costs above the garbage model."""
    odds = np.asarray(log_odds, np.float64)
    speech = np.clip((gate.opens - odds) * gate.slope, 0, gate.most_nats)
    lowest = odds <= -lib.FV_PRESENCE_REACH / lib.FV_PRESENCE_STEPS_PER_NAT
    standby = lowest & (gate.standby_nats > 0)
    speech, shut = np.where(standby, gate.standby_nats, speech), standby | (odds <= gate.shuts)
    return speech, np.where(shut, 0, gate.silence_nats * np.exp(odds - gate.opens))


def compile_gate(gate: tuning.Gate, silent_columns: ArrayLike, unit: float) -> Sections:
    speech, silence = gate_nats(_LOG_ODDS, gate)
    steps = np.c_[np.rint(speech / unit), np.ceil(silence / unit)].clip(max=0xFFFF)
    return {"vgat": steps.astype("<u2"), "vsil": np.asarray(silent_columns, "<u2")}


@cache
def shut_presences(gate: tuning.Gate) -> int:
    """At how many of the lowest nothing is scored."""
    return int(np.count_nonzero(gate_nats(_LOG_ODDS, gate)[1] == 0))
