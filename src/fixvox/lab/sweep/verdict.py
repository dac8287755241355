"""From a sweep's rows to a decision: the plan to use, and the reasons."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from fixvox.lab.cost import Cost, Work, price
from fixvox.lab.report.decision import USUAL_LIMIT, Outlay, loss_in_words
from fixvox.lab.sweep.descent import Choice
from fixvox.lab.sweep.points import AnyPlan
from fixvox.lab.sweep.rows import Row

_SAME_WORK = 1.01  # within this ratio, plans differ by the luck of their searches
_COST_UNITS = {"bits": "bits", "flash": "image bytes", "ram": "arena bytes"}

Namer = Callable[[AnyPlan], str]


@dataclass(frozen=True)
class Option:
    """A plan's rows: one for each level and noise in which it was tried."""

    rows: list[Row]

    @property
    def plan(self) -> AnyPlan:
        return self.rows[0].plan

    @property
    def bits(self) -> int:
        return self.rows[0].bits or 0

    @cached_property
    def outlay(self) -> Outlay:
        work = fmean(row.bit_operations or 0 for row in self.rows)
        return Outlay(work, self.rows[0].image_bytes or 0, self.rows[0].arena_bytes or 0)

    @property
    def cost(self) -> Cost:
        work = sum((Work(row.work) for row in self.rows), Work())
        return price(work, self.plan, sum(row.audio_seconds for row in self.rows))

    def worst(self, limit: float) -> Row:
        return max(self.rows, key=lambda row: row.losses[0].gravity(limit))

    def is_within(self, limit: float, errors: float = 0) -> bool:
        """In all its figures, with so many standard errors to spare."""
        losses = (loss for row in self.rows for loss in row.losses)
        return all(each.points + errors * each.change.standard_error() <= limit for each in losses)

    def is_shown_within(self, limit: float) -> bool:
        return all(row.losses[0].is_ruled_out(limit) for row in self.rows)


class Advice(NamedTuple):
    plan: AnyPlan | None  # None if none stays within the limit
    limit: float
    lines: list[str]
    about: Option  # that plan or, failing one, the safest


def options_of(rows: Iterable[Row]) -> list[Option]:
    plans = defaultdict(list)
    for row in rows:
        plans[row.plan].append(row)
    return list(map(Option, plans.values()))


def advice_of_sweep(options: Sequence[Option], base: AnyPlan, name: Namer) -> Advice:
    """The cheapest plan that is shown to stay within the limit or, failing one, that seems to."""
    limit = USUAL_LIMIT
    if within := [each for each in options if each.is_within(limit)]:
        shown = [each for each in within if each.is_shown_within(limit)]
        best = _cheapest(shown or [each for each in within if each.is_within(limit, 1)] or within)
        headline = f"{'Use' if shown else 'Try'} {name(best.plan)}."
    else:
        best = min(options, key=lambda each: max(row.losses[0].points for row in each.rows))
        headline = (
            f"No plan stays within {limit:g} point of float64. The nearest is {name(best.plan)}."
        )
    start = dearest([each for each in options if each.plan == base] or options)
    other = name(start.plan) + ", the dearest of those tried" * (start.plan != base)
    lines = [headline, _saving(best, start, other), *_risks(best, limit)]
    if cheaper := [each for each in within if _work(each) * _SAME_WORK < _work(best)]:
        lines.append(
            f"The cheapest plan that may also hold is {name(_cheapest(cheaper).plan)}, "
            "but its loss is less sure."
        )
    return Advice(best.plan if within else None, limit, lines, best)


def advice_of_search(
    searched: Sequence[Option], held_out: Sequence[Option], choice: Choice, name: Namer
) -> Advice:
    start, limit = searched[0], choice.max_loss
    plan = choice.plan or start.plan
    seen, unseen = (next(o for o in half if o.plan == plan) for half in (searched, held_out))
    if choice.plan:
        lines = [f"{'Use' if unseen.is_shown_within(limit) else 'Try'} {name(plan)}."]
        lines.append(_saving(seen, start, "the start"))
        if unit := _COST_UNITS.get(choice.cost):
            lines[-1] += (
                f" The search went from {choice.start_cost:,} {unit} to {choice.end_cost:,}."
            )
    else:
        lines = [f"No plan stays within a loss of {limit:g}, not even the start, {name(plan)}."]
    lines += _risks(unseen, limit, " on the held-out half")
    lines.append(f"The half that the search saw shows {loss_in_words(choice.search_loss)}.")
    if choice.plan and (failed := choice.tried_on_held_out - 1):
        lines[-1] += (
            f" Cheaper plans that the held-out half refused first: {failed}. "
            "That makes its figure a little hopeful."
        )
    return Advice(choice.plan, limit, lines, seen)


def dearest(options: Sequence[Option]) -> Option:
    most = max(map(_work, options))
    return max((each for each in options if _work(each) * _SAME_WORK >= most), key=_size)


def _cheapest(options: Sequence[Option]) -> Option:
    least = min(map(_work, options))
    return min((each for each in options if _work(each) <= least * _SAME_WORK), key=_size)


def _work(option: Option) -> float:
    return option.outlay.bit_operations


def _size(option: Option) -> tuple[int, int, float]:
    return option.outlay.image_bytes, option.bits, _work(option)


def _saving(option: Option, start: Option, start_name: str) -> str:
    if option is start:
        return option.cost.in_brief()
    return option.outlay.beside(start.outlay, start_name)


def _risks(option: Option, limit: float, where: str = "") -> list[str]:
    worst = option.worst(limit)
    lines = [worst.losses[0].sentence(where + _heard_as(worst, len(option.rows)))]
    lines.append(worst.losses[0].sufficiency(limit))
    false_accepts = [(loss, row) for row in option.rows for loss in row.losses[1:]]
    if over := [(loss, row) for loss, row in false_accepts if loss.points > limit]:
        loss, row = max(over, key=lambda pair: pair[0].points)
        lines.append(loss.sentence(where + _heard_as(row, 1)))
    return lines


def _heard_as(row: Row, conditions: int) -> str:
    point = row.point
    parts = [f"at a gain of {point.gain_db:g} dB"] if point.gain_db else []
    if noise := point.condition.noise:
        parts.append(f"in {noise.stem} at {point.condition.snr_db:g} dB")
    place = " and ".join(parts)
    if conditions > 1:
        return f" where it does worst, which is {place or 'with the audio as recorded'}"
    return f" {place}" if place else ""
