"""Signals for the front end, and what its output is measured against."""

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


def peer_cepstra(folder, pcm, model_folder, options):
    """PocketSphinx's own."""
    from pocketsphinx import Decoder

    decoder = Decoder(hmm=str(model_folder), lm=None, mfclogdir=str(folder), **options)
    decoder.add_jsgf_string("g", "#JSGF V1.0; grammar g; public <g> = go;")
    decoder.activate_search("g")
    decoder.start_utt()
    decoder.process_raw(pcm.tobytes(), full_utt=True)
    decoder.end_utt()
    del decoder
    return np.fromfile(next(folder.glob("*.mfc")), ">f4")[1:].reshape(-1, 13)


def room_tone(count, rms, seed=0):
    """Pink noise, level below 40 Hz, at 16 kHz."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=count))
    spectrum /= np.sqrt(np.maximum(np.fft.rfftfreq(count, 1 / 16000), 40))
    noise = np.fft.irfft(spectrum, count)
    return np.rint(noise * rms / noise.std()).astype(np.int16)


def chord(rate=16000, seconds=5):
    """The same smooth sound at any rate, in -1..1."""
    t = np.arange(rate * seconds) / rate
    tones = sum(np.sin(2 * np.pi * hz * t) for hz in (220, 1370, 3100))
    return 0.2 * tones * np.sin(np.pi * t / seconds)
