"""The model in float64: from samples to each frame's scores and presence of speech."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.audio import Samples
from fixvox.compiler.frontend.design import Floats
from fixvox.compiler.frontend.policy import mean_policy, planned_settings, vad_policy
from fixvox.compiler.network import batch_steps, hybrid_tuning
from fixvox.compiler.sources import Sources
from fixvox.formats.network import INPUT_FLOOR, STEP_FRAMES, Network
from fixvox.plan import Plan
from fixvox.reference import frontend, vad
from fixvox.reference.features import features
from fixvox.reference.hybrid import Gate, Hybrid
from fixvox.reference.network import forward
from fixvox.reference.scorer import Scorer, Wanted


class Frames(NamedTuple):
    """For each frame of a recording."""

    values: Floats  # log spectra, then cepstra, then features
    presence: vad.Presence  # beside features, as the search sees it
    embeddings: Floats  # the network's; without one, these have no columns

    def rows(self, chosen: slice | NDArray[np.bool_]) -> "Frames":
        return Frames(self.values[chosen], self.presence[chosen], self.embeddings[chosen])


def enhanced(network: Network, logs: Floats) -> Frames:
    """The log spectrum with the network's gains, and what else the network finds."""
    outputs, steps = forward(network, logs), np.arange(len(logs)) // STEP_FRAMES
    logs = np.maximum(logs, INPUT_FLOOR) + hybrid_tuning(network).gain_exponent * outputs.gains
    return Frames(logs, vad.from_log_odds(outputs.presence[steps]), outputs.embeddings[steps])


class Listener:
    """Scores are in nats, for these `senones` and then the garbage model's two columns."""

    def __init__(self, sources: Sources, plan: Plan, senones: NDArray[np.integer]) -> None:
        model, network = sources.model, sources.network(plan)
        self.sources, self.plan, self.network = sources, plan, network
        self.settings = planned_settings(model.settings, plan)
        self.step = STEP_FRAMES if network else plan.subsampling
        """Frames that share the scores of their first."""
        self.scorer = self._new_scorer(senones)
        self.hybrid = network and Hybrid(
            network,
            model,
            senones,
            self.scorer.column_codebooks,
            hybrid_tuning(network, sources.recipe.all_tasks),
        )
        self.gate = Gate(sources.gate(plan), model, senones)
        self._vad = vad_policy(self.settings, sources.mean, bool(network), plan.silence == "skip")
        self.delay = mean_policy(self.settings, sources.mean, plan).delay

    def frames_due(self, samples: int) -> int:
        """How many frames the core's stream has scored after so many samples."""
        frames: int = (samples - self.settings.window_length) // self.settings.frame_shift + 1
        if self.network:
            frames -= (
                frames % (batch_steps(self.network) * self.step) + self.network.delay * self.step
            )
        else:
            frames -= frames % self.step
        return frames - self.delay

    def spectra(self, samples: Floats) -> NDArray[np.complex128]:
        return frontend.fft(samples, self.settings, bool(self.network))

    def logspec(self, spectra: NDArray[np.complex128], narrowband: bool) -> Floats:
        band = self.sources.mean if narrowband else None
        return frontend.logspec(spectra, self.settings, band, bool(self.network))

    def mfcc(self, logs: Floats) -> Floats:
        return frontend.mfcc(logs, self.settings)

    def analyse(self, pcm: Samples, narrowband: bool = False) -> Frames:
        """Cepstra."""
        return self.from_spectra(self.spectra(frontend.audio(pcm, self.settings)), narrowband)

    def from_spectra(self, spectra: NDArray[np.complex128], narrowband: bool) -> Frames:
        """With subsampling, the last frame of a step stands for all of it."""
        step, count = 1 if self.network else self.step, len(spectra)
        chosen = np.minimum(np.arange(step - 1, count + step - 1, step), count - 1)
        logs = self.logspec(spectra[chosen], narrowband)
        return self.from_logspec(logs.repeat(step, axis=0)[:count])

    def from_logspec(self, logs: Floats) -> Frames:
        if not self.network:
            return self.detect(self.mfcc(logs))
        frames = enhanced(self.network, logs)
        return frames._replace(values=self.mfcc(frames.values))

    def detect(self, cepstra: Floats) -> Frames:
        """What `analyse` gives without a network, for cepstra from anywhere."""
        presence = vad.by_energy(cepstra[:, 0] / self.sources.mean.sigmas[0], self._vad)
        return Frames(cepstra, presence, np.empty((len(cepstra), 0)))

    def listen(
        self, frames: Frames, live: bool, narrowband: bool = False, adapts: bool = True
    ) -> Frames:
        """From cepstra to features. With `live`, the mean and the energy VAD are causal."""
        plan = self.plan if adapts else self.plan.replace(adaptation="none")
        restores = narrowband and not self.network
        vectors = features(*frames[:2], self.sources.model, plan, live, restores)
        return Frames(
            vectors, vad.widened(frames.presence, self._vad, self.delay), frames.embeddings
        )

    def score(self, frames: Frames) -> Floats:
        """[frame, column], from features that begin with a step."""
        steps = frames.rows(slice(None, None, self.step))
        wanted = self.wanted(steps)
        scores = self.weigh(self.scorer.score(steps.values, wanted), steps, wanted)
        return scores.repeat(self.step, axis=0)[: len(frames.values)]

    def wanted(self, steps: Frames) -> Wanted:
        if self.hybrid:
            return self.hybrid.wanted(steps.embeddings)
        return np.ones((len(steps.values), len(self.scorer.groups[0].sizes)), bool)

    def weigh(self, gaussians: Floats, steps: Frames, wanted: Wanted) -> Floats:
        """From the scorer's costs to the search's."""
        costs = gaussians.clip(0)
        if self.hybrid:
            costs = self.hybrid.mix(costs, steps.embeddings, wanted)
        return self.gate.apply(costs, steps.presence)

    def _new_scorer(self, senones: NDArray[np.integer]) -> Scorer:
        return Scorer(self.sources.model, self.plan, senones, self.sources.garbage(self.plan))
