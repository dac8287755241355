"""The `fixvox` command. Each subcommand is the `command` of its own module, imported when used."""

import importlib
import os
import signal
import sys
import threading
import warnings
from typing import Any, NoReturn

import click

from fixvox.cli.console import say
from fixvox.errors import FixvoxError, FixvoxWarning

COMMANDS = {
    "decode": "recognising",
    "align": "recognising",
    "listen": "recognising",
    "serve": "recognising",
    "spans": "recognising",
    "features": "recognising",
    "eval": "measuring",
    "bits": "measuring",
    "sweep": "measuring",
    "vectors": "measuring",
    "lm": "making",
    "adapt": "making",
    "train": "making",
    "compile": "making",
    "export": "making",
    "info": "making",
}
"""The folder of each."""
_CLEAN_UP_SECONDS = 0.5


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # NumPy's BLAS would start a thread for each core on import, and decoding never calls it.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        module = importlib.import_module(f"{__name__}.{COMMANDS[cmd_name]}.{cmd_name}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(action="always", category=FixvoxWarning):
                warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
                return super().invoke(ctx)
        except FixvoxError as error:
            say(str(error))
        except MemoryError:
            say("out of memory")
        except KeyboardInterrupt:
            _end_as_interrupted()
        raise SystemExit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fixvox")
def main() -> None:
    """Speech recognition in integers."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)


def _interrupt(*_: object) -> NoReturn:
    """Lets drafts be removed and the terminal tidied, but waits for no worker."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    deadline = threading.Timer(_CLEAN_UP_SECONDS, _end_as_interrupted)
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def _end_as_interrupted() -> NoReturn:
    """Dies of the signal itself, which is what stops a shell's loop over files."""
    signal.raise_signal(signal.SIGINT)
    sys.exit(128 + signal.SIGINT)
