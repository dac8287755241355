"""What the laboratory's reports are made of: tables, charts, pages and the opening sentences."""

from fixvox.lab.report.pages import (
    Chart,
    Decision,
    Section,
    Table,
    abbreviated,
    as_typed,
    new_figure,
    page_text,
    page_titled,
    svg,
    write_page,
)

__all__ = [
    "Chart",
    "Decision",
    "Section",
    "Table",
    "abbreviated",
    "as_typed",
    "new_figure",
    "page_text",
    "page_titled",
    "svg",
    "write_page",
]
