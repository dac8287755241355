"""Builds exported firmware with a cross compiler, and runs it under QEMU."""
