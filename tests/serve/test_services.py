"""What the server answers to clients that behave."""

import asyncio
import threading

import numpy as np
import pytest
import soxr
from wyoming.asr import Transcribe
from wyoming.audio import AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect, Detection, NotDetected

import fixvox
from fixvox.serve import Server
from tests.support.clips import CLIPS, SAID, loud_span, noise, one_after_another
from tests.support.wyoming_client import (
    begin,
    detect,
    in_a_loop,
    send,
    serving,
    transcribe,
    transcript,
    until,
)

WAKE = one_after_another("wake")[0]


async def describe(uri):
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Describe().event())
        return Info.from_event(await client.read_event())


@in_a_loop
async def test_it_describes_both_services(both):
    async with serving(both, language="en-GB") as (_, uri):
        info = await describe(uri)
    (asr,), (wake,) = info.asr, info.wake
    assert asr.installed and wake.installed and asr.requires_external_vad
    assert [(m.name, m.installed, m.languages) for m in asr.models] == [("orders", True, ["en-GB"])]
    assert [(m.name, m.phrase) for m in wake.models] == [("smart mirror",) * 2, ("morning",) * 2]


@in_a_loop
async def test_dictation_alone_offers_no_wake_words():
    async with serving(fixvox.Recognizer()) as (_, uri):
        assert (await describe(uri)).wake == []
        audio = one_after_another("sentence", "sentence")[0]
        assert await transcribe(uri, audio) == " ".join([SAID["sentence"]] * 2)


@in_a_loop
async def test_keywords_alone_need_no_request():
    async with serving(fixvox.Recognizer(keywords=["smart mirror"])) as (_, uri):
        assert (await describe(uri)).asr == []
        async with AsyncClient.from_uri(uri) as client:
            await send(client, WAKE)
            assert Detection.from_event(await client.read_event()).name == "smart mirror"


@in_a_loop
async def test_a_grammar_gives_one_sentence_or_none(both):
    async with serving(both) as (_, uri):
        assert await transcribe(uri, one_after_another("go", "turn", "sentence")[0]) == SAID["turn"]
        for audio in (CLIPS["sentence"], noise(1), b""):
            assert await transcribe(uri, audio) == ""


@in_a_loop
async def test_a_client_chooses_among_tasks_and_the_selected_one_is_the_default():
    tasks = {"moves": {"phrases": ["go left"]}, "halts": {"phrases": ["stop"]}}
    async with serving(fixvox.Recognizer(tasks=tasks, select="halts")) as (_, uri):
        assert await transcribe(uri, CLIPS["command"]) == "stop"
        assert await transcribe(uri, CLIPS["go"]) == ""
        assert await transcribe(uri, CLIPS["go"], name="moves") == "go left"


def encoded(samples, width):
    if width == 1:
        return (np.round(samples / 256) + 128).astype(np.uint8).tobytes()
    whole = (np.round(samples).astype("<i4") << 16).reshape(-1, 1).view(np.uint8)
    return whole[:, 4 - width :].tobytes()


@pytest.mark.parametrize(
    ("rate", "width", "channels", "step"),
    [
        (8000, 2, 1, 160),
        (22050, 2, 1, 2048),
        (44100, 2, 2, 4097),
        (48000, 4, 2, 1 << 21),
        (96000, 3, 4, 10_000),
        (16000, 1, 1, 333),
    ],
)
@in_a_loop
async def test_other_rates_widths_and_channels(both, rate, width, channels, step):
    samples = soxr.resample(CLIPS["turn"] * 0.9, 16000, rate).repeat(channels)
    async with serving(both) as (_, uri):
        heard = await transcribe(uri, encoded(samples, width), rate, width, channels, step)
    assert heard == SAID["turn"]


@in_a_loop
async def test_a_wake_word_is_reported_on_the_clients_clock(both):
    end = 1000 * loud_span("wake")[1]
    async with serving(both) as (_, uri):
        for clock in (None, 5_000_000):
            found = await detect(uri, WAKE, clock=clock)
            assert found.name == "smart mirror"
            assert 0 < found.timestamp - (clock or 0) - end < 900


@in_a_loop
async def test_only_the_wake_words_asked_for_are_reported(both):
    audio = one_after_another("wake", "sentence")[0]
    async with serving(both) as (_, uri):
        assert (await detect(uri, audio)).name == "smart mirror"
        assert (await detect(uri, audio, ["ok_nabu", "morning"])).name == "morning"


