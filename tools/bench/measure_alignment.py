"""Measures forced alignment on a list of sentences. docs/reference/accuracy.md has the figures.

python tools/bench/measure_alignment.py LIST.tsv [correct] [edits] [long] [peer]
"""

import random
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fixvox
from fixvox.audio import Samples, read_blocks
from fixvox.formats.lists import read_list

RATE = 16000


class Sentence(NamedTuple):
    samples: Samples
    words: list[str]
    narrowband: bool


def aligned(recognizer: Any, sentence: Sentence, words: list[str] | None = None) -> fixvox.Result:
    rate = RATE // 2 if sentence.narrowband else RATE
    result: fixvox.Result = recognizer.align(
        sentence.samples, " ".join(words or sentence.words), rate
    )
    return result


def correct(recognizer: Any, sentences: list[Sentence]) -> None:
    aligned(recognizer, sentences[0])
    start = time.process_time()
    results = [aligned(recognizer, sentence) for sentence in sentences]
    cpu, seconds = time.process_time() - start, sum(len(s.samples) for s in sentences) / RATE
    alarms = [mismatch for result in results for mismatch in result.mismatches]
    whole = sum(all(word.phones for word in result.words) for result in results)
    print(f"{whole} of {len(results)} have a time for every phone; {cpu / seconds:.5f} CPU s per s")
    print(
        f"{len(alarms)} false alarms in {sum(len(s.words) for s in sentences)} words:", alarms[:9]
    )


def edits(recognizer: Any, sentences: list[Sentence]) -> None:
    """An edit is found if a mismatch lies within one word of it."""
    chance, sentences = random.Random(1), sentences[::2]
    pool = [word for sentence in sentences for word in sentence.words]
    long_pool = [word for word in pool if len(word) > 4]
    kinds = {  # how many words go, how many come, and the fewest letters in each
        "wrong word": (1, 1, 1),
        "word missing from the text": (1, 0, 1),
        "extra word in the text": (0, 1, 1),
        "wrong long word": (1, 1, 5),
        "long word missing from the text": (1, 0, 5),
        "extra long word in the text": (0, 1, 5),
        "3 wrong words": (3, 3, 1),
        "3 words missing from the text": (3, 0, 1),
        "3 extra words in the text": (0, 3, 1),
    }
    for kind, (gone, come, letters) in kinds.items():
        found = tried = elsewhere = 0
        for sentence in sentences:
            words = sentence.words
            places = [n for n in range(len(words) - gone) if len(words[n]) >= letters]
            if not places:
                continue
            at = chance.choice(places)
            new = chance.choices(long_pool if letters > 1 else pool, k=come)
            result = aligned(recognizer, sentence, words[:at] + new + words[at + gone :])
            near = [
                m.index <= at + come + 1 and m.index + len(m.words) >= at - 1
                for m in result.mismatches
            ]
            found, tried, elsewhere = found + any(near), tried + 1, elsewhere + near.count(False)
        print(f"{kind}: {found} of {tried} found, {elsewhere} reports elsewhere")
    others = [other.words for other in sentences[1:] + sentences[:1]]
    results = [aligned(recognizer, *pair) for pair in zip(sentences, others, strict=True)]
    print(f"another sentence: {sum(bool(r.mismatches) for r in results)} of {len(results)} found")


def long(recognizer: Any, sentences: list[Sentence]) -> None:
    """Joined to an hour, in shuffled order, against each sentence's own alignment."""
    chance, alone = random.Random(1), [aligned(recognizer, s).words for s in sentences]
    order: list[int] = []
    while sum(len(sentences[n].samples) for n in order) < 3600 * RATE:
        order += chance.sample(range(len(sentences)), len(sentences))
    starts = np.cumsum([0] + [len(sentences[n].samples) for n in order]) / RATE
    audio = Sentence(np.concatenate([sentences[n].samples for n in order]), [], False)
    parts = [
        [(w.text, at + w.start) for w in alone[n]] for n, at in zip(order, starts, strict=False)
    ]
    pool = [word for sentence in sentences for word in sentence.words]

    def noise(count: int) -> list[tuple[str, float]]:
        return [(word, np.nan) for word in chance.choices(pool, k=count)]

    changes: dict[str, Callable[[list[tuple[str, float]]], list[tuple[str, float]]]] = {
        "correct": lambda part: part,
        "every 20th sentence missing": lambda part: [],
        "20 extra words before every 20th sentence": lambda part: noise(20) + part,
        "500 extra words before every 20th sentence": lambda part: noise(500) + part,
    }
    for name, change in changes.items():
        edited = [change(part) if n % 20 == 10 else part for n, part in enumerate(parts)]
        words, wanted = zip(*(word for part in edited for word in part), strict=True)
        start = time.process_time()
        result = aligned(recognizer, audio, list(words))
        cpu = time.process_time() - start
        errors = np.abs(np.array([word.start for word in result.words]) - wanted)
        errors = errors[~np.isnan(errors)]
        print(
            f"{name} ({starts[-1]:.0f} s, {len(parts[10::20])} such sentences): {cpu:.1f} CPU s, "
            f"{len(result.mismatches)} mismatches, {_shares(errors)}"
        )


def peer(recognizer: Any, sentences: list[Sentence]) -> None:
    import pocketsphinx

    decoder = pocketsphinx.Decoder(lm=None, loglevel="FATAL", bestpath=False)
    errors, cpu = [], np.zeros(2)
    aligned(recognizer, sentences[0])
    for sentence in sentences[::4]:
        if not all(map(decoder.lookup_word, sentence.words)):
            continue
        clock = [time.process_time()]
        decoder.set_align_text(" ".join(sentence.words))
        decoder.reinit_feat()
        decoder.start_utt()
        decoder.process_raw(sentence.samples.tobytes(), full_utt=True)
        decoder.end_utt()
        theirs = [segment for segment in decoder.seg() or () if segment.word[0] not in "<[("]
        clock.append(time.process_time())
        ours = aligned(recognizer, sentence).words
        cpu += np.diff([*clock, time.process_time()])
        if len(theirs) == len(ours):
            for word, segment in zip(ours, theirs, strict=True):
                errors += [word.start - segment.start_frame / 100]
                errors += [word.end - (segment.end_frame + 1) / 100]
    print(f"{len(errors)} boundaries against PocketSphinx's: {_shares(np.abs(errors))}")
    print(f"CPU s: {cpu[0]:.2f} against our {cpu[1]:.2f}, {cpu[0] / cpu[1]:.1f} times")


def _shares(errors: Any) -> str:
    return ", ".join(
        f"{np.mean(errors <= limit + 1e-6):.2%} within {limit} s" for limit in (0.02, 0.05, 0.5)
    )


def main(listed: str, *names: str) -> None:
    warnings.simplefilter("ignore", fixvox.FixvoxWarning)
    sentences = []
    for item in read_list(Path(listed)):
        audio = read_blocks(item.audio, None)
        sentences.append(Sentence(audio.samples(), (item.text or "").split(), audio.rate < RATE))
    recognizer = fixvox.Recognizer(phrases=["unused"])
    measures = {measure.__name__: measure for measure in (correct, edits, long, peer)}
    for name in names or measures:
        measures[name](recognizer, sentences)


if __name__ == "__main__":
    main(*sys.argv[1:])
