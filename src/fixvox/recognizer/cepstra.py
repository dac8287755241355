"""The integer front end alone."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import AudioSource, read_blocks
from fixvox.compiler.stored import cached_image, saved_image
from fixvox.core.native import Image
from fixvox.core.stages import Stages
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike, make_recipe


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
    stages = Stages(frontend_image(model, plan))
    rate = stages.parameters.sample_rate
    audio = read_blocks(source, rate, sample_rate=sample_rate, channel=channel)
    stages.narrowband = audio.source_rate < tuning.NARROWBAND_BELOW_HZ
    return Cepstra(stages.cepstra(audio.samples()), stages.steps)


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
