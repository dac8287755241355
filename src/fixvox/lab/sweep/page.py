"""A sweep as one HTML page."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fixvox.lab.report import Chart, Decision, Section, as_typed, new_figure, page_text, pareto
from fixvox.lab.report.formats import Format, formats_section
from fixvox.lab.sweep.folder import PLAN
from fixvox.lab.sweep.points import NOISE, WIDTHS
from fixvox.lab.sweep.results import Sweep
from fixvox.lab.sweep.rows import Row
from fixvox.lab.sweep.verdict import Option

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 10
_COSTS: dict[str, Callable[[Option], float]] = {
    "bit operations a second": lambda option: option.outlay.bit_operations,
    "image bytes": lambda option: option.outlay.image_bytes,
    "arena bytes": lambda option: option.outlay.arena_bytes,
    "sum of the widths": lambda option: option.bits,
}


def report_text(sweep: Sweep[Any], name: str, formats: Sequence[Format]) -> str:
    """`formats` are those of the plan that the advice is about."""
    about, rows = sweep.advice.about, [row for option in sweep.options for row in option.rows]
    file = PLAN if sweep.plan else sweep.plan_file(about.rows[0])
    sections = [
        Section("", [Decision([*sweep.verdict(), f"Its plan file is {file}."])]),
        formats_section(formats),
        Section("Loss against cost", _fronts(sweep, rows)),
    ]
    if curves := [chart for key in sweep.keys if (chart := _curves(sweep, rows, key))]:
        sections.append(Section("Loss against each key", curves))
    sections.append(about.cost.section())
    if sweep.choice:
        sections.append(Section("The held-out half", [sweep.table()]))
    points = sweep.table(sweep.rows_of(held_out=False))
    sections.append(Section("The search's points" if sweep.choice else "Points", [points]))
    return page_text(f"Sweep of {name}", sections + sweep.last_sections())


def _loss_title(row: Row) -> str:
    return f"loss in points ({row.losses[0].change.heading})"


def _fronts(sweep: Sweep[Any], rows: list[Row]) -> list[str | Chart]:
    """Against each cost that the plans differ in, and always against the first."""
    options, advice = sweep.options, sweep.advice
    losses = [each.worst(advice.limit).losses[0] for each in options]
    several = " A plan stands at the level and the noise where it does worst."
    parts: list[str | Chart] = [pareto.LEGEND + several * (len(options) < len(rows))]
    for name, cost in _COSTS.items():
        candidates = [
            pareto.Candidate(
                *(sweep.plan_name(each.plan), cost(each), loss.points),
                *loss.interval,
                chosen=each.plan == advice.plan,
            )
            for each, loss in zip(options, losses, strict=True)
        ]
        if len(parts) == 1 or len({each.cost for each in candidates}) > 1:
            parts.append(pareto.pareto_chart(candidates, name, _loss_title(rows[0]), advice.limit))
    return parts


def _curves(sweep: Sweep[Any], rows: list[Row], key: str) -> Chart | None:
    lines = _lines(sweep, rows, key)
    if key == NOISE or all(len(line) == 1 for line in lines.values()):
        return None
    figure = new_figure(height=2.7 + 0.18 * len(lines) * (len(lines) > 1))
    axes = figure.subplots()
    _draw_lines(axes, key, lines)
    pareto.mark_losses(axes, _loss_title(rows[0]))
    if len(lines) > 1:
        figure.legend(loc="outside lower left", frameon=False, fontsize=9, labelspacing=0.25)
    return Chart(figure, f"The {_loss_title(rows[0])} against {key}")


def _lines(sweep: Sweep[Any], rows: list[Row], key: str) -> dict[str, list[Row]]:
    """The longest runs of rows that differ in this key alone."""
    lines = defaultdict(list)
    for row in rows:
        lines[tuple(row.point.value(k) for k in sweep.keys if k != key)].append(row)
    longest = max(map(len, lines.values()))
    full = [line for line in lines.values() if len(line) == longest]
    if sweep.choice:
        full = [line for line in full if line[0].plan == full[0][0].plan]
    if len(full) > _MOST_LINES:  # from the worst to the best
        full.sort(key=lambda line: -max(row.losses[0].points for row in line))
    full = full[:: math.ceil(len(full) / _MOST_LINES)]
    telling = [k for k in sweep.keys if len({line[0].point.value(k) for line in full}) > 1]
    return {sweep.label(line[0], [k for k in telling if k != key]): line for line in full}


def _draw_lines(axes: "Axes", key: str, lines: dict[str, list[Row]]) -> None:
    values = {row.point.value(key) for line in lines.values() for row in line}
    ticks = sorted(values, key=lambda value: (isinstance(value, str), value))
    place = {value: value if key in WIDTHS else n for n, value in enumerate(ticks)}
    for n, (name, line) in enumerate(lines.items()):
        line = sorted(line, key=lambda row: place[row.point.value(key)])
        shift = 0.3 * (n - (len(lines) - 1) / 2) / len(lines)  # so that bars do not hide each other
        x = [place[row.point.value(key)] + shift for row in line]
        losses = [row.losses[0] for row in line]
        low, high = zip(*(loss.interval for loss in losses), strict=True)
        (drawn,) = axes.plot(
            x, [loss.points for loss in losses], "o-", markersize=4, label=as_typed(name)
        )
        axes.vlines(x, low, high, color=drawn.get_color(), alpha=0.6)
    shown = ticks[:: math.ceil(len(ticks) / (15 if key in WIDTHS else 7))]
    axes.set_xticks([place[value] for value in shown], [as_typed(Path(str(v)).name) for v in shown])
    axes.set_xlabel(f"{key} (bits)" if key in WIDTHS else key)
