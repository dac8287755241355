"""What domain= and boost= gain, and what they cost other speech: measure_leaning.py SPEECH"""

import os
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import jiwer

import fixvox
from fixvox.evaluation import words_of
from fixvox.formats.language_model import read_language_model
from fixvox.formats.lists import read_list
from fixvox.recipe import default_file


def compiled(**settings):
    start = time.process_time()
    rec = fixvox.Recognizer(**settings)
    print(
        f"{', '.join(settings) or 'default'}: compiled in {time.process_time() - start:.1f} CPU s"
    )
    return rec


def spoken(results):
    return [" ".join(words_of(result.text)) for result in results]


def heard(rec, items, name):
    texts = spoken(rec.decode_many([item.audio for item in items]))
    print(f"  {name}: WER {100 * jiwer.wer(spoken(items), texts):.1f} %", flush=True)
    return texts


def main(speech):
    an4, read = (read_list(speech / name / "list.tsv") for name in ("an4", "read-test"))
    halves = {"first half of an4": an4[: len(an4) // 2], "second half of an4": an4[len(an4) // 2 :]}
    fixvox.Recognizer(phrases=["zorpine"])  # learns what every later compile finds in the cache
    rec = compiled()
    for name, items in (halves | {"read-test": read}).items():
        heard(rec, items, name)
    for (name, items), other in zip(halves.items(), reversed(halves.values()), strict=True):
        rec = compiled(domain=[item.text for item in other])
        heard(rec, items, name)
        heard(rec, read, "read-test")

    known = set(read_language_model(default_file("lm")).vocabulary)
    for name in ("read-test/list.tsv", "train/valid.tsv"):
        names = set(" ".join(spoken(read_list(speech / name))).split()) - known
        texts = heard(
            compiled(boost=sorted(names)), read, f"read-test, with {len(names)} words of {name}"
        )
        said, found = (
            Counter(
                (n, word) for n, text in enumerate(own) for word in text.split() if word in names
            )
            for own in (spoken(read), texts)
        )
        print(f"  {(said & found).total()} of {said.total()} found, {(found - said).total()} false")


if __name__ == "__main__":
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FIXVOX_CACHE"] = cache
        main(Path(sys.argv[1]))
