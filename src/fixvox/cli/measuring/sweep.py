"""fixvox sweep"""

import warnings
from pathlib import Path
from typing import Any

import click

from fixvox.cli.conditions import SeveralValues
from fixvox.cli.console import emit, say
from fixvox.cli.frontends import chosen_frontend, figure_option, frontend_options
from fixvox.cli.options import (
    ONE_TASK,
    PATH,
    jobs_option,
    live_option,
    overwrite_option,
    recognizer_options,
    scheduler_option,
)
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.lab import frontend as frontends
from fixvox.lab import sweep as sweeps
from fixvox.lab.sweep.descent import COST_CHOICES
from fixvox.lab.sweep.points import parse_axes


@click.command("sweep", cls=SeveralValues)
@click.argument("list_path", metavar="LIST", type=PATH)
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B,C..D",
    help="A plan key, a front end's setting, snr_db or gain_db, and its values; may be repeated.",
)
@click.option(
    "--noise", type=PATH, multiple=True, metavar="FILE...", help="Noise for snr_db to mix in."
)
@click.option("--each", is_flag=True, help="Vary one key at a time, not every combination.")
@click.option("--minimize", is_flag=True, help="Search for the cheapest plan, and write plan.toml.")
@click.option(
    "--max-loss", type=float, metavar="POINTS", help="What that plan may lose against float64."
)
@click.option(
    "--cost",
    type=click.Choice(COST_CHOICES, case_sensitive=False),
    help="What to minimize: the sum of the widths (default), bit operations, "
    "image bytes or arena bytes.",
)
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", help="For the results; a sweep resumes from it."
)
@overwrite_option
@live_option
@jobs_option()
@scheduler_option
@frontend_options
@figure_option
@recognizer_options(*ONE_TASK)
def command(
    list_path: Path,
    vary: tuple[str, ...],
    each: bool,
    minimize: bool,
    max_loss: float | None,
    cost: str | None,
    frontend: str | None,
    logmel: bool,
    figure: Any,
    settings: dict[str, Any],
    **options: Any,
) -> None:
    """Measure accuracy and cost as plan keys vary, or find the cheapest plan.

    LIST is as for eval. If it has no labels, the float64 reference's words stand in.
    """
    if minimize and (max_loss is None or each or not options["output"]):
        raise click.UsageError("--minimize needs --max-loss and --output, and takes no --each")
    if not minimize and (max_loss is not None or cost or not vary):
        raise click.UsageError("give --vary KEY=VALUES, or --minimize with --max-loss")
    warnings.simplefilter("once", FixvoxWarning)  # every job would tell of the same damaged file
    axes = parse_axes(vary)
    unused = {key: options[key] for key in ("live", "scheduler") if options[key]}
    if own := chosen_frontend(frontend, logmel, settings | unused, figure):
        options = {key: options[key] for key in ("noise", "output", "overwrite")}
        options |= {"frontend": own, "logmel": logmel, "figure": figure}
    else:
        options |= settings
    kind = frontends if own else sweeps
    if max_loss is None:
        result = kind.sweep(recordings=list_path, vary=axes, each=each, **options)
    else:
        options |= {"max_loss": max_loss, "cost": cost or "bits"}
        result = kind.minimize(recordings=list_path, vary=axes, **options)
    emit(str(result))
    if output := options["output"]:
        resumed = f"; {result.resumed} of its points were there already" if result.resumed else ""
        say(f"the results are in {output}{resumed}")
    if minimize and not result.plan:
        raise FixvoxError(f"{list_path}: no plan stays within a loss of {max_loss:g}")
