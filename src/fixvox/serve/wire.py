"""Events on one connection, within limits of size and time that the wyoming library lacks."""

import asyncio
from contextlib import suppress
from typing import cast

from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event

from fixvox.errors import FixvoxError
from fixvox.serve import tuning


class ClientError(FixvoxError):
    """Ends one connection. The client is told the text and the code."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


class _OneEvent:
    """Stands in for the reader, and refuses a length before any of it is buffered."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.size = reader, 0

    async def readline(self) -> bytes:
        try:
            line = await self._reader.readuntil()
        except asyncio.LimitOverrunError:
            text = f"an event's first line is over the limit of {tuning.HEADER_BYTES:,} bytes"
            raise ClientError("too-large", text) from None
        self.size += len(line)
        return line

    async def readexactly(self, count: int) -> bytes:
        if type(count) is not int:
            raise TypeError
        self.size += count
        if self.size > tuning.EVENT_BYTES:
            text = f"an event is over the limit of {tuning.EVENT_BYTES:,} bytes"
            raise ClientError("too-large", text)
        return await self._reader.readexactly(count)


class Wire:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, idle_seconds: float
    ) -> None:
        self._reader, self._writer, self._idle_seconds = reader, writer, idle_seconds
        peer = writer.get_extra_info("peername")
        self.peer = f"{peer[0]}:{peer[1]}" if isinstance(peer, tuple) else "a local client"

    async def read(self) -> Event:
        """Raises EOFError when the client has closed."""
        try:
            async with asyncio.timeout(self._idle_seconds):
                event = await async_read_event(cast(asyncio.StreamReader, _OneEvent(self._reader)))
        except TimeoutError:
            raise ClientError("idle", f"no whole event came in {self._idle_seconds:g} s") from None
        except (LookupError, TypeError, AttributeError, RecursionError):
            event = None  # the library takes the JSON's shape on trust
        if event is None or not (isinstance(event.type, str) and isinstance(event.data, dict)):
            raise ClientError(
                "malformed", "not a Wyoming event, which starts with a line of JSON with a type"
            )
        return event

    async def write(self, event: Event) -> None:
        try:
            async with asyncio.timeout(self._idle_seconds):
                await async_write_event(event, self._writer)
        except TimeoutError:
            raise ClientError("idle", f"no answer was read in {self._idle_seconds:g} s") from None

    async def refuse(self, error: ClientError) -> None:
        """Closing with input unread would reset the connection, and might lose the error."""
        with suppress(OSError):  # of which TimeoutError is one
            async with asyncio.timeout(tuning.LINGER_SECONDS):
                await async_write_event(Error(str(error), error.code).event(), self._writer)
                self._writer.write_eof()
                while await self._reader.read(tuning.HEADER_BYTES):
                    pass

    def close(self) -> None:
        """At once: a plain close would wait for ever on a client that does not read."""
        self._writer.transport.abort()
