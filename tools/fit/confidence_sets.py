"""The recordings that confidence is fitted on, clean and in noise. Half of them are held out."""

import random
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

import fixvox
from fixvox.audio import read_blocks
from fixvox.evaluation import mixing
from fixvox.formats.lists import read_list
from fixvox.results import Word

_RATE = 16000
_SNR_DB, _ROOM_SECONDS, _SHARE_IN_ROOMS = (4, 20), (0.2, 0.7), 0.3


class Clip(NamedTuple):
    samples: NDArray[np.int16]
    rate: int
    text: str
    held_out: bool
    words: Sequence[Word] = ()  # where each word is, if that is known
    slots: dict[str, str] | None = None


def _made_up_sound(seed: int) -> Clip:
    """A beep, a buzz or a burst of coloured noise, in a quiet room."""
    draw = np.random.default_rng(seed)
    time = np.arange(int(_RATE * draw.uniform(0.1, 1.2))) / _RATE
    phase = 2 * np.pi * 80 * 2 ** draw.uniform(0, 5) * time
    hiss = np.convolve(draw.normal(size=len(time)), draw.uniform(-0.5, 1) ** np.arange(40), "same")
    sound = (np.sin(phase), np.sign(np.sin(phase)), hiss, hiss)[seed // 2 % 4]
    sound = sound / sound.std() * np.exp(-time * draw.choice([0, 5])) * 10 ** draw.uniform(2, 3.7)
    room = draw.normal(0, 10, len(time) + _RATE)
    return Clip((np.pad(sound, _RATE // 2) + room).astype(np.int16), _RATE, "", seed % 2 == 1)


class Sets:
    """Every other speaker is held out; every other clip, where speakers are not known. No network
    was trained on any of these speakers. The noises should be those for training."""

    def __init__(self, folder: Path, noises: Sequence[Path]) -> None:
        self.folder = folder
        self.commands, self.digits = self._clips("commands/list"), self._clips("digits-8k/list")
        self.others = self._clips("commands/other-words")
        self.wake, self.an4 = self._clips("wake/list"), self._clips("an4/list")
        self.sentences = self._clips("train/valid")
        self._noises = [read_blocks(path, _RATE).samples() for path in noises]
        self.sounds = [_made_up_sound(seed) for seed in range(120)]
        self.noise = [self._noise_alone(seed) for seed in range(120)]

    def _clips(self, name: str) -> list[Clip]:
        items = read_list(self.folder / f"{name}.tsv")
        speakers = sorted({item.speaker for item in items})
        halves = [speakers.index(i.speaker) if speakers[1:] else n for n, i in enumerate(items)]
        if name.startswith("commands"):  # these lists share speakers, who have hexadecimal names
            halves = [int(item.speaker, 16) for item in items]
        return [
            Clip(*soundfile.read(item.audio, dtype="int16"), item.text or "", half % 2 == 1)
            for item, half in zip(items, halves, strict=True)
        ]

    def _noise(self, length: int, draw: np.random.Generator) -> mixing.Wave:
        return mixing.excerpt(self._noises[draw.integers(len(self._noises))], length, draw)

    def _noise_alone(self, seed: int) -> Clip:
        noise = self._noise(3 * _RATE, np.random.default_rng(seed))
        return Clip(noise.astype(np.int16), _RATE, "", seed % 2 == 1)

    def _in_noise(self, clip: Clip, seed: int = 0) -> Clip:
        draw = np.random.default_rng(zlib.crc32(clip.samples.tobytes(), seed))
        wave = clip.samples.astype(np.float32)
        if draw.random() < _SHARE_IN_ROOMS:
            room = mixing.simulated_room(draw.uniform(*_ROOM_SECONDS), 3, _RATE, draw)
            wave = mixing.reverberated(wave, room)
        noise = self._noise(len(wave), draw)
        wave += mixing.at_snr(noise, mixing.loudest_energy(wave), draw.uniform(*_SNR_DB))
        return clip._replace(samples=np.rint(wave * mixing.half_scale_gain(wave)).astype(np.int16))

    def noisy(self, clips: Sequence[Clip], seed: int = 0) -> list[Clip]:
        return [self._in_noise(clip, seed) for clip in clips]

    def mixed(self, clips: Sequence[Clip]) -> list[Clip]:
        """One in three is in noise."""
        return [clip if number % 3 else self._in_noise(clip) for number, clip in enumerate(clips)]

    @cached_property
    def read(self) -> list[Clip]:
        """With word times, from alignment."""
        clips, aligner = self.sentences[::3], fixvox.Recognizer(phrases=["any"])
        aligned = [(clip, aligner.align(clip.samples, clip.text, clip.rate)) for clip in clips]
        return [clip._replace(words=own.words) for clip, own in aligned if not own.mismatches]

    @cached_property
    def orders(self) -> list[Clip]:
        """The list gives slots alone, so the text is what was decoded where those are right."""
        rec = fixvox.Recognizer(grammar=self.folder / "orders/orders.gram", threshold=0)
        items, clips = read_list(self.folder / "orders/list.tsv"), self._clips("orders/list")
        results = [rec.decode(clip.samples, clip.rate) for clip in clips]
        return [
            clip._replace(text=result.text, slots=item.slots)
            for item, clip, result in zip(items, clips, results, strict=True)
            if result.slots == item.slots and len(result.utterances) == 1
        ]

    def excerpts(self, length: int, count: int) -> list[Clip]:
        """Runs of words cut from read speech."""
        runs = [(c, c.words[at : at + length]) for c in self.read for at in range(len(c.words))]
        runs = [(c, run) for c, run in runs if run[-1].end - run[0].start >= 0.3]
        return [
            Clip(
                clip.samples[round(run[0].start * clip.rate) : round(run[-1].end * clip.rate)],
                clip.rate,
                " ".join(word.text for word in run),
                clip.held_out,
            )
            for clip, run in random.Random(length).sample(runs, count)
        ]

    def phrases(self, count: int) -> list[str]:
        """Of two or three words of read speech, drawn at random."""
        draw, pool = random.Random(0), sorted({word.text for c in self.read for word in c.words})
        return [" ".join(draw.sample(pool, draw.choice([2, 3]))) for _ in range(count)]
