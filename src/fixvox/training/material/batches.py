"""Batches of chunks, cut from recent scenes and given a level and a microphone.

Mixing a scene costs about as much as training on it, so each serves several chunks. A batch
depends only on the seed and its number, so a resumed run sees what an unbroken one would.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.align.states import NO_SPEECH, Integers
from fixvox.audio import Samples
from fixvox.compiler.frontend.design import log_bands
from fixvox.formats.network import INPUT_FLOOR
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.training import tuning
from fixvox.training.corpus import Utterance
from fixvox.training.material.draws import Random, chance
from fixvox.training.material.noises import Noises
from fixvox.training.material.scenes import Scene, render
from fixvox.training.material.speech import Speech

_NATS_PER_DB = float(np.log(10) / 10)
_SOUNDS, _SCENES, _CHUNKS = range(3)  # separate streams of random numbers


class Batch(NamedTuple):
    """Each is [chunk, frame, ...]."""

    logs: NDArray[np.float32]  # log mel energies, as heard
    gains: NDArray[np.float32]  # nats
    senones: Integers
    presence: NDArray[np.bool_]


class Batches:
    def __init__(
        self,
        corpus: Sequence[Utterance],
        noises: Sequence[Samples],
        model: AcousticModel,
        seed: int,
    ) -> None:
        self._settings, self._seed = model.settings, seed
        self._speech = Speech(corpus, model)
        rate = model.settings.sample_rate
        self._noises = Noises(noises, self._speech, rate, self._random(_SOUNDS, 0))
        self._rounding = np.exp(log_bands(model.settings, 1 / 12)).astype(np.float32)
        self._scenes: dict[int, Scene] = {}

    def batch(self, number: int) -> Batch:
        newest = tuning.BATCH_CHUNKS + number * tuning.FRESH_SCENES
        kept = range(max(newest - tuning.KEPT_SCENES, 0), newest)
        self._scenes = {n: scene for n, scene in self._scenes.items() if n in kept}
        random = self._random(_CHUNKS, number)
        chosen = random.choice(kept, tuning.BATCH_CHUNKS, replace=False)
        chunks = [self._chunk(self._scene(int(n)), random) for n in chosen]
        return Batch(*map(np.stack, zip(*chunks, strict=True)))

    def _scene(self, number: int) -> Scene:
        if number not in self._scenes:
            random = self._random(_SCENES, number)
            self._scenes[number] = render(self._speech, self._noises, self._settings, random)
        return self._scenes[number]

    def _chunk(self, scene: Scene, random: Random) -> Batch:
        start = _start(scene, random)
        parts: list[Any] = [part[start : start + tuning.CHUNK_FRAMES].copy() for part in scene]
        heard, wanted, senones, presence = parts
        decibels = np.tile(_microphone(heard.shape[1], random), (len(heard), 1))
        if chance(random, tuning.GAIN_STEP_SHARE):
            decibels[random.integers(len(heard)) :] += random.uniform(-1, 1) * tuning.GAIN_STEP_DB
        gains = np.exp(decibels * _NATS_PER_DB)
        if chance(random, tuning.MUTED_SHARE):
            muted = slice(random.integers(len(heard) // 2))
            heard[muted], wanted[muted], senones[muted], presence[muted] = 0, 0, NO_SPEECH, False
        ripple = random.standard_normal(heard.shape, np.float32)
        rounding = self._rounding * np.exp(0.25 * ripple) * heard.any(axis=1, keepdims=True)
        if chance(random, tuning.CODEC_SHARE):
            heard *= np.exp(ripple[::-1] * (random.uniform(0, tuning.CODEC_DB) * _NATS_PER_DB))
        floor = float(np.exp(INPUT_FLOOR))
        logs, goals = (np.log(np.maximum(e * gains + rounding, floor)) for e in (heard, wanted))
        return Batch(logs, goals - logs, senones, presence)

    def _random(self, stream: int, number: int) -> Random:
        return np.random.default_rng([self._seed, stream, number])


def _start(scene: Scene, random: Random) -> int:
    """Anywhere, so also in mid-word; or such that speech starts or ends with the chunk."""
    last = len(scene.presence) - tuning.CHUNK_FRAMES
    changes = np.diff(scene.presence.astype(int))
    starts = np.flatnonzero(changes > 0), np.flatnonzero(changes < 0) - tuning.CHUNK_FRAMES
    for tight in starts:
        tight = tight[(tight >= 0) & (tight <= last)]
        if len(tight) and chance(random, tuning.TIGHT_SHARE):
            return int(np.clip(random.choice(tight) + random.integers(-4, 5), 0, last))
    return int(random.integers(last + 1))


def _microphone(bands: int, random: Random) -> NDArray[np.float32]:
    """The level and the frequency response, in dB."""
    across, orders = np.linspace(0, 1, bands), np.arange(1, tuning.EQ_RIPPLES + 1)
    ripples = random.normal(0, tuning.EQ_DB / orders**0.8) @ np.cos(
        np.pi * orders[:, None] * across
    )
    decibels = random.triangular(*tuning.LEVEL_DB) + ripples * random.uniform(0.3, 1.2)
    for edge in (across, 1 - across):
        if chance(random, tuning.ROLL_OFF_SHARE / 2):
            slope = np.maximum(1 - edge / random.uniform(0.05, 0.25), 0)
            decibels -= random.uniform(0, tuning.ROLL_OFF_DB) * slope
    response: NDArray[np.float32] = decibels.astype(np.float32)
    return response
