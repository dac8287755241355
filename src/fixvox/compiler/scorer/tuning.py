"""The hand-set constants of merging = "sharp"."""

from typing import NamedTuple


class Schedule(NamedTuple):
    steps: int
    rates: tuple[float, float, float]  # at first, for means, log variances and weight costs


# Distillation. More frames and steps cost compile time, and gained no accuracy.

FRAMES, BATCH = 6000, 256  # for each stream
FREE, TIED = Schedule(150, (0.05, 0.05, 0.15)), Schedule(80, (0.02, 0.02, 0.1))
SILENCE_SHARE = 0.1  # of the frames, beyond its senones' own: silence fills most of any audio
LIKELIHOOD_WEIGHT = 0.1  # beside the posteriors: it keeps the scale that confidence expects
LEAST_TEACHER, LEAST_STUDENT = 1e-7, 5e-5  # likelihoods, over the frame's best density
MOST_COST_NATS = 12.0  # that a weight starts at: a dearer one would never come back
MOST_WEIGHTS = 1 << 19  # senones times merged Gaussians: a larger task is not distilled

# Factors on the variances of static, delta and acceleration features. Lower trusts them more.
VARIANCES, C0_VARIANCES = (1.25, 0.7, 0.7), (2.0, 0.5, 0.5)
