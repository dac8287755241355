"""What aligned speech says of each Gaussian and each mixture weight."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fixvox.adapting import tuning
from fixvox.adapting.speech import Utterance
from fixvox.align.states import StateAligner
from fixvox.audio import read_blocks
from fixvox.base.threads import map_in_order
from fixvox.compiler.frontend.cepstra import compile_frontend
from fixvox.compiler.image import pack
from fixvox.compiler.network import compile_network
from fixvox.compiler.scorer.mixtures import stream_spans
from fixvox.core.native import Image
from fixvox.core.stages import Stages
from fixvox.formats.network import Network
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan
from fixvox.results import Word
from fixvox.tuning import NARROWBAND_BELOW_HZ

Floats = NDArray[np.float64]


class _Listener:
    """Gives the very features that the core would score with this model and plan."""

    def __init__(self, model: AcousticModel, plan: Plan, network: Network | None) -> None:
        frontend = compile_frontend(model, plan, for_network=bool(network))
        sections = frontend.sections | (compile_network(network, plan, frontend) if network else {})
        self._image, self._steps = Image(pack(sections)), frontend.feature_steps
        self._rate = model.settings.sample_rate

    def features(self, utterance: Utterance) -> Floats:
        stages = Stages(self._image)
        stages.narrowband = utterance.rate < NARROWBAND_BELOW_HZ
        samples = read_blocks(utterance.samples, self._rate, sample_rate=utterance.rate).samples()
        return stages.listen(stages.analyse(samples), live=False).features * self._steps


class Statistics:
    """Sums over frames, each weighted by its share in a Gaussian."""

    def __init__(self, model: AcousticModel) -> None:
        self.weights = np.zeros(model.weight_costs.shape)  # [stream, Gaussian, senone]
        self.counts = [np.zeros(means.shape[:2]) for means in model.means]
        self.sums = [np.zeros(means.shape) for means in model.means]
        self.squares = [np.zeros(means.shape) for means in model.means]
        self._model, self.states = model, StateAligner(model)

    def add(self, features: Floats, senones: NDArray[np.int32]) -> None:
        spans = stream_spans(self._model)
        for stream, frames, _, _, shares in self.states.posteriors(features, senones):
            book, x = (
                self._model.senone_codebook[senones[frames[0]]],
                features[frames, spans[stream]],
            )
            self.counts[stream][book] += shares.sum(axis=0)
            self.sums[stream][book] += shares.T @ x
            self.squares[stream][book] += shares.T @ x**2
            used, which = np.unique(senones[frames], return_inverse=True)
            self.weights[stream][:, used] += shares.T @ (which[:, None] == np.arange(len(used)))


def gathered(
    model: AcousticModel,
    plan: Plan,
    network: Network | None,
    speech: Sequence[tuple[Utterance, list[Word]]],
    jobs: int,
) -> Statistics:
    """The phones keep their times, and this model places the states within them."""
    listener, statistics = _Listener(model, plan, network), Statistics(model)

    def labelled(pair: tuple[Utterance, list[Word]]) -> tuple[Floats, NDArray[np.int32]]:
        features = listener.features(pair[0])
        return features, statistics.states.senones(pair[1], features)

    frames = map_in_order(labelled, speech, jobs)
    while batch := list(islice(frames, tuning.BATCH_UTTERANCES)):
        features, senones = zip(*batch, strict=True)
        statistics.add(np.concatenate(features), np.concatenate(senones))
    return statistics
