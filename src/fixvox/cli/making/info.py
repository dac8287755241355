"""fixvox info"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.base.cache import cache_folder
from fixvox.cli.console import emit, one_line
from fixvox.cli.options import PATH, recognizer_options


@click.command("info")
@click.argument("image", type=PATH, required=False)
@click.option(
    "-f", "--format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@recognizer_options()
def command(image: Path | None, format: str, settings: dict[str, Any]) -> None:
    """Describe a compiled IMAGE, or the one that the options would use."""
    if image and settings.setdefault("model", image) != image:
        raise click.UsageError("give IMAGE or --model, not both")
    info = {**fixvox.Recognizer(**settings).info(), "cache": str(cache_folder())}
    emit(json.dumps(info) + "\n" if format == "json" else "".join(_lines(info)))


def _lines(fields: Mapping[str, object], indent: str = "") -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, Mapping):
            yield f"{indent}{key}\n"
            yield from _lines(value, indent + "  ")
        else:
            shown = ", ".join(value) if isinstance(value, list) else value
            yield one_line(f"{indent + key:19} {shown}") + "\n"
