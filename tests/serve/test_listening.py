"""Addresses, and the command."""

import asyncio
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from wyoming.client import AsyncClient
from wyoming.wake import Detect

from fixvox import FixvoxError
from fixvox.cli import main
from fixvox.cli.recognising.serve import command
from fixvox.serve import Server
from tests.support.clips import CLIPS
from tests.support.wyoming_client import LOOPBACK, begin, in_a_loop, transcribe, until


@pytest.fixture
def path():
    """Short, as a socket's must be."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "fixvox")


async def refusal(recognizer, uri):
    with pytest.raises(FixvoxError) as caught:
        async with Server(recognizer).listening(uri):
            pass
    return str(caught.value)


def test_the_default_address_is_on_this_machine_alone():
    defaults = {option.name: option.default for option in command.params}
    assert defaults["uri"] == "tcp://127.0.0.1:10300"


@pytest.mark.parametrize(
    "uri", ["127.0.0.1:0", "tcp://127.0.0.1", "tcp://127.0.0.1:70000", "stdio://", "unix://", ""]
)
@in_a_loop
async def test_a_bad_address_is_refused(both, uri):
    assert "tcp://HOST:PORT" in await refusal(both, uri)


@in_a_loop
async def test_windows_is_told_to_use_tcp(both, path, monkeypatch):
    monkeypatch.delattr("socket.AF_UNIX")
    assert "no Unix sockets" in await refusal(both, f"unix://{path}")


@in_a_loop
async def test_an_address_in_use_stays_with_its_server(both, path):
    for wanted in (LOOPBACK, f"unix://{path}"):
        async with Server(both).listening(wanted) as uri:
            assert "in use" in await refusal(both, uri)
            assert await transcribe(uri, CLIPS["command"]) == "stop"
    assert not path.exists()


@in_a_loop
async def test_a_file_at_the_sockets_path_is_kept(both, path):
    path.write_text("notes")
    assert "in use" in await refusal(both, f"unix://{path}")
    assert path.read_text() == "notes"


@in_a_loop
async def test_stopping_closes_the_connections(both):
    server = Server(both)
    async with server.listening(LOOPBACK) as uri:
        await (client := AsyncClient.from_uri(uri)).connect()
        await begin(client, Detect())
        await until(lambda: server.connections)
    assert await client.read_event() is None and server.connections == 0
    await client.disconnect()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_command_serves_until_a_signal(both, path, tmp_path, stop):
    both.save(image := tmp_path / "both.fvx")
    uri = f"unix://{path}"
    arguments = [sys.executable, "-m", "fixvox", "serve", "-v", "--model", image, "--uri", uri]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stderr.readline()
            assert ready == f"fixvox: serving speech-to-text and wake words at {uri}\n"
            assert asyncio.run(transcribe(uri, CLIPS["go"])) == "go left"
        finally:
            process.send_signal(stop)
        (told,) = process.stderr.readlines()
    assert "heard 'go left'" in told and process.returncode == 0 and not path.exists()


def test_without_the_library_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("fixvox.cli.recognising.serve.find_spec", lambda name: None)
    result = CliRunner().invoke(main, ["serve", "--uri", LOOPBACK])
    assert result.exit_code == 1 and "fixvox[serve]" in result.stderr
