"""A server on the loopback address, and the calls that Home Assistant makes to one."""

import asyncio
import functools
from contextlib import asynccontextmanager

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.wake import Detect, Detection

from fixvox.serve import Server

LOOPBACK = "tcp://127.0.0.1:0"


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        asyncio.run(asyncio.wait_for(test(*arguments, **named), 300))

    return run


@asynccontextmanager
async def serving(recognizer, **options):
    server = Server(recognizer, **options)
    async with server.listening(LOOPBACK) as uri:
        yield server, uri


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


async def send(client, audio, rate=16000, width=2, channels=1, step=320, clock=None):
    """`step` bytes at a time; Home Assistant's are 10 ms."""
    data = bytes(memoryview(audio))
    for at in range(0, len(data), step):
        stamp = None if clock is None else clock + 1000 * at // (rate * width * channels)
        chunk = AudioChunk(rate, width, channels, data[at : at + step], stamp)
        await client.write_event(chunk.event())


async def begin(client, request, rate=16000, width=2, channels=1):
    await client.write_event(request.event())
    await client.write_event(AudioStart(rate, width, channels).event())


async def transcript(client):
    await client.write_event(AudioStop().event())
    event = await client.read_event()
    assert Transcript.is_type(event.type), event
    return Transcript.from_event(event).text


async def transcribe(uri, audio, rate=16000, width=2, channels=1, step=320, name=None):
    async with AsyncClient.from_uri(uri) as client:
        await begin(client, Transcribe(name, "en"), rate, width, channels)
        await send(client, audio, rate, width, channels, step)
        return await transcript(client)


async def detect(uri, audio, names=None, clock=None):
    """Hangs up at the first detection, with no audio-stop."""
    async with AsyncClient.from_uri(uri) as client:
        await begin(client, Detect(names))
        await send(client, audio, clock=clock)
        event = await client.read_event()
        assert Detection.is_type(event.type), event
        return Detection.from_event(event)
