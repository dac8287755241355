"""What a sweep needs to know about the thing that it varies."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.base.workers import code_version
from fixvox.compiler.version import compiler_version
from fixvox.errors import FixvoxError
from fixvox.evaluation import Condition, seconds_of
from fixvox.formats.lists import Item, read_list
from fixvox.lab.report.formats import Format
from fixvox.lab.sweep.points import FLOAT64, AnyPlan, Point
from fixvox.lab.sweep.rows import Measurement, Row
from fixvox.recipe import PathLike

Recordings = PathLike | Iterable[Item | PathLike]

Judge = Callable[[Point, str, Measurement], Row]
"""For one part of the list in one condition."""


@dataclass(frozen=True)
class Job:
    """The unit of work that an executor runs: a few points on a few recordings."""

    points: list[Point]
    recordings: list[tuple[Item, float]]  # with their seconds


class Subject(ABC):
    """A recogniser or a front end, with the recordings and the conditions to try it in."""

    plan: AnyPlan  # the base plan
    request: dict[str, Any]  # for sweep.json
    run_job: Callable[[Job], list[Measurement]]
    points_in_a_job: int
    resumes = True
    shows_reference = True  # as a row

    def __init__(self, recordings: Recordings, conditions: Sequence[Condition]) -> None:
        self.name, self.conditions = "recordings", conditions
        if isinstance(recordings, str | os.PathLike):
            self.name, recordings = str(Path(recordings).absolute()), read_list(recordings)
        items = [each if isinstance(each, Item) else Item(Path(each)) for each in recordings]
        if not items:
            raise FixvoxError("there are no recordings to sweep")
        self.items = [replace(item, audio=item.audio.absolute()) for item in items]
        self.noises = list(dict.fromkeys(each.noise for each in conditions if each.noise))

    @cached_property
    def seconds(self) -> list[float]:
        return [seconds_of(item) for item in self.items]

    def key(self) -> str:
        """Changes with anything, besides the point, that could change a measurement."""
        files = *self.noises, *(item.audio for item in self.items)
        return fingerprint(code_version(), compiler_version(), *self.inputs(), *files)

    @abstractmethod
    def inputs(self) -> Sequence[object]:
        """Its own part of the `key`."""

    @abstractmethod
    def job_order(self, point: Point) -> tuple[Any, ...]:
        """Brings together the points that can share work in a job."""

    def reference(self, condition: Condition) -> Point | None:
        """What losses are counted from, if it has to be measured."""
        return Point(self.plan, arithmetic=FLOAT64, condition=condition)

    def other_references(self) -> list[Point]:
        return []

    @abstractmethod
    def judge(self, recordings: list[tuple[Item, float]], reference: Measurement | None) -> Judge:
        """`reference` is of those recordings."""

    def in_main_figure(self) -> list[bool]:
        """For each recording. The others are there to be rejected."""
        return [True] * len(self.items)

    @abstractmethod
    def total_bits(self, plan: AnyPlan) -> int: ...

    @abstractmethod
    def expected_operations(self, plan: AnyPlan, known: Row) -> int | None:
        """Its bit operations, as far as they follow from another plan's row."""

    @abstractmethod
    def formats(self, plan: AnyPlan) -> list[Format]: ...
