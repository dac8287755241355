"""The hand-set constants of merging = "sharp"."""

# Distillation. More frames and steps cost compile time, and gained no accuracy.

FRAMES, BATCH, STEPS = 6000, 256, 150  # for each stream
SILENCE_SHARE = 0.1  # of the frames, beyond its senones' own: silence fills most of any audio
RATES = (0.05, 0.05, 0.15)  # Adam's first steps, for means, log variances and weight costs
LIKELIHOOD_WEIGHT = 0.1  # beside the posteriors: it keeps the scale that confidence expects
LEAST_TEACHER, LEAST_STUDENT = 1e-7, 5e-5  # likelihoods, over the frame's best density
MOST_COST_NATS = 12.0  # that a weight starts at: a dearer one would never come back
MOST_WEIGHTS = 1 << 19  # senones times merged Gaussians: a larger task is not distilled

# Factors on the variances of static, delta and acceleration features. Lower trusts them more.
VARIANCES, C0_VARIANCES = (1.25, 0.7, 0.7), (2.0, 0.5, 0.5)
