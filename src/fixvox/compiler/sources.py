"""A recipe's model and dictionary, read once, and what is learnt from them, kept in the cache."""

import io
import mmap
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fixvox import tuning
from fixvox.base.cache import cached, fingerprint
from fixvox.base.doubts import doubt
from fixvox.compiler.frontend.mean import MeanModel, fit_mean_model
from fixvox.compiler.frontend.policy import gate_tuning
from fixvox.compiler.network import chosen_network
from fixvox.compiler.scorer.garbage import Garbage, fit_garbage, garbage_size
from fixvox.compiler.version import compiler_version
from fixvox.errors import FormatError
from fixvox.formats.companions import NoLanguageModel, companions
from fixvox.formats.default_model import check_default_model, default_file
from fixvox.formats.dictionary import read_dictionary
from fixvox.formats.network import Network
from fixvox.formats.notices import notice_for
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.formats.sphinx.folder import read_acoustic_model
from fixvox.plan import Plan
from fixvox.recipe import Recipe
from fixvox.text.g2p import Rules, learn_rules
from fixvox.text.lexicon import Lexicon

Arrays = TypeVar("Arrays", MeanModel, Garbage, Rules)

_PART_NAMES = {"dictionary": "dictionary", "lm": "language model"}


class Sources:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self._networks: dict[str, Network | None] = {}

    @cached_property
    def model(self) -> AcousticModel:
        check_default_model(self.recipe.model)
        return read_acoustic_model(self.recipe.model)

    @cached_property
    def lexicon(self) -> Lexicon:
        path = self.recipe.dictionary
        dictionary = read_dictionary(path)
        lexicon = Lexicon(
            dictionary,
            self.model.phones,
            self.recipe.words,
            lambda: _learnt(Rules, lambda: learn_rules(dictionary), path),
        )
        dictates = any(task.lm == default_file("lm") for task in self.recipe.tasks)
        for part in self.recipe.borrowed:
            if part == "dictionary" or dictates:
                self._tell_borrowed(part, lexicon)
        return lexicon

    def _tell_borrowed(self, part: str, lexicon: Lexicon) -> None:
        """The default's English file may stand in for a model that is English too."""
        folder, name = self.recipe.model, _PART_NAMES[part]
        remedy = f"give one with --{part} ({part}=)" + ", or a grammar or keywords" * (part == "lm")
        error = NoLanguageModel if part == "lm" else FormatError
        if found := companions(folder, part, default_file("model")):
            names = ", ".join(path.name for path in found)
            raise error(f"{folder}: has more than one {name} ({names}); {remedy}")
        if not lexicon.foreign_phones and lexicon.language == "en":
            doubt(folder, f"has no {name} of its own, so the default English one is used")
        elif part == "lm" or not self.recipe.words:
            raise error(
                f"{folder}: has no {name} of its own, and the English one does not fit; {remedy}"
            )

    @cached_property
    def mean(self) -> MeanModel:
        return _learnt(MeanModel, lambda: fit_mean_model(self.model), self.recipe.model)

    def network(self, plan: Plan) -> Network | None:
        if plan.network not in self._networks:
            self._networks[plan.network] = chosen_network(self.model, plan)
        return self._networks[plan.network]

    def gate(self, plan: Plan) -> tuning.Gate:
        """The tasks share one, so it suits the one that is readiest to find words in noise."""
        network, dictates = self.network(plan), any(task.lm for task in self.recipe.tasks)
        gate = gate_tuning(bool(network))
        if network and dictates:
            gate = tuning.DICTATION_GATE if network.senones else tuning.SMALL_DICTATION_GATE
        return gate._replace(standby_nats=tuning.STANDBY_SPEECH_NATS * (plan.silence == "skip"))

    def garbage(self, plan: Plan) -> Garbage:
        size = garbage_size(plan)
        return _learnt(Garbage, lambda: fit_garbage(self.model, plan), self.recipe.model, size)

    @property
    def notice(self) -> str:
        """The licence texts of all the sources, which go wherever their image does."""
        recipe = self.recipe
        language = (source for task in recipe.tasks for source in (task.lm, *task.domain))
        return notice_for(recipe.model, [recipe.dictionary, *language])


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _learnt(kind: type[Arrays], learn: Callable[[], Arrays], source: Path, *more: Any) -> Arrays:
    def build() -> bytes:
        np.savez(file := io.BytesIO(), **learn()._asdict())
        return _checksum(file.getvalue()) + file.getvalue()

    def load(data: mmap.mmap) -> Arrays:
        """NumPy acts on an array's header before the archive's own checksum is compared."""
        checksum, archive = data[:4], data[4:]
        if not archive or checksum != _checksum(archive):
            raise FormatError("a cached file is damaged")
        return kind(**np.load(io.BytesIO(archive)))

    return cached(
        fingerprint(kind.__name__, compiler_version(), source, more), "arrays", build, load
    )
