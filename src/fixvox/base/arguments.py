"""Checks of the numbers that callers give."""

from numbers import Integral, Real

from fixvox.errors import FixvoxError


def whole_number(name: str, given: object, least: int, most: int | None = None) -> int:
    if isinstance(given, (int, Integral)) and least <= int(given) <= (most or int(given)):
        return int(given)
    end = "up" if most is None else f"to {most:,}"
    raise FixvoxError(f"{name} must be a whole number from {least} {end}, not {given!r}")


def number(name: str, given: object, least: float, most: float) -> float:
    if isinstance(given, Real) and not (isinstance(given, bool) or given < least) and given <= most:
        return float(given)
    raise FixvoxError(f"{name} must be a number from {least} to {most}, not {given!r}")
