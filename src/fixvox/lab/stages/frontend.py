"""Moved."""

from fixvox.lab.frontend_stages import FrontendStages

__all__ = ["FrontendStages"]
