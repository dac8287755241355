"""Moved."""

from fixvox.lab.stages.scorer import ScorerStages, score_error

__all__ = ["ScorerStages", "score_error"]
