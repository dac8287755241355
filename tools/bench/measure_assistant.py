"""Measures wake then command, the delay of results, and changing a list.

python tools/bench/measure_assistant.py SPEECH [--table wake] [--plan tiny] [--noise FILE]
"""

import random
import time
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

import fixvox
from fixvox.audio import Samples
from fixvox.evaluation import Condition, decode_source
from fixvox.formats.default_model import default_file
from fixvox.formats.dictionary import read_dictionary
from fixvox.formats.lists import read_list

RATE, CHUNK = 16000, 160
COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
WAKE = ["computer", "jarvis", "smart mirror"]
Rows = Iterator[tuple[str, str]]


def percent(outcomes: list[bool]) -> str:
    return f"{100 * np.mean(outcomes):.1f} % of {len(outcomes)}"


class Bench:
    def __init__(self, speech: Path, plan: str, condition: Condition) -> None:
        self.speech, self.plan, self.condition = speech, plan, condition
        self.grammar = speech / "orders/orders.gram"
        self.items = read_list(speech / "orders/list.tsv")

    def clips(self, name: str) -> list[Samples]:
        return [self.condition.heard(item.audio)[0] for item in read_list(self.speech / name)]

    @cached_property
    def orders(self) -> list[Samples]:
        return self.clips("orders/list.tsv")

    def right(self, rec: fixvox.Recognizer, clips: list[Samples]) -> list[bool]:
        results = [decode_source(rec, clip, RATE, True) for clip in clips]
        return [own.slots == item.slots for own, item in zip(results, self.items, strict=True)]

    def wake(self) -> Rows:
        """Each order follows another wake clip, of a different speaker."""
        plain = fixvox.Recognizer(grammar=self.grammar, plan=self.plan)
        rec = fixvox.Recognizer(grammar=self.grammar, wake=WAKE, plan=self.plan)
        spotter = fixvox.Recognizer(keywords=WAKE, plan=self.plan, threshold=0)
        calls = random.Random(1).sample(self.clips("wake/list.tsv"), len(self.orders))
        yield "orders alone, slots right", percent(self.right(plain, self.orders))
        joined = [np.append(*pair) for pair in zip(calls, self.orders, strict=True)]
        yield "after a wake clip", percent(self.right(rec, joined))
        tight = []
        for call, order in zip(calls, self.orders, strict=True):
            found, heard = spotter.decode(call, RATE).words, plain.decode(order, RATE)
            end = max(found, key=lambda word: word.confidence).end if found else len(call) / RATE
            start = (heard.best or heard).words[0].start if (heard.best or heard).words else 0
            tight.append(np.append(call[: round(end * RATE)], order[round(start * RATE) :]))
        yield "with the pause between them cut out", percent(self.right(rec, tight))
        through = [bool(rec.decode(order, RATE).words) for order in self.orders]
        yield "orders that get through without a wake phrase", percent(through)

    def delays(self, rec: fixvox.Recognizer, clips: list[Samples]) -> dict[str, list[float]]:
        """From the end of the last word to its result, by sentence. Each clip's last tenth of a
        second is repeated, to and fro, as the pause."""
        delays: dict[str, list[float]] = {}
        for clip in clips:
            tail = np.tile(np.append(clip[: -RATE // 10 : -1], clip[-RATE // 10 :]), 15)
            audio, stream = np.append(clip, tail), rec.stream()
            for at in range(0, len(audio), CHUNK):
                for result in (own for own in stream.feed(audio[at : at + CHUNK]) if own.words):
                    late = (at + CHUNK) / RATE - result.words[-1].end
                    delays.setdefault(result.text, []).append(late)
        return delays

    def delay(self) -> Rows:
        """An order is finished once it has both milk and sugar."""
        orders = self.delays(fixvox.Recognizer(grammar=self.grammar, plan=self.plan), self.orders)
        commands = fixvox.Recognizer(phrases=COMMANDS, plan=self.plan)
        for name, lists in {
            "commands": self.delays(commands, self.clips("commands/list.tsv")[::3]).values(),
            "finished orders": [own for text, own in orders.items() if " and " in text],
            "orders that could go on": [own for text, own in orders.items() if " and " not in text],
        }.items():
            median, most = np.percentile(np.concatenate(list(lists)), [50, 90])
            yield f"{name}: median; 90 % within", f"{median:.2f} s; {most:.2f} s"

    def lists(self) -> Rows:
        """Names of two words, drawn from the dictionary; or with one letter of each changed."""
        words = [
            word for word in read_dictionary(default_file("dictionary")).entries() if word.isalpha()
        ]
        grammar, draw = (
            fixvox.Grammar.parse("public <call> = (call | text) <name>;"),
            random.Random(1),
        )
        rec = fixvox.Recognizer(grammar=grammar, lists={"name": ["ann"]}, plan=self.plan)
        for name, count, unknown in (
            ("1,000 names", 1000, 0),
            ("10,000", 10_000, 0),
            ("1,000, of which 100 are guessed", 1000, 100),
        ):
            times = []
            for _ in range(5):
                names = [
                    " ".join(draw.sample(words, 2)) + "zu" * (n < unknown) for n in range(count)
                ]
                started = time.process_time()
                rec.with_lists({"name": names})
                times.append(1000 * (time.process_time() - started))
            yield (
                f"with_lists, {name}: first; median",
                f"{times[0]:.0f} ms; {np.median(times):.0f} ms",
            )


TABLES = ("wake", "delay", "lists")


@click.command()
@click.argument("speech", type=click.Path(exists=True, path_type=Path))
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True, default=TABLES)
@click.option("--plan", default="default")
@click.option("--noise", type=click.Path(exists=True, path_type=Path), help="Mixed in at 12 dB.")
def main(speech: Path, tables: tuple[str, ...], plan: str, noise: Path | None) -> None:
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    bench = Bench(speech, plan, Condition(noise, 12) if noise else Condition())
    click.echo(
        tabulate([row for table in tables for row in getattr(bench, table)()], tablefmt="plain")
    )


if __name__ == "__main__":
    main()
