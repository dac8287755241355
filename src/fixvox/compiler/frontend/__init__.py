"""Compiles the way from samples to features."""
