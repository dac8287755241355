"""Chooses among the plans of a sweep, be they a recogniser's or a front end's."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from fixvox.lab.report.decision import Loss, Outlay

_SAME_WORK = 1.01  # within this ratio, plans differ by the luck of their searches


class Tried(Protocol):
    """A plan, at each level and in each noise."""

    @property
    def outlay(self) -> Outlay: ...

    @property
    def bits(self) -> int:
        """The sum of its widths."""

    @property
    def losses(self) -> Sequence[Sequence[Loss]]:
        """For each of those, the main figure's and then any of false accepts."""


_T = TypeVar("_T", bound=Tried)


class Chosen(NamedTuple, Generic[_T]):
    best: _T  # the plan to use or, if none holds, the nearest
    holds: bool
    headline: str
    cheaper: list[str]  # a line on a cheaper plan that may also hold, if there is one


def choose(options: Sequence[_T], limit: float, name: Callable[[_T], str]) -> Chosen[_T]:
    """The cheapest plan that is shown to stay within the limit or, failing one, that seems to."""
    within = [each for each in options if _is_within(each, limit)]
    if not within:
        best = min(options, key=lambda each: max(main.points for main, *_ in each.losses))
        line = f"No plan stays within {limit:g} point of float64. The nearest is {name(best)}."
        return Chosen(best, False, line, [])
    shown = [each for each in within if _is_shown(each, limit)]
    best = _cheapest(shown or [each for each in within if _is_within(each, limit, 1)] or within)
    lines = []
    if cheaper := [each for each in within if _work(each) * _SAME_WORK < _work(best)]:
        lines.append(
            f"The cheapest plan that may also hold is {name(_cheapest(cheaper))}, "
            "but its loss is less sure."
        )
    return Chosen(best, True, f"{'Use' if shown else 'Try'} {name(best)}.", lines)


def confirmed(unseen: _T, holds: bool, limit: float, name: str) -> Chosen[_T]:
    """Of a search, from its plan on the held-out half; or from its start, if nothing `holds`."""
    if holds:
        return Chosen(unseen, True, f"{'Use' if _is_shown(unseen, limit) else 'Try'} {name}.", [])
    line = f"No plan stays within a loss of {limit:g}, not even the start, {name}."
    return Chosen(unseen, False, line, [])


def _is_shown(option: Tried, limit: float) -> bool:
    return all(main.is_ruled_out(limit) for main, *_ in option.losses)


def dearest(options: Sequence[_T]) -> _T:
    most = max(map(_work, options))
    return max((each for each in options if _work(each) * _SAME_WORK >= most), key=_size)


def _cheapest(options: Sequence[_T]) -> _T:
    least = min(map(_work, options))
    return min((each for each in options if _work(each) <= least * _SAME_WORK), key=_size)


def _is_within(option: Tried, limit: float, errors: float = 0) -> bool:
    """In all its figures, with so many standard errors to spare."""
    losses = (loss for each in option.losses for loss in each)
    return all(each.points + errors * each.change.standard_error() <= limit for each in losses)


def _work(option: Tried) -> float:
    return option.outlay.bit_operations


def _size(option: Tried) -> tuple[int, int, float]:
    return option.outlay.image_bytes, option.bits, _work(option)
