"""Charts of loss against cost."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from fixvox.lab.report.pages import ACCENT, BLUE, GREY, Chart, abbreviated, as_typed, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LINEAR_WITHIN = 2  # points of loss; beyond, the axis is logarithmic
LEGEND = (
    "The line joins the Pareto front: the points that nothing cheaper beats. Bars are paired 95 % "
    "intervals, and where one crosses zero, the recordings cannot tell that point from float64. "
    f"Beyond ±{LINEAR_WITHIN} points, the scale is logarithmic."
)

_MOST_NAMED = 8
_LINE, _MOST_LINES = 44, 3  # of a name in the legend
_WIDE_RANGE = 8  # of costs, past which their axis is logarithmic


class Candidate(NamedTuple):
    """A plan, with its loss and the ends of that loss's interval."""

    label: str
    cost: float
    loss: float
    low: float
    high: float
    chosen: bool = False


def pareto_front(candidates: Sequence[Candidate]) -> list[Candidate]:
    """From the cheapest up."""
    front: list[Candidate] = []
    for each in sorted(candidates, key=lambda each: (each.cost, each.loss, not each.chosen)):
        if not front or each.loss < front[-1].loss:
            front.append(each)
    return front


def pareto_chart(
    candidates: Sequence[Candidate], cost: str, loss: str, limit: float | None = None
) -> Chart:
    """`cost` and `loss` name the axes."""
    front = pareto_front(candidates)
    named = front if len(front) <= _MOST_NAMED else []
    names = [textwrap.wrap(each.label, _LINE, max_lines=_MOST_LINES) for each in named]
    figure = new_figure(height=3.3 + 0.18 * sum(map(len, names)))
    axes = figure.subplots()
    _draw(axes, [each for each in candidates if each not in front], GREY, "o")
    _draw(axes, front, BLUE, "o-")
    for number, (each, lines) in enumerate(zip(named, names, strict=True), 1):
        place = each.cost, each.loss
        axes.annotate(str(number), place, (4, 4), textcoords="offset points", color=BLUE)
        name = "\n".join(lines)
        axes.plot([], [], marker=f"${number}$", color=BLUE, linestyle="", label=as_typed(name))
    for each in candidates:
        if each.chosen:
            axes.plot(
                each.cost, each.loss, "*", color=ACCENT, markersize=13, label="the plan to use"
            )
    if limit is not None:
        axes.axhline(limit, color=ACCENT, linewidth=0.8, linestyle=":", label="the limit")
    _mark_costs(axes, [each.cost for each in candidates], cost)
    mark_losses(axes, loss)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower left", frameon=False, fontsize=9, labelspacing=0.25)
    return Chart(figure, f"The {loss} against {cost}, with the Pareto front and 95 % intervals")


def _draw(axes: "Axes", candidates: Sequence[Candidate], colour: str, style: str) -> None:
    if candidates:
        _, costs, losses, lows, highs, _ = zip(*candidates, strict=True)
        axes.vlines(costs, lows, highs, color=colour, alpha=0.5, linewidth=1)
        axes.plot(costs, losses, style, color=colour, markersize=4, drawstyle="steps-post")


def _mark_costs(axes: "Axes", costs: list[float], name: str) -> None:
    from matplotlib import ticker  # noqa: PLC0415 (slow to load)

    low, high = min(costs), max(costs)
    if low > 0 and high / low > _WIDE_RANGE:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
    else:
        room = max((high - low) / 12, high / 100, 1)  # so that three digits tell the ticks apart
        axes.set_xlim(low - room, high + room)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter(lambda value, _: abbreviated(value))
    axes.set_xlabel(name)


def mark_losses(axes: "Axes", name: str) -> None:
    from matplotlib import ticker  # noqa: PLC0415 (slow to load)

    marks = [1, 2, 5, 10, 20, 50, 100, 1000, 10_000]
    axes.set_yscale("symlog", linthresh=LINEAR_WITHIN, linscale=1)
    axes.yaxis.set_major_locator(ticker.FixedLocator([*(-m for m in marks[::-1]), 0, *marks]))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axes.update_datalim([(0, -1), (0, 1)], updatex=False)
    axes.axhline(0, color="black", linewidth=0.8, linestyle="--")
    axes.margins(y=0.08)
    axes.grid(alpha=0.25)
    axes.set_ylabel(name)
