"""The integer front end alone, as an acoustic model has it."""

import numpy as np

from fixvox import tuning
from fixvox.audio import AudioSource, read_blocks
from fixvox.compiler.image import plain_frontend
from fixvox.compiler.stored import model_image
from fixvox.core.stages import Cepstra, Stages
from fixvox.plan import PlanSource
from fixvox.recipe import PathLike

__all__ = ["Cepstra", "mfcc"]


def mfcc(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    model: PathLike | None = None,
    plan: PlanSource = None,
) -> Cepstra:
    """The cepstra that the core computes from a file or an array."""
    stages = Stages(plain_frontend(model_image(model, plan)))
    rate = stages.parameters.sample_rate
    audio = read_blocks(source, rate, sample_rate=sample_rate, channel=channel)
    stages.narrowband = audio.source_rate < tuning.NARROWBAND_BELOW_HZ
    stages.reset()
    parts = [*map(stages.feed, audio), stages.feed(np.empty(0, np.int16), ends=True)]
    return Cepstra(np.concatenate(parts), stages.steps)
