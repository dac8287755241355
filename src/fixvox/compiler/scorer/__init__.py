"""Compiles the Gaussians and their weights."""

from fixvox.compiler.scorer.sections import CompiledScorer, compile_scorer

__all__ = ["CompiledScorer", "compile_scorer"]
