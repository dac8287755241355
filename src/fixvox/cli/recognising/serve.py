"""fixvox serve"""

import asyncio
import logging
import signal
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

import fixvox
from fixvox import tuning
from fixvox.cli.console import say
from fixvox.cli.options import jobs_option, recognizer_options
from fixvox.errors import FixvoxError

if TYPE_CHECKING:
    from fixvox.serve import Server


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


@click.command("serve", context_settings={"show_default": True})
@click.option(
    "--uri",
    default=tuning.SERVE_URI,
    metavar="URI",
    help="tcp://HOST:PORT or unix://PATH. Anyone who can reach it may use it.",
)
@click.option("--language", default="en", metavar="CODE", help="What to tell clients it speaks.")
@click.option(
    "--max-connections",
    type=click.IntRange(1, 10_000),
    default=tuning.SERVE_CONNECTIONS,
    metavar="N",
    help="Clients to serve at once.",
)
@click.option(
    "--idle-seconds",
    type=click.FloatRange(0, min_open=True),
    default=tuning.SERVE_IDLE_SECONDS,
    metavar="S",
    help="How long to wait for a client's next event.",
)
@click.option("-v", "--verbose", is_flag=True, help="Print what is heard.")
@jobs_option()
@recognizer_options()
def command(uri: str, verbose: bool, settings: dict[str, Any], **options: Any) -> None:
    """Serve speech-to-text and wake words to Home Assistant, by the Wyoming protocol."""
    if not find_spec("wyoming"):
        raise FixvoxError("serving needs the wyoming library: pip install 'fixvox[serve]'")
    from fixvox.serve import Server  # noqa: PLC0415 (wyoming is optional)

    logging.basicConfig(format="%(message)s", handlers=[_Messages()])
    logging.getLogger("fixvox.serve").setLevel(logging.INFO if verbose else logging.WARNING)
    asyncio.run(_until_stopped(Server(fixvox.Recognizer(**settings), **options), uri))


async def _until_stopped(server: "Server", uri: str) -> None:
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # on Windows, Ctrl-C arrives as an exception
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    offers = {
        "speech-to-text": server.services.transcribers,
        "wake words": server.services.spotters,
    }
    async with server.listening(uri) as address:
        say(f"serving {' and '.join(name for name in offers if offers[name])} at {address}")
        await stop.wait()
