"""Adapts an acoustic model to a voice and a microphone. See docs/guide/adaptation.md."""

from fixvox.adapting.run import Report, adapt, apply_mllr

__all__ = ["Report", "adapt", "apply_mllr"]
