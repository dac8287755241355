"""Python's collector of cycles, which would take up to a third of the time of compiling."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many small objects, and no garbage that only the collector finds."""
    if was_running := gc.isenabled():  # else another thread may have restarted it meanwhile
        gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
