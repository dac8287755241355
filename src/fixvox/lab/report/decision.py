"""The sentences that open a report: what a plan saves, what it loses, and how sure that is."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fixvox.evaluation import Figure
from fixvox.lab.report.pages import abbreviated

FALSE_ACCEPTS = ("misheard", "wrongly_accepted", "false_alarms")
USUAL_LIMIT = 1.0
"""Points that a plan may lose, where the user names no limit."""

_MOST_RECORDINGS = 100_000  # past which no count is given
_SUBJECTS = {
    "wer": "word error rate",
    "right": "share of right answers",
    "slots_right": "share with all slots right",
    "intent_right": "share of right intents",
    "found": "share of keywords found",
    "misheard": "share misheard",
    "wrongly_accepted": "share wrongly accepted",
    "false_alarms": "rate of false alarms",
}


@dataclass(frozen=True)
class Loss:
    """A figure's change from float64, by recording, read so that more is worse."""

    change: Figure

    @property
    def points(self) -> float:
        return self._worse(self.change.value)

    @cached_property
    def interval(self) -> tuple[float, float]:
        low, high = sorted(map(self._worse, self.change.interval()))
        return low, high

    def gravity(self, limit: float) -> tuple[bool, float]:
        """Orders losses: one that is past the limit by its size, and others by what it may be."""
        return (True, self.points) if self.points > limit else (False, self.interval[1])

    def is_ruled_out(self, limit: float) -> bool:
        """Whether the recordings show it to be within the limit. One alone shows no spread."""
        return len(self.change.counts) > 1 and self.interval[1] <= limit

    def _worse(self, points: float) -> float:
        return 0 - points if self.change.higher_is_better else points

    def sentence(self, where: str = "", against: str = "float64") -> str:
        """Never a loss below zero: a gain is called one."""
        subject = _SUBJECTS.get(self.change.name, self.change.name)
        unit = "points" if self.change.unit == "%" else self.change.unit
        low, high = self.interval
        if round(self.points, 2) > 0:
            start = f"It loses {self.points:.2f} {unit} in its {subject} against {against}{where}"
        elif round(self.points, 2) < 0:
            start = (
                f"It loses nothing against {against}{where}: "
                f"its {subject} is better by {-self.points:.2f} {unit}"
            )
        else:
            start = f"It loses nothing against {against}{where}: its {subject} is the same"
        return f"{start} (95 % interval: {loss_in_words(low)} to {loss_in_words(high)})."

    def headline(self, name: str, limit: float) -> str:
        """What to do with the plan of that name."""
        if self.points <= limit:
            return f"{'Use' if self.is_ruled_out(limit) else 'Try'} {name}."
        verb = "loses" if self.interval[0] > limit else "may lose"
        return f"Weigh what {name} saves against its loss: it {verb} more than {limit:g} point."

    def sufficiency(self, limit: float) -> str:
        """Whether the recordings tell on which side of the limit the loss lies."""
        count, (low, high) = len(self.change.counts), self.interval
        these = f"The {count:,} recordings are" if count > 1 else "One recording is"
        bound = f"a loss of more than {limit:g} point{'s' * (limit != 1)}"
        if count == 1 and not low <= limit < high:
            return "One recording cannot show how others fare."
        if high <= limit:
            return f"{these} enough to rule out {bound}."
        if low > limit:
            return f"{these} enough to show {bound}."
        needed = self.recordings_needed(limit)
        remedy = f"; at this rate it would take about {needed:,}" if needed else ""
        return (
            f"{these} too few to {'rule out' if self.points <= limit else 'show'} {bound}{remedy}."
        )

    def recordings_needed(self, limit: float) -> int | None:
        """With the same results, for an interval that holds the limit to clear it."""
        counts, totals = self.change.counts, self.change.totals

        def undecided(copies: int) -> float:
            """By how much the interval lies on both sides."""
            more = replace(
                self.change, counts=np.tile(counts, copies), totals=np.tile(totals, copies)
            )
            low, high = Loss(more).interval
            return min(high - limit, limit - low)

        most = _MOST_RECORDINGS // len(counts)
        copies = bisect_left(range(most + 1), True, 2, key=lambda n: undecided(n) <= 0)
        if copies > most:
            return None
        before, after = undecided(copies - 1), undecided(copies)
        needed = math.ceil(len(counts) * (copies + after / (before - after)))
        unit: int = 10 ** max(len(str(needed)) - 2, 0)
        return -(-needed // unit) * unit


class Outlay(NamedTuple):
    """What a plan takes."""

    bit_operations: float
    image_bytes: int
    arena_bytes: int

    def beside(self, other: "Outlay", other_name: str) -> str:
        text = (
            f"It takes {abbreviated(self.bit_operations)} bit operations for a second of audio, "
            f"{change_in_words(self.bit_operations, other.bit_operations)} {other_name}."
        )
        for what, after, before in zip(("image", "arena"), self[1:], other[1:], strict=True):
            if abbreviated(after) != abbreviated(before):
                way = "down" if after < before else "up"
                text += f" Its {what} is {way} from {_bytes(before)} to {_bytes(after)}."
        return text


def _bytes(count: int) -> str:
    return f"{abbreviated(count)}B" if count >= 1000 else f"{count} bytes"


def loss_in_words(points: float) -> str:
    if not round(points, 2):
        return "no loss"
    return f"a {'loss' if points > 0 else 'gain'} of {abs(points):.2f}"


def change_in_words(after: float, before: float) -> str:
    """As it follows an amount: "31 % less than", "2.5 times", "the same as"."""
    if after == before or not before:
        return "the same as"
    ratio = after / before
    if ratio >= 2:
        return f"{ratio:.1f} times"
    share = 100 * abs(1 - ratio)
    shown = "under 0.1" if share < 0.1 else f"{share:.0f}" if 10 <= share < 99 else f"{share:.1f}"
    return f"{shown} % {'less' if ratio < 1 else 'more'} than"
