"""From a sweep's rows to a decision: the plan to use, and the reasons."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from fixvox.lab.choosing import choose, confirmed, dearest
from fixvox.lab.cost import Cost, Work, price
from fixvox.lab.report.decision import USUAL_LIMIT, Loss, Outlay, loss_in_words
from fixvox.lab.sweep.descent import HELD_OUT, SEARCH, Choice
from fixvox.lab.sweep.points import total_bits
from fixvox.lab.sweep.rows import Row
from fixvox.plan import Plan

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

    @property
    def bits(self) -> int:
        return total_bits(self.plan)

    @property
    def losses(self) -> list[Sequence[Loss]]:
        return [row.losses for row in self.rows]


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
    options, limit = options_of(rows), USUAL_LIMIT
    best, holds, headline, cheaper = choose(options, limit, lambda each: name(each.plan))
    start = dearest([each for each in options if each.plan == base] or options)
    other = name(start.plan) + ", the dearest of those tried" * (start.plan != base)
    saving = best.cost.in_brief() if start is best else best.outlay.beside(start.outlay, other)
    lines = [headline, saving, *_risks(best, limit, rejects), *cheaper]
    return Advice(best.plan if holds else None, limit, lines, best)


def advice_of_search(
    rows: Sequence[Row], choice: Choice[Plan], name: Namer, rejects: bool
) -> Advice:
    seen = {each.plan: each for each in options_of(rows, SEARCH)}
    start = next(iter(seen.values()))
    plan, limit = choice.plan or start.plan, choice.max_loss
    unseen = next(each for each in options_of(rows, HELD_OUT) if each.plan == plan)
    lines = [confirmed(unseen, choice.plan is not None, limit, name(plan)).headline]
    if choice.plan:
        same = plan == start.plan
        lines.append(
            start.cost.in_brief() if same else seen[plan].outlay.beside(start.outlay, "the start")
        )
        if unit := _COST_UNITS.get(choice.cost):
            lines[-1] += (
                f" The search went from {choice.start_cost:,} {unit} to {choice.end_cost:,}."
            )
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
