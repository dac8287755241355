"""Finds the image for a recipe in the cache, or compiles it; opens saved images.

The compiler takes longer to load than a short recording to decode, so only work for it loads it.
"""

import json
import mmap
import operator
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fixvox.base.cache import cached, fingerprint
from fixvox.base.collector import collector_paused
from fixvox.base.doubts import keeping_doubts
from fixvox.base.files import check_replaceable, marked, write_atomically
from fixvox.base.progress import progress_bar
from fixvox.compiler.image import Sections, pack, split_tasks, text_section
from fixvox.compiler.version import compiler_version
from fixvox.core.native import Image, dtype_of, ffi, lib, section_key
from fixvox.errors import FixvoxError, ImageError
from fixvox.formats.grammar.source import imported_files
from fixvox.formats.notices import licences_beside
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike, Recipe, make_recipe

if TYPE_CHECKING:
    from fixvox.compiler.build import Compiler

_KINDS = ("dictation", "grammar", "keywords")
_LARGEST_IMAGE = 1 << 32


@dataclass(frozen=True)
class TaskDescription:
    name: str
    kind: str
    keywords: tuple[str, ...]
    intents: tuple[str, ...]
    lists: tuple[str, ...]


@dataclass(frozen=True)
class Description:
    """What an image says of itself."""

    tasks: tuple[TaskDescription, ...]
    plan: Plan
    phones: tuple[str, ...]
    guessed: dict[str, str]
    guessed_count: int
    notice: str
    doubts: tuple[str, ...]  # the warnings about its sources
    wake: tuple[str, ...]
    timeout: float
    pauses: dict[str, float]  # those that the user set

    def task_number(self, name: str | None) -> int:
        names = [task.name for task in self.tasks]
        if name is not None and name not in names:
            known = f"its tasks are {', '.join(names)}" if names[0] else "its one task has no name"
            raise FixvoxError(f"the image has no task {name!r}; {known}")
        return 0 if name is None else names.index(name)


def describe(image: Image) -> Description:
    if next(iter(image.sections), "") == "mdid":
        raise ImageError(
            f"{image.name}: is a task alone, which only a device with its model can use"
        )
    try:
        fields = json.loads(bytes(image.sections["meta"]))
        tasks = tuple(
            TaskDescription(
                _text(task["name"]),
                _KINDS[_KINDS.index(task["kind"])],
                tuple(map(_text, task["keywords"])),
                tuple(map(_text, task.get("intents", ()))),
                tuple(map(_text, task.get("lists", ()))),
            )
            for task in fields["tasks"]
        )
        if len(tasks) != max(
            sum(key[:4] == "task" for key in image.sections) - ("wake" in image.sections), 1
        ):
            raise ValueError
        return Description(
            tasks,
            Plan(**fields["plan"]),
            tuple(map(_text, fields["phones"])),
            {_text(word): _text(phones) for word, phones in fields["guessed"].items()},
            operator.index(fields["guessed_count"]),
            _text(fields["notice"]),
            tuple(map(_text, fields.get("doubts", ()))),
            tuple(map(_text, fields.get("wake", ()))),
            float(fields.get("timeout", 0)),
            {_text(where): float(own) for where, own in fields.get("pauses", {}).items()},
        )
    except (
        LookupError,
        TypeError,
        ValueError,
        OverflowError,
        AttributeError,
        RecursionError,
        FixvoxError,
    ):
        raise ImageError(f"{image.name}: the image's description is missing or damaged") from None


def _text(value: object) -> str:
    """JSON can hold lone surrogates, which cannot be printed."""
    return str(value).encode(errors="replace").decode()


def cached_image(
    recipe: Recipe,
    key: tuple[object, ...],
    compile_sections: Callable[["Compiler"], Sections],
    load: Callable[[mmap.mmap], Image] = Image,
    reader: "Compiler | None" = None,
) -> Image:
    """`key` holds everything that the sections depend on, besides the recipe's acoustic model.
    `reader` is as for a Compiler."""

    def build() -> bytearray:
        from fixvox.compiler.build import STEPS, Compiler  # noqa: PLC0415

        with progress_bar("compiling the model", STEPS) as report, collector_paused():
            return pack(compile_sections(Compiler(recipe, report, reader)))

    files = [part.network_file for part in key if isinstance(part, Plan)]
    return cached(fingerprint(compiler_version(), recipe.model, *key, *files), "fvx", build, load)


