"""Forced alignment in float64."""

import numpy as np

from fixvox.align.aligner import Aligner
from fixvox.compiler.alignment import TextTasks
from fixvox.compiler.image import pack
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image, float_core
from fixvox.reference.decoder import FloatDecoder


class FloatAligner(Aligner):
    def _prepare(self) -> TextTasks:
        senones = np.arange(len(self.sources.model.senone_codebook), dtype="<u4")
        tasks = TextTasks(self.sources, self.plan, senones, exact=True)
        empty = tasks.text([], careful=False, ends=True)
        self._image = Image(pack({"csen": senones} | empty), core=float_core)
        return tasks

    def _new_decoder(self) -> Decoder:
        return FloatDecoder(self._image, self.sources, self.plan)
