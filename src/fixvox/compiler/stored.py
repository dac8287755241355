"""Finds the image for a recipe in the cache, or compiles it; opens saved images.

The compiler takes longer to load than a short recording to decode, so only work for it loads it.
"""

import mmap
import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from fixvox.base.cache import cached, fingerprint
from fixvox.base.collector import collector_paused
from fixvox.base.doubts import keeping_doubts
from fixvox.base.files import check_replaceable, marked, write_atomically
from fixvox.base.progress import progress_bar
from fixvox.compiler.image import Sections, pack
from fixvox.compiler.version import compiler_version
from fixvox.core.native import Image
from fixvox.errors import FixvoxError, ImageError
from fixvox.formats.grammar.source import imported_files
from fixvox.formats.notices import licences_beside
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike, Recipe, make_recipe

if TYPE_CHECKING:
    from fixvox.compiler.build import Compiler

_LARGEST_IMAGE = 1 << 32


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
