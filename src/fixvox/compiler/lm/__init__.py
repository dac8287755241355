"""Compiles n-gram models."""
