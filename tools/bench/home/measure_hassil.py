"""Home Assistant's English sentences, with 100 devices and 20 areas, on SYNTHESISED speech.

Sentences are drawn from the templates of the home-assistant-intents package, and hassil's own
matcher says what each means, as it does in Home Assistant. A VOICE is flite:NAME, espeak-ng:NAME,
or piper:FILE.onnx, which needs the piper-tts package. Times are CPU seconds. "Served" is what Home
Assistant would make of the text of `fixvox serve`, with the words under wildcards counted too.
"""

import hashlib
import io
import os
import subprocess
import tempfile
import time
import wave
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import click
import home
import numpy as np
import soundfile
from home import Matcher, meaning_of
from tabulate import tabulate

import fixvox
from fixvox.audio import read_blocks
from fixvox.formats.lists import read_list
from fixvox.recognizer.stream import decode_live
from fixvox.results import merge_results
from fixvox.serve.sentences import dictated, written

RATE = 16000


@cache
def piper_voice(file: str) -> Any:
    from piper import PiperVoice

    return PiperVoice.load(file)


def synthesise(text: str, voice: str) -> np.ndarray:
    """Between pauses, and over faint noise, as no microphone gives digital silence."""
    program, _, name = voice.partition(":")
    if program == "piper":
        with wave.open(wav := io.BytesIO(), "wb") as file:
            piper_voice(name).synthesize_wav(f"{text}.", file)
        data = wav.getvalue()
    else:
        options = {
            "flite": ["-voice", name, "-o", "/dev/stdout", "-t"],
            "espeak-ng": ["-v", name, "-s", "150", "--stdout"],
        }[program]
        data = subprocess.run([program, *options, text], capture_output=True, check=True).stdout
    speech = np.pad(read_blocks(io.BytesIO(data), RATE).samples() / 2, RATE // 2)
    return np.rint(speech + np.random.default_rng(0).normal(0, 20, len(speech))).astype(np.int16)


def clip(text: str, voice: str, folder: Path) -> np.ndarray:
    path = folder / f"{hashlib.sha256(f'{voice} {text}'.encode()).hexdigest()[:16]}.wav"
    if not path.exists():
        soundfile.write(path, synthesise(text, voice), RATE)
    return soundfile.read(path, dtype="int16")[0]


def compiled(**settings: Any) -> fixvox.Recognizer:
    """In an empty cache, so that the acoustic model is compiled too."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, FIXVOX_CACHE=folder):
        started = time.process_time()
        recognizer = home.recognizer(**settings)
        seconds = time.process_time() - started
    print(f"compiled in {seconds:.1f} s to {recognizer.image.size / 1e6:.1f} MB")
    started = time.process_time()
    recognizer.with_lists({"area": [*home.LISTS["area"], "cellar"]})
    print(f"with_lists takes {1000 * (time.process_time() - started):.0f} ms")
    return recognizer


@click.command(help=__doc__)
@click.argument("voices", nargs=-1, required=True, metavar="VOICE...")
@click.option("--sentences", "count", default=100, help="For each voice, which has its own.")
@click.option("--seed", default=0)
@click.option("--keep", type=Path, help="A folder in which to keep the speech for another run.")
@click.option("--talk", type=Path, help="A list of real speech that holds no commands.")
@click.option("--plan", default="default")
@click.option("--threshold", type=float)
@click.option("--live", is_flag=True, help="Decode as a stream.")
@click.option("--verbose", is_flag=True, help="Print each mistake.")
def main(
    voices: list[str],
    count: int,
    seed: int,
    keep: Path | None,
    talk: Path | None,
    live: bool,
    verbose: bool,
    **settings: Any,
) -> None:
    matcher, recognizer = Matcher(), compiled(**settings)
    dictation = fixvox.Recognizer(plan=settings["plan"])
    tallies: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for voice in voices:
            name = Path(voice).stem
            random, tally = Random(f"{seed} {name}"), tallies.setdefault(name, Counter())
            for _ in range(count):
                text = matcher.draw(random)
                audio, meant = clip(text, voice, keep or Path(scratch)), matcher.meaning(text)
                started = time.process_time()
                if live:
                    blocks = read_blocks(audio, RATE, sample_rate=RATE)
                    result = merge_results(decode_live(recognizer, blocks))
                else:
                    result = recognizer.decode(audio, RATE)
                tally.update(cpu=time.process_time() - started, seconds=len(audio) / RATE)
                ours = meaning_of(result)
                # Agreement is about the words that were heard, be they right or wrong.
                heard = [own for own in result.utterances if own.words][-1:]
                theirs = heard and matcher.meaning(written(heard[0], lambda word: "something"))
                kind = "wild" if meant and "*" in meant[1].values() else "plain"
                tally.update([kind, *[f"{kind} right"] * (ours is not None and ours == meant)])
                tally.update(heard=len(heard), agreed=ours == theirs)
                if heard and meant:
                    served = written(heard[0], dictated(dictation, audio, heard[0]))
                    tally.update(
                        served=matcher.meaning(served, True) == matcher.meaning(text, True)
                    )
                tally.update(intent=bool(ours and meant and ours[0] == meant[0]))
                if verbose and heard and ours != theirs:
                    print(f"DISAGREES {result.text!r}: {ours}, hassil {theirs}")
                elif verbose and ours != meant:
                    best = result.best or result
                    print(f"{name}: {text!r} as {best.text!r} {result.confidence:.2f} {ours}")
    tallies["all"] = sum(tallies.values(), Counter())
    print(
        tabulate([{"synthesised voice": name, **row(own)} for name, own in tallies.items()], "keys")
    )
    if talk:
        texts = [recognizer.decode(item.audio).text for item in read_list(talk)]
        wild = sum("*" in text for text in texts)
        print(f"of {len(texts)} others, {sum(map(bool, texts))} are accepted; {wild} by a wildcard")


def row(tally: Counter[str]) -> dict[str, str]:
    def share(part: float, whole: float) -> str:
        return f"{100 * part / max(whole, 1):.1f}"

    total = tally["plain"] + tally["wild"]
    return {
        "intent right, %": share(tally["intent"], total),
        "all right, %": share(tally["plain right"] + tally["wild right"], total),
        "without wildcard": share(tally["plain right"], tally["plain"]),
        "with": share(tally["wild right"], tally["wild"]),
        "served right": share(tally["served"], total),
        "rejected, %": share(total - tally["heard"], total),
        "hassil agrees": f"{tally['agreed']} of {tally['heard']}",
        "x real time": f"{tally['seconds'] / tally['cpu']:.0f}",
    }


if __name__ == "__main__":
    main()
