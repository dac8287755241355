"""A scene's noise: recordings at other pitches, babble, and synthetic sounds."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import repeat
from pathlib import Path

import numpy as np
import soxr
from scipy import fft, signal

from fixvox.audio import Samples, read_blocks
from fixvox.errors import FixvoxError, FixvoxWarning
from fixvox.evaluation.mixing import Wave, at_snr, excerpt, reverberated, simulated_room
from fixvox.formats.lists import audio_files
from fixvox.training import tuning
from fixvox.training.material import synthesis
from fixvox.training.material.draws import Random, chance, log_uniform
from fixvox.training.material.speech import Speech


def read_noises(sources: Iterable[Path], rate: int) -> list[Samples]:
    """From files and folders. Silent files are left out with a warning."""
    recordings: list[Samples] = []
    for source in sources:
        paths = audio_files(source) if os.path.isdir(source) else [source]
        read = {path: read_blocks(path, rate).samples() for path in paths}
        heard = {path: samples for path, samples in read.items() if samples.any()}
        if not heard:
            raise FixvoxError(
                f"{source}: holds no noise, only {'silence' if read else 'other files'}"
            )
        for path in sorted(read.keys() - heard.keys()):
            warnings.warn(f"{path}: is silent, so it is left out", FixvoxWarning, stacklevel=2)
        recordings += heard.values()
    if not recordings:
        raise FixvoxError("training needs recordings of noise, and none were given")
    return recordings


class Noises:
    def __init__(
        self, recordings: Sequence[Samples], speech: Speech, rate: int, random: Random
    ) -> None:
        self._recordings, self._speech, self._rate = recordings, speech, rate
        impacts = [synthesis.impact(rate, random) for _ in range(tuning.IMPACTS)]
        self._kinds: dict[str, Callable[[int, Random], Wave]] = {
            "recorded": self._recorded,
            "bustle": self._bustle,
            "babble": self._babble,
            "clatter": lambda length, random: synthesis.clatter(impacts, length, rate, random),
            "steady": lambda length, random: synthesis.steady(length, rate, random),
            "tune": lambda length, random: synthesis.tune(impacts, length, rate, random),
            "beeps": lambda length, random: synthesis.beeps(length, rate, random),
            "clicks": lambda length, random: synthesis.clicks(length, rate, random),
        }

    def draw(self, length: int, speech_energy: float, random: Random) -> Wave:
        """Noise of a random kind and colour, at an SNR that suits the kind."""
        shares = [share for share, _ in tuning.NOISES.values()]
        kind = str(random.choice(list(tuning.NOISES), p=shares))
        zeros, poles = np.c_[[1, 1], random.uniform(-1, 1, (2, 2)) * tuning.NOISE_COLOUR]
        wave = self._kinds[kind](length, random)
        if kind not in ("beeps", "clicks"):  # their silences would decay into slow subnormals
            wave = signal.lfilter(zeros, poles, wave + 1e-9).astype(np.float32)
        if chance(random, tuning.PASSING_NOISE_SHARE):
            start, stop = np.sort(random.integers(length, size=2))
            wave[slice(start, stop) if chance(random, 0.5) else slice(start)] = 0
        return at_snr(wave, speech_energy, random.uniform(*tuning.NOISES[kind][1]))

    def _recorded(self, length: int, random: Random) -> Wave:
        recording = self._recordings[int(random.integers(len(self._recordings)))]
        speed = log_uniform(random, *tuning.NOISE_SPEED)
        wave = excerpt(recording, round(length * speed) + 2, random)
        wave = np.resize(soxr.resample(wave, speed * self._rate, self._rate, "QQ"), length)
        return self._varied(wave[::-1] if chance(random, tuning.REVERSED_SHARE) else wave, random)

    def _varied(self, wave: Wave, random: Random) -> Wave:
        wanders = chance(random, tuning.WANDER_SHARE)
        return synthesis.wandering(wave, self._rate, random) if wanders else wave

    def _bustle(self, length: int, random: Random) -> Wave:
        """A busy place: a background, sounds that swell over it, clatter, and at times voices."""

        def texture() -> Wave:
            if chance(random, 0.5):
                return self._recorded(length, random)
            return self._varied(synthesis.steady(length, self._rate, random), random)

        voiced = chance(random, tuning.FAR_VOICES_SHARE)
        background = self._far_voices(length, random) if voiced else texture()
        layers = [background, self._kinds["clatter"](length, random)]
        for _ in range(random.integers(1, 4)):
            layers.append(texture() * synthesis.swells(length, self._rate, random))
        if chance(random, 0.4):
            layers.append(synthesis.squeaks(length, self._rate, random))
        if chance(random, tuning.BUSTLE_BABBLE_SHARE):
            layers.append(self._babble(length, random))
        levels = random.uniform(0, tuning.BUSTLE_DB, len(layers)).tolist()
        return reduce(np.add, map(at_snr, layers, repeat(1), levels))

    def _far_voices(self, length: int, random: Random) -> Wave:
        """A steady background, and people talking in it who are not talking to the microphone."""
        seconds, direct_db = (
            random.uniform(*r) for r in (tuning.REVERB_SECONDS, tuning.FAR_DIRECT_DB)
        )
        room = simulated_room(seconds, direct_db, self._rate, random)
        voices = reverberated(self._talkers(length, int(random.integers(1, 4)), random), room)
        # Shaped like the voices, so that they stand out in no band.
        spectrum = fft.rfft(voices, 1 << 16)
        phases = np.exp(2j * np.pi * random.random(len(spectrum), np.float32))
        murmur = np.resize(fft.irfft(spectrum * phases), length)
        hum = at_snr(synthesis.steady(length, self._rate, random), 1, random.uniform(-3, 10))
        voices = at_snr(voices, 1, random.uniform(*tuning.FAR_VOICES_DB))
        return reduce(np.add, [at_snr(murmur, 1, 0), hum, voices])

    def _babble(self, length: int, random: Random) -> Wave:
        count = int(random.integers(*tuning.BABBLE_TALKERS, endpoint=True))
        return self._talkers(length, count, random)

    def _talkers(self, length: int, count: int, random: Random) -> Wave:
        wave = np.zeros(length, np.float32)
        for _ in range(count):
            talker = excerpt(self._speech.utterance(random).samples, length, random)
            wave += at_snr(talker, 1, random.uniform(0, 6))
        return wave
