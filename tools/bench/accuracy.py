"""Prints the manual's tables of accuracy, clean and in noise, as whole / live for each plan.

python tools/bench/accuracy.py SPEECH NOISE [--table commands] [--plan tiny]
"""

import random
import re
import tempfile
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
from tabulate import tabulate

import fixvox
from fixvox.audio import Samples, read_blocks
from fixvox.evaluation import Condition, Run, decode_source, score
from fixvox.formats.lists import read_list

RATE = 16000
COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WAKE = ["computer", "jarvis", "smart mirror"]
CLEAN = Condition()
Rows = Iterator[tuple[str, float]]


@cache
def heard(path: Path, condition: Condition) -> list[tuple[Samples, int]]:
    return [condition.heard(item.audio) for item in read_list(path)]


class Bench:
    """One plan, whole or live."""

    def __init__(self, speech: Path, noise: Path, plan: str, live: bool) -> None:
        self.speech, self.plan, self.live = speech, plan, live
        self.noises = sorted(noise.iterdir())
        self.kitchen = next(path for path in self.noises if path.stem == "kitchen")

    def recognizer(self, **settings: Any) -> fixvox.Recognizer:
        return fixvox.Recognizer(plan=self.plan, **settings)

    def decode(self, rec: fixvox.Recognizer, samples: Samples, rate: int = RATE) -> fixvox.Result:
        return decode_source(rec, samples, rate, self.live)

    def run(self, rec: fixvox.Recognizer, name: str, condition: Condition = CLEAN) -> Run:
        clips = heard(self.speech / f"{name}.tsv", condition)
        seconds = [len(samples) / rate for samples, rate in clips]
        return Run([self.decode(rec, *clip) for clip in clips], seconds, 0, 0)

    def figure(self, rec: fixvox.Recognizer, name: str, condition: Condition = CLEAN) -> float:
        """The task's main one."""
        items = read_list(self.speech / f"{name}.tsv")
        return next(iter(score(rec.task, items, self.run(rec, name, condition)).values())).value

    def in_noise(self, rec: fixvox.Recognizer, name: str, snr: float) -> float:
        return float(np.mean([self.figure(rec, name, Condition(n, snr)) for n in self.noises]))

    def accepted(self, rec: fixvox.Recognizer, name: str) -> float:
        return 100 * float(np.mean([bool(result.words) for result in self.run(rec, name).results]))

    def words_from(self, rec: fixvox.Recognizer, noise: Path) -> float:
        """The share of 40 clips of 4 s."""
        samples = read_blocks(noise, RATE).samples()
        starts = np.linspace(0, len(samples) - 4 * RATE, 40).astype(int)
        return 2.5 * sum(bool(self.decode(rec, samples[at:][: 4 * RATE]).words) for at in starts)

    def commands(self) -> Rows:
        rec, eager = (self.recognizer(phrases=COMMANDS, threshold=t) for t in (None, 0))
        yield "right, `threshold=0`", self.figure(eager, "commands/list")
        yield "the same at 10 dB, over three noises", self.in_noise(eager, "commands/list", 10)
        yield "right", self.figure(rec, "commands/list")
        words = sorted(
            {w for i in read_list(self.speech / "read-tune/list.tsv") for w in i.text.split()}
        )
        draw = random.Random(1)
        many = COMMANDS + [" ".join(draw.sample(words, draw.choice([2, 3]))) for _ in range(2000)]
        yield (
            "the same among 2,000 more phrases",
            self.figure(self.recognizer(phrases=many), "commands/list"),
        )
        yield "both of two, 0.2 s apart", self._pairs(rec)
        yield "other words accepted", self.accepted(rec, "commands/other-words")
        for noise in self.noises:
            yield f"clips of {noise.stem} alone accepted", self.words_from(rec, noise)
        yield "read sentences accepted", self.accepted(rec, "read-test/list")
        digits = self.recognizer(phrases=DIGITS, threshold=0)
        yield "digits at 8 kHz right, `threshold=0`", self.figure(digits, "digits-8k/list")

    def _pairs(self, rec: fixvox.Recognizer) -> float:
        """Of commands that are right alone, cut at their word times and brought to one level."""
        path = self.speech / "commands/list.tsv"
        runs = zip(
            read_list(path), heard(path, CLEAN), self.run(rec, "commands/list").results, strict=True
        )
        right = [
            (x * (8000 / np.abs(x).max()), r.words[0]) for i, (x, _), r in runs if r.text == i.text
        ]
        draw, found = np.random.default_rng(0), 0
        for one, other in draw.integers(len(right), size=(200, 2)):
            (first, a), (second, b) = right[one], right[other]
            gap = draw.normal(0, 10, RATE // 5)
            both = np.r_[first[: round(a.end * RATE)], gap, second[round(b.start * RATE) :]]
            found += self.decode(rec, both.astype(np.int16)).text == f"{a.text} {b.text}"
        return found / 2

    def orders(self) -> Rows:
        grammar = self.speech / "orders/orders.gram"
        rec = self.recognizer(grammar=grammar)
        yield "all slots right", self.figure(rec, "orders/list")
        for snr in (24, 18, 12, 6):
            yield (
                f"in a kitchen, at {snr} dB",
                self.figure(rec, "orders/list", Condition(self.kitchen, snr)),
            )
        yield "in a room of 0.5 s", self.figure(rec, "orders/list", Condition(room=0.5))
        yield "read sentences accepted", self.accepted(rec, "read-test/list")
        path, accepted = self.speech / "orders/list.tsv", []
        for value in ("triple", "mocha", "light", "sixteen", "whole", "sweetener", "americano"):
            with tempfile.TemporaryDirectory() as folder:
                lacking = Path(folder, "lacking.gram")
                pattern = rf"\| (\[iced] )?{value}\b|\b{value} \|"
                lacking.write_text(re.sub(pattern, "", grammar.read_text(), count=1))
                rec = self.recognizer(grammar=lacking)
            clips = zip(read_list(path), heard(path, CLEAN), strict=True)
            accepted += [
                bool(self.decode(rec, *x).words) for i, x in clips if value in str(i.slots)
            ]
        yield "accepted with a value that the grammar lacks", 100 * float(np.mean(accepted))

    def keywords(self) -> Rows:
        items, recs = (
            read_list(self.speech / "wake/list.tsv"),
            [self.recognizer(keywords=[w]) for w in WAKE],
        )

        def found(condition: Condition) -> float:
            clips = zip(items, heard(self.speech / "wake/list.tsv", condition), strict=True)
            hits = [bool(self.decode(recs[WAKE.index(i.text)], *x).words) for i, x in clips]
            return 100 * float(np.mean(hits))

        yield "found", found(CLEAN)
        yield (
            "at 10 dB, over three noises",
            float(np.mean([found(Condition(n, 10)) for n in self.noises])),
        )
        for phrase, rec in zip(WAKE, recs, strict=True):
            runs = [self.run(rec, name) for name in ("read-test/list", "train/valid")]
            minutes = sum(sum(run.seconds) for run in runs) / 60
            count = sum(len(result.words) for run in runs for result in run.results)
            yield f"false alarms for {phrase} in {minutes:.0f} minutes", count

    def dictation(self) -> Rows:
        rec, an4 = self.recognizer(), self.speech / "an4"
        yield "read-test", self.figure(rec, "read-test/list")
        for noise in self.noises:
            yield f"{noise.stem} at 15 dB", self.figure(rec, "read-test/list", Condition(noise, 15))
        yield "in a room of 0.5 s", self.figure(rec, "read-test/list", Condition(room=0.5))
        yield (
            "AN4",
            self.figure(self.recognizer(lm=an4 / "an4.lm", dictionary=an4 / "an4.dic"), "an4/list"),
        )
        for noise in self.noises:
            yield f"clips of {noise.stem} alone that give words", self.words_from(rec, noise)


TABLES = ["commands", "orders", "keywords", "dictation"]


@click.command(help=__doc__)
@click.argument("speech", type=click.Path(exists=True, path_type=Path))
@click.argument("noise", type=click.Path(exists=True, path_type=Path))
@click.option("--table", "tables", multiple=True, type=click.Choice(TABLES), default=TABLES)
@click.option(
    "--plan", "plans", multiple=True, default=["default", "tiny", "micro", "network=none"]
)
def main(speech: Path, noise: Path, tables: list[str], plans: list[str]) -> None:
    warnings.simplefilter("ignore")  # guessed pronunciations
    for table in tables:
        own = [plan for plan in plans if table != "dictation" or plan not in ("tiny", "micro")]
        rows: dict[str, list[str]] = {}
        for plan in own:
            whole, live = (
                getattr(Bench(speech, noise, plan, way), table)() for way in (False, True)
            )
            for (name, first), (_, second) in zip(whole, live, strict=True):
                rows.setdefault(name, []).append(f"{round(first, 1)} / {round(second, 1)}")
        cells = [[name, *figures] for name, figures in rows.items()]
        print(tabulate(cells, [table, *own], "github"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
