"""Noise and rooms on the waveform. Training and `fixvox eval` both mix with these functions."""

import numpy as np
import scipy  # loads each part on first use, so a clean evaluation pays for none
from numpy.typing import NDArray

Wave = NDArray[np.float32]
"""Samples in int16 units, neither rounded nor clipped."""

SNR_BLOCK = 2048
"""Samples. As in Picovoice's benchmarks, a level is the energy of the loudest such block."""
HALF_SCALE = 16384

_DECAY_60_DB = np.log(1000)
_TAIL_BANDS_HZ = (125, 500, 1500, 4000, 8000)
_TAIL_LIMIT_SECONDS = 2.0
_REFLECTIONS = 12
_EARLY_SECONDS = (0.002, 0.04)
_TAIL_ONSET_SECONDS = 0.015
_DULLING_TAPS = 80  # by which a one-pole filter's response is below float64's rounding
_CONVOLVED_AT_ONCE = 1 << 20  # samples


def loudest_energy(samples: Wave) -> float:
    whole = len(samples) // SNR_BLOCK
    blocks = samples[: whole * SNR_BLOCK].reshape(whole, -1) if whole else samples[None]
    return float(np.vecdot(blocks, blocks).max())


def excerpt(noise: NDArray[np.int16] | Wave, length: int, random: np.random.Generator) -> Wave:
    """From a random start. Noise that is too short goes round again."""
    if len(noise) < length:
        return np.resize(np.roll(noise, random.integers(len(noise))), length).astype(np.float32)
    start = random.integers(len(noise) - length + 1)
    return noise[start : start + length].astype(np.float32)


def at_snr(noise: Wave, speech_energy: float, snr_db: float) -> Wave:
    """The noise, scaled to lie so far below speech of that `loudest_energy`."""
    energy = loudest_energy(noise)
    return noise * np.float32(
        (speech_energy / energy / 10 ** (snr_db / 10)) ** 0.5 if energy else 0
    )


def half_scale_gain(samples: Wave) -> np.float32:
    """What brings the peak to half of full scale."""
    return np.float32(HALF_SCALE / (float(np.abs(samples).max(initial=0)) or HALF_SCALE))


def simulated_room(
    seconds: float, direct_db: float, rate: int, random: np.random.Generator
) -> Wave:
    """An impulse response of unit energy: the direct path at sample 0, early reflections, and a
    diffuse tail. `seconds` is the reverberation time at 500 Hz, and `direct_db` is the energy of
    the direct path over that of all the rest."""
    length = round(max(min(seconds, _TAIL_LIMIT_SECONDS), 2 * _EARLY_SECONDS[1]) * rate)
    times = np.arange(length, dtype=np.float32) / np.float32(rate)
    tail = _tail(seconds, times, rate, random) * -np.expm1(-times / _TAIL_ONSET_SECONDS)

    early = np.zeros(length, np.float32)
    at = (random.uniform(*_EARLY_SECONDS, _REFLECTIONS) * rate).astype(int)
    early[at] = random.normal(size=_REFLECTIONS) * np.exp(-_DECAY_60_DB * times[at] / seconds)
    absorbed = random.uniform(0, 0.6)  # walls dull what they reflect
    dulling = absorbed ** np.arange(_DULLING_TAPS)
    early = np.convolve(early, dulling)[:length]

    early_share = random.uniform(0.3, 0.9) * -np.expm1(
        -2 * _DECAY_60_DB * _EARLY_SECONDS[1] / seconds
    )
    response = _unit(early) * early_share**0.5 + _unit(tail) * (1 - early_share) ** 0.5
    response[0] = 10 ** (direct_db / 20)
    return _unit(response)


def measured_room(response: Wave) -> Wave:
    """A recorded impulse response, of unit energy and without the silence before its direct
    path, so that words keep their times."""
    magnitudes = np.abs(response)
    return _unit(response[np.argmax(magnitudes >= magnitudes.max() / 4) :])


def reverberated(samples: Wave, response: Wave) -> Wave:
    """As long as `samples`: the last echoes are cut off, as a recording would cut them."""
    wet = np.zeros(len(samples), np.float32)
    for at in range(0, len(samples), _CONVOLVED_AT_ONCE):  # scipy.signal takes 0.5 s to load
        block = samples[at : at + _CONVOLVED_AT_ONCE]
        length = len(block) + len(response) - 1
        size = scipy.fft.next_fast_len(length, real=True)
        echoes = scipy.fft.irfft(scipy.fft.rfft(block, size) * scipy.fft.rfft(response, size), size)
        wet[at : at + length] += echoes[: min(length, len(wet) - at)]
    return wet


def _tail(seconds: float, times: Wave, rate: int, random: np.random.Generator) -> Wave:
    """Noise in overlapping bands, of which the higher die sooner."""
    size = scipy.fft.next_fast_len(len(times), real=True)
    hz = scipy.fft.rfftfreq(size, 1 / rate)
    shapes = np.array([np.interp(hz, _TAIL_BANDS_HZ, row) for row in np.eye(len(_TAIL_BANDS_HZ))])
    spectrum = scipy.fft.rfft(random.standard_normal(size, np.float32))
    bands = scipy.fft.irfft(shapes.astype(np.float32) * spectrum, size)[:, : len(times)]
    decays = seconds * (np.array(_TAIL_BANDS_HZ) / 500) ** -random.uniform(0.05, 0.3)
    rates = (_DECAY_60_DB / decays).astype(np.float32)[:, None]
    tail: Wave = (bands * np.exp(-rates * times)).sum(axis=0)
    return tail


def _unit(response: NDArray[np.floating]) -> Wave:
    return (response / (np.linalg.norm(response) or 1)).astype(np.float32)
