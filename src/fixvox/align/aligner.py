"""Forced alignment: a piece of audio at a time, against the next stretch of the text."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.align.mismatches import tell_mismatches
from fixvox.align.placement import Heard, Placement
from fixvox.audio import AudioSource, Samples, cut_at_pauses, read_blocks
from fixvox.compiler.alignment import TextTasks, alignment_plan, model_sections
from fixvox.compiler.graph.text import STRAY
from fixvox.compiler.image import Sections, pack
from fixvox.compiler.sources import Sources
from fixvox.compiler.stored import cached_image
from fixvox.core.decoder import Decoder, IntegerDecoder
from fixvox.core.native import Image, lib
from fixvox.errors import FixvoxError
from fixvox.plan import Plan
from fixvox.recipe import Recipe
from fixvox.results import Result, Word
from fixvox.text.guesses import tell_guesses
from fixvox.text.languages import with_groups_joined
from fixvox.text.lexicon import Phones
from fixvox.text.normalising import bare, split_tokens

MAX_TEXT_CHARACTERS = 10_000_000  # a week of speech

_NOTE = re.compile(r"[\[{<(][^\W\d][\w-]*[\]}>)][.,;:!?]*")


class Aligner:
    """What all alignments with one model, dictionary and plan share. Any thread may use it."""

    def __init__(self, recipe: Recipe, plan: Plan) -> None:
        self.sources, self.plan = Sources(replace(recipe, tasks=())), alignment_plan(plan)
        self.tasks = self._prepare()
        if not recipe.words:  # which may hold all that is needed
            self.sources.lexicon.check_phones()
        self._idle: list[Decoder] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sources.recipe, self.plan)

    def _prepare(self) -> TextTasks:
        self._image = cached_image(
            self.sources.recipe,
            ("alignment", self.plan),
            lambda compiler: model_sections(compiler, self.plan),
        )
        columns = np.frombuffer(self._image.sections["acol"], "<i4")
        return TextTasks(self.sources, self.plan, columns, exact=False)

    def _new_decoder(self) -> Decoder:
        decoder = IntegerDecoder(self._image, self.sources.model.phones)
        lib.fv_score_active_only(decoder.state)
        return decoder

    def align(
        self,
        source: AudioSource,
        text: str,
        sample_rate: int | None,
        channel: int | None,
        progress: Callable[[float], object] | None,
    ) -> Result:
        tokens = self.tokens(text)
        guessed = self.guessed(tokens)
        tell_guesses(guessed, len(guessed), stacklevel=4)
        name, result = self._align(source, tokens, sample_rate, channel, progress)
        tell_mismatches(name, result)
        return result

    def align_tokens(
        self,
        source: AudioSource,
        tokens: list[str],
        sample_rate: int | None = None,
        channel: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Result:
        """For a caller that reports guesses and mismatches in its own way."""
        return self._align(source, tokens, sample_rate, channel, progress)[1]

    def tokens(self, text: str) -> list[str]:
        tokens = _tokens_of(text)
        grouped = with_groups_joined(tokens)
        return tokens if grouped == tokens or self.sources.lexicon.language == "en" else grouped

    def guessed(self, tokens: list[str]) -> dict[str, str]:
        """The phones of those that the dictionary lacks."""
        self.sources.lexicon.pronounce_all(tokens)
        guessed = self.sources.lexicon.guessed
        return {bare(token): guessed[token] for token in tokens if token in guessed}

    def ways(self, token: str) -> list[Phones]:
        """A note such as [laughter] or <unk> may stand for any of the model's noises."""
        ways = self.sources.lexicon.pronounce(token)
        if not _NOTE.fullmatch(token):
            return ways
        return list(dict.fromkeys([*ways, *((phone,) for phone in self.sources.model.fillers)]))

    def _align(
        self,
        source: AudioSource,
        tokens: list[str],
        sample_rate: int | None,
        channel: int | None,
        progress: Callable[[float], object] | None,
    ) -> tuple[str, Result]:
        settings = self.sources.model.settings
        rate = settings.sample_rate
        audio = read_blocks(source, rate, sample_rate=sample_rate, channel=channel)
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = self._new_decoder()
        alignment = _Alignment(
            self, decoder, tokens, audio.source_rate < tuning.NARROWBAND_BELOW_HZ
        )
        pieces = cut_at_pauses(audio, rate, settings.frame_shift, alignment.presence)
        for piece, following in pairwise(chain(pieces, [None])):
            assert piece is not None
            alignment.add(piece[1], ends=following is None)
            if progress:
                progress((piece[0] + len(piece[1])) / rate)
        result = alignment.result()
        self._idle.append(decoder)
        return audio.name, result


