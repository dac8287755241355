"""A point as it was measured, and as it was then judged against float64."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fixvox.evaluation import Figure
from fixvox.lab.cost import Cost, price
from fixvox.lab.report.decision import Loss
from fixvox.lab.sweep.points import INTEGER, AnyPlan, Point

ALL, SEARCH, HELD_OUT = "all", "search", "held-out"
"""The parts of a list."""


@dataclass(frozen=True)
class Measurement:
    """One point on some recordings. The references have no image, and so no sizes or work."""

    results: list[Any]  # for each recording, a Result or a tuple of numbers
    cpu_seconds: float
    image_bytes: int | None
    arena_bytes: int | None
    work: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Row:
    point: Point
    part: str
    counts: dict[str, Figure] = field(repr=False, compare=False)  # the main figure first
    losses: list[Loss] = field(repr=False, compare=False)  # the main figure's, then false accepts'
    bits: int | None  # the sum of the widths
    image_bytes: int | None
    arena_bytes: int | None
    cpu_seconds: float
    work: dict[str, int] = field(repr=False)
    audio_seconds: float  # that the work was for

    @property
    def plan(self) -> AnyPlan:
        return self.point.plan

    @property
    def is_reference(self) -> bool:
        return self.point.arithmetic != INTEGER

    @cached_property
    def cost(self) -> Cost | None:
        """For a second of audio."""
        return None if self.is_reference else price(self.work, self.plan, self.audio_seconds)

    @property
    def bit_operations(self) -> int | None:
        return self.cost.bit_operations if self.cost else None
