"""Progress on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} {unit} [{elapsed}<{remaining}]"
_ENDLESS = "{desc}: {n:.0f} {unit} [{elapsed}]"


def progress_shows() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress_bar(
    label: str, total: float | None = None, unit: str = "steps"
) -> Iterator[Callable[[float], object]]:
    """Yields a function to call with the amount done so far."""
    if not progress_shows():
        yield lambda done: None
        return
    from tqdm import tqdm  # noqa: PLC0415 (20 ms to load, and only a terminal needs it)

    layout = _COUNTED if total else _ENDLESS
    with tqdm(desc=label, total=total, unit=unit, bar_format=layout, leave=False, delay=0.3) as bar:
        yield lambda done: bar.update(min(done, total or done) - bar.n)


@contextmanager
def bars_hidden() -> Iterator[None]:
    """Clears any bar while the block prints, so that the two do not share a line."""
    if "tqdm" not in sys.modules:
        yield
        return
    with sys.modules["tqdm"].tqdm.external_write_mode():
        yield
