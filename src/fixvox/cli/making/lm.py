"""fixvox lm"""

import io
import sys
from pathlib import Path
from typing import Any, cast

import click

from fixvox.cli.console import say
from fixvox.cli.inputs import STANDARD_INPUT
from fixvox.cli.options import PATH, jobs_option, overwrite_option, recognizer_options
from fixvox.core.native import lib
from fixvox.errors import FixvoxError
from fixvox.formats.text import MAX_TEXT_BYTES, decode_text, read_within
from fixvox.ngrams import make_lm, tuning


@click.command("lm")
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The ARPA file to write, or .gz.")
@overwrite_option
@click.option(
    "--order",
    type=click.IntRange(1, lib.FV_MAX_ORDER),
    default=tuning.ORDER,
    show_default=True,
    help="The most words in an n-gram.",
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    metavar="N",
    help="Leave out sequences of words that occur fewer times.",
)
@jobs_option()
@recognizer_options("model", "dictionary")
def command(
    texts: tuple[Path, ...], output: Path, settings: dict[str, Any], **options: Any
) -> None:
    """Make an n-gram language model from plain text, for --lm or --domain.

    TEXT is a file, a folder of them, or standard input (-). It is read as English, unless --model
    or --dictionary has another language.
    """
    if output == STANDARD_INPUT:
        raise click.UsageError("--output takes the name of a file")
    text = [_piped_text() if path == STANDARD_INPUT else path for path in texts]
    made = make_lm(text, output, **settings, **options)
    ngrams = ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(made.ngrams, 1))
    say(f"{output}: {ngrams}, from {made.words:,} words in {made.sentences:,} sentences")


def _piped_text() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise FixvoxError("-: pipe text into standard input")
    if (data := read_within(cast(io.BufferedIOBase, sys.stdin.buffer), MAX_TEXT_BYTES)) is None:
        raise FixvoxError(f"-: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    return decode_text(data, STANDARD_INPUT) + "\n"
