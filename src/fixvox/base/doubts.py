"""Warnings about an input file, which a compiler keeps so that a cached image can repeat them."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from fixvox.errors import FixvoxWarning

_MOST_KEPT = 20
_kept: ContextVar[list[str] | None] = ContextVar("doubts", default=None)


def doubt(path: Path | None, cause: str) -> None:
    """What is kept names no folder, because an image may be handed on."""
    kept = _kept.get()
    message = f"{path if kept is None else path.name}: {cause}" if path else cause
    if kept is None:
        tell_doubts([message], stacklevel=4)
    elif message not in kept and len(kept) <= _MOST_KEPT:
        kept.append(message if len(kept) < _MOST_KEPT else "more warnings are left out")


def tell_doubts(messages: Iterable[str], stacklevel: int) -> None:
    for message in messages:
        warnings.warn(message, FixvoxWarning, stacklevel=stacklevel)


@contextmanager
def keeping_doubts(kept: list[str]) -> Iterator[None]:
    """Adds this thread's doubts to `kept`, in place of warning of them."""
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
