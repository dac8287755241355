"""Speech-to-text and wake words over the Wyoming protocol, which Home Assistant speaks."""

from fixvox.serve.server import Server

__all__ = ["Server"]
