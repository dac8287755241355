"""Adaptation's hand-set constants. Frames of prior trade staying safe against learning fast."""

ROUNDS = 3  # of aligning and estimating; the features move too, as their mean follows the model
MLLR_PRIOR_FRAMES = 100.0  # that hold the transform of all phones to the identity
PHONE_PRIOR_FRAMES = 500.0  # that hold each phone's own transform to that one
MEAN_PRIOR_FRAMES = 15.0  # that hold a Gaussian's mean to its transformed one
VARIANCE_PRIOR_FRAMES = 50.0  # likewise, for its variance
WEIGHT_PRIOR_FRAMES = 15.0  # that hold a senone's mixture weights
LEAST_VARIANCE_SHARE = 0.01  # of the usual one: a narrower Gaussian would rule a transform

LEAST_SECONDS = 10.0  # of speech: with less, the gain is small and cannot be checked
LEAST_UTTERANCES = 3  # likewise
ACCENT_SHARE = 0.1  # of a phrase's takes, beyond one, heard as one other: more keeps accents out
HELD_BACK_ONE_IN = 5  # a surer report against a better model behind it
MOST_HELD_BACK = 100  # utterances: a surer report against time
UTTERANCE_SECONDS = (2.0, 8.0)  # that long recordings are cut into: a slip loses one
WHOLE_SECONDS = 30.0  # a recording up to so long is not cut
BATCH_UTTERANCES = 32  # scored at once: time against memory
