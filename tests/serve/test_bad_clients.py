"""A client that vanishes, stalls or talks nonsense loses its own connection, and no other."""

import asyncio
import gc
import json
import socket
import struct
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk
from wyoming.client import AsyncClient
from wyoming.error import Error
from wyoming.event import async_read_event
from wyoming.ping import Ping
from wyoming.wake import Detect

import fixvox
from fixvox.serve import tuning
from tests.support.clips import CLIPS
from tests.support.wyoming_client import (
    begin,
    in_a_loop,
    send,
    serving,
    transcribe,
    transcript,
    until,
)

FORMAT = {"rate": 16000, "width": 2, "channels": 1}


def line(kind, data=None, **fields):
    return json.dumps({"type": kind, **({"data": data} if data else {}), **fields}).encode() + b"\n"


async def connect(uri):
    return await asyncio.open_connection("127.0.0.1", urlsplit(uri).port)


async def answers(uri, data, end=False):
    """Every event until the server closes."""
    reader, writer = await connect(uri)
    writer.write(data)
    if end:
        writer.write_eof()
    events = []
    while event := await async_read_event(reader):
        events.append(event)
    writer.close()
    return events


@asynccontextmanager
async def beside_a_good_client(recognizer, **options):
    """Whose sentence is half said before the block, and half after it."""
    async with (
        serving(recognizer, **options) as (server, uri),
        AsyncClient.from_uri(uri) as client,
    ):
        await begin(client, Transcribe())
        await send(client, CLIPS["turn"][:12000], step=4096)
        await until(lambda: server.connections)
        yield server, uri, client
        await until(lambda: server.connections <= 1)
        await send(client, CLIPS["turn"][12000:], step=4096)
        assert await transcript(client) == "turn right now"


BAD = {
    "http": (b"GET / HTTP/1.1\r\n\r\n", "malformed", "not a Wyoming event"),
    "not utf-8": (b"\xff\xfe\xfd\n", "malformed", "not a Wyoming event"),
    "a list": (b"[1]\n", "malformed", "not a Wyoming event"),
    "no type": (b"{}\n", "malformed", "not a Wyoming event"),
    "odd type": (line(7), "malformed", "not a Wyoming event"),
    "deep": (b"[" * 50_000 + b"\n", "malformed", "not a Wyoming event"),
    "odd data": (line("ping", [1]), "malformed", "not a Wyoming event"),
    "odd more data": (line("ping", data_length=2) + b"{{", "malformed", "not a Wyoming event"),
    "text length": (line("ping", payload_length="4"), "malformed", "not a Wyoming event"),
    "half length": (line("ping", payload_length=0.5), "malformed", "not a Wyoming event"),
    "surrogate": (line("ping", {"text": "\ud800"}), "malformed", "ping"),
    "no format": (line("audio-chunk"), "malformed", "rate must be"),
    "no rate": (line("audio-start", FORMAT | {"rate": 0}), "malformed", "rate must be from 1000"),
    "odd width": (line("audio-chunk", FORMAT | {"width": 8}), "malformed", "width must be"),
    "no channel": (line("audio-chunk", FORMAT | {"channels": 0}), "malformed", "channels must"),
    "new format": (
        line("audio-chunk", FORMAT) + line("audio-chunk", FORMAT | {"rate": 8000}),
        "malformed",
        "format changed",
    ),
    "one name": (line("detect", {"names": "morning"}), "malformed", "list of names"),
    "no such word": (line("detect", {"names": ["ok_nabu"]}), "not-offered", "'smart mirror'"),
    "no such model": (line("transcribe", {"name": "tiny"}), "not-offered", "there is orders"),
    "long line": (b" " * (2 * tuning.HEADER_BYTES), "too-large", "65,536 bytes"),
    "huge data": (line("ping", data_length=1 << 40), "too-large", "4,194,304 bytes"),
    "huge payload": (line("audio-chunk", FORMAT, payload_length=1 << 40), "too-large", "4,194,304"),
}


@pytest.mark.parametrize("case", BAD)
@in_a_loop
async def test_a_bad_event_ends_that_connection_alone(both, case, caplog):
    data, code, cause = BAD[case]
    async with beside_a_good_client(both) as (_, uri, _):
        (error,) = map(Error.from_event, await answers(uri, data))
    assert error.code == code and cause in error.text
    assert [record.levelname for record in caplog.records] == ["WARNING"] and cause in caplog.text


@in_a_loop
async def test_the_librarys_client_is_told_that_its_event_is_too_large(both):
    async with beside_a_good_client(both) as (_, uri, _), AsyncClient.from_uri(uri) as client:
        await client.write_event(AudioChunk(768_000, 4, 8, bytes(tuning.EVENT_BYTES - 200)).event())
        assert await transcript(client) == ""
        await client.write_event(AudioChunk(768_000, 4, 8, bytes(tuning.EVENT_BYTES)).event())
        assert Error.from_event(await client.read_event()).code == "too-large"
        assert await client.read_event() is None


