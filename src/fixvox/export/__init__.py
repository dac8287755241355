"""Turns an image into C source for firmware. docs/guide/embedding.md is the guide."""
