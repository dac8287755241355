"""The Recognizer: one image, and as many decoders as there are threads that use it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fixvox import tuning
from fixvox.audio import (
    AudioSource,
    ChunkConverter,
    holds_cepstra,
    read_blocks,
)
from fixvox.base.arguments import whole_number
from fixvox.base.doubts import keeping_doubts, tell_doubts
from fixvox.base.threads import map_in_order
from fixvox.compiler.description import Description, describe
from fixvox.compiler.editing import task_alone, with_first_task, with_threshold
from fixvox.compiler.stored import compiled_image, save_image, saved_image
from fixvox.core.decoder import Decoder, IntegerDecoder
from fixvox.core.native import Image, integer_core
from fixvox.errors import BatchError, FixvoxError
from fixvox.formats.companions import NoLanguageModel
from fixvox.formats.grammar.source import Grammar
from fixvox.formats.lm.sources import TextLike
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import FinalLists, Keywords, PathLike, Recipe, make_recipe, named_lists
from fixvox.recognizer.decoding import Decoding, Progress
from fixvox.recognizer.info import image_info
from fixvox.recognizer.stream import Stream
from fixvox.results import Result, merge_results
from fixvox.text.guesses import tell_guesses

if TYPE_CHECKING:
    from fixvox.align.aligner import Aligner
    from fixvox.compiler.relisting import Relister


class Compiled(NamedTuple):
    """An image that is at hand, and what it was made from, if that is known."""

    image: Image
    recipe: Recipe | None = None


class Recognizer:
    """Decodes speech for one task: dictation, unless a grammar, phrases or keywords are given.

    It is safe to use from many threads, and can be pickled. See docs/reference/python.md.
    """

    CORE = integer_core

    def __init__(
        self,
        *,
        model: PathLike | Recipe | Compiled | None = None,
        dictionary: PathLike | None = None,
        words: Mapping[str, str | Sequence[str]] | None = None,
        lm: PathLike | None = None,
        domain: TextLike | None = None,
        boost: Iterable[str] | PathLike | None = None,
        grammar: Grammar | PathLike | None = None,
        rule: str | None = None,
        lists: Mapping[str, Any] | None = None,
        phrases: Iterable[str] | PathLike | None = None,
        keywords: Keywords | None = None,
        wake: Keywords | None = None,
        timeout: float | None = None,
        pauses: float | Mapping[str, float] | None = None,
        tasks: Mapping[str, Mapping[str, Any]] | None = None,
        select: str | None = None,
        plan: PlanSource = None,
        threshold: float | None = None,
    ) -> None:
        parts: dict[str, Any] = {"dictionary": dictionary, "words": words, "lm": lm}
        parts |= {"grammar": grammar, "phrases": phrases, "keywords": keywords, "tasks": tasks}
        parts |= {"domain": domain, "boost": boost, "rule": rule, "lists": lists}
        parts |= {"wake": wake, "timeout": timeout, "pauses": pauses}
        self.threshold, self._select = threshold, select
        self.recipe: Recipe | None = None
        self._reads_ahead = (
            isinstance(lists, Mapping) and bool(lists) and type(lists) is not FinalLists
        )
        self._idle: list[Decoder] = []  # pop and append are atomic, so this needs no lock
        if isinstance(model, str | os.PathLike) and not os.path.isdir(model):
            self.image = self._open_saved(Path(model), {**parts, "plan": plan})
        elif isinstance(model, Compiled):
            self.image, self.recipe = model
        else:
            self.recipe = model if isinstance(model, Recipe) else make_recipe(model=model, **parts)
            self.plan = load_plan(plan)
            try:
                self.image = self._compile(self.recipe, self.plan)
            except NoLanguageModel:
                return
        self.plan = self.description.plan
        self._task_number = self.description.task_number(select)
        self._idle.append(self._first_decoder)
        if self.recipe and not isinstance(model, Recipe | Compiled):
            tell_doubts(self.description.doubts, stacklevel=3)
            tell_guesses(self.guessed, self.description.guessed_count, stacklevel=3)
            if self._reads_ahead:
                with keeping_doubts([]):  # the image has told them
                    self._relister.prepare(self.plan)

    @cached_property
    def image(self) -> Image:
        """Unset only for a model without a language model. That can align, and whatever else is
        asked of it comes here, and fails with the cause."""
        assert self.recipe
        return self._compile(self.recipe, self.plan)

    @cached_property
    def description(self) -> Description:
        return describe(self.image)

    @cached_property
    def sample_rate(self) -> int:
        return self._first_decoder.sample_rate

    @cached_property
    def task(self) -> str:
        return self.description.tasks[self._task_number].kind

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(task.name for task in self.description.tasks)

    @property
    def selected(self) -> str:
        return self.tasks[self._task_number]

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.description.tasks[self._task_number].keywords

    @property
    def wake(self) -> tuple[str, ...]:
        return self.description.wake

    @property
    def guessed(self) -> dict[str, str]:
        return self.description.guessed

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
        progress: Progress = None,
        alternatives: int = 0,
        lattice: bool = False,
    ) -> Result:
        """Decodes a path, a file object or an array. Long audio is cut at pauses, and `jobs`
        threads share the pieces. `progress` is told how many seconds are done. The result
        gets up to so many `alternatives`, and its `lattice` if that is asked for."""
        jobs = whole_number("jobs", jobs, 1)
        cepstra = Path(source) if holds_cepstra(source) else None
        if self.description.wake and (alternatives or lattice or cepstra):
            raise FixvoxError(
                f"{cepstra}: wake phrases need audio, not cepstra"
                if cepstra
                else "alternatives and lattices cannot be had with wake phrases"
            )
        if cepstra:
            own = self._without_network
            own.threshold = self.threshold
            return own._decoding(self.sample_rate, alternatives, lattice).of_cepstra(cepstra)
        audio = read_blocks(source, self.sample_rate, sample_rate=sample_rate, channel=channel)
        if self.description.wake:  # a cut could part a phrase from its command
            stream = self._stream(ChunkConverter(audio.rate), audio.source_rate)
            return merge_results(stream.feed_all(audio, progress))
        return self._decoding(audio.source_rate, alternatives, lattice).of_audio(
            audio, jobs, progress
        )

    def decode_many(
        self,
        sources: Iterable[AudioSource],
        jobs: int = 1,
        *,
        sample_rate: int | None = None,
        alternatives: int = 0,
        lattice: bool = False,
    ) -> list[Result]:
        """Decodes each source, on `jobs` threads. If some cannot be read, the rest are still
        decoded, and a BatchError then holds every outcome."""
        jobs = whole_number("jobs", jobs, 1)
        if isinstance(sources, str | os.PathLike):
            raise FixvoxError("decode_many takes a list of sources; use decode for one")

        def attempt(source: AudioSource) -> Result | FixvoxError:
            try:
                return self.decode(source, sample_rate, alternatives=alternatives, lattice=lattice)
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
        progress: Progress = None,
    ) -> Result:
        """Times each word of `text`, and its phones. Where the audio says something else, it
        warns, and lists the place in the result's `mismatches`."""
        result = self._aligner.align(source, text, sample_rate, channel, progress)
        rejected = result.confidence < (self.threshold or 0)
        return Result([], result.confidence, result.score, best=result) if rejected else result

    def with_lists(self, lists: Mapping[str, Any]) -> "Recognizer":
        """A Recognizer with these lists in place of their namesakes, and the same model."""
        relister, values = self._relister, named_lists(lists)
        assert self.recipe
        with keeping_doubts([]):  # those about the grammar were told when it was compiled
            made = Compiled(*relister.relisted(self.image, self.recipe, self.plan, values))
        other = type(self)(model=made, select=self._select, threshold=self.threshold)
        other.__dict__["_relister"] = relister
        new = {word: phones for word, phones in other.guessed.items() if word not in self.guessed}
        tell_guesses(new, len(new), stacklevel=3)
        return other

    def stream(self, sample_rate: int | None = None) -> Stream:
        """A causal decoder, as on a device. `sample_rate` is that of the chunks to come."""
        converter = ChunkConverter(self.sample_rate, sample_rate)
        return self._stream(converter, converter.source_rate)

    def image_to_save(self) -> Image:
        """The image with this threshold as its own, and the selected task as its first."""
        return with_first_task(with_threshold(self.image, self.threshold), self._task_number)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes that image, for `model=` or for the C core."""
        save_image(self.image_to_save(), Path(path), overwrite)

    def save_task(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes the selected task alone, for a device that has the model: see fv_load_task."""
        save_image(task_alone(self.image_to_save()), Path(path), overwrite)

    def info(self) -> dict[str, Any]:
        return image_info(self.image, self._task_number, self._first_decoder)

    def __reduce__(self) -> tuple[Any, ...]:
        """It carries its image, as the files that it was made from may change. Only those of the
        default model are sure not to, and that image is large."""
        bundled = self.recipe == make_recipe() and not self.plan.network_file
        data = self.image.data[:] if "image" in vars(self) and not bundled else None
        return _unpickled, (type(self), self.recipe, data, self.plan, self._select, self.threshold)

    def _compile(self, recipe: Recipe, plan: Plan) -> Image:
        return compiled_image(recipe, plan, self._relister.compiler if self._reads_ahead else None)

    def _open_saved(self, path: Path, others: dict[str, Any]) -> Image:
        return saved_image(path, **others)

    def _new_decoder(self) -> Decoder:
        return IntegerDecoder(self.image, self.description.phones)

    def _borrow(self, source_rate: int, first_frame: int = 0) -> Decoder:
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = self._new_decoder()
        decoder.reset(
            self.threshold, source_rate < tuning.NARROWBAND_BELOW_HZ, first_frame, self._task_number
        )
        return decoder

    def _stream(self, converter: ChunkConverter, source_rate: int) -> Stream:
        decoder = self._borrow(source_rate)
        return Stream(decoder, converter, self.description, self.threshold, self._idle.append)

    def _decoding(self, source_rate: int, alternatives: int, lattice: bool) -> Decoding:
        pause = self.description.pauses.get("open", tuning.WHOLE_DICTATION_PAUSE)
        plain = Decoding(
            partial(self._borrow, source_rate),
            self._idle.append,
            self._first_decoder.frame_shift,
            pause if self.task == "dictation" else None,
        )
        if not (alternatives or lattice):
            return plain
        from fixvox.recognizer.alternatives import LatticeDecoding  # noqa: PLC0415 (rarely used)

        return LatticeDecoding(plain, self.image, self.plan, self.task, alternatives, lattice)

    @cached_property
    def _first_decoder(self) -> Decoder:
        """Tells what all are like."""
        return self._new_decoder()

    @cached_property
    def _without_network(self) -> "Recognizer":
        """For cepstra, from which the network's input cannot be had back."""
        if not self.recipe or self.plan.network == "none":
            return self
        return type(self)(
            model=self.recipe, plan=self.plan.replace(network="none"), select=self._select
        )

    @cached_property
    def _relister(self) -> "Relister":
        from fixvox.compiler.relisting import Relister  # noqa: PLC0415 (loads the compiler)

        return Relister(self._recipe_to("change its lists"))

    @cached_property
    def _aligner(self) -> "Aligner":
        return self._new_aligner(self._recipe_to("align"))

    def _recipe_to(self, job: str) -> Recipe:
        if self.recipe is None:
            raise FixvoxError(
                f"{self.image.name}: a compiled image holds no dictionary, so it cannot {job}; "
                "give the model's folder instead"
            )
        return self.recipe

    def _new_aligner(self, recipe: Recipe) -> "Aligner":
        from fixvox.align.aligner import Aligner  # noqa: PLC0415 (loads the compiler)

        return Aligner(recipe, self.plan)


def _unpickled(
    kind: type[Recognizer],
    recipe: Recipe | None,
    data: bytes | None,
    plan: Plan,
    select: str | None,
    threshold: float | None,
) -> Recognizer:
    model = Compiled(Image(data, core=kind.CORE), recipe) if data else recipe
    return kind(model=model, select=select, plan=plan, threshold=threshold)


@cache
def _default_recognizer() -> Recognizer:
    return Recognizer()


def decode(source: AudioSource, sample_rate: int | None = None, **options: Any) -> Result:
    """Dictation with the default English model; the arguments are `Recognizer.decode`'s."""
    return _default_recognizer().decode(source, sample_rate, **options)
