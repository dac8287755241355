"""Corpus alignment's hand-set constants."""

LEAST_CONFIDENCE = 0.5  # of an utterance: higher lists more right ones as doubtful
