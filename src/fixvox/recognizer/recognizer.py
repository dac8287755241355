"""The Recognizer: one image, and as many decoders as there are threads that use it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fixvox import tuning
from fixvox.audio import holds_cepstra, read_pieces
from fixvox.base.files import write_atomically
from fixvox.base.threads import map_in_order
from fixvox.compiler.stored import compiled_image, describe, saved_image, with_threshold
from fixvox.core.decoder import Decoder, IntegerDecoder
from fixvox.core.native import Image
from fixvox.errors import BatchError, FixvoxError
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike, Recipe, make_recipe
from fixvox.recognizer.stream import Stream
from fixvox.results import Result, merge_results
from fixvox.text.guesses import tell_guesses

if TYPE_CHECKING:
    from fixvox.align.aligner import Aligner
    from fixvox.audio import AudioSource, Samples


class Recognizer:
    """Decodes speech for one task: dictation, unless a grammar, phrases or keywords are given.

    It is safe to use from many threads, and can be pickled. See docs/reference/python.md.
    """

    def __init__(
        self,
        *,
        model: PathLike | None = None,
        dictionary: PathLike | None = None,
        words: Mapping[str, str | Sequence[str]] | None = None,
        lm: PathLike | None = None,
        grammar: PathLike | None = None,
        phrases: Iterable[str] | None = None,
        keywords: Iterable[str] | PathLike | None = None,
        plan: PlanSource = None,
        threshold: float | None = None,
    ) -> None:
        parts: dict[str, Any] = {"dictionary": dictionary, "words": words, "lm": lm}
        parts |= {"grammar": grammar, "phrases": phrases, "keywords": keywords}
        self.threshold = threshold
        self.recipe: Recipe | None = None
        if isinstance(model, str | os.PathLike) and not os.path.isdir(model):
            self._adopt(self._open_saved(Path(model), {**parts, "plan": plan}))
        else:
            self.recipe = make_recipe(model=model, **parts)
            self._adopt(self._compile(self.recipe, load_plan(plan)))
            tell_guesses(self.guessed, self.description.guessed_count, stacklevel=3)

    @classmethod
    def from_image(cls, image: Image, threshold: float | None = None) -> Self:
        recognizer = cls.__new__(cls)
        recognizer.threshold, recognizer.recipe = threshold, None
        recognizer._adopt(image)
        return recognizer

    @classmethod
    def from_recipe(cls, recipe: Recipe, plan: Plan, threshold: float | None = None) -> Self:
        recognizer = cls.__new__(cls)
        recognizer.__setstate__((recipe, plan, threshold, None))
        return recognizer

    @property
    def threshold(self) -> float | None:
        """The least confidence to accept; None for the task's default."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        try:
            valid = value is None or 0 <= float(value) <= 1
        except (TypeError, ValueError, OverflowError):
            valid = False
        if not valid:
            raise FixvoxError(f"the threshold must be a number from 0 to 1, not {value!r}")
        self._threshold = None if value is None else float(value)

    def decode(
        self,
        source: AudioSource,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        jobs: int = 1,
        progress: Callable[[float], object] | None = None,
    ) -> Result:
        """Decodes a path, a file object or an array. Long audio is cut at pauses, and `jobs`
        threads share the pieces. `progress` is told how many seconds are done."""
        _check_jobs(jobs)
        if isinstance(source, str | os.PathLike) and holds_cepstra(source):
            return self._decode_cepstra(Path(source))
        source_rate, pieces = read_pieces(
            source, self.sample_rate, self._frame_shift, sample_rate=sample_rate, channel=channel
        )

        def decode_piece(piece: tuple[int, Samples | memoryview]) -> tuple[int, Result]:
            start, samples = piece
            decoder = self._borrow(source_rate, start // self._frame_shift)
            result = decoder.whole(samples)
            self._idle.append(decoder)
            return start + len(samples), result

        results = []
        for done, result in map_in_order(decode_piece, pieces, jobs):
            results.append(result)
            if progress:
                progress(done / self.sample_rate)
        return results[0] if len(results) == 1 else merge_results(results)

    def decode_many(
        self, sources: Iterable[AudioSource], jobs: int = 1, *, sample_rate: int | None = None
    ) -> list[Result]:
        """Decodes each source, on `jobs` threads. If some cannot be read, the rest are still
        decoded, and a BatchError then holds every outcome."""
        _check_jobs(jobs)
        if isinstance(sources, str | os.PathLike):
            raise FixvoxError("decode_many takes a list of sources; use decode for one")

        def attempt(source: AudioSource) -> Result | FixvoxError:
            try:
                return self.decode(source, sample_rate)
            except FixvoxError as error:
                return error

        outcomes = list(map_in_order(attempt, sources, jobs))
        results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
        if len(results) < len(outcomes):
            raise BatchError(outcomes)
        return results

    def align(
        self,
        source: AudioSource,
        text: str,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Result:
        """Times each word of `text`, and its phones. Where the audio says something else, it
        warns, and lists the place in the result's `mismatches`."""
        result = self._aligner.align(source, text, sample_rate, channel, progress)
        rejected = result.confidence < (self.threshold or 0)
        return Result([], result.confidence, result.score, best=result) if rejected else result

    def stream(self, sample_rate: int | None = None) -> Stream:
        """A causal decoder, as on a device. `sample_rate` is that of the chunks to come."""
        from fixvox.audio import ChunkConverter

        converter = ChunkConverter(self.sample_rate, sample_rate)
        return Stream(self._borrow(converter.source_rate), converter, self._idle.append)

    def save(self, path: PathLike) -> None:
        """Writes the image, with this threshold, for `model=` or for the C core."""
        with write_atomically(Path(path)) as file:
            file.write(with_threshold(self.image, self.threshold).data)

    def info(self) -> dict[str, Any]:
        sections = self.image.sections
        return {
            "task": self.task,
            "words": len(sections["wsta"]) // 4 - sections["wslo"].cast("I")[0],
            "sample_rate": self.sample_rate,
            "image_bytes": self.image.size,
            "arena_bytes": self._arena_bytes,
            "kernels": self.image.isa,
            "plan": {key: "auto" if v is None else v for key, v in self.plan.as_dict().items()},
            "guessed": self.guessed,
            "sections": {name: len(data) for name, data in sections.items()},
        }

    def __getstate__(self) -> tuple[Any, ...]:
        return self.recipe, self.plan, self.threshold, None if self.recipe else self.image.data[:]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.recipe, plan, self.threshold, data = state
        self._adopt(self._compile(self.recipe, plan) if self.recipe else Image(data))

    def _compile(self, recipe: Recipe, plan: Plan) -> Image:
        return compiled_image(recipe, plan)

    def _open_saved(self, path: Path, others: dict[str, Any]) -> Image:
        return saved_image(path, **others)

    def _new_decoder(self) -> Decoder:
        return IntegerDecoder(self.image, self.description.phones)

    def _adopt(self, image: Image) -> None:
        self.image, self.description = image, describe(image)
        self.task, self.plan = self.description.task, self.description.plan
        self.keywords, self.guessed = self.description.keywords, self.description.guessed
        decoder = self._new_decoder()
        self._idle = [decoder]  # pop and append are atomic, so this needs no lock
        self.sample_rate, self._frame_shift = decoder.sample_rate, decoder.frame_shift
        self._arena_bytes = decoder.arena_bytes

    def _borrow(self, source_rate: int, first_frame: int = 0) -> Decoder:
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = self._new_decoder()
        decoder.reset(self.threshold, source_rate < tuning.NARROWBAND_BELOW_HZ, first_frame)
        return decoder

    def _decode_cepstra(self, path: Path) -> Result:
        from fixvox.formats.sphinx.mfc import read_mfc

        decoder = self._borrow(self.sample_rate)
        result = decoder.whole_cepstra(read_mfc(path, decoder.coefficients))
        self._idle.append(decoder)
        return result

    @cached_property
    def _aligner(self) -> Aligner:
        if self.recipe is None:
            raise FixvoxError(
                f"{self.image.name}: a compiled image holds no dictionary, so it cannot align; "
                "give the model's folder instead"
            )
        return self._new_aligner(self.recipe)

    def _new_aligner(self, recipe: Recipe) -> Aligner:
        from fixvox.align.aligner import Aligner

        return Aligner(recipe, self.plan)


def _check_jobs(jobs: object) -> None:
    if not isinstance(jobs, Integral) or jobs < 1:
        raise FixvoxError(f"jobs must be a whole number from 1 up, not {jobs!r}")


@cache
def _default_recognizer() -> Recognizer:
    return Recognizer()


def decode(source: AudioSource, sample_rate: int | None = None, **options: Any) -> Result:
    """Dictation with the default English model; the arguments are `Recognizer.decode`'s."""
    return _default_recognizer().decode(source, sample_rate, **options)
