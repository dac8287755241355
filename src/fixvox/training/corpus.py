"""Transcribed speech in memory, model-labelled by forced alignment. Labels are cached."""

import io
import mmap
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from fixvox.align.aligner import Aligner
from fixvox.align.states import Phones, StateAligner
from fixvox.audio import Samples, read_blocks
from fixvox.base.cache import cached, fingerprint
from fixvox.base.progress import progress_bar
from fixvox.compiler.version import compiler_version
from fixvox.errors import FixvoxError, FixvoxWarning, FormatError
from fixvox.formats.lists import Item, read_list
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST
from fixvox.plan import Plan
from fixvox.recipe import Recipe
from fixvox.recognizer import mfcc
from fixvox.reference.features import plain_features
from fixvox.training import tuning

_LEFT_OUT_TOLD = 10


@dataclass(frozen=True, eq=False)
class Utterance:
    samples: Samples
    phones: Phones

    @cached_property
    def words(self) -> NDArray[np.intp]:
        """The first phone of each word, and last the number of phones."""
        starts = np.isin(self.phones.positions, (FIRST, ALONE))
        return np.append(np.flatnonzero(starts), len(starts))

    @cached_property
    def gaps(self) -> NDArray[np.int32]:
        """Frames of pause before each word, and last after them all; both ends count as long."""
        bounds, inner = self.phones.bounds, self.words[1:-1]
        return np.pad(bounds[inner, 0] - bounds[inner - 1, -1], 1, constant_values=1 << 30)


def read_corpus(path: Path, recipe: Recipe) -> list[Utterance]:
    """Recordings that are silent, or do not say their transcript, are left out with a warning."""
    items = read_list(path)
    if any(item.text is None for item in items):
        raise FormatError(f"{path}: has no transcripts, and training needs them")
    labeller = _Labeller(recipe)
    recordings = []
    with progress_bar("reading", len(items), "files") as report:
        for item in items:
            recordings.append(read_blocks(item.audio, labeller.rate).samples())
            report(len(recordings))
    key = fingerprint(
        *(compiler_version(), tuning.LEAST_CONFIDENCE),
        *(recipe.model, recipe.dictionary, recipe.words),
        [(zlib.crc32(r.tobytes()), item.text) for r, item in zip(recordings, items, strict=True)],
    )
    outcomes = cached(key, "npz", lambda: labeller.packed(items, recordings), _unpacked)
    faults = [f"{i.audio}: {o}" for i, o in zip(items, outcomes, strict=True) if isinstance(o, str)]
    if len(faults) == len(items):
        raise FixvoxError(f"{path}: has no recording to train on; {faults[0]}")
    for fault in faults[:_LEFT_OUT_TOLD]:
        warnings.warn(f"{fault}, so it is left out", FixvoxWarning, stacklevel=2)
    if len(faults) > _LEFT_OUT_TOLD:
        message = f"{path}: {len(faults)} of its {len(items)} recordings are left out in all"
        warnings.warn(message, FixvoxWarning, stacklevel=2)
    pairs = zip(recordings, outcomes, strict=True)
    return [Utterance(samples, phones) for samples, phones in pairs if isinstance(phones, Phones)]


class _Labeller:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._plan = recipe, Plan(network="none")
        self._model = read_acoustic_model(recipe.model)
        self.rate = self._model.settings.sample_rate

    def packed(self, items: Sequence[Item], recordings: Sequence[Samples]) -> bytes:
        """Each recording's phones as a table, or why it has none."""
        aligners = Aligner(self._recipe, self._plan), StateAligner(self._model)
        outcomes = []
        with progress_bar("aligning", len(items), "files") as report:
            for item, samples in zip(items, recordings, strict=True):
                outcome = self._label(samples, item.text or "", *aligners)
                outcomes.append(outcome if isinstance(outcome, str) else np.column_stack(outcome))
                report(len(outcomes))
        file = io.BytesIO()
        np.savez(file, *outcomes)
        return file.getvalue()

    def _label(
        self, samples: Samples, text: str, aligner: Aligner, states: StateAligner
    ) -> Phones | str:
        if not len(samples) or samples.min() == samples.max():
            return "is silent"
        if not text.strip():
            return "has an empty transcript"
        try:
            with warnings.catch_warnings(action="ignore", category=FixvoxWarning):
                result = aligner.align(samples, text, self.rate, None, None)
        except FixvoxError as error:
            return f"cannot be aligned ({error})"
        if result.mismatches:
            return f"differs from its transcript at {result.mismatches[0].start:.1f} s"
        if result.confidence < tuning.LEAST_CONFIDENCE:
            return f"matches its transcript with a confidence of only {result.confidence:.2f}"
        cepstra = mfcc(samples, self.rate, model=self._recipe.model, plan=self._plan).to_float()
        centred = cepstra - self._model.settings.remove_mean * cepstra.mean(axis=0)
        return states.phones(result.words, plain_features(centred, self._model))


def _unpacked(data: mmap.mmap) -> list[Phones | str]:
    try:
        with np.load(io.BytesIO(data)) as arrays:
            tables = list(arrays.values())
    except (BadZipFile, ValueError, EOFError) as error:
        raise FormatError("the cached labels are damaged") from error
    return [Phones(t[:, 0], t[:, 1], t[:, 2:]) if t.ndim else str(t) for t in tables]
