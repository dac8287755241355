"""From a sweep's rows to a decision: the plan to use, and the reasons."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from fixvox.lab.cost import Cost, Work, price
from fixvox.lab.decision import USUAL_LIMIT, Outlay, loss_in_words
from fixvox.lab.sweep.descent import HELD_OUT, SEARCH, Choice
from fixvox.lab.sweep.points import total_bits
from fixvox.lab.sweep.rows import Row
from fixvox.plan import Plan

_SAME_WORK = 1.01  # within this ratio, plans differ by the luck of their searches
_COST_UNITS = {"bits": "bits", "flash": "image bytes", "ram": "arena bytes"}

Namer = Callable[[Plan], str]


@dataclass(frozen=True)
class Option:
    """A plan's rows: one for each level and noise in which it was tried."""

    rows: list[Row]

    @property
    def plan(self) -> Plan:
        return self.rows[0].plan

    def worst(self, limit: float) -> Row:
        return max(self.rows, key=lambda row: row.losses[0].gravity(limit))

    @property
    def bit_operations(self) -> float:
        return fmean(row.bit_operations or 0 for row in self.rows)

    @property
    def outlay(self) -> Outlay:
        row = self.rows[0]
        return Outlay(self.bit_operations, row.image_bytes or 0, row.arena_bytes or 0)

    @property
    def cost(self) -> Cost:
        work = sum((Work(row.work) for row in self.rows), Work())
        return price(work, self.plan, sum(row.audio_seconds for row in self.rows))

    def is_within(self, limit: float, errors: float = 0) -> bool:
        """In all its figures, with so many standard errors to spare."""
        losses = (loss for row in self.rows for loss in row.losses)
        return all(each.points + errors * each.change.standard_error() <= limit for each in losses)


class Advice(NamedTuple):
    plan: Plan | None  # None if none stays within the limit
    limit: float
    lines: list[str]
    about: Option  # that plan or, failing one, the safest


def options_of(rows: Sequence[Row], part: str | None = None) -> list[Option]:
    plans = defaultdict(list)
    for row in rows:
        if part in (None, row.part):
            plans[row.plan].append(row)
    return list(map(Option, plans.values()))


def advice_of_sweep(rows: Sequence[Row], base: Plan, name: Namer, rejects: bool) -> Advice:
    """The cheapest plan that is shown to stay within the limit or, failing one, that seems to."""
    options, limit = options_of(rows), USUAL_LIMIT
    within = [each for each in options if each.is_within(limit)]
    shown = [each for each in within if each.worst(limit).losses[0].interval[1] <= limit]
    if fit := shown or [each for each in within if each.is_within(limit, errors=1)] or within:
        best = _cheapest(fit)
        lines = [f"{'Use' if shown else 'Try'} {name(best.plan)}."]
    else:
        best = min(options, key=lambda each: each.worst(limit).losses[0].points)
        lines = [
            f"No plan stays within {limit:g} point of float64. The nearest is {name(best.plan)}."
        ]
    dearest = max(options, key=lambda each: (each.plan == base, each.bit_operations))
    if dearest is best:
        lines.append(best.cost.in_brief())
    else:
        other = name(dearest.plan) + ", the dearest of those tried" * (dearest.plan != base)
        lines.append(best.outlay.beside(dearest.outlay, other))
    lines += _risks(best, limit, rejects)
    if cheaper := [o for o in within if o.bit_operations * _SAME_WORK < best.bit_operations]:
        lines.append(
            f"The cheapest plan that may also hold is {name(_cheapest(cheaper).plan)}, "
            "but its loss is less sure."
        )
    return Advice(best.plan if fit else None, limit, lines, best)


def _cheapest(options: Sequence[Option]) -> Option:
    least = min(each.bit_operations for each in options)
    alike = [each for each in options if each.bit_operations <= least * _SAME_WORK]
    return min(alike, key=lambda o: (o.rows[0].image_bytes, total_bits(o.plan), o.bit_operations))


def advice_of_search(
    rows: Sequence[Row], choice: Choice[Plan], name: Namer, rejects: bool
) -> Advice:
    seen = {each.plan: each for each in options_of(rows, SEARCH)}
    start = next(iter(seen.values()))
    plan, limit = choice.plan or start.plan, choice.max_loss
    unseen = next(each for each in options_of(rows, HELD_OUT) if each.plan == plan)
    if choice.plan:
        shown = unseen.worst(limit).losses[0].interval[1] <= limit
        lines = [f"{'Use' if shown else 'Try'} {name(plan)}."]
        same = plan == start.plan
        lines.append(
            start.cost.in_brief() if same else seen[plan].outlay.beside(start.outlay, "the start")
        )
        if unit := _COST_UNITS.get(choice.cost):
            lines[-1] += (
                f" The search went from {choice.start_cost:,} {unit} to {choice.end_cost:,}."
            )
    else:
        lines = [f"No plan stays within a loss of {limit:g}, not even the start, {name(plan)}."]
    lines += _risks(unseen, limit, rejects, " on the held-out half")
    lines.append(f"The half that the search saw shows {loss_in_words(choice.search_loss)}.")
    if choice.plan and (failed := choice.tried_on_held_out - 1):
        lines[-1] += (
            f" Cheaper plans that the held-out half refused first: {failed}. "
            "That makes its figure a little hopeful."
        )
    return Advice(choice.plan, limit, lines, seen[plan])


def _risks(option: Option, limit: float, rejects: bool, where: str = "") -> list[str]:
    worst = option.worst(limit)
    lines = [worst.losses[0].sentence(where + _heard_as(worst, len(option.rows)))]
    lines.append(worst.losses[0].sufficiency(limit))
    false_accepts = [(loss, row) for row in option.rows for loss in row.losses[1:]]
    if over := [(loss, row) for loss, row in false_accepts if loss.points > limit]:
        loss, row = max(over, key=lambda pair: pair[0].points)
        lines.append(loss.sentence(where + _heard_as(row, 1)))
    if rejects and not {"wrongly_accepted", "false_alarms"} & set(worst.figures):
        lines.append(
            "The list holds nothing to reject, so the plan's false accepts are not known: "
            "add other speech, with empty text."
        )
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
