"""`Recognizer` and `mfcc` in float64."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import recognizer
from fixvox.audio import AudioSource, read_blocks
from fixvox.compiler.sources import Sources
from fixvox.compiler.stored import cached_image, task_key
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image, float_core
from fixvox.errors import FixvoxError
from fixvox.formats.sphinx.folder import read_settings
from fixvox.plan import Plan
from fixvox.recipe import PathLike, Recipe, default_file
from fixvox.reference.alignment import FloatAligner
from fixvox.reference.decoder import FloatDecoder
from fixvox.reference.frontend import cepstra
from fixvox.reference.scorer import Scorer

PLAN_KEYS = ("beam", "word_beam", "max_hmms", "top_n", "gaussians", "adaptation")


class Recognizer(recognizer.Recognizer):
    """Takes the plan's beams, best-N and number of Gaussians, and ignores its widths."""

    def save(self, path: PathLike) -> None:
        raise FixvoxError("the reference has no image to save; use fixvox.Recognizer")

    def _open_saved(self, path: Path, others: dict[str, Any]) -> Image:
        raise FixvoxError(f"{path}: the reference needs a Sphinx model folder")

    def _compile(self, recipe: Recipe, plan: Plan) -> Image:
        plan = Plan(**{key: getattr(plan, key) for key in PLAN_KEYS})
        image = cached_image(
            recipe,
            ("float64", *task_key(recipe), plan),
            lambda compiler: compiler.float_sections(plan),
            lambda data: Image(data, core=float_core()),
        )
        self._plan = plan
        sources = self.sources = Sources(recipe)
        senones = np.frombuffer(image.sections["rsen"], "<u4")
        self.scorer = Scorer(sources.model, plan, senones, sources.garbage(plan))
        return image

    def _new_aligner(self, recipe: Recipe) -> FloatAligner:
        return FloatAligner(recipe, self.plan)

    def _new_decoder(self) -> Decoder:
        phones = self.description.phones
        return FloatDecoder(self.image, phones, self.sources, self.scorer.score, self._plan)


def mfcc(
    source: AudioSource,
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    model: PathLike | None = None,
) -> NDArray[np.float64]:
    """[frame, coefficient] before mean removal, in the model's units."""
    settings = read_settings(default_file("model") if model is None else Path(model))
    audio = read_blocks(source, settings.sample_rate, sample_rate=sample_rate, channel=channel)
    return cepstra(audio.samples().astype(np.float64), settings)
