"""The integer front end alone."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from fixvox.compiler.stored import cached_image, saved_image
from fixvox.core.native import Image
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike, make_recipe

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from fixvox.audio import AudioSource


@dataclass(frozen=True)
class Cepstra:
    """MFCCs before mean removal."""

    values: NDArray[np.int16]  # [frame, coefficient]
    scale: NDArray[np.float64]  # the model's units in one step of each coefficient

    def to_float(self) -> NDArray[np.float64]:
        return self.values * self.scale


def mfcc(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    model: PathLike | None = None,
    plan: PlanSource = None,
) -> Cepstra:
    """The cepstra that the core computes from a file or an array."""
    from fixvox.audio import read_blocks
    from fixvox.core.frontend import Frontend

    frontend = Frontend(frontend_image(model, plan))
    audio = read_blocks(source, frontend.sample_rate, sample_rate=sample_rate, channel=channel)
    return Cepstra(frontend.cepstra(audio.samples()), frontend.steps)


def frontend_image(model: PathLike | None, plan: PlanSource) -> Image:
    if model is None:
        return _default_frontend(load_plan(plan))
    if isinstance(model, str | os.PathLike) and not os.path.isdir(model):
        return saved_image(Path(model), plan=plan)
    return _compiled_frontend(model, load_plan(plan))


@lru_cache(maxsize=1)
def _default_frontend(plan: Plan) -> Image:
    """The default model's files do not change, so they need no second look."""
    return _compiled_frontend(None, plan)


def _compiled_frontend(model: PathLike | None, plan: Plan) -> Image:
    return cached_image(
        make_recipe(model=model), ("frontend", plan), lambda c: c.frontend(plan).sections
    )
