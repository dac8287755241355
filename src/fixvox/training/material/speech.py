"""A scene's speech: read passages, or short runs of words said as commands, between pauses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fixvox.align.states import NO_SPEECH, Integers
from fixvox.audio import Samples
from fixvox.evaluation.mixing import Wave, loudest_energy
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.training import tuning
from fixvox.training.corpus import Utterance
from fixvox.training.material.draws import Random, chance, log_uniform


class Track(NamedTuple):
    samples: Wave
    senones: Integers  # for each frame
    energy: float  # the `loudest_energy` of the quietest run, which noise must not bury


class Speech:
    def __init__(self, corpus: Sequence[Utterance], model: AcousticModel) -> None:
        self._corpus, self._model = corpus, model
        self._ends = np.cumsum([len(utterance.samples) for utterance in corpus])
        settings = model.settings
        self._rate, self._shift = settings.sample_rate, settings.frame_shift
        self._lag = (settings.window_length - self._shift) // 2  # a label is of a frame's middle

    def utterance(self, random: Random) -> Utterance:
        """Each second of the corpus is as likely as any other."""
        sample = random.integers(self._ends[-1])
        return self._corpus[int(np.searchsorted(self._ends, sample, "right"))]

    def track(self, frames: int, commands: bool, random: Random) -> Track:
        gaps = tuning.COMMAND_GAP_SECONDS if commands else tuning.PASSAGE_GAP_SECONDS
        jump_db = tuning.JUMP_DB * chance(random, tuning.JUMP_SHARE)
        has_tone = chance(random, tuning.ROOM_TONE_SHARE)
        waves, energies = [np.zeros(self._lag, np.float32)], []
        labels: list[Integers] = []
        utterance = self.utterance(random)
        while sum(map(len, labels)) < frames:
            if not commands or chance(random, tuning.NEW_TALKER_SHARE):
                utterance = self.utterance(random)
            run = self._command(utterance, random) if commands else self._passage(utterance, random)
            pauses = [self._frames(log_uniform(random, *gaps) / 2) for _ in range(2)]
            wave, senones, energy = self._cut(utterance, *run, pauses, has_tone)
            energies.append(10 ** (-random.uniform(0, jump_db) / 10))
            waves.append(wave * np.float32((energies[-1] / (energy or 1)) ** 0.5))
            labels.append(senones)
        return Track(np.concatenate(waves), np.concatenate(labels)[:frames], min(energies))

    def _passage(self, utterance: Utterance, random: Random) -> tuple[int, int]:
        count = len(utterance.words) - 1
        return max(int(random.integers(-count // 4, count)), 0), count

    def _command(self, utterance: Utterance, random: Random) -> tuple[int, int]:
        """Commands are stressed, so long words are likelier than short ones."""
        words, bounds = utterance.words, utterance.phones.bounds
        count = min(int(random.choice(tuning.COMMAND_WORDS)), len(words) - 1)
        frames = bounds[words[count:] - 1, -1] - bounds[words[:-count], 0]
        odds = np.minimum(frames, self._frames(0.35)) ** 3.0 + 1
        if chance(random, tuning.AT_PAUSE_SHARE):
            paused = utterance.gaps >= self._frames(tuning.REAL_PAUSE_SECONDS)
            odds *= paused[:-count] + 2 * paused[count:]
        first = int(random.choice(len(odds), p=odds / odds.sum()))
        return first, first + count

    def _cut(
        self, utterance: Utterance, first: int, stop: int, pauses: list[int], has_tone: bool
    ) -> tuple[Wave, Integers, float]:
        """Words with so many frames of pause on each side: the real pause, as far as it goes."""
        phones = utterance.phones.part(utterance.words[first], utterance.words[stop])
        senones = np.pad(phones.senones(self._model), pauses, constant_values=NO_SPEECH)
        start, end = int(phones.bounds[0, 0]), int(phones.bounds[-1, -1])
        before, after = np.minimum(utterance.gaps[[first, stop]], pauses)
        before = min(before, start)
        said = self._samples(utterance, start - before, end + after).astype(np.float32)
        tone = self._room_tone(utterance) if has_tone else np.zeros(0, np.float32)
        wave = np.resize(tone, len(senones) * self._shift)
        place = wave[(pauses[0] - before) * self._shift :][: len(said)]
        fade = np.linspace(0, 1, min(round(tuning.FADE_SECONDS * self._rate), len(said) // 2))
        for edge, behind in ((said, place), (said[::-1], place[::-1])):
            edge[: len(fade)] = fade * edge[: len(fade)] + (1 - fade) * behind[: len(fade)]
        place[:] = said
        return wave, senones, loudest_energy(said)

    def _room_tone(self, utterance: Utterance) -> Wave:
        """The longest pause, there and back, so that it repeats without a click."""
        bounds, margin = utterance.phones.bounds, self._frames(tuning.ROOM_TONE_MARGIN_SECONDS)
        starts = np.append(0, bounds[:, -1] + margin)
        ends = np.append(bounds[:, 0] - margin, len(utterance.samples) // self._shift)
        longest = np.argmax(ends - starts)
        tone = self._samples(utterance, starts[longest], max(ends[longest], starts[longest]))
        return np.concatenate([tone, tone[::-1]], dtype=np.float32)

    def _samples(self, utterance: Utterance, start: int, end: int) -> Samples:
        return utterance.samples[start * self._shift + self._lag : end * self._shift + self._lag]

    def _frames(self, seconds: float) -> int:
        return round(seconds * self._rate / self._shift)