@in_a_loop
async def test_audio_to_transcribe_is_limited_and_audio_for_wake_words_is_not(both, monkeypatch):
    monkeypatch.setattr(tuning, "REQUEST_SECONDS", 3)
    async with serving(both) as (_, uri):
        assert await transcribe(uri, bytes(3 * 32000), step=4096) == ""
        audio = line("audio-chunk", FORMAT, payload_length=128_000) + bytes(128_000)
        (error,) = await answers(uri, audio)
        assert "limit of 3 s" in error.data["text"]
        (last,) = await answers(uri, line("detect") + audio + line("audio-stop"), end=True)
        assert last.type == "not-detected"


def streams():
    gc.collect()
    return sum(type(thing) is fixvox.Stream for thing in gc.get_objects())


@pytest.mark.parametrize("reset", [False, True])
@in_a_loop
async def test_a_client_that_vanishes_leaves_nothing_behind(both, reset, caplog):
    audio = line("audio-chunk", FORMAT, payload_length=32000) + bytes(32000)
    endings = [b"", b'{"type": "aud', audio[:1000], line("audio-stop"), line("describe") * 50]
    before = streams()
    async with beside_a_good_client(both) as (server, uri, _):
        for request in ("transcribe", "detect"):
            for ending in endings:
                reader, writer = await connect(uri)
                writer.write(line(request) + audio + line("ping"))
                await async_read_event(reader)
                writer.write(ending)
                if reset:
                    writer.get_extra_info("socket").setsockopt(
                        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                    )
                writer.transport.abort()
        await until(lambda: server.connections == 1)
        assert streams() == before + 1
    assert not caplog.records


async def keep_alive(client, until_done):
    while not until_done.done():
        await client.write_event(Ping().event())
        await client.read_event()
        await asyncio.sleep(0.05)
    return until_done.result()


@in_a_loop
async def test_clients_that_stall_are_dropped(both):
    async def drip(uri):
        reader, writer = await connect(uri)
        answer = asyncio.create_task(async_read_event(reader))
        while not answer.done():
            writer.write(b" ")
            await asyncio.sleep(0.05)
        writer.close()
        return [answer.result()]

    stalls = [b"", b'{"type"', line("audio-chunk", FORMAT, payload_length=320) + bytes(100)]
    async with beside_a_good_client(both, idle_seconds=2) as (_, uri, client):
        stalled = asyncio.gather(drip(uri), *(answers(uri, data) for data in stalls))
        assert [error.data["code"] for (error,) in await keep_alive(client, stalled)] == [
            "idle"
        ] * 4


@in_a_loop
async def test_a_client_that_never_reads_is_dropped(both, caplog):
    async def talk(uri):
        _, writer = await connect(uri)
        with pytest.raises(ConnectionError):
            while True:
                writer.write(line("ping", {"text": "x" * 60_000}))
                await writer.drain()
                await asyncio.sleep(0.001)

    async with beside_a_good_client(both, idle_seconds=2) as (_, uri, client):
        await keep_alive(client, asyncio.create_task(talk(uri)))
    assert "no answer was read in 2 s" in caplog.text


@in_a_loop
async def test_a_client_past_the_limit_is_refused_until_one_leaves(both):
    async with beside_a_good_client(both, max_connections=2) as (server, uri, _):
        async with AsyncClient.from_uri(uri) as second:
            await begin(second, Detect())
            await until(lambda: server.connections == 2)
            (error,) = await answers(uri, line("describe"))
            assert error.data == {"code": "busy", "text": "the limit of 2 clients is reached"}
        await until(lambda: server.connections == 1)
        assert await transcribe(uri, CLIPS["command"]) == "stop"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=3,
)
KINDS = [
    "audio-start",
    "audio-chunk",
    "audio-chunk",
    "audio-stop",
    "transcribe",
    "detect",
    "describe",
    "ping",
]
KEYS = st.sampled_from([*FORMAT, "timestamp", "name", "names", "text"])
EVENTS = st.builds(
    lambda kind, odd, audio: line(kind, FORMAT | odd, payload_length=len(audio)) + audio,
    st.sampled_from(KINDS),
    st.dictionaries(KEYS, VALUES, max_size=1),
    st.binary(max_size=9).map(lambda data: 501 * data),
)


@given(st.lists(EVENTS | EVENTS | st.binary(max_size=20), max_size=8))
def test_no_events_in_any_order_make_the_server_fail(both, events):
    async def talk():
        async with serving(both) as (_, uri):
            return await answers(uri, b"".join(events), end=True)

    assert "failed" not in [event.data.get("code") for event in asyncio.run(talk())]


@in_a_loop
async def test_a_failure_of_the_server_ends_one_connection(both, monkeypatch):
    async with beside_a_good_client(both) as (_, uri, _):
        with monkeypatch.context() as patch:
            patch.setattr("fixvox.serve.requests.Spotting.finish", lambda *_: 1 / 0)
            (error,) = await answers(uri, line("detect") + line("audio-stop"))
    assert error.data["code"] == "failed"
