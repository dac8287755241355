"""What a list is heard through: a room, then noise at a signal-to-noise ratio."""

import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from fixvox.audio import Samples, read_blocks
from fixvox.base.cache import fingerprint
from fixvox.errors import AudioError, FixvoxError
from fixvox.evaluation import mixing

MAX_SNR_DB = 100
REVERB_SECONDS = (0.05, 10)

_DIRECT_DB = (-3, 6)  # over the echo: a talker one to three metres away in a living room


@dataclass(frozen=True)
class Condition:
    """`room` is a simulated room's reverberation time, or a file with an impulse response."""

    noise: Path | None = None
    snr_db: float | None = None
    room: float | Path | None = None

    def __post_init__(self) -> None:
        if (self.noise is None) != (self.snr_db is None):
            raise FixvoxError("noise and a signal-to-noise ratio go together; give both")
        if not abs(self.snr_db or 0) <= MAX_SNR_DB:
            raise FixvoxError(f"an SNR of {self.snr_db:g} dB is not within ±{MAX_SNR_DB} dB")
        low, high = REVERB_SECONDS
        if isinstance(self.room, float | int) and not low <= self.room <= high:
            raise FixvoxError(f"a reverberation time of {self.room:g} s is not {low} to {high} s")

    def __str__(self) -> str:
        parts = [f"{self.noise.stem} {self.snr_db:g} dB"] if self.noise else []
        if self.room is not None:
            room = self.room.stem if isinstance(self.room, Path) else f"{self.room:g} s"
            parts.append(f"room {room}")
        return ", ".join(parts) or "clean"

    def absolute(self) -> "Condition":
        """For a process with another working directory."""
        room = self.room.absolute() if isinstance(self.room, Path) else self.room
        return Condition(self.noise and self.noise.absolute(), self.snr_db, room)

    def heard(self, path: Path) -> tuple[Samples, int]:
        """A recording in this condition, and its own sample rate.

        Its samples seed the room and the place in the noise, so neither its name, its place in a
        list nor the SNR changes them.
        """
        audio = read_blocks(path, None)
        samples, rate = audio.samples(), audio.rate
        if not len(samples) or self == QUIET:
            return samples, rate
        for_room, for_noise = np.random.default_rng(zlib.crc32(samples.tobytes())).spawn(2)
        wave = samples.astype(np.float32)
        if self.room is not None:
            wave = mixing.reverberated(wave, _response(self.room, rate, for_room))
        if self.noise and self.snr_db is not None:
            wave += mixing.at_snr(
                mixing.excerpt(_sound(self.noise, rate), len(wave), for_noise),
                mixing.loudest_energy(wave),
                self.snr_db,
            )
        wave *= mixing.half_scale_gain(wave)
        return np.rint(wave, out=wave).astype(np.int16), rate


QUIET = Condition()
"""The recordings as they are."""


def every_condition(
    noises: Iterable[str | os.PathLike[str]] = (),
    snrs_db: Iterable[float] = (),
    rooms: Iterable[float | str | os.PathLike[str]] = (),
) -> list[Condition]:
    """Every combination; with no arguments, the clean condition. The files are checked now."""
    paths = [Path(noise) for noise in noises]
    places = [room if isinstance(room, float | int) else Path(room) for room in rooms]
    for path in (*paths, *places):
        if isinstance(path, Path):
            read_sound(path, None)
    absent: list[Any] = [None]
    every = product(places or absent, paths or absent, list(snrs_db) or absent)
    return [Condition(noise, snr, room) for room, noise, snr in every]


def read_sound(path: Path, rate: int | None) -> Samples:
    """A noise or an impulse response, which is of no use if it is silent."""
    samples = read_blocks(path, rate).samples()
    if not samples.any():
        raise AudioError(f"{path}: is silent")
    return samples


def _response(room: float | Path, rate: int, random: np.random.Generator) -> mixing.Wave:
    if isinstance(room, Path):
        return mixing.measured_room(_sound(room, rate).astype(np.float32))
    return mixing.simulated_room(room, random.uniform(*_DIRECT_DB), rate, random)


def _sound(path: Path, rate: int) -> Samples:
    return _kept_sound(path, rate, fingerprint(path))


@lru_cache(maxsize=4)
def _kept_sound(path: Path, rate: int, version: str) -> Samples:
    return read_sound(path, rate)
