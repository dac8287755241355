"""Signals for the front end, and a measure of its error."""

import numpy as np
from scipy.signal import lfilter

STAGES = ["audio", "fft", "logspec", "mfcc"]


def babble(count=24000):
    """Noise through a moving resonance, in bursts: the range and the tilt of speech."""
    rng = np.random.default_rng(1)
    pieces = [
        lfilter([level], [1, -1.8 * np.cos(angle), 0.81], rng.normal(size=1500))
        for level, angle in zip(10 ** rng.uniform(1, 3, 16), rng.uniform(0.1, 2, 16), strict=True)
    ]
    return np.concatenate(pieces).round().clip(-32768, 32767).astype(np.int16)[:count]


EXTREMES = {
    "square": np.tile(np.repeat([32767, -32768], 8), 250),
    "nyquist": np.tile([32767, -32768], 2000),
    "constant": np.full(4000, -32768),
    "impulses": 32767 * (np.arange(4000) % 700 == 300),
    "noise": np.random.default_rng(0).choice([-32768, 32767], 4000),
    "zeros": np.zeros(4000),
}


def snr(exact, approximate):
    """In dB, with the mean taken out of the signal but not out of the error."""
    error = np.sum(np.abs(approximate - exact) ** 2)
    return 10 * np.log10(np.sum(np.abs(exact - exact.mean(axis=0)) ** 2) / max(error, 1e-30))
