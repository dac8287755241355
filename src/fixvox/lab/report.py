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

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2328; background: #fff;
       max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d0d7de }
img { display: block; max-width: 100%; margin: 1rem 0 }
div { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #d0d7de }
th { vertical-align: bottom; text-align: left }
tbody tr:nth-child(odd) { background: #f6f8fa }
"""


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
    parts: Sequence[str | Table | Chart]  # a string is a paragraph of plain text


def new_figure(width: float = 9, height: float = 4) -> "Figure":
    """A figure, sized in inches, that needs no display and leaves pyplot's state alone."""
    from matplotlib.figure import Figure  # noqa: PLC0415 (slow to load)

    return Figure(figsize=(width, height), layout="constrained")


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
    with write_atomically(path) as file:
        file.write("\n".join([*lines, "</html>\n"]).encode("utf-8", "backslashreplace"))


def page_titled(start: str) -> IsOurs:
    """Knows the pages that `write_page` gave such a title."""
    opening = re.escape(f"<title>{html.escape(start)}").encode()
    return marked(rb"<!DOCTYPE html>.*" + opening + rb"[^<]*</title>\s+<style>")


def _as_html(part: str | Table | Chart) -> str:
    if isinstance(part, Table):
        return f"<div>{part.render('html')}</div>"
    if isinstance(part, Chart):
        source = "data:image/svg+xml;base64," + base64.b64encode(svg(part.figure)).decode()
        return f'<img alt="{html.escape(part.description)}" src="{source}">'
    return f"<p>{html.escape(part)}</p>"
