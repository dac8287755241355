"""Adapts on half of each speaker's recordings, and counts word errors on the other half.

python tools/bench/voices/measure_adaptation.py LIST [--phrases A,B] [--plans default,tiny]
"""

import argparse
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import fixvox
from fixvox.adapting import adapt
from fixvox.evaluation import run_list, score
from fixvox.formats.lists import read_list


def errors(items, live, **settings):
    recognizer = fixvox.Recognizer(**settings)
    wer = score(recognizer.task, items, run_list(recognizer, items, live=live))["wer"]
    counts, words = Counter(), Counter()
    for item, wrong, said in zip(items, wer.counts, wer.totals, strict=True):
        counts[item.speaker] += int(wrong)
        words[item.speaker] += int(said)
    return counts, words


def halves(items):
    """Every second recording of each text, or of the speaker where no text is repeated."""
    ordered = sorted(items, key=lambda item: (item.speaker, item.text))
    return ordered[::2], ordered[1::2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list")
    parser.add_argument("--phrases", type=lambda text: text.split(","))
    parser.add_argument("--plans", type=lambda text: text.split(","), default=["default"])
    parser.add_argument("--together", action="store_true", help="one model for all the speakers")
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--one-way", action="store_true", help="do not swap the halves too")
    options = parser.parse_args()
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    items = read_list(options.list)
    speakers = sorted({item.speaker for item in items})
    groups = [[item for item in items if item.speaker == speaker] for speaker in speakers]
    totals = {plan: (Counter(), Counter(), Counter()) for plan in options.plans}
    for group in [items] if options.together else groups:
        for own, other in [halves(group), halves(group)[::-1]][: 1 if options.one_way else 2]:
            with tempfile.TemporaryDirectory() as scratch:
                rows = [f"{item.audio.absolute()}\t{item.text}\n" for item in own]
                Path(scratch, "list.tsv").write_text("".join(["audio\ttext\n", *rows]), "utf-8")
                adapt(Path(scratch, "list.tsv"), model := Path(scratch, "model"), jobs=1)
                for plan, (before, after, words) in totals.items():
                    task = {"plan": plan, "phrases": options.phrases}
                    before.update(errors(other, options.live, **task)[0])
                    wrong, said = errors(other, options.live, model=model, **task)
                    after.update(wrong)
                    words.update(said)
    for plan, (before, after, words) in totals.items():
        for name in speakers:
            print(f"{plan} {name}: {before[name]} to {after[name]} errors in {words[name]} words")
        print(f"{plan}: {before.total()} to {after.total()} errors in {words.total()} words")


if __name__ == "__main__":
    main()
