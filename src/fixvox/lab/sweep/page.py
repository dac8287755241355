"""A sweep as one HTML page."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fixvox.lab.report import Chart, Section, Table, new_figure, write_page
from fixvox.lab.sweep.descent import HELD_OUT
from fixvox.lab.sweep.folder import TITLE
from fixvox.lab.sweep.points import FLOAT64, INTEGER, WIDTHS, total_bits
from fixvox.lab.sweep.rows import Row
from fixvox.lab.sweep.tables import Sweep, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES, _MOST_LABELS, _MOST_PARTINGS = 10, 8, 200
_PANELS_ACROSS = 3
_LINEAR_WITHIN = 2  # points of change; beyond, the axis is logarithmic
_LEGEND = (
    "Changed counts edits from float64's words. Moved also counts a word whose times differ, and "
    "so shows errors that are too small to cost accuracy. Bits is the sum of the widths."
)


def write_report(path: Path, sweep: Sweep, name: str) -> None:
    rows = [row for row in sweep.rows if row.part != HELD_OUT]
    main = next(iter(rows[0].figures))
    integers = [row for row in rows if row.point.arithmetic == INTEGER]
    sections = [Section("", _introduction(sweep))]
    if sweep.choice:
        parts: list[str | Table] = [*sweep.verdict(), "On the held-out half:", sweep.table()]
        sections.append(Section("The cheapest plan", parts))
    if sweep.keys:
        scale = (
            "Bars are paired 95 % intervals: where one crosses zero, "
            f"the list cannot tell that point from float64. Beyond ±{_LINEAR_WITHIN}, the scale "
            "is logarithmic."
        )
        sections.append(
            Section("Accuracy against each key", [scale, _curves(sweep, integers, main)])
        )
    sections += [
        Section("Accuracy against cost", [_fronts(sweep, rows, main)]),
        Section("The search's points" if sweep.choice else "Points", [_LEGEND, sweep.table(rows)]),
        Section("Where transcripts first part from float64", [_partings(sweep, rows)]),
    ]
    write_page(path, TITLE + name, sections)


def _introduction(sweep: Sweep) -> list[str]:
    base = ", ".join(f"{k} {'auto' if v is None else v}" for k, v in sweep.base.as_dict().items())
    labels = "" if sweep.labelled else " The list has no labels, so float64's words stand in."
    return [
        f"{sweep.task.capitalize()}, {'live' if sweep.live else 'whole files'}. Recordings: "
        f"{sweep.files:,}, with {sweep.audio_seconds:,.0f} s of audio.{labels}",
        "Changes are from the float64 reference with the base plan's beams, model size and "
        "network, at the recorded level. Q19.12 is that reference rounded to the widths of "
        "PocketSphinx's fixed-point build.",
        f"Base plan: {base}.",
    ]


def _curves(sweep: Sweep, rows: list[Row], main: str) -> Chart:
    across = min(len(sweep.keys), _PANELS_ACROSS)
    down = math.ceil(len(sweep.keys) / across)
    figure = new_figure(10, 3.8 if down == 1 else 2.6 * down)
    first = None
    for n, key in enumerate(sweep.keys):
        axes = figure.add_subplot(down, across, n + 1, sharey=first)
        first = first or axes
        _draw_lines(axes, key, _lines(sweep, rows, key), main)
        _mark_changes(axes, main if n % across == 0 else None)
    return Chart(figure, f"The change in {title_of(main)} against {', '.join(sweep.keys)}")


def _lines(sweep: Sweep, rows: list[Row], key: str) -> dict[str, list[Row]]:
    """The longest runs of rows that differ in this key alone."""
    lines = defaultdict(list)
    for row in rows:
        others = (f"{k}={row.point.value(k)}" for k in sweep.keys if k != key)
        lines[" ".join(others)].append(row)
    longest = max(map(len, lines.values()))
    full = [(name, line) for name, line in lines.items() if len(line) == longest]
    if sweep.choice:
        return dict(full[:1])
    return dict(full[:: math.ceil(len(full) / _MOST_LINES)])


def _draw_lines(axes: "Axes", key: str, lines: dict[str, list[Row]], main: str) -> None:
    values = {row.point.value(key) for line in lines.values() for row in line}
    ticks = sorted(values, key=lambda value: (isinstance(value, str), value))
    place = {value: value if key in WIDTHS else n for n, value in enumerate(ticks)}
    for n, (name, line) in enumerate(lines.items()):
        line = sorted(line, key=lambda row: place[row.point.value(key)])
        shift = 0.3 * (n - (len(lines) - 1) / 2) / len(lines)  # so that bars do not hide each other
        x = [place[row.point.value(key)] + shift for row in line]
        _, delta, low, high = zip(*(row.figures[main] for row in line), strict=True)
        (drawn,) = axes.plot(x, delta, "o-", markersize=4, label=name)
        axes.vlines(x, low, high, color=drawn.get_color(), alpha=0.6)
    shown = ticks[:: math.ceil(len(ticks) / (15 if key in WIDTHS else 7))]
    axes.set_xticks([place[value] for value in shown], list(map(str, shown)), fontsize=9)
    axes.set_xlabel(f"{key} (bits)" if key in WIDTHS else key)
    if len(lines) > 1:
        axes.legend(fontsize=8)


def _mark_changes(axes: "Axes", main: str | None) -> None:
    from matplotlib.ticker import FixedLocator, StrMethodFormatter  # noqa: PLC0415 (slow to load)

    marks = [1, 2, 5, 10, 20, 50, 100, 1000, 10_000]
    axes.set_yscale("symlog", linthresh=_LINEAR_WITHIN, linscale=1)
    axes.yaxis.set_major_locator(FixedLocator([*(-mark for mark in marks[::-1]), 0, *marks]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.update_datalim([(0, -1), (0, 1)], updatex=False)
    axes.axhline(0, color="black", linewidth=0.8, linestyle="--")
    axes.grid(alpha=0.25)
    if main:
        axes.set_ylabel(f"change in {title_of(main)}")


def _fronts(sweep: Sweep, rows: list[Row], main: str) -> Chart:
    integers = [row for row in rows if row.point.arithmetic == INTEGER]
    reference = next(row for row in rows if row.point.arithmetic == FLOAT64)
    costs = {
        "image (KiB)": [(row.image_bytes or 0) / 1024 for row in integers],
        "arena (KiB)": [(row.arena_bytes or 0) / 1024 for row in integers],
        "sum of widths (bits)": [float(total_bits(row.plan)) for row in integers],
    }
    figure = new_figure(10, 3.8)
    panels = figure.subplots(1, len(costs), sharey=True)
    for axes, (name, prices) in zip(panels, costs.items(), strict=True):
        _draw_front(axes, sweep, list(zip(prices, integers, strict=True)), main)
        _mark_changes(axes, main if axes is panels[0] else None)
        axes.set_xlabel(name)
    figure.suptitle(
        "The line joins the points that nothing cheaper beats. "
        f"Zero is float64's {title_of(main)}, {reference.figures[main].value:.2f}.",
        fontsize=10,
    )
    return Chart(figure, f"The change in {title_of(main)} against {', '.join(costs)}")


def _draw_front(axes: "Axes", sweep: Sweep, priced: list[tuple[float, Row]], main: str) -> None:
    sign = -1 if priced[0][1].counts[main].higher_is_better else 1
    front: list[tuple[float, float, Row]] = []
    for price, row in sorted(priced, key=lambda p: (p[0], sign * p[1].figures[main].delta)):
        if not front or sign * row.figures[main].delta < sign * front[-1][1]:
            front.append((price, row.figures[main].delta, row))
    x, y = [price for price, _ in priced], [row.figures[main].delta for _, row in priced]
    axes.plot(x, y, "o", color="0.65", markersize=3)
    axes.step([p[0] for p in front], [p[1] for p in front], "o-", where="post", markersize=4)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=4)
    if sweep.choice:
        chosen = [(at, row.figures[main].delta) for at, row in priced if row.plan == sweep.plan]
        for spot in chosen:
            axes.plot(*spot, "*", color="C3", markersize=13, label="chosen")
            axes.legend(fontsize=8)
    elif len(front) <= _MOST_LABELS:
        style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 7}
        for price, delta, row in front:
            axes.annotate(sweep.label(row).replace(" ", "\n"), (price, delta), (4, 3), **style)


def _partings(sweep: Sweep, rows: list[Row]) -> Table | str:
    cells = [
        [sweep.label(row), f"{row.files_changed:,}", at.file, f"{at.seconds:.2f}", at.shared]
        + [words or "(nothing)" for words in (at.reference, at.heard)]
        for row in rows
        if (at := row.first_parting)
    ]
    header = ["point", "files changed", "the first", "at (s)", "after", "float64", "this point"]
    return Table(header, cells[:_MOST_PARTINGS], "lrlrlll") if cells else "Nowhere."
