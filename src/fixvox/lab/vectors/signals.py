"""An array of the core's integers, and its form for $readmemh."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


class Signal(NamedTuple):
    values: NDArray[Any]
    axes: str  # their names, with spaces between
    bits: int
    signed: bool = False

    def hex(self) -> bytes:
        """One value a line, in two's complement."""
        digits = -(-self.bits // 4)
        kind = np.min_scalar_type(2**self.bits - 1)
        words = self.values.astype(kind).ravel() & kind.type(2**self.bits - 1)
        lines = np.full((len(words), digits + 1), ord("\n"), np.uint8)
        for digit in range(digits):
            lines[:, digit] = _DIGITS[words >> 4 * (digits - 1 - digit) & 15]
        return lines.tobytes()


@dataclass
class Stage:
    """Its signals, by name."""

    name: str
    inputs: list[str]
    outputs: dict[str, Signal]
    tables: dict[str, Signal] = field(default_factory=dict)
    given: dict[str, Signal] = field(default_factory=dict)  # inputs that are no stage's outputs
