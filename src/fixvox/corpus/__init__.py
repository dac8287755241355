"""Aligns a folder of recordings. See docs/guide/alignment.md."""

from fixvox.corpus.recording import Doubt
from fixvox.corpus.run import Summary, align_corpus

__all__ = ["Doubt", "Summary", "align_corpus"]
