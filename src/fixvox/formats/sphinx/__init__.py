"""Sphinx acoustic models."""

from fixvox.formats.sphinx.folder import read_acoustic_model, read_settings

__all__ = ["read_acoustic_model", "read_settings"]
