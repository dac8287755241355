"""Measures guessed pronunciations on dictionary words that were held out from learning.

A checksum of its spelling puts each word in one of 20 parts. A guess is compared with the nearest
of the word's pronunciations.
"""

import tempfile
import time
import zlib
from pathlib import Path

import click
import jiwer
import numpy as np
import pocketsphinx

from fixvox.formats.dictionary import Pronunciation, read_dictionary
from fixvox.text.g2p import Rules, guess, plain_entries, rules_from

PARTS = 20
ENGLISH = Path(pocketsphinx.get_model_path()) / "en-us/cmudict-en-us.dict"


def mistakes(truth: Pronunciation, guessed: Pronunciation) -> int:
    result = jiwer.process_words(" ".join(truth), " ".join(guessed))
    return result.substitutions + result.deletions + result.insertions


def report_loading(rules: Rules) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rules.npz"
        np.savez(path, **rules._asdict())
        start = time.process_time()
        with np.load(path) as arrays:
            Rules(**arrays)
        seconds = time.process_time() - start
        print(f"loading {path.stat().st_size / 1e6:.1f} MB: {seconds * 1000:.0f} ms")


@click.command(help=__doc__)
@click.argument("dictionary", type=click.Path(path_type=Path), default=ENGLISH)
@click.option("--part", type=click.IntRange(0, PARTS - 1), default=0, help="The part to hold out.")
def main(dictionary: Path, part: int) -> None:
    entries = read_dictionary(dictionary).entries()
    held = {w: p for w, p in entries.items() if zlib.crc32(w.encode()) % PARTS == part}
    start = time.process_time()
    rules = rules_from(plain_entries({w: p for w, p in entries.items() if w not in held}))
    print(f"learning from {len(entries) - len(held):,} words: {time.process_time() - start:.1f} s")
    report_loading(rules)
    start = time.process_time()
    guesses = {word: guess(rules, word) for word in held}
    print(f"a guess: {(time.process_time() - start) / len(held) * 1000:.2f} ms")
    nearest = [min((mistakes(p, guesses[w]), len(p)) for p in held[w]) for w in held]
    errors, phones = np.array(nearest).T
    print(
        f"{len(held):,} held-out words: {errors.sum() / phones.sum():.1%} phone error, "
        f"{np.mean(errors > 0):.1%} of words with an error"
    )


if __name__ == "__main__":
    main()
