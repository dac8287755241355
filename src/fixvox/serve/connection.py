"""One client's conversation: which event asks for what."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from reprlib import repr as brief

from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event
from wyoming.info import Describe
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect

from fixvox.audio.pcm import Layout, unpack
from fixvox.audio.recording import MAX_CHANNELS, MAX_RATE, MIN_RATE
from fixvox.serve import tuning
from fixvox.serve.requests import Request, Spotting, Tell, Transcription
from fixvox.serve.services import Services
from fixvox.serve.wire import ClientError, Wire

_SUBTYPES = ("PCM_U8", "PCM_16", "PCM_24", "PCM_32")  # by width; the library's 8 bits are unsigned
_FORMAT = {
    "rate": (MIN_RATE, MAX_RATE),
    "width": (1, len(_SUBTYPES)),
    "channels": (1, MAX_CHANNELS),
}


def _layout(event: Event) -> Layout:
    for key, (least, most) in _FORMAT.items():
        value = event.data.get(key)
        if type(value) is not int or not least <= value <= most:
            text = f"{event.type}: {key} must be from {least} to {most}, not {brief(value)}"
            raise ClientError("malformed", text)
    return Layout(event.data["rate"], event.data["channels"], _SUBTYPES[event.data["width"] - 1])


class _Audio:
    """The chunks of one request, regrouped into turns of whole samples."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.timestamp = 0
        self._layout: Layout | None = None
        self._waiting = bytearray()
        self._received = 0

    def add(self, chunk: Event) -> None:
        layout = _layout(chunk)
        if self._layout not in (None, layout):
            raise ClientError("malformed", "the audio's format changed without an audio-start")
        self._layout, given = layout, chunk.data.get("timestamp")
        counted = 1000 * self._received // (layout.rate * layout.frame_bytes)
        self.timestamp = given if type(given) is int else counted
        self._waiting += chunk.payload or b""
        self._received += len(chunk.payload or b"")

    def turn(self, last: bool) -> Callable[[], list[Event]] | None:
        """The next job for a thread, if enough audio is waiting."""
        if not (layout := self._layout):
            return None
        least, most = (round(seconds * layout.rate) for seconds in tuning.TURN_SECONDS)
        frames = min(len(self._waiting) // layout.frame_bytes, most)
        if frames < (1 if last else least):
            return None
        data = bytes(self._waiting[: frames * layout.frame_bytes])
        del self._waiting[: len(data)]
        return lambda: self.request.feed(unpack(data, layout), layout.rate, self.timestamp)


class Connection:
    """Reads no event until the last is dealt with, so a fast client waits in its own socket."""

    def __init__(self, wire: Wire, services: Services, workers: Executor, tell: Tell) -> None:
        self._wire, self._services, self._workers, self._tell = wire, services, workers, tell
        self._asked: Callable[[], Request] | None = None  # holds until the client asks otherwise
        self._audio: _Audio | None = None

    async def handle(self, event: Event) -> None:
        """Events of other types are dropped, as the protocol asks."""
        if AudioChunk.is_type(event.type):
            self._audio = self._audio or self._begin()  # satellites send no audio-start
            self._audio.add(event)
            await self._decode(self._audio, last=False)
        elif AudioStart.is_type(event.type):
            _layout(event)
            self._audio = self._begin()
        elif AudioStop.is_type(event.type):
            audio = self._audio or self._begin()
            self._audio = None
            await self._decode(audio, last=True)
            await self._run(partial(audio.request.finish, audio.timestamp))
        elif Transcribe.is_type(event.type):
            self._asked, self._audio = self._transcription(event.data.get("name")), None
        elif Detect.is_type(event.type):
            self._asked, self._audio = self._spotting(event.data.get("names")), None
        elif Describe.is_type(event.type):
            await self._wire.write(self._services.info.event())
        elif Ping.is_type(event.type):
            try:
                await self._wire.write(Pong(event.data.get("text")).event())
            except (UnicodeError, RecursionError):
                raise ClientError("malformed", "ping: its text is not text") from None

    def _transcription(self, name: object = None) -> Callable[[], Request]:
        transcriber = self._services.transcriber(name)
        return partial(Transcription, transcriber, self._services.language, self._tell)

    def _spotting(self, names: object = None) -> Callable[[], Request]:
        return partial(Spotting, self._services.wake_words(names), self._tell)

    def _begin(self) -> _Audio:
        usual = self._transcription if self._services.transcribers else self._spotting
        return _Audio((self._asked or usual())())

    async def _decode(self, audio: _Audio, last: bool) -> None:
        while job := audio.turn(last):
            await self._run(job)

    async def _run(self, job: Callable[[], list[Event]]) -> None:
        for answer in await asyncio.get_running_loop().run_in_executor(self._workers, job):
            await self._wire.write(answer)
