"""Voice activity detection in float64. Presence is in the search's steps: above 0 is speech."""

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.frontend.design import Floats
from fixvox.compiler.frontend.policy import VadPolicy
from fixvox.core.native import lib

Presence = NDArray[np.int64]

STEPS_PER_NAT: int = lib.FV_PRESENCE_STEPS_PER_NAT


def from_log_odds(log_odds: Floats) -> Presence:
    reach = lib.FV_PRESENCE_REACH
    return np.rint(log_odds * STEPS_PER_NAT).clip(-reach, reach - 1).astype(np.int64)


def by_energy(c0: Floats, policy: VadPolicy) -> Presence:
    """From C0 in standard deviations: speech above the floor, noise if steady, and otherwise 0."""
    presence, levels = np.zeros(len(c0), np.int64), np.maximum(c0, policy.quietest)
    smoothed = floor = anchor = levels[0] if len(c0) else 0.0
    steady = unmuting = 0
    for frame, level in enumerate(levels):
        if c0[frame] < policy.quietest:
            unmuting = lib.FV_UNMUTING_FRAMES
        elif unmuting:
            smoothed, floor, unmuting = level, level, unmuting - 1
        smoothed += policy.smoothing * (level - smoothed)
        if abs(smoothed - anchor) > policy.wobble:
            anchor, steady = smoothed, 0
        floor, steady = min(floor + policy.rise, smoothed), steady + 1
        if level >= floor + policy.margin:
            presence[frame] = lib.FV_ENERGY_SPEECH
        elif steady >= policy.steady_frames:
            presence[frame] = -lib.FV_ENERGY_SILENCE
    presence[(c0 < policy.quietest) & policy.expects_room] = -lib.FV_ENERGY_SILENCE
    return presence


def widened(presence: Presence, policy: VadPolicy, delay: int) -> Presence:
    """As the search sees it, `delay` frames late. It rises early and falls slowly, and undecided
    frames belong to a pause that has followed them by then."""
    frames, last = np.arange(len(presence)), len(presence) - 1
    decided_at = np.minimum.accumulate(np.where(presence, frames, last)[::-1])[::-1]
    ahead = np.minimum(frames[:, None] + np.arange(min(policy.lead_frames, delay) + 1), last)
    known = decided_at[ahead] <= frames[:, None] + delay
    paused = known & (presence[decided_at[ahead]] < 0)
    highest = presence[np.where(paused, decided_at[ahead], ahead)].max(axis=1)
    fall = frames * round(policy.release * STEPS_PER_NAT)
    slowed: Presence = np.maximum.accumulate(highest + fall) - fall
    return slowed
