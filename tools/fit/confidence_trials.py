"""Decodes the speech sets under many tasks, and says which words and results were right."""

import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jiwer
import numpy as np
import soundfile
from numpy.typing import NDArray

import fixvox
from fixvox.audio import read_blocks
from fixvox.core.native import dtype_of, ffi, lib
from fixvox.formats.lists import read_list
from fixvox.results import Result, Word, merge_results

COMMANDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WAKE = ["computer", "jarvis", "smart mirror"]
_ROW = dtype_of("fv_confidence_row")
_LOG_ROWS = 1 << 16
_RARITY = 2  # real key phrases are rarer in talk than the commonest words, which are tried here


class Clip(NamedTuple):
    samples: NDArray[np.int16]
    rate: int
    text: str
    held_out: bool
    words: Sequence[Word] = ()  # where each word is, if that is known
    slots: dict[str, str] | None = None


class Trial(NamedTuple):
    kind: str  # word, utterance, or missed: a key phrase that was never a candidate
    group: str
    held_out: bool
    right: bool
    features: NDArray[np.int16]


def _made_up_sound(seed: int) -> Clip:
    """A beep, a buzz or a burst of coloured noise, in a quiet room."""
    draw = np.random.default_rng(seed)
    time = np.arange(int(16000 * draw.uniform(0.1, 1.2))) / 16000
    phase = 2 * np.pi * 80 * 2 ** draw.uniform(0, 5) * time
    hiss = np.convolve(draw.normal(size=len(time)), draw.uniform(-0.5, 1) ** np.arange(40), "same")
    sound = (np.sin(phase), np.sign(np.sin(phase)), hiss, hiss)[seed // 2 % 4]
    sound = sound / sound.std() * np.exp(-time * draw.choice([0, 5])) * 10 ** draw.uniform(2, 3.7)
    room = draw.normal(0, 10, len(time) + 16000)
    return Clip((np.pad(sound, 8000) + room).astype(np.int16), 16000, "", seed % 2 == 1)


class Sets:
    """Every other speaker is held out; every other clip, where speakers are not known."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.commands, self.digits = self._clips("commands/list"), self._clips("digits-8k/list")
        self.others, self.noise = self._clips("commands/other-words"), self._clips("commands/noise")
        self.noise += [clip._replace(samples=clip.samples[::-1].copy()) for clip in self.noise]
        self.sounds = [_made_up_sound(seed) for seed in range(120)]
        self.wake, self.an4 = self._clips("wake/list"), self._clips("an4/list")

    def _clips(self, name: str) -> list[Clip]:
        items = read_list(self.folder / f"{name}.tsv")
        speakers = sorted({item.speaker for item in items})
        halves = [speakers.index(i.speaker) if speakers[1:] else n for n, i in enumerate(items)]
        if name.startswith("commands"):  # these lists share speakers, who have hexadecimal names
            halves = [int(item.speaker, 16) for item in items]
        return [
            Clip(*soundfile.read(item.audio, dtype="int16"), item.text or "", half % 2 == 1)
            for item, half in zip(items, halves, strict=True)
        ]

    @cached_property
    def read(self) -> list[Clip]:
        """With word times, from a grammar that holds just these sentences."""
        clips = self._clips("read-tune/list")
        rec = fixvox.Recognizer(phrases=[clip.text for clip in clips], threshold=0)
        timed = [clip._replace(words=rec.decode(clip.samples, clip.rate).words) for clip in clips]
        return [clip for clip in timed if len(clip.words) == len(clip.text.split())]

    @cached_property
    def orders(self) -> list[Clip]:
        """The list gives slots alone, so the text is what was decoded where those are right."""
        rec = fixvox.Recognizer(grammar=self.folder / "orders/orders.gram", threshold=0)
        items, clips = read_list(self.folder / "orders/list.tsv"), self._clips("orders/list")
        results = [rec.decode(clip.samples, clip.rate) for clip in clips]
        return [
            clip._replace(text=result.text, slots=item.slots)
            for item, clip, result in zip(items, clips, results, strict=True)
            if result.slots == item.slots
        ]

    def excerpts(self, length: int, count: int) -> list[Clip]:
        """Runs of words cut from read speech."""
        runs = [(c, c.words[at : at + length]) for c in self.read for at in range(len(c.words))]
        runs = [(c, run) for c, run in runs if run[-1].end - run[0].start >= 0.3]
        return [
            Clip(
                clip.samples[round(run[0].start * clip.rate) : round(run[-1].end * clip.rate)],
                clip.rate,
                " ".join(word.text for word in run),
                clip.held_out,
            )
            for clip, run in random.Random(length).sample(runs, count)
        ]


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
    """Words count only in wrong results, as that is the case that their own model is for."""
    for clip, result, rows in logged(fixvox.Recognizer(**task), clips):
        word_features, start = _features_by_end(rows, 0), 0.0
        for end, features in _features_by_end(rows, 1).items():
            words, start = [word for word in result.words if start < word.end <= end], end
            if not words:
                continue
            marks = _words_right(clip.text, words)
            right = all(marks) and len(marks) == len(clip.text.split())
            if clip.slots and len(words) == len(result.words):
                right = result.slots == clip.slots
            yield Trial("utterance", group, clip.held_out, right, features)
            for word, mark in zip(words, marks, strict=True):
                if not right:
                    yield Trial("word", group, clip.held_out, mark, word_features[word.end])


def grammar_trials(sets: Sets, plan: fixvox.Plan) -> Iterator[Trial]:
    yield from _grammar("commands", sets.commands + sets.others, phrases=COMMANDS, plan=plan)
    for phrases in (COMMANDS, DIGITS, ["ah", "shh", "half", "hush"]):
        yield from _grammar("noise", sets.noise, phrases=phrases, plan=plan)
        yield from _grammar("beeps and hisses", sets.sounds, phrases=phrases, plan=plan)
    digits = sets.digits + sets.others
    yield from _grammar("digits", digits, phrases=DIGITS, plan=plan)
    others = sets.others + sets.wake + sets.commands[::6]
    vocabulary = sorted({clip.text for clip in sets.others + sets.wake})
    yield from _grammar("other words", others, phrases=vocabulary, plan=plan)
    yield from _grammar("sentences", sets.read, phrases=COMMANDS, plan=plan)
    for length in (1, 2, 4):
        clips = sets.excerpts(length, 240)
        for part in (clips[:120], clips[120:]):
            phrases = [clip.text for clip in part[:80]]
            yield from _grammar("excerpts", part, phrases=phrases, plan=plan)
    orders = sets.folder / "orders/orders.gram"
    yield from _grammar("orders", sets.orders + sets.read[::3], grammar=orders, plan=plan)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.gram")
        path.write_text(re.sub(r"americano \||cappuccino \||espresso \|", "", orders.read_text()))
        yield from _grammar("orders", sets.orders[::3], grammar=path, plan=plan)
        words = " | ".join(sorted({word for clip in sets.an4 for word in clip.text.split()}))
        path.write_text(f"#JSGF V1.0; grammar an4; public <any> = ({words})+;")
        yield from _grammar("an4 word loop", sets.an4[::3], grammar=path, plan=plan)
    sentences = [clip.text for number, clip in enumerate(sets.an4) if number % 3]
    yield from _grammar("an4 sentences", sets.an4, phrases=sentences, plan=plan)


def _spotted(group: str, clips: Sequence[Clip], **task: Any) -> Iterator[Trial]:
    for clip, result, rows in logged(fixvox.Recognizer(**task), clips):
        features, said = _features_by_end(rows, 0), _places(clip, task["keywords"])
        for word in result.words:
            middle = (word.start + word.end) / 2
            hits = [p for p in said if p.text == word.text and p.start <= middle <= p.end]
            said = [place for place in said if place not in hits]
            copies = _RARITY if clip.words and not hits else 1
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
    yield from _spotted("wake", sets.wake + sets.read, keywords=WAKE, plan=plan)
    clips = sets.commands[::2] + sets.others + sets.noise + sets.sounds + sets.read[::4]
    yield from _spotted("commands", clips, keywords=COMMANDS, plan=plan)
    long_words = sorted({clip.text for clip in sets.others if len(clip.text) > 4})
    yield from _spotted("other words", sets.others + sets.read[::2], keywords=long_words, plan=plan)
    for length, letters in ((1, 5), (1, 8), (2, 9), (3, 13)):
        counts = Counter(run.text for clip in sets.read for run in _runs(clip, length))
        phrases = [text for text, _ in counts.most_common() if len(text) >= letters][:100]
        yield from _spotted(f"read, {letters}+ letters", sets.read, keywords=phrases, plan=plan)


def dictation_trials(sets: Sets, plan: fixvox.Plan) -> Iterator[Trial]:
    an4: Any = {"lm": sets.folder / "an4/an4.lm", "dictionary": sets.folder / "an4/an4.dic"}
    short = sets.others[::2] + sets.noise + sets.wake[::3] + sets.orders[::6]
    for group, clips, task in (
        ("read", sets.read, {}),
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
    for group, clips in (("read", sets.read), ("orders", sets.orders[::2]), ("an4", sets.an4)):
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
