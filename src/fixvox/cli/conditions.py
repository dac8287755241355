"""The options that put a list into noise and rooms."""

import functools
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from fixvox.cli.options import PATH, Command
from fixvox.evaluation import every_condition

_SNRS_DB = (6, 12, 18, 24)
_TAKE_SEVERAL = ("--noise", "--reverb")


class SeveralValues(click.Command):
    """Reads `--noise a b` as `--noise a --noise b`, so that a shell's wildcards work."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-"):
                option = argument
            elif option in _TAKE_SEVERAL and spread[-1] != option:
                spread.append(option)
            spread.append(argument)
        with suppress(click.MissingParameter):  # the last value was the list
            return super().parse_args(ctx, spread)
        return super().parse_args(ctx, args)


def _numbers(text: str) -> list[float] | None:
    with suppress(ValueError):
        return [float(part) for part in text.split(",")]
    return None


def _snrs(_: object, __: object, value: str | None) -> list[float] | None:
    if value is not None and _numbers(value) is None:
        raise click.BadParameter("write it as in --snr 6,12,18,24")
    return _numbers(value or "")


def _rooms(_: object, __: object, values: tuple[str, ...]) -> list[float | Path]:
    rooms: list[float | Path] = []
    for value in values:
        rooms += (not os.path.exists(value) and _numbers(value)) or [Path(value)]
    return rooms


def condition_options(function: Command) -> Command:
    """Hands every combination to the command as `conditions`; without these options, the clean
    condition alone."""

    @click.option(
        "--noise",
        type=PATH,
        multiple=True,
        metavar="FILE...",
        help="Noise to mix in, each in turn.",
    )
    @click.option(
        "--snr",
        callback=_snrs,
        metavar="DB,DB",
        help=f"Signal-to-noise ratios.  [default: {','.join(map(str, _SNRS_DB))}]",
    )
    @click.option(
        "--reverb",
        multiple=True,
        callback=_rooms,
        metavar="SECONDS|FILE...",
        help="Reverberation times of simulated rooms, or impulse responses.",
    )
    @functools.wraps(function)
    def gather(
        noise: tuple[Path, ...], snr: list[float] | None, reverb: list[float | Path], **rest: Any
    ) -> None:
        if snr and not noise:
            raise click.UsageError("--snr needs --noise")
        function(
            conditions=every_condition(noise, (snr or _SNRS_DB) if noise else (), reverb), **rest
        )

    return gather
