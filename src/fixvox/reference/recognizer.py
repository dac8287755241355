"""`Recognizer` and `mfcc` in float64."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import recognizer, tuning
from fixvox.audio import AudioSource, read_blocks
from fixvox.compiler.frontend.mean import fit_mean_model
from fixvox.compiler.sources import Sources
from fixvox.compiler.stored import cached_image, task_key
from fixvox.core.native import Image, float_core
from fixvox.errors import FixvoxError
from fixvox.formats.default_model import default_file
from fixvox.formats.sphinx import read_acoustic_model, read_settings
from fixvox.plan import SCORER_WIDTHS, STAGES, Plan
from fixvox.recipe import PathLike, Recipe
from fixvox.reference.alignment import FloatAligner
from fixvox.reference.decoder import FloatDecoder
from fixvox.reference.frontend import cepstra

ARITHMETIC_KEYS = (
    *(*STAGES, *SCORER_WIDTHS, "network_weight", "network_activation"),
    *("fft_scaling", "mfcc_range", "distance", "compression"),
)
"""The reference knows nothing of these. It follows every other key of a plan."""


class Recognizer(recognizer.Recognizer):
    """Ignores the plan's ARITHMETIC_KEYS. It is never on standby."""

    CORE = float_core

    def image_to_save(self) -> Image:
        raise FixvoxError("the reference has no image to save; use fixvox.Recognizer")

    def _open_saved(self, path: Path, others: dict[str, Any]) -> Image:
        raise FixvoxError(f"{path}: the reference needs a Sphinx model folder")

    def _compile(self, recipe: Recipe, plan: Plan) -> Image:
        if recipe.wake:
            raise FixvoxError("the reference takes no wake phrases; give them as keywords")
        plan = Plan(**{k: v for k, v in plan.as_dict().items() if k not in ARITHMETIC_KEYS})
        return cached_image(
            recipe,
            ("float64", *task_key(recipe), plan),
            lambda compiler: compiler.float_sections(plan),
            lambda data: Image(data, core=float_core),
        )

    @cached_property
    def sources(self) -> Sources:
        assert self.recipe
        return Sources(self.recipe)

    def _new_aligner(self, recipe: Recipe) -> FloatAligner:
        return FloatAligner(recipe, self.plan)

    def _new_decoder(self) -> FloatDecoder:
        return FloatDecoder(self.image, self.sources, self.plan)


def mfcc(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    model: PathLike | None = None,
) -> NDArray[np.float64]:
    """[frame, coefficient] before mean removal, in the model's units."""
    folder = default_file("model") if model is None else Path(model)
    settings = read_settings(folder)
    audio = read_blocks(source, settings.sample_rate, sample_rate=sample_rate, channel=channel)
    narrowband = audio.source_rate < tuning.NARROWBAND_BELOW_HZ
    band = fit_mean_model(read_acoustic_model(folder)) if narrowband else None
    return cepstra(audio.samples().astype(np.float64), settings, band)
