"""Synthetic sounds that are not speech, each at any level. The numbers sketch what such sounds
are like, and are wide on purpose."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from fixvox.evaluation.mixing import Wave
from fixvox.training.material.draws import Random, chance, log_uniform

_TABLE = 1024  # samples in one period of a timbre
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10))


def impact(rate: int, random: Random) -> Wave:
    """A knock, a clink or a scrape: a burst of noise that rings at a few resonances."""
    ring = log_uniform(random, 0.004, 0.2)
    times = np.arange(round(min(5 * ring + 0.1, 0.8) * rate), dtype=np.float32) / rate
    modes = random.integers(2, 14)
    lowest = log_uniform(random, 100, 0.2 * rate)
    hz = (lowest * (0.48 * rate / lowest) ** random.random((modes, 1))).astype(np.float32)
    decays = (ring * random.lognormal(0, 0.5, (modes, 1))).astype(np.float32)
    ringing = random.lognormal(0, 0.9, modes) @ (
        np.sin(2 * np.pi * hz * times) * np.exp(-np.minimum(times / decays, 30))
    )
    contact = log_uniform(random, 0.001, 0.08)
    burst = random.normal(size=len(times)) * np.exp(-np.minimum(times / contact, 30))
    burst = signal.lfilter([1], [1, -random.uniform(-0.5, 0.97)], burst)
    sound = ringing / ringing.std() + log_uniform(random, 0.1, 4) * burst / burst.std()
    if chance(random, 0.25):  # rubbed, not struck
        sound = signal.fftconvolve(sound, burst)[: len(times)]
    wave: Wave = (sound / np.abs(sound).max() * (1 - times / times[-1])).astype(np.float32)
    return wave


def clatter(impacts: list[Wave], length: int, rate: int, random: Random) -> Wave:
    """A few objects, knocked now and then, which bounce and rattle."""
    wave = np.zeros(length, np.float32)
    objects = random.integers(len(impacts), size=random.integers(2, 16))
    for _ in range(1 + random.poisson(log_uniform(random, 0.6, 7) * length / rate)):
        sound, at = impacts[random.choice(objects)], random.integers(length)
        level = random.lognormal(0, 0.8)
        for _ in range(random.geometric(0.45)):
            place = wave[at : at + len(sound)]
            place += level * sound[: len(place)]
            at += round(log_uniform(random, 0.015, 0.2) * rate)
            level *= random.uniform(0.4, 1.1)
    wave += steady(length, rate, random) * (log_uniform(random, 1e-3, 0.1) * wave.max())
    return wave


def clicks(length: int, rate: int, random: Random) -> Wave:
    """Clicks, pops and thumps of up to 30 ms."""
    wave = np.zeros(length, np.float32)
    for at in random.integers(length, size=random.integers(2, 14)):
        place = wave[at : at + round(log_uniform(random, 1e-4, 0.03) * rate) + 1]
        shape = random.normal(size=len(place)) if chance(random, 0.6) else random.choice([-1, 1])
        place += random.lognormal(0, 0.6) * shape * np.linspace(1, random.random(), len(place))
    return wave


def steady(length: int, rate: int, random: Random) -> Wave:
    """Hiss, rumble or a machine: coloured noise of unit power, which may hum and throb."""
    size = 1 << 15
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / rate), 30))
    knots = np.linspace(octaves[0], octaves[-1], random.integers(3, 24))
    logs = random.normal(0, random.uniform(0, 0.9), len(knots)) - random.uniform(-0.1, 0.8) * knots
    spectrum = fft.rfft(random.standard_normal(size, np.float32))
    spectrum *= np.exp(np.interp(octaves, knots, logs))
    if chance(random, 0.4):
        spacing = max(round(log_uniform(random, 40, 500) * size / rate), 1)
        partials = spectrum[spacing::spacing][: random.integers(2, 40)]
        partials *= log_uniform(random, 5, 60)
    loop = fft.irfft(spectrum, size)
    wave = np.resize(loop / loop.std(), length).astype(np.float32)
    if chance(random, 0.35):
        turns = np.arange(length, dtype=np.float32) * (log_uniform(random, 0.3, 25) / rate)
        wave *= 1 + random.uniform(0.2, 0.9) * np.sin(2 * np.pi * turns)
    return wave


def swells(length: int, rate: int, random: Random) -> Wave:
    """An envelope that comes and goes, as things are rustled, scraped, poured and moved."""
    hop = max(rate // 400, 1)
    times = np.arange(length // hop + 1) * hop / rate
    envelope = np.full(len(times), log_uniform(random, 0.01, 0.4))
    for start in random.uniform(-0.5, times[-1], 1 + random.poisson(log_uniform(random, 3, 30))):
        rise, fall = log_uniform(random, 0.003, 0.2), log_uniform(random, 0.02, 0.4)
        since = times - start
        beyond = np.maximum(-since / rise, (since - log_uniform(random, 0.01, 0.6)) / fall)
        envelope += random.lognormal(0, 0.6) * np.exp(-beyond.clip(0, 20))
    envelope *= np.exp(random.uniform(0, 0.6) * random.normal(size=len(times))).clip(max=4)
    return np.repeat(envelope.astype(np.float32), hop)[:length]


def wandering(wave: Wave, rate: int, random: Random) -> Wave:
    """The sound through a filter whose peaks and valleys come and go at random."""
    hop = 256
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    halves = np.pad(wave, (hop, hop + -len(wave) % hop)).reshape(-1, hop)
    spectra = fft.rfft(np.hstack([halves[:-1], halves[1:]]) * window)
    moments = 2 + round(len(wave) / rate / log_uniform(random, 0.04, 0.6))
    knots = random.normal(0, random.uniform(0.3, 1.1), (moments, random.integers(4, 28)))
    mels = np.log1p(fft.rfftfreq(2 * hop, 1 / rate) / 500)
    in_time, in_pitch = _ramps(np.arange(len(spectra)), moments), _ramps(mels, knots.shape[1])
    spectra *= np.exp(in_time @ knots.astype(np.float32) @ in_pitch.T)
    frames = fft.irfft(spectra) * window
    joined: Wave = (frames[1:, :hop] + frames[:-1, hop:]).ravel()[: len(wave)]
    return joined


def _ramps(places: NDArray[Any], knots: int) -> Wave:
    """[place, knot]: the weights that interpolate between evenly spaced knots."""
    distances = np.abs(places[:, None] * ((knots - 1) / places[-1]) - np.arange(knots))
    weights: Wave = np.maximum(1 - distances, 0).astype(np.float32)
    return weights


def squeaks(length: int, rate: int, random: Random) -> Wave:
    """Hinges, chairs and motors: tones whose pitch wanders."""
    wave = np.zeros(length, np.float32)
    for at in random.integers(length, size=random.integers(1, 8)):
        place = wave[at : at + round(log_uniform(random, 0.05, 1.2) * rate)]
        timbre, turns = _timbre(random.integers(1, 9), random), log_uniform(random, 0.02, 0.15)
        arc = np.sin(np.linspace(0, np.pi, len(place), dtype=np.float32))
        wobble = arc * (random.normal(0, 0.04) * len(place))
        place += arc * _note(timbre, turns, len(place), random.normal(0, 0.2), wobble)
    return wave


def beeps(length: int, rate: int, random: Random) -> Wave:
    """Prompts, alarms, dialling tones and sweeps, with silence between them."""
    wave = np.zeros(length, np.float32)
    timbre, hz = _timbre(random.choice([1, 1, 3, 7]), random), log_uniform(random, 200, rate / 4)
    seconds, at = log_uniform(random, 0.04, 1), random.integers(length // 3)
    ratios = [1, random.uniform(1.1, 2)][: random.integers(1, 3)]
    glide = random.normal(0, 0.5) * chance(random, 0.25)
    while len(place := wave[at : at + round(seconds * rate)]):
        for ratio in ratios:
            place += _note(timbre, hz * ratio / rate, len(place), glide)
        at += len(place) + round(log_uniform(random, 0.03, 3) * rate)
        hz *= random.lognormal(0, 0.2 * chance(random, 0.5))
    return wave


def tune(impacts: list[Wave], length: int, rate: int, random: Random) -> Wave:
    """One to three instruments in one key, plucked or held, and at times a drum."""
    wave = np.zeros(length, np.float32)
    beat, scale = round(log_uniform(random, 0.1, 0.45) * rate), _SCALES[random.integers(3)]
    key = log_uniform(random, 65, 130)
    for _ in range(random.integers(1, 4)):
        timbre, degree = _timbre(random.integers(1, 20), random), random.integers(4 * len(scale))
        times = np.arange(4 * beat, dtype=np.float32) / rate
        envelope = -np.expm1(-times / log_uniform(random, 0.002, 0.06))
        envelope *= random.lognormal(0, 0.5) * np.exp(-times / log_uniform(random, 0.08, 3))
        vibrato, at = random.uniform(0, 0.02) * chance(random, 0.4), 0
        while len(place := wave[at : at + beat * random.choice([1, 1, 2, 2, 4])]):
            degree = np.minimum(abs(degree + random.integers(-3, 4)), 5 * len(scale))
            octave, step = divmod(degree, len(scale))
            turns = key * 2 ** (octave + scale[step] / 12) / rate
            wobble = vibrato * rate / 35 * np.sin(35 * times[: len(place)])
            if chance(random, 0.88):
                place += _note(timbre, turns, len(place), 0, wobble) * envelope[: len(place)]
            at += len(place)
    if chance(random, 0.4):
        drums = [impacts[n] * wave.std() * 4 for n in random.integers(len(impacts), size=2)]
        for n, at in enumerate(range(0, length, 2 * beat)):
            wave[at : at + len(drums[n % 2])] += drums[n % 2][: length - at]
    return wave


def _timbre(harmonics: int | np.integer, random: Random) -> Wave:
    levels = random.lognormal(0, 0.7, harmonics) / np.arange(1, harmonics + 1) ** random.uniform(
        0.5, 2
    )
    period = fft.irfft(np.append(0, levels * 1j), _TABLE)
    wave: Wave = (period / period.std()).astype(np.float32)
    return wave


def _note(
    timbre: Wave, turns: float, length: int, glide: float, wobble: NDArray[np.floating] | float = 0
) -> Wave:
    """`turns` is the pitch, in periods a sample; by the end it has risen by the share `glide`."""
    at = np.arange(length, dtype=np.float32)
    phases = (at * (1 + glide / 2 / length * at) + wobble) * float(turns * _TABLE)
    note: Wave = timbre[phases.astype(np.int64) & _TABLE - 1]
    return note
