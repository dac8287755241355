"""Listens, and keeps each connection's troubles to itself."""

import asyncio
import errno
import os
import socket
from collections.abc import AsyncIterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fixvox import tuning
from fixvox.base.arguments import whole_number
from fixvox.base.workers import checked_jobs
from fixvox.errors import FixvoxError
from fixvox.recognizer import Recognizer
from fixvox.serve.connection import Connection
from fixvox.serve.services import LOG, Services
from fixvox.serve.tuning import HEADER_BYTES
from fixvox.serve.wire import ClientError, Wire

_LOOPBACK = "127.0.0.1"


class Server:
    """`async with Server(recognizer).listening() as uri` serves until the block ends. Refusals
    are logged as warnings, and what is heard as information, on the logger "fixvox.serve"."""

    def __init__(
        self,
        recognizer: Recognizer,
        *,
        language: str = "en",
        jobs: int | None = None,
        max_connections: int = tuning.SERVE_CONNECTIONS,
        idle_seconds: float = tuning.SERVE_IDLE_SECONDS,
    ) -> None:
        self._jobs, self._idle_seconds = checked_jobs(jobs), idle_seconds
        self._max_connections = whole_number("max_connections", max_connections, 1)
        if not idle_seconds > 0:
            raise FixvoxError("idle_seconds must be more than 0")
        self.services = Services(recognizer, language)
        self.connections = 0
        """How many clients are being served."""

    @asynccontextmanager
    async def listening(self, uri: str = tuning.SERVE_URI) -> AsyncIterator[str]:
        """Yields the address, with the port that was chosen if `uri` says 0."""
        clients: set[asyncio.Task[None]] = set()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            wire = Wire(reader, writer, self._idle_seconds)
            clients.add(task := asyncio.create_task(self._serve(wire, workers)))
            task.add_done_callback(clients.discard)
            task.add_done_callback(lambda _: wire.close())  # also if it never started

        with ExitStack() as stack:
            workers = stack.enter_context(ThreadPoolExecutor(self._jobs, "fixvox"))
            listener, address = await _listen(uri, accept, self._max_connections, stack)
            try:
                yield address
            finally:
                listener.close()
                for task in clients:
                    task.cancel()
                await asyncio.gather(*clients, return_exceptions=True)

    async def _serve(self, wire: Wire, workers: Executor) -> None:
        try:
            await self._converse(wire, workers)
        except (EOFError, OSError):
            pass  # Home Assistant ends every search for a wake word by hanging up
        except ClientError as error:
            LOG.warning("%s: %s", wire.peer, error)
            await wire.refuse(error)
        except Exception as error:
            LOG.exception("%s: failed", wire.peer)
            await wire.refuse(ClientError("failed", f"the server failed: {type(error).__name__}"))

    async def _converse(self, wire: Wire, workers: Executor) -> None:
        if self.connections >= self._max_connections:
            raise ClientError("busy", f"the limit of {self._max_connections} clients is reached")
        self.connections += 1
        try:
            connection = Connection(
                wire, self.services, workers, lambda text: LOG.info("%s: %s", wire.peer, text)
            )
            while True:
                await connection.handle(await wire.read())
        finally:
            self.connections -= 1


async def _listen(
    uri: str, accept: Any, backlog: int, stack: ExitStack
) -> tuple[asyncio.Server, str]:
    """Not by the library's servers: they delete whatever file is at a socket's path."""
    options: dict[str, Any] = {"limit": HEADER_BYTES, "backlog": max(backlog, socket.SOMAXCONN)}
    try:
        if uri.startswith("unix://") and (path := uri.removeprefix("unix://")):
            if not hasattr(socket, "AF_UNIX"):
                raise FixvoxError(f"{uri}: this system has no Unix sockets; use tcp://HOST:PORT")
            _check_free(path)
            listener = await asyncio.start_unix_server(accept, path, **options)
            stack.callback(Path(path).unlink, missing_ok=True)
            return listener, uri
        parts = urlsplit(uri)
        if parts.scheme != "tcp" or parts.port is None:
            raise ValueError
        host = parts.hostname or _LOOPBACK  # to asyncio, no host means every network
        listener = await asyncio.start_server(accept, host, parts.port, **options)
    except ValueError:
        raise FixvoxError(f"{uri}: write the address as tcp://HOST:PORT or unix://PATH") from None
    except OSError as error:
        number = error.errno or 0  # asyncio's own text repeats the address
        known = number > 0 and os.name != "nt"  # Windows has no strerror for a socket's errors
        cause = os.strerror(number) if known else error.strerror or error
        raise FixvoxError(f"{uri}: cannot listen there: {cause}") from None
    host, port = listener.sockets[0].getsockname()[:2]
    return listener, f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"


def _check_free(path: str) -> None:
    """asyncio replaces any socket at the path, even one that another server is listening on."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(path) in (0, errno.EAGAIN):
            raise OSError(errno.EADDRINUSE, "")