@in_a_loop
async def test_one_connection_makes_request_after_request(both):
    async with serving(both) as (_, uri), AsyncClient.from_uri(uri) as client:
        await client.write_event(Event("from-the-future", {"a": 1}, b"dropped"))
        await client.write_event(AudioStart(16000, 2, 1).event())
        await send(client, CLIPS["go"])
        assert await transcript(client) == "go left"

        await client.write_event(Detect().event())  # as a satellite: no audio-start
        for _ in range(2):
            await send(client, WAKE)
            assert Detection.is_type((await client.read_event()).type)
        await client.write_event(AudioStop().event())
        await client.write_event(Ping("no not-detected came first").event())
        assert Pong.from_event(await client.read_event()).text == "no not-detected came first"

        await send(client, CLIPS["go"])
        await client.write_event(AudioStop().event())
        assert NotDetected.is_type((await client.read_event()).type)

        await send(client, CLIPS["wake"])  # no pause, so it is found at the audio's end
        await client.write_event(AudioStop().event())
        assert Detection.is_type((await client.read_event()).type)

        await begin(client, Transcribe())
        await send(client, CLIPS["go"])
        await begin(client, Transcribe())  # gives that one up
        assert await transcript(client) == ""


@in_a_loop
async def test_fifty_streams_at_once_each_get_their_own_answer(both):
    names = [("command", "go", "turn", "wake")[n % 4] for n in range(50)]
    all_half_way = asyncio.Barrier(len(names) + 1)

    async def talk(uri, name):
        async with AsyncClient.from_uri(uri) as client:
            await begin(client, Detect() if name == "wake" else Transcribe())
            first, second = np.array_split(WAKE if name == "wake" else CLIPS[name], 2)
            await send(client, first, step=2048)
            await client.write_event(Ping().event())
            await client.read_event()
            for _ in range(2):
                await all_half_way.wait()
            await send(client, second, step=2048)
            if name == "wake":
                return Detection.from_event(await client.read_event()).name
            return await transcript(client)

    async with serving(both, jobs=4) as (server, uri):
        answers = asyncio.gather(*(talk(uri, name) for name in names))
        await all_half_way.wait()
        assert server.connections == 50
        await all_half_way.wait()
        assert await answers == [SAID[name] for name in names]


def test_the_services_share_one_image(both):
    services = Server(both).services
    recognizers = [services.transcribers["orders"].recognizer, *services.spotters.values()]
    assert len(recognizers) == 3 and all(rec.image is both.image for rec in recognizers)


@in_a_loop
async def test_others_are_answered_while_one_decode_is_under_way(both, monkeypatch):
    feed, held, release = fixvox.Stream.feed, threading.Event(), threading.Event()

    def first_is_slow(stream, chunk):
        if not held.is_set():
            held.set()
            assert release.wait(60)
        return feed(stream, chunk)

    monkeypatch.setattr(fixvox.Stream, "feed", first_is_slow)
    async with serving(both, jobs=2) as (_, uri):
        slow = asyncio.create_task(transcribe(uri, CLIPS["go"]))
        await until(held.is_set)
        assert (await describe(uri)).asr
        assert await transcribe(uri, CLIPS["command"]) == "stop"
        assert not slow.done()
        release.set()
        assert await slow == "go left"


@in_a_loop
async def test_wake_phrases_are_a_service_apart_from_the_commands(tmp_path):
    fixvox.Recognizer(wake=["smart mirror"], phrases=["go left"]).save(tmp_path / "image.fvx")
    recognizer = fixvox.Recognizer(model=tmp_path / "image.fvx")
    async with serving(recognizer) as (server, uri):
        assert [model.name for model in (await describe(uri)).wake[0].models] == ["smart mirror"]
        assert (await detect(uri, WAKE)).name == "smart mirror"
        assert await transcribe(uri, CLIPS["go"]) == "go left"
    ((commands, _),) = server.services.transcribers.values()
    assert commands.image is server.services.spotters["smart mirror"].image
    recognizer.threshold = 1  # is the commands' alone
    async with serving(recognizer) as (_, uri):
        assert await transcribe(uri, CLIPS["sentence"]) == ""
        assert (await detect(uri, WAKE)).name == "smart mirror"
