"""Forced alignment in float64."""

import numpy as np

from fixvox.align.aligner import Aligner
from fixvox.compiler.alignment import Overlays
from fixvox.compiler.image import Sections, pack
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image, float_core
from fixvox.reference.decoder import FloatDecoder
from fixvox.reference.scorer import Scorer


class FloatAligner(Aligner):
    def _prepare(self) -> Overlays:
        model = self.sources.model
        senones = np.arange(len(model.senone_codebook))
        self._scorer = Scorer(model, self.plan, senones, self.sources.garbage(self.plan))
        return Overlays(model, self.plan, senones, exact=True)

    def decoder(self, overlay: Sections, adapts: bool) -> Decoder:
        image = Image(pack(overlay), core=float_core())
        phones = self.sources.model.phones
        plan = self.plan if adapts else self.plan.replace(adaptation="none")
        return FloatDecoder(image, phones, self.sources, self._scorer.score, plan)
