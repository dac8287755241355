"""Tables for the terminal, and self-contained HTML pages."""

import base64
import html
import io
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tabulate import tabulate

from fixvox.base.files import IsOurs, marked, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ACCENT, GREY = "#1f6feb", "#cf4a12", "#8b949e"

_CHART_INCHES = 4.4  # which a phone shows without shrinking its text much
_PROSE_CELL = 40  # characters, past which a table's cell may wrap
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem; line-height: 1.25 }
h2 { margin-top: 2.2rem; font-size: 1.25rem; border-bottom: 1px solid #d0d7de }
p { max-width: 48rem }
aside { padding: .3rem 1rem; border-left: 4px solid #1f6feb; background: #f0f6ff }
aside p { margin: .5rem 0; max-width: none }
aside p:first-child { font-weight: 600; font-size: 1.1rem }
img { width: 30rem; max-width: 100%; margin: .5rem 1rem .5rem 0; vertical-align: top }
div { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .55rem; border-bottom: 1px solid #d0d7de; background: #fff }
th { vertical-align: bottom; text-align: left }
td { vertical-align: top; white-space: nowrap }
.prose td { white-space: normal; min-width: 6.5em }
tr > :first-child { position: sticky; left: 0; white-space: normal; min-width: 7.5em }
tbody tr:nth-child(odd) td { background: #f6f8fa }
@media (min-width: 48rem) { tr > :first-child { min-width: 11em } }
@media (max-width: 30rem) { table { font-size: 13px } th, td { padding: .25rem .4rem } }
"""


def abbreviated(count: float) -> str:
    """To three digits, as in "2.83 G"."""
    count = float(f"{count:.3g}")
    for prefix, size in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(count) >= size:
            return f"{count / size:g} {prefix}"
    return f"{count:g}"


class Decision(NamedTuple):
    """The lines that open a report. The first says what to do."""

    lines: Sequence[str]


class Table(NamedTuple):
    """Cells are text, formatted by the caller."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = "l"  # "l" or "r" for each column; columns past its end go right

    def render(self, style: str = "simple") -> str:
        """As text for a terminal, or in another of tabulate's styles; "html" escapes cells."""
        letters = self.align.ljust(len(self.header), "r")
        sides = ["left" if letter == "l" else "right" for letter in letters] if self.rows else None
        return tabulate(self.rows, self.header, style, disable_numparse=True, colalign=sides) + "\n"


class Chart(NamedTuple):
    figure: "Figure"
    description: str  # for those who cannot see it


class Section(NamedTuple):
    heading: str  # may be empty
    parts: Sequence[str | Decision | Table | Chart]  # a string is a paragraph of plain text


def new_figure(width: float = _CHART_INCHES, height: float = 3.3) -> "Figure":
    """A figure, sized in inches, that needs no display and leaves pyplot's state alone."""
    from matplotlib.figure import Figure  # noqa: PLC0415 (slow to load)

    return Figure(figsize=(width, height), layout="constrained")


def as_typed(text: str) -> str:
    """For a chart, where text between dollar signs would be read as a formula."""
    return text.replace("$", r"\$")


def svg(figure: "Figure") -> bytes:
    """The same bytes for the same figure. Text stays text, which keeps the file small."""
    from matplotlib import rc_context  # noqa: PLC0415 (slow to load)

    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixvox"}):
        figure.savefig(
            buffer, format="svg", transparent=True, metadata={"Date": None, "Creator": None}
        )
    return buffer.getvalue()


def write_page(path: str | os.PathLike[str], title: str, sections: Sequence[Section]) -> None:
    text = page_text(title, sections)
    with write_atomically(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


def page_text(title: str, sections: Sequence[Section]) -> str:
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{html.escape(title)}</title>\n<style>{_STYLE}</style>",
        f"<h1>{html.escape(title)}</h1>",
    ]
    for heading, parts in sections:
        if heading:
            lines.append(f"<h2>{html.escape(heading)}</h2>")
        lines.extend(map(_as_html, parts))
    return "\n".join([*lines, "</html>\n"])


def page_titled(start: str) -> IsOurs:
    """Knows the pages that `write_page` gave such a title."""
    opening = re.escape(f"<title>{html.escape(start)}").encode()
    return marked(rb"<!DOCTYPE html>.*" + opening + rb"[^<]*</title>\s+<style>")


def _as_html(part: str | Decision | Table | Chart) -> str:
    if isinstance(part, Decision):
        return f"<aside>{''.join(map(_as_html, part.lines))}</aside>"
    if isinstance(part, Table):
        wraps = any(len(cell) > _PROSE_CELL for row in part.rows for cell in row[1:])
        kind = ' class="prose"' if wraps else ""
        return f"<div{kind}>{part.render('html')}</div>"
    if isinstance(part, Chart):
        source = "data:image/svg+xml;base64," + base64.b64encode(svg(part.figure)).decode()
        return f'<img alt="{html.escape(part.description)}" src="{source}">'
    return f"<p>{html.escape(part)}</p>"
