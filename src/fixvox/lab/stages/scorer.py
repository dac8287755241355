"""Moved."""

from fixvox.lab.scorer_stages import ScorerStages, score_error

__all__ = ["ScorerStages", "score_error"]
