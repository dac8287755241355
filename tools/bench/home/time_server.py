"""Runs `fixvox serve OPTIONS...` on 127.0.0.1, and talks to it as Home Assistant does.

Each client sends one recording of LIST at the pace of speech, 10 ms at a time. The wait is from the
end of the audio to the answer, on the wall clock. CPU time and memory are the server's, from /proc.
"""

import asyncio
import os
import re
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import click
import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.wake import Detect

from fixvox.audio import read_blocks
from fixvox.formats.lists import read_list

RATE, CHUNK = 16000, 160


async def talk(uri: str, audio: np.ndarray, wake: bool) -> float:
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event((Detect() if wake else Transcribe()).event())
        await client.write_event(AudioStart(RATE, 2, 1).event())
        started = time.monotonic()
        for at in range(0, len(audio), CHUNK):
            await asyncio.sleep(started + at / RATE - time.monotonic())
            await client.write_event(
                AudioChunk(RATE, 2, 1, audio[at : at + CHUNK].tobytes()).event()
            )
        await client.write_event(AudioStop().event())
        stopped = time.monotonic()
        answer = await client.read_event()
        assert answer and answer.type in ("transcript", "detection", "not-detected"), answer
        return time.monotonic() - stopped


async def all_at_once(uri: str, recordings: list[np.ndarray], wake: bool) -> list[float]:
    return await asyncio.gather(*(talk(uri, audio, wake) for audio in recordings))


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("listed", metavar="LIST", type=Path)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
@click.option("--clients", default=50)
@click.option("--detect", is_flag=True, help="Ask for wake words, not for a transcript.")
def main(listed: Path, options: list[str], clients: int, detect: bool) -> None:
    items = islice(cycle(read_list(listed)), clients)
    recordings = [read_blocks(item.audio, RATE).samples() for item in items]
    command = [sys.executable, "-m", "fixvox", "serve", "--uri", "tcp://127.0.0.1:0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            uri = next(line for line in server.stderr if " serving " in line).split()[-1]
            before = cpu_seconds(server.pid)
            waits = 1000 * np.array(asyncio.run(all_at_once(uri, recordings, detect)))
            share = (cpu_seconds(server.pid) - before) / (sum(map(len, recordings)) / RATE)
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
        finally:
            server.terminate()
    print(f"a stream takes {100 * share:.2f} % of a core; the peak is {int(peak[0]) / 977:.0f} MB")
    print(f"the wait is {np.median(waits):.0f} ms in the median, and at most {waits.max():.0f} ms")


if __name__ == "__main__":
    main()
