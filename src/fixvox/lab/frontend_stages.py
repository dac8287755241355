"""Moved."""

from fixvox.lab.stages.frontend import FrontendStages

__all__ = ["FrontendStages"]
