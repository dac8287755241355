"""N-gram models from text: estimating them, and mixing one into another."""

from fixvox.ngrams.making import Made, make_lm

__all__ = ["Made", "make_lm"]