class _Alignment:
    """One text on its way through one recording."""

    def __init__(
        self, aligner: Aligner, decoder: Decoder, tokens: list[str], narrowband: bool
    ) -> None:
        self._aligner, self._decoder, self._narrowband = aligner, decoder, narrowband
        self._settings = aligner.sources.model.settings
        self._ways = list(map(aligner.ways, tokens))
        self._placed = Placement(tokens)
        self._held: Samples = np.empty(0, np.int16)  # the audio that is not settled
        self._first_frame = self._score = 0
        self._left_at: int | None = None  # where the last far jump left the text
        self._landed_at = 0

    def presence(self, samples: Samples) -> NDArray[np.float64]:
        self._decoder.reset(0, self._narrowband)
        return self._decoder.presence(samples)

    def add(self, samples: Samples, ends: bool) -> None:
        self._held = np.concatenate([self._held, samples]) if len(self._held) else samples
        placed = self._placed
        path, score = self._pass(placed.position, careful=False, ends=ends)
        settled = [step for step in path if ends or step.word.start < self._settled_until]
        if placed.stray_seconds or not placed.agrees(settled):
            path, score = self._careful_pass(placed.position, ends)
        if self._left_at is not None and _lost_seconds(path) >= tuning.ALIGN_LOST_SECONDS:
            path, score = self._try_going_back(path, self._left_at, ends)
        while (resumption := self._resumption_after(path)) is not None:
            self._settle(_up_to_last_word(path), 0)
            path, score = self._careful_pass(resumption, ends)
            found = [step.index for step in path if step.index is not None]
            if not found:
                break
            self._left_at, self._landed_at = self._sure_position(placed.position), found[0]
            if found[0] < placed.position:
                placed.rewind(found[0])
        if ends:
            placed.extend(path)
            self._score += score
        else:
            self._settle_most(path, score)

    def result(self) -> Result:
        words, mismatches = self._placed.finish([len(ways[0]) for ways in self._ways])
        confidence = sum(word.confidence for word in words) / len(words)
        return Result(words, confidence, self._score, mismatches=tuple(mismatches))

    # Passes over the held audio

    def _decode(self, task: Sections, adapts: bool) -> Result:
        decoder = self._decoder
        image = Image(pack(task), core=decoder.image.core)
        decoder.reset(0, self._narrowband, self._first_frame, image)
        if not adapts:
            decoder.skip_adaptation()
        return decoder.whole(self._held)

    def _pass(self, first: int, careful: bool, ends: bool) -> tuple[list[Heard], int]:
        """The best path through the text from word `first`, and its score."""
        spare = tuning.ALIGN_CAREFUL_SPARE_WORDS if careful else tuning.ALIGN_SPARE_WORDS
        count = (
            round(len(self._held) / self._settings.sample_rate * tuning.ALIGN_WORDS_A_SECOND)
            + spare
        )
        while True:
            words = self._ways[first : first + count]
            task = self._aligner.tasks.text(words, careful, ends)
            result = self._decode(task, adapts=careful or self._narrowband)
            path = [
                Heard(None if w.text == STRAY else first + int(w.text), w) for w in result.words
            ]
            if first + count >= len(self._ways) or not _reaches(path, first + count):
                return path, result.score
            count *= 2

    def _careful_pass(self, first: int, ends: bool) -> tuple[list[Heard], int]:
        path, score = self._pass(first, careful=True, ends=ends)
        return self._placed.believed(path, ends), score

    # Settling

    @property
    def _settled_until(self) -> float:
        frames = self._first_frame + len(self._held) // self._settings.frame_shift
        return self._seconds(frames) - tuning.ALIGN_UNSETTLED_SECONDS

    def _settle_most(self, path: list[Heard], score: int) -> None:
        """Keeps back the end of the piece, from a pause, to be aligned again with the next."""
        latest = self._settled_until
        earliest = latest - tuning.ALIGN_CUT_SECONDS
        path = [_cut_if_endless(step, latest) for step in path]
        ends = [0.0, *(step.word.end for step in path)]
        starts = [*(step.word.start for step in path), latest]
        gaps = [
            (min(start, latest) - max(stop, earliest), n, max(stop, earliest))
            for n, (stop, start) in enumerate(zip(ends, starts, strict=True))
            if stop <= latest
        ]
        length, count, start = max(gaps)
        self._settle(path[:count], start + length / 2 if length >= 0 else ends[count])
        self._score += score

    def _settle(self, path: list[Heard], cut: float) -> None:
        self._placed.extend(path)
        seconds = max(cut, path[-1].word.end if path else 0)
        frames = max(0, round(seconds / self._seconds(1)) - self._first_frame)
        self._held = self._held[frames * self._settings.frame_shift :]
        self._first_frame += frames

    def _seconds(self, frames: int) -> float:
        return frames * self._settings.frame_shift / self._settings.sample_rate

    # Finding the place again

    def _try_going_back(
        self, path: list[Heard], left_at: int, ends: bool
    ) -> tuple[list[Heard], int]:
        """A far jump may only have followed a quotation of later text."""
        self._settle(_up_to_last_word(path), 0)
        path, score = self._pass(left_at, careful=True, ends=ends)
        found = [step.index for step in path if step.index is not None]
        undone = self._placed.position - self._landed_at
        run = tuning.ALIGN_RETURN_WORDS * (1 if undone < tuning.ALIGN_PROOF_WORDS else 2)
        in_a_row = (b - a == run for a, b in zip(found, found[run:], strict=False))
        if not any(in_a_row):
            return self._careful_pass(self._placed.position, ends)
        self._placed.rewind(left_at)
        self._left_at = None
        return self._placed.believed(path, ends), score

    def _sure_position(self, position: int) -> int:
        if self._left_at is None or position - self._landed_at >= tuning.ALIGN_PROOF_WORDS:
            return position
        return self._left_at

    def _resumption_after(self, path: list[Heard]) -> int | None:
        """If the path ends lost: a word of the text from which to try again."""
        found = _up_to_last_word(path)
        reached = (found[-1].index or 0) + 1 if found else self._placed.position
        position = self._sure_position(reached)
        if _lost_seconds(
            path
        ) < tuning.ALIGN_LOST_SECONDS or position + tuning.ALIGN_SPARE_WORDS >= len(self._ways):
            return None
        task, numbers = self._word_loop
        since = path[len(found)].word.start
        heard = [
            int(word.text) for word in self._decode(task, adapts=True).words if word.start >= since
        ]
        place = _place_of(np.array(heard), numbers[position:])
        return (
            None
            if place is None
            else position + max(0, place - tuning.ALIGN_CAREFUL_SPARE_WORDS // 2)
        )

    @cached_property
    def _word_loop(self) -> tuple[Sections, NDArray[np.intp]]:
        """A task for the text's commonest words in any order, and the text in its numbers."""
        keys = [tuple(ways) for ways in self._ways]
        common = dict(Counter(keys).most_common(tuning.ALIGN_SEARCH_VOCABULARY))
        task = self._aligner.tasks.any_order(list(map(list, common)), list(common.values()))
        numbers = {key: n for n, key in enumerate(common)}
        return task, np.array([numbers.get(key, -1) for key in keys])


def _cut_if_endless(step: Heard, latest: float) -> Heard:
    """A sound with no pause in it would otherwise be held back, and aligned again, without end."""
    start, end = step.word.start, step.word.end
    endless = start < latest - tuning.ALIGN_LONGEST_WORD_SECONDS and end > latest
    return Heard(None, Word(STRAY, start, latest, 0.0)) if endless else step


def _up_to_last_word(path: list[Heard]) -> list[Heard]:
    return path[: max((n + 1 for n, step in enumerate(path) if step.index is not None), default=0)]


def _lost_seconds(path: list[Heard]) -> float:
    return sum(step.word.end - step.word.start for step in path[len(_up_to_last_word(path)) :])


def _reaches(path: list[Heard], end: int) -> bool:
    return [step.index for step in _up_to_last_word(path)[-2:]] == [end - 2, end - 1]


def _place_of(heard: NDArray[np.intp], text: NDArray[np.intp]) -> int | None:
    """Where in the text the heard words start. Each pair of them that the text has too votes for
    a place; the votes of neighbouring places add up, as words are lost and gained."""
    votes = np.zeros(len(text))
    for at, (first, second) in enumerate(pairwise(heard)):
        places = np.flatnonzero((text[:-1] == first) & (text[1:] == second))
        votes[np.maximum(places - at, 0)] += 1
    near = np.convolve(votes, np.ones(2 * tuning.ALIGN_SPARE_WORDS + 1))[tuning.ALIGN_SPARE_WORDS :]
    likely = near >= max(tuning.ALIGN_LEAST_VOTES, tuning.ALIGN_NEARER_SHARE * near.max())
    return int(likely.argmax()) if likely.any() else None


def _tokens_of(text: str) -> list[str]:
    if not isinstance(text, str):
        raise FixvoxError(f"align takes the text itself as a string, not {type(text).__name__}")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise FixvoxError(f"the text to align has more than {MAX_TEXT_CHARACTERS:,} characters")
    if not (tokens := split_tokens(text.replace("\ufeff", ""))):
        raise FixvoxError("the text to align has no words")
    return tokens
