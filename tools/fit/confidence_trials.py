"""Decodes the speech sets under many tasks, and says which words and results were right."""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jiwer
import numpy as np
from confidence_sets import Clip, Sets
from numpy.typing import NDArray

import fixvox
from fixvox.audio import read_blocks
from fixvox.core.native import dtype_of, ffi, lib
from fixvox.results import Result, Word, merge_results

COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WAKE = ["computer", "jarvis", "smart mirror"]
_ROW = dtype_of("fv_confidence_row")
_LOG_ROWS = 1 << 16
# Real key phrases are rarer in talk than the commonest words, which are tried here. Without the
# large network, more of the talk that an open microphone hears comes near a phrase.
_RARITY, _CAUTIOUS_RARITY = 2, 8
# Slot values that a grammar is made to lack, a few at a time.
_REMOVED = (
    "triple|cappuccino|soy|dark",
    "double|espresso|twelve|skim",
    "single|latte|large|almond",
)


class Trial(NamedTuple):
    kind: str  # word, utterance, or missed: a key phrase that was never a candidate
    group: str
    held_out: bool
    right: bool
    features: NDArray[np.int16]
    words: Sequence[NDArray[np.int16]] = ()  # the features of a sentence's meaningful words
    mostly_right: bool = False


def logged(
    rec: fixvox.Recognizer, clips: Sequence[Clip]
) -> Iterator[tuple[Clip, Result, NDArray[Any]]]:
    """Decodes whole and live by turns, and gives the core's rows of features with each result."""
    rows = ffi.new("fv_confidence_row[]", _LOG_ROWS)
    log = ffi.new("fv_confidence_log *", {"rows": rows, "capacity": _LOG_ROWS})
    decoder: Any = rec._new_decoder()
    for number, clip in enumerate(clips):
        samples = read_blocks(clip.samples, 16000, sample_rate=clip.rate).samples()
        decoder.reset(0, clip.rate < 16000, 0)
        log.count = 0
        lib.fv_trace_confidences(decoder.state, log)
        if number % 4 >= 2:
            result = merge_results([*decoder.feed(samples), decoder.finish()])
        else:
            result = decoder.whole(samples)
        yield clip, result, np.frombuffer(ffi.buffer(rows), _ROW, log.count).copy()


def _features_by_end(rows: NDArray[Any], whole: int) -> dict[float, NDArray[np.int16]]:
    return {
        round(int(r["end"]) / 100, 6): r["features"] for r in rows[rows["whole_utterance"] == whole]
    }


def _words_right(said: str, heard: Sequence[Word]) -> list[bool]:
    right = [False] * len(heard)
    if said and heard:
        edits = jiwer.process_words(said, " ".join(word.text.lower() for word in heard))
        for chunk in edits.alignments[0]:
            for at in range(chunk.hyp_start_idx, chunk.hyp_end_idx):
                right[at] = chunk.type == "equal"
    return right


def _grammar(group: str, clips: Sequence[Clip], **task: Any) -> Iterator[Trial]:
    """Each utterance and, if it is mostly right, each of its meaningful words."""
    for clip, result, rows in logged(fixvox.Recognizer(**task), clips):
        word_features, whole_features = _features_by_end(rows, 0), _features_by_end(rows, 1)
        for heard in (utterance.best or utterance for utterance in result.utterances):
            if not heard.words or heard.words[-1].end not in whole_features:
                continue  # no sentence was completed
            marks = dict(zip(heard.words, _words_right(clip.text, heard.words), strict=True))
            whole = len(marks) == len(clip.text.split())
            right = heard.slots == clip.slots if clip.slots else whole and all(marks.values())
            whole = set(clip.slots) <= set(heard.slots) if clip.slots else whole
            mostly = right or (whole and 2 * sum(marks.values()) >= len(marks) > 1)
            meaningful = [word for own in heard.slot_words.values() for word in own] or heard.words
            words = [word_features[word.end] for word in meaningful] * (len(marks) > 1)
            features = whole_features[heard.words[-1].end]
            yield Trial("utterance", group, clip.held_out, right, features, words, mostly)
            for word, own in zip(meaningful, words * mostly, strict=False):
                yield Trial("word", group, clip.held_out, marks[word], own)


