"""The tables of the 32-bit FFT, which csrc/frontend/wide_fft.c reads."""

import numpy as np

from fixvox.compiler.frontend.design import Floats
from fixvox.compiler.image import Sections
from fixvox.core.native import lib

_PRODUCT_BITS = 17  # a Q15 sample times the window keeps the high word


def radices(size: int) -> list[int]:
    """Of its passes: fours first, then prime factors. An even size is packed in pairs."""
    points, found = size if size % 2 else size // 2, []
    for radix in (4, *range(2, points + 1)):
        while points % radix == 0:
            found.append(radix)
            points //= radix
    return found


def wide_fft_sections(window: Floats, size: int) -> tuple[Sections, int]:
    """And the exponent of the windowed frame. The window is as large as the passes allow."""
    turns, span, room = [], 1, 1 << lib.FV_WIDE_PEAK_BITS
    for radix in (passes := radices(size)):
        halvings = 2 if radix % 2 else int(radix == 2 or span > 1)
        if halvings:
            turns.append(np.outer(np.arange(1, radix), np.arange(span)).ravel() / (radix * span))
        if radix % 2:
            turns.append(np.arange(radix) / radix)
        if radix > 3:
            room = room // radix << halvings
        span *= radix
    turns.append(np.arange(span // 2 + 1) / (2 * span))
    angles = 2 * np.pi * np.concatenate(turns)
    # Even, and rounded towards zero, so that none leaves the unit circle.
    twiddles = 2 * np.trunc(np.column_stack([np.cos(angles), np.sin(angles)]) * (2**30 - 0.5))
    bits = room.bit_length() - 1
    padded = np.pad(np.round(window * 2**bits), (0, -len(window) % lib.FV_WINDOW_BLOCK))
    sections = {
        "frad": np.array(passes, "<u2"),
        "fwin": padded.astype("<i4"),
        "ftwi": twiddles.astype("<i4"),
    }
    return sections, _PRODUCT_BITS - bits