def task_key(recipe: Recipe) -> tuple[object, ...]:
    key: list[object] = [recipe.dictionary, recipe.words, recipe.borrowed]
    key += licences_beside(recipe.dictionary)
    key += [recipe.pauses, recipe.timeout, bool(recipe.wake)]
    for task in recipe.all_tasks:
        key += [task.name, task.lm, task.phrases, task.keywords, task.boost, *task.domain]
        key += [path for source in (task.lm, *task.domain) for path in licences_beside(source)]
        with keeping_doubts([]):  # the image tells them
            key += [task.grammar, *imported_files(task.grammar)] if task.grammar else []
        key += [task.rule, task.lists, task.thresholds]
    return tuple(key)


def compiled_image(recipe: Recipe, plan: Plan, reader: "Compiler | None" = None) -> Image:
    key = *task_key(recipe), plan
    return cached_image(recipe, key, lambda compiler: compiler.sections(plan), reader=reader)


def with_threshold(image: Image, threshold: float | None) -> Image:
    """The image with another default threshold in every task but that of its wake phrases. None
    keeps their own."""
    if threshold is None:
        return image
    sections = {key: np.array(data) for key, data in image.sections.items()}
    every = [array for key, array in sections.items() if key[:4] == "tpar"]
    for params in every[: len(every) - ("wake" in sections)]:
        ffi.from_buffer("fv_transcriber_params *", params).threshold = round(
            threshold * lib.FV_CERTAIN
        )
    return Image(pack(sections), image.name)


def with_first_task(image: Image, first: int) -> Image:
    """The image with that task moved to the front, where a decoder starts."""
    if not first:
        return image
    model, tasks = split_tasks(image)
    fields = json.loads(bytes(image.sections["meta"]))
    for listed in (tasks, fields["tasks"]):
        listed.insert(0, listed.pop(first))
    model["meta"] = text_section(json.dumps(fields))
    for number, task in enumerate(tasks):
        model |= {section_key(name, number): data for name, data in task.items()}
    return Image(pack(model), image.name)


def with_wake_as_task(image: Image, name: str) -> Image:
    """The image with its wake phrases as a last task of keywords, and no need to be woken."""
    fields = json.loads(bytes(image.sections["meta"]))
    fields["tasks"].append({"name": name, "kind": "keywords", "keywords": fields.pop("wake")})
    sections = {key: data for key, data in image.sections.items() if key != "wake"}
    return Image(pack({**sections, "meta": text_section(json.dumps(fields))}), image.name)


def has_wildcard(image: Image, task: int) -> bool:
    marks = np.frombuffer(image.sections.get(section_key("wmar", task), b""), dtype_of("fv_mark"))
    return bool((marks["kind"] == lib.FV_MARK_WILDCARD).any())


def task_alone(image: Image) -> Image:
    """Its first task, for `fv_load_task`."""
    model, tasks = split_tasks(image)
    if "mdid" not in model:
        raise FixvoxError(
            "a task fits another image only if both have the plan key senones=all, or lists"
        )
    return Image(pack({"mdid": model["mdid"]} | tasks[0]), image.name)


def save_image(image: Image, path: Path, overwrite: bool) -> None:
    magic = image.data[:4]
    check_replaceable(path, overwrite, marked(re.escape(magic)))
    with write_atomically(path) as file:
        file.write(image.data)


def saved_image(path: Path, **others: object) -> Image:
    """A copy, so that the file may be replaced while it is in use. `others` are the settings that
    came with it, which it could only ignore."""
    try:
        size = path.stat().st_size
        if not 0 < size < _LARGEST_IMAGE:
            raise ImageError(f"{path}: not a fixvox image")
        data = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        with path.open("rb") as file:
            file.readinto(data)
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}") from None
    if data[4:8] == (1).to_bytes(4, "little"):  # the format's version
        from fixvox.compiler.migration import migrated  # noqa: PLC0415

        image = Image(migrated(data[:], str(path)), str(path))
    else:
        image = Image(data, str(path))
    if given := [name for name, value in others.items() if value is not None]:
        raise FixvoxError(
            f"{path}: a compiled image has its own {' and '.join(given)}; "
            "to change that, compile from the model's folder"
        )
    return image


def model_image(model: PathLike | None, plan: PlanSource) -> Image:
    """A saved image, or else just what comes before a model's scorer."""
    if model is None and not load_plan(plan).network_file:
        return _default_analysis(load_plan(plan))
    if isinstance(model, str | os.PathLike) and not os.path.isdir(model):
        return saved_image(Path(model), plan=plan)
    return _analysis(model, load_plan(plan))


@lru_cache(maxsize=2)
def _default_analysis(plan: Plan) -> Image:
    """The default model's files do not change, so they need no second look."""
    return _analysis(None, plan)


def _analysis(model: PathLike | None, plan: Plan) -> Image:
    return cached_image(make_recipe(model=model), ("analysis", plan), lambda c: c.analysis(plan))