def grammar_trials(sets: Sets, plan: fixvox.Plan) -> Iterator[Trial]:
    # As much of what a device hears is other words as is commands.
    spoken, nothing = sets.commands + sets.others * 4, sets.noise + sets.sounds
    yield from _grammar("commands", spoken, phrases=COMMANDS, plan=plan)
    yield from _grammar("commands, noisy", sets.noisy(spoken[::3]), phrases=COMMANDS, plan=plan)
    many = COMMANDS + sets.phrases(2000)
    yield from _grammar("long list", sets.mixed(spoken[1::5]), phrases=many, plan=plan)
    for phrases in (COMMANDS, ["ah", "shh", "half", "hush"]):
        yield from _grammar("no speech", nothing, phrases=phrases, plan=plan)
    yield from _grammar("digits", sets.digits + sets.others[::2], phrases=DIGITS, plan=plan)
    others = sets.mixed(sets.others + sets.wake + sets.commands[::6])
    vocabulary = sorted({clip.text for clip in sets.others + sets.wake})
    yield from _grammar("other words", others, phrases=vocabulary, plan=plan)
    for phrases in (COMMANDS, DIGITS):
        talk = [clip for clip in sets.sentences + sets.excerpts(3, 200) if clip.text not in phrases]
        yield from _grammar(f"talk, for {phrases[0]}", talk, phrases=phrases, plan=plan)
    for length in (1, 2, 4):
        clips = sets.mixed(sets.excerpts(length, 240))
        for part in (clips[:120], clips[120:]):
            phrases = [clip.text for clip in part[:80]]
            yield from _grammar("excerpts", part, phrases=phrases, plan=plan)
    orders = sets.folder / "orders/orders.gram"
    yield from _grammar("orders", sets.orders + sets.read[::4], grammar=orders, plan=plan)
    noisy = [clip for seed in range(3) for clip in sets.noisy(sets.orders, seed)]
    yield from _grammar("orders, noisy", noisy, grammar=orders, plan=plan)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.gram")
        for values in _REMOVED:
            path.write_text(re.sub(rf"\| ({values})\b|\b({values}) \|", "", orders.read_text()))
            clips = sets.mixed([clip for clip in sets.orders if re.search(values, clip.text)])
            yield from _grammar("lacking a value", clips, grammar=path, plan=plan)
        words = " | ".join(sorted({word for clip in sets.an4 for word in clip.text.split()}))
        path.write_text(f"#JSGF V1.0; grammar an4; public <any> = ({words})+;")
        yield from _grammar("an4 word loop", sets.an4, grammar=path, plan=plan)
    sentences = [clip.text for number, clip in enumerate(sets.an4) if number % 3]
    yield from _grammar("an4 sentences", sets.an4, phrases=sentences, plan=plan)


def _spotted(group: str, clips: Sequence[Clip], **task: Any) -> Iterator[Trial]:
    rarity = _RARITY if task["plan"].network == "auto" else _CAUTIOUS_RARITY
    for clip, result, rows in logged(fixvox.Recognizer(**task), clips):
        features, said = _features_by_end(rows, 0), _places(clip, task["keywords"])
        for word in result.words:
            middle = (word.start + word.end) / 2
            hits = [p for p in said if p.text == word.text and p.start <= middle <= p.end]
            said = [place for place in said if place not in hits]
            copies = rarity if clip.words and not hits else 1
            yield from [
                Trial("word", group, clip.held_out, bool(hits), features[word.end])
            ] * copies
        for _ in said:
            yield Trial(
                "missed", group, clip.held_out, True, np.zeros(lib.FV_CONFIDENCE_FEATURES, np.int16)
            )


def _runs(clip: Clip, length: int) -> list[Word]:
    runs = [clip.words[at : at + length] for at in range(len(clip.words) - length + 1)]
    return [Word(" ".join(word.text for word in run), run[0].start, run[-1].end, 1) for run in runs]


def _places(clip: Clip, phrases: Sequence[str]) -> list[Word]:
    places = _runs(clip, 1) + _runs(clip, 2) + _runs(clip, 3) or [Word(clip.text, 0, 1e9, 1)]
    return [place for place in places if place.text in phrases]


def keyword_trials(sets: Sets, plan: fixvox.Plan) -> Iterator[Trial]:
    yield from _spotted(
        "wake", sets.wake + sets.noisy(sets.wake) + sets.read, keywords=WAKE, plan=plan
    )
    clips = sets.mixed(sets.commands[::2] + sets.others) + sets.noise + sets.sounds + sets.read[::4]
    yield from _spotted("commands", clips, keywords=COMMANDS, plan=plan)
    long_words = sorted({clip.text for clip in sets.others if len(clip.text) > 4})
    yield from _spotted("other words", sets.others + sets.read[::2], keywords=long_words, plan=plan)
    for length, letters in ((1, 6), (2, 9), (3, 13)):
        counts = Counter(run.text for clip in sets.read for run in _runs(clip, length))
        phrases = [text for text, _ in counts.most_common() if len(text) >= letters][:100]
        yield from _spotted(
            f"read, {letters}+ letters", sets.mixed(sets.read), keywords=phrases, plan=plan
        )


def dictation_trials(sets: Sets, plan: fixvox.Plan) -> Iterator[Trial]:
    an4: Any = {"lm": sets.folder / "an4/an4.lm", "dictionary": sets.folder / "an4/an4.dic"}
    short = sets.mixed(sets.others[::2] + sets.wake[::3] + sets.orders[::6]) + sets.noise
    for group, clips, task in (
        ("read", sets.mixed(sets.read), {}),
        ("short", short, {}),
        ("an4", sets.an4, an4),
    ):
        for clip, result, rows in logged(fixvox.Recognizer(plan=plan, **task), clips):
            features = _features_by_end(rows, 0)
            for word, mark in zip(result.words, _words_right(clip.text, result.words), strict=True):
                yield Trial("word", group, clip.held_out, mark, features[word.end])


def alignment_trials(sets: Sets, plan: fixvox.Plan) -> Iterator[Trial]:
    """Sentences are matched to their texts, in which one word in ten has been replaced."""
    draw, pool = random.Random(0), [word for clip in sets.read for word in clip.text.split()]
    for group, clips in (("read", sets.read[::2]), ("orders", sets.orders[::2]), ("an4", sets.an4)):
        texts = [
            " ".join(draw.choice(pool) if draw.random() < 0.1 else w for w in clip.text.split())
            for clip in clips
        ]
        for clip, result, rows in logged(fixvox.Recognizer(phrases=texts, plan=plan), clips):
            features = _features_by_end(rows, 0)
            for word, mark in zip(result.words, _words_right(clip.text, result.words), strict=True):
                yield Trial("word", group, clip.held_out, mark, features[word.end])


TRIALS = {
    "grammar": grammar_trials,
    "keywords": keyword_trials,
    "dictation": dictation_trials,
    "alignment": alignment_trials,
}
