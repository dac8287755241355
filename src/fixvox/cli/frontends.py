"""The options of a command that takes a front end of one's own in place of a model."""

import os
import runpy
import sys
from pathlib import Path
from typing import Any

import click

import fixvox
from fixvox.cli.options import Command


def frontend_options(function: Command) -> Command:
    frontend = click.option(
        "--frontend",
        metavar="NAME|FILE",
        help="In place of a model: kaldi, librosa, sphinx or a TOML file, as in kaldi,bands=40.",
    )
    logmel = click.option(
        "--logmel", is_flag=True, help="With --frontend: its log-mel spectrum, not its MFCCs."
    )
    return frontend(logmel(function))


def chosen_frontend(
    frontend: str | None, logmel: bool, settings: dict[str, Any], figure: object = None
) -> "fixvox.Frontend | None":
    """`settings` are the other options that were given. A front end takes only the plan."""
    if frontend is None:
        if logmel or figure:
            option = "--logmel" if logmel else "--figure"
            raise click.UsageError(f"{option} needs --frontend, such as --frontend sphinx")
        return None
    if others := [name for name in settings if name != "plan"]:
        raise click.UsageError(f"--frontend has no model or task, so it takes no --{others[0]}")
    return fixvox.Frontend(frontend, plan=settings.get("plan"))


def _figure(_: object, __: object, value: str | None) -> Any:
    if value is None:
        return None
    file, colon, name = value.rpartition(":")
    if not colon or not os.path.isfile(file):
        raise click.BadParameter("give a Python file and a function in it, as in network.py:right")
    sys.path.insert(0, str(Path(file).absolute().parent))  # as `python FILE` would
    if not callable(function := runpy.run_path(file).get(name)):
        raise click.BadParameter(f"{file} has no function {name!r}")
    return function


figure_option = click.option(
    "--figure",
    callback=_figure,
    metavar="FILE.py:NAME",
    help="With --frontend: a function of (features, item), whose mean is the figure to keep.",
)
