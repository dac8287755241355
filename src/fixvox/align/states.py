"""From aligned words to the frames of each HMM state."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.scorer.mixtures import grouped, stream_spans, task_mixtures
from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST, AcousticModel
from fixvox.results import Word

Floats = NDArray[np.float64]
Integers = NDArray[np.int32]

NO_SPEECH = -1
"""In place of a senone."""


class Phones(NamedTuple):
    """An utterance's phones in order, without its pauses."""

    bases: Integers
    positions: Integers  # in the word
    bounds: Integers  # [phone, state + 1]: the frame at which each state starts, and the end

    def part(self, first: int, stop: int) -> "Phones":
        return Phones(*(column[first:stop] for column in self))

    def hmms(self, model: AcousticModel) -> Integers:
        """Each phone's triphone, with silence as the context at pauses and at both ends."""
        joined = self.bounds[1:, 0] == self.bounds[:-1, -1]
        left, right = np.full((2, len(self.bases)), model.silence)
        left[1:][joined], right[:-1][joined] = self.bases[:-1][joined], self.bases[1:][joined]
        hmms: Integers = model.triphones[self.positions, self.bases, left, right]
        return hmms

    def senones(self, model: AcousticModel) -> Integers:
        """For each frame from the first phone's start to the last one's end."""
        lengths = np.diff(self.bounds.ravel(), append=self.bounds[-1, -1])
        labels = np.full(self.bounds.shape, NO_SPEECH, np.int32)
        labels[:, :-1] = model.hmm_senones[self.hmms(model)]
        return np.repeat(labels.ravel(), lengths)


class Scored(NamedTuple):
    """One stream of the frames whose senones, in these states, share one codebook."""

    stream: int
    frames: NDArray[np.intp]
    states: NDArray[np.intp]
    best: Floats  # the log density of each frame's best Gaussian
    shares: Floats  # [frame, Gaussian]: the weighted densities, as parts of that one's


class StateAligner:
    """Runs Viterbi over the states inside each phone that forced alignment has timed."""

    def __init__(self, model: AcousticModel) -> None:
        self._model = model
        every = np.arange(len(model.senone_codebook))
        mixtures = task_mixtures(model, every, None)
        self._columns = np.argsort(grouped(model, every))
        self._codebooks = np.repeat(np.arange(len(mixtures.sizes)), mixtures.sizes)
        self._weights = np.exp(-mixtures.weight_costs).transpose(0, 2, 1).copy()
        self._streams = []
        for span in stream_spans(model):
            means, variances = mixtures.means[..., span], mixtures.variances[..., span]
            constants = (means**2 / variances + np.log(variances)).sum(axis=2, keepdims=True)
            terms = np.concatenate([1 / variances, -2 * means / variances, constants], axis=2)
            self._streams.append((span, (-terms.mT / 2).astype(np.float32)))

    def phones(self, words: list[Word], features: Floats) -> Phones:
        model, settings = self._model, self._model.settings
        timed = [(p, _position(n, len(w.phones))) for w in words for n, p in enumerate(w.phones)]
        seconds = np.array([(phone.start, phone.end) for phone, _ in timed])
        ends = np.rint(seconds * settings.sample_rate / settings.frame_shift).clip(0, len(features))
        even = np.linspace(ends[:, 0], ends[:, 1], model.hmm_senones.shape[1] + 1, axis=1)
        phones = Phones(
            np.array([model.phones.index(phone.text) for phone, _ in timed], np.int32),
            np.array([position for _, position in timed], np.int32),
            np.rint(even).astype(np.int32),
        )
        return phones._replace(bounds=self._bounds(phones, features))

    def senones(self, words: list[Word], features: Floats) -> Integers:
        """For every frame. One between words gets the state of silence that fits it best."""
        model, phones = self._model, self.phones(words, features)
        senones = np.full(len(features), NO_SPEECH, np.int32)
        senones[phones.bounds[0, 0] : phones.bounds[-1, -1]] = phones.senones(model)
        pauses, silence = senones == NO_SPEECH, model.hmm_senones[model.silence]
        costs = self._costs(features[pauses], np.tile(silence, (pauses.sum(), 1)))
        senones[pauses] = silence[costs.argmin(axis=1)]
        return senones

    def posteriors(self, features: Floats, senones: Integers) -> Iterator[Scored]:
        """For frames with one senone each. The `shares` of each frame add up to one."""
        for scored in self._scored(features, senones[:, None]):
            yield scored._replace(shares=scored.shares / scored.shares.sum(axis=1, keepdims=True))

    def _bounds(self, phones: Phones, vectors: Floats) -> Integers:
        model, hmms, bounds = self._model, phones.hmms(self._model), phones.bounds.copy()
        lengths = bounds[:, -1] - bounds[:, 0]
        phone = np.repeat(np.arange(len(bounds)), lengths)
        offset = np.arange(len(phone)) - (np.cumsum(lengths) - lengths)[phone]
        stays = model.transitions[model.hmm_matrix[hmms]].diagonal(axis1=1, axis2=2)
        costs = np.zeros((len(bounds), lengths.max(), stays.shape[1]))
        costs[phone, offset] = self._costs(
            vectors[bounds[phone, 0] + offset], model.hmm_senones[hmms][phone]
        ) - np.log(np.maximum(stays[phone], 1e-10))
        roomy = lengths >= stays.shape[1]  # a phone that skipped a state keeps its even split
        bounds[roomy] = bounds[roomy, :1] + best_bounds(costs[roomy], lengths[roomy])
        return bounds

    def _costs(self, vectors: Floats, senones: Integers) -> Floats:
        """[frame, state], less a constant. Only the codebooks of these senones are scored."""
        costs = np.zeros(senones.shape)
        for _, frames, states, best, shares in self._scored(vectors, senones):
            costs[frames, states] -= best + np.log(shares.sum(axis=1))
        return costs

    def _scored(self, vectors: Floats, senones: Integers) -> Iterator[Scored]:
        columns = self._columns[senones]
        books = self._codebooks[columns]
        for stream, (span, terms) in enumerate(self._streams):
            x = vectors[:, span]
            powers = np.c_[x**2, x, np.ones(len(x))].astype(np.float32)
            for book in np.unique(books):
                frames, states = np.nonzero(books == book)
                logs = powers[frames] @ terms[book]
                best = logs.max(axis=1, keepdims=True)
                weights = self._weights[stream, columns[frames, states]]
                shares = np.exp((logs - best).clip(-60)) * weights + 1e-32
                yield Scored(stream, frames, states, best[:, 0], shares)


def best_bounds(costs: Floats, lengths: Integers) -> NDArray[np.intp]:
    """The cheapest left-to-right paths through costs[phone, frame, state] that give each state a
    frame or more, as [phone, state + 1]."""
    count, frames, states = costs.shape
    totals = np.pad(costs.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
    times = np.arange(frames + 1)
    left_at = np.where(times == 0, 0, np.full((count, 1), np.inf))  # the state before, by time
    entries = []
    for state in range(states):
        entries.append(left_at - totals[..., state])
        cheapest = np.minimum.accumulate(entries[-1], axis=1)[:, :-1]
        left_at = totals[..., state] + np.pad(cheapest, [(0, 0), (1, 0)], constant_values=np.inf)
    bounds = [lengths.astype(np.intp)]
    for entry in reversed(entries):
        bounds.insert(0, np.where(times < bounds[0][:, None], entry, np.inf).argmin(axis=1))
    return np.stack(bounds, axis=1)


def _position(index: int, count: int) -> int:
    if count == 1:
        return ALONE
    return FIRST if index == 0 else LAST if index == count - 1 else INSIDE
