"""fixvox train"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fixvox.cli.console import say
from fixvox.cli.options import PATH, overwrite_option, recognizer_options
from fixvox.errors import FixvoxError

if TYPE_CHECKING:
    from fixvox.training import Report


@click.command("train")
@click.argument("speech", metavar="LIST", type=PATH)
@click.option(
    "--noise",
    type=PATH,
    multiple=True,
    required=True,
    metavar="DIR|FILE",
    help="Recordings without speech; may be repeated.",
)
@click.option("-o", "--output", type=PATH, required=True, help="The .npz network to write.")
@overwrite_option
@click.option("--size", type=click.Choice(["large", "small"]), help="[default: large]")
@click.option("--from", "start", metavar="large|small|FILE", help="A network to fine-tune.")
@click.option(
    "--student", type=PATH, help="Also write a small network here, which learns from the other."
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    metavar="N",
    help="Batches of 96 seconds.  [default: 16000, or 1000 with --from]",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
@click.option(
    "--validation", type=PATH, metavar="LIST", help="Other speakers, to report losses on."
)
@click.option("--credit", default="", metavar="TEXT", help="For the data; kept in the network.")
@recognizer_options("model", "dictionary", "words")
def command(output: Path, size: str | None, settings: dict[str, Any], **options: Any) -> None:
    """Train a front-end network, for --plan network=FILE.

    LIST is as for eval: clean speech, with its text. An interrupted run resumes when the same
    command is given again.
    """
    if size and options["start"]:
        raise click.UsageError("--from keeps that network's size, so it takes no --size")
    if not find_spec("torch"):
        raise FixvoxError("training needs PyTorch: pip install 'fixvox[train]'")
    from fixvox.training import train  # noqa: PLC0415 (PyTorch is optional)

    train(output=output, size=size or "large", report=_tell, **options, **settings)
    for path in filter(None, (output, options["student"])):
        say(f"{path}: {path.stat().st_size:,} bytes")


def _tell(report: "Report") -> None:
    for n, losses in enumerate(report.training):
        parts = [
            f"{name} {loss:.3f}"
            + (f" ({report.validation[n][name]:.3f})" if report.validation else "")
            for name, loss in losses.items()
        ]
        say(f"step {report.step}{', student' * n}: {', '.join(parts)}")
