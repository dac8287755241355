"""The Recognizer: one image, and as many decoders as there are threads that use it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import (
    Audio,
    AudioSource,
    ChunkConverter,
    Samples,
    cut_at_pauses,
    holds_cepstra,
    read_blocks,
    unpadded,
)
from fixvox.base.doubts import keeping_doubts, tell_doubts
from fixvox.base.threads import map_in_order
from fixvox.compiler.stored import (
    compiled_image,
    describe,
    save_image,
    saved_image,
    task_alone,
    with_first_task,
    with_threshold,
)
from fixvox.core.decoder import Decoder, IntegerDecoder
from fixvox.core.native import Image, integer_core, section_key
from fixvox.errors import BatchError, FixvoxError
from fixvox.formats.companions import NoLanguageModel
from fixvox.formats.grammar.source import Grammar
from fixvox.formats.lm.sources import TextLike
from fixvox.formats.mfc import read_mfc
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import FinalLists, Keywords, PathLike, Recipe, make_recipe, named_lists
from fixvox.recognizer.decoding import Decoding
from fixvox.recognizer.stream import Stream
from fixvox.results import Result, merge_results, split_at_pauses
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
        self.threshold, self._selected = threshold, select
        self.recipe: Recipe | None = None
        if isinstance(model, str | os.PathLike) and not os.path.isdir(model):
            self.image = self._open_saved(Path(model), {**parts, "plan": plan})
        elif isinstance(model, Compiled):
            self.image, self.recipe = model
        else:
            self.recipe = model if isinstance(model, Recipe) else make_recipe(model=model, **parts)
            try:
                self.image = self._compile(self.recipe, load_plan(plan))
            except NoLanguageModel as error:
                self.plan, self._lack = load_plan(plan), str(error)
                return
        self.description = describe(self.image)
        self.plan, self.guessed = self.description.plan, self.description.guessed
        self.tasks = tuple(task.name for task in self.description.tasks)
        self._task_number = self.description.task_number(select)
        selected = self.description.tasks[self._task_number]
        self.task, self.keywords = selected.kind, selected.keywords
        self.selected, self.wake = selected.name, self.description.wake
        decoder = self._new_decoder()
        self._idle = [decoder]  # pop and append are atomic, so this needs no lock
        self.sample_rate, self._frame_shift = decoder.sample_rate, decoder.frame_shift
        self._arena_bytes = decoder.arena_bytes
        if self.recipe and not isinstance(model, Recipe | Compiled):
            tell_doubts(self.description.doubts, stacklevel=3)
            tell_guesses(self.guessed, self.description.guessed_count, stacklevel=3)
            if lists and not isinstance(lists, FinalLists):
                with keeping_doubts([]):  # the image has told them
                    self._relister.prepare(self.plan)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """A model without a language model can align, so all else fails only on use."""
            if "_lack" in vars(self) and not name.startswith("_"):
                raise FixvoxError(self._lack)
            raise AttributeError(f"'Recognizer' object has no attribute {name!r}")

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
        alternatives: int = 0,
        lattice: bool = False,
    ) -> Result:
        """Decodes a path, a file object or an array. Long audio is cut at pauses, and `jobs`
        threads share the pieces. `progress` is told how many seconds are done. The result
        gets up to so many `alternatives`, and its `lattice` if that is asked for."""
        _check_jobs(jobs)
        decoding = Decoding()
        if alternatives or lattice:
            if self.wake:
                raise FixvoxError("alternatives and lattices cannot be had with wake phrases")
            from fixvox.recognizer.alternatives import LatticeDecoding  # noqa: PLC0415 (rarely used)

            decoding = LatticeDecoding(self.image, self.plan, self.task, alternatives, lattice)
        if isinstance(source, str | os.PathLike) and holds_cepstra(source):
            whole = self._decode_cepstra(Path(source), decoding)
            return decoding.finish(self._in_utterances(whole), [whole])
        audio = read_blocks(source, self.sample_rate, sample_rate=sample_rate, channel=channel)
        if self.wake:  # a cut could part a phrase from its command
            return merge_results(self._decode_awaking(audio, progress))

        def vad(samples: Samples) -> NDArray[np.float64]:
            with self._borrowed(audio.source_rate) as decoder:
                return decoder.presence(samples)

        def decode_piece(piece: tuple[int, Samples]) -> tuple[int, Result]:
            start, samples = unpadded(*piece, self._frame_shift)
            borrow = partial(self._borrowed, audio.source_rate, start // self._frame_shift)
            return start + len(samples), decoding.search(borrow, lambda d: d.whole(samples))

        pieces = cut_at_pauses(audio, self.sample_rate, self._frame_shift, vad)
        results = []
        for done, result in map_in_order(decode_piece, pieces, jobs):
            results.append(result)
            if progress:
                progress(done / self.sample_rate)
        whole = results[0] if len(results) == 1 else merge_results(results)
        return decoding.finish(self._in_utterances(whole), results)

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
        _check_jobs(jobs)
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
        progress: Callable[[float], object] | None = None,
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
        other = type(self)(model=made, select=self._selected, threshold=self.threshold)
        other.__dict__["_relister"] = relister
        new = {word: phones for word, phones in other.guessed.items() if word not in self.guessed}
        tell_guesses(new, len(new), stacklevel=3)
        return other

    def stream(self, sample_rate: int | None = None) -> Stream:
        """A causal decoder, as on a device. `sample_rate` is that of the chunks to come."""
        converter = ChunkConverter(self.sample_rate, sample_rate)
        decoder = self._borrow(converter.source_rate)
        return Stream(decoder, converter, self.description, self.threshold, self._idle.append)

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
        sections = self.image.sections
        starts, slots = (sections[section_key(key, self._task_number)] for key in ("wsta", "wslo"))
        described, selected = self.description, self.description.tasks[self._task_number]
        extras: dict[str, Any] = {
            "intents": list(selected.intents),
            "lists": list(selected.lists),
            "wake": list(self.wake),
        }
        extras |= {"timeout": self.wake and described.timeout, "pauses": described.pauses}
        return {
            "task": self.task,
            "words": len(starts) // 4 - slots.cast("I")[0],
            **({"tasks": list(self.tasks)} if self.tasks[0] else {}),
            **{key: own for key, own in extras.items() if own},
            "sample_rate": self.sample_rate,
            "image_bytes": self.image.size,
            "arena_bytes": self._arena_bytes,
            "kernels": self.image.isa,
            "plan": {key: "auto" if v is None else v for key, v in self.plan.as_dict().items()},
            "guessed": self.guessed,
            "sections": {name: len(data) for name, data in sections.items()},
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """It carries its image, as the files that it was made from may change. Only those of the
        default model are sure not to, and that image is large."""
        bundled = self.recipe == make_recipe() and not self.plan.network_file
        data = None if bundled or "_lack" in vars(self) else self.image.data[:]
        return _unpickled, (
            type(self),
            self.recipe,
            data,
            self.plan,
            self._selected,
            self.threshold,
        )

    def _compile(self, recipe: Recipe, plan: Plan) -> Image:
        return compiled_image(recipe, plan)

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

    @contextmanager
    def _borrowed(self, source_rate: int, first_frame: int = 0) -> Iterator[Decoder]:
        decoder = self._borrow(source_rate, first_frame)
        yield decoder
        self._idle.append(decoder)

    def _in_utterances(self, result: Result) -> Result:
        """Dictation is searched across its pauses, so there the core has ended no utterance."""
        if self.task != "dictation":
            return result
        pause = self.description.pauses.get("open", tuning.WHOLE_DICTATION_PAUSE)
        return split_at_pauses(result, pause)

    def _decode_awaking(
        self, audio: Audio, progress: Callable[[float], object] | None
    ) -> Iterator[Result]:
        with self._borrowed(audio.source_rate) as decoder:
            done = 0
            for block in audio:
                yield from decoder.feed(block)
                done += len(block)
                if progress:
                    progress(done / self.sample_rate)
            yield from decoder.flush()

    def _decode_cepstra(self, path: Path, decoding: Decoding) -> Result:
        if self.wake:
            raise FixvoxError(f"{path}: wake phrases need audio, not cepstra")

        def hear(decoder: Decoder) -> Result:
            decoder.set_threshold(self.threshold)
            return decoder.whole_cepstra(read_mfc(path, decoder.coefficients))

        return decoding.search(partial(self._without_network._borrowed, self.sample_rate), hear)

    @cached_property
    def _without_network(self) -> "Recognizer":
        """For cepstra, from which the network's input cannot be had back."""
        if not self.recipe or self.plan.network == "none":
            return self
        return type(self)(
            model=self.recipe, plan=self.plan.replace(network="none"), select=self._selected
        )

    @cached_property
    def _relister(self) -> "Relister":
        from fixvox.compiler.relisting import Relister  # noqa: PLC0415 (loads the compiler)

        if self.recipe is None:
            raise FixvoxError(
                f"{self.image.name}: a compiled image holds no dictionary, so its lists cannot "
                "change; give the model's folder and the grammar instead"
            )
        return Relister(self.recipe)

    @cached_property
    def _aligner(self) -> "Aligner":
        if self.recipe is None:
            raise FixvoxError(
                f"{self.image.name}: a compiled image holds no dictionary, so it cannot align; "
                "give the model's folder instead"
            )
        return self._new_aligner(self.recipe)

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


def _check_jobs(jobs: object) -> None:
    if not isinstance(jobs, Integral) or jobs < 1:
        raise FixvoxError(f"jobs must be a whole number from 1 up, not {jobs!r}")


@cache
def _default_recognizer() -> Recognizer:
    return Recognizer()


def decode(source: AudioSource, sample_rate: int | None = None, **options: Any) -> Result:
    """Dictation with the default English model; the arguments are `Recognizer.decode`'s."""
    return _default_recognizer().decode(source, sample_rate, **options)
