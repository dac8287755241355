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
    "decode": ("recognising", "Transcribe audio files, folders of them, or standard input."),
    "align": ("recognising", "Find when each word of a text is said."),
    "listen": ("recognising", "Transcribe the microphone."),
    "serve": ("recognising", "Serve speech-to-text and wake words to Home Assistant."),
    "spans": ("recognising", "Print when speech starts and ends."),
    "features": ("recognising", "Write a recording's cepstra or log-mel spectra."),
    "eval": ("measuring", "Measure accuracy and speed on a labelled list."),
    "bits": ("measuring", "Measure the bits that each stage stores, uses and keeps."),
    "sweep": ("measuring", "Measure accuracy and cost as plan keys vary."),
    "vectors": ("measuring", "Write each stage's inputs, tables and outputs for $readmemh."),
    "lm": ("making", "Make an n-gram language model from plain text."),
    "adapt": ("making", "Adapt a model to a voice and a microphone."),
    "train": ("making", "Train a front-end network."),
    "compile": ("making", "Compile a model, its tasks and a plan into one image."),
    "export": ("making", "Write the core and an image for firmware or the web."),
    "info": ("making", "Describe a compiled image."),
}
"""The folder of each, and its line in --help, which so loads none of them."""
_CLEAN_UP_SECONDS = 0.5


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # NumPy's BLAS would start a thread for each core on import, and decoding never calls it.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        module = importlib.import_module(f"{__name__}.{COMMANDS[cmd_name][0]}.{cmd_name}")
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
