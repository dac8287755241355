"""Speech, a room, noise and a channel, mixed on the waveform and then analysed into mel bands."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from fixvox.align.states import NO_SPEECH, Integers
from fixvox.compiler.frontend.design import mel_filters
from fixvox.evaluation import mixing
from fixvox.evaluation.mixing import Wave
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.training import tuning
from fixvox.training.material.draws import Random, chance, log_uniform
from fixvox.training.material.noises import Noises
from fixvox.training.material.speech import Speech, Track

Energies = NDArray[np.float32]
"""[frame, band]"""

_TELEPHONE_RATE = 8000
_TELEPHONE_BAND_HZ = (300, 3400)
_MU = 255  # of G.711's companding


class Scene(NamedTuple):
    heard: Energies
    wanted: Energies  # what the gains should make of it
    senones: Integers
    presence: NDArray[np.bool_]


def render(speech: Speech, noises: Noises, settings: FeatureSettings, random: Random) -> Scene:
    """Tempo is changed by the frame shift, and the vocal tract by the filters. Neither leaves
    the traces that stretching a waveform would."""
    rate, commands = settings.sample_rate, chance(random, tuning.COMMANDS_SHARE)
    tempo = log_uniform(random, *(tuning.COMMAND_TEMPO if commands else tuning.PASSAGE_TEMPO))
    shift = round(settings.frame_shift * tempo)
    filters = _warped_filters(settings, round(log_uniform(random, *tuning.WARP), 2))
    source_frames = np.rint(np.arange(tuning.SCENE_FRAMES) * shift / settings.frame_shift)
    length = (tuning.SCENE_FRAMES - 1) * shift + settings.window_length

    def analyse(wave: Wave) -> Energies:
        return band_energies(wave, replace(settings, frame_shift=shift), filters)

    frames = length // settings.frame_shift + 1
    silent = chance(random, tuning.NO_SPEECH_SHARE)
    if silent:
        track = Track(np.zeros(length, np.float32), np.full(frames, NO_SPEECH, np.int32), 1)
    else:
        track = speech.track(frames, commands, random)
    mixed = dry = track.samples[:length]
    wanted = analyse(dry)
    if not silent and chance(random, tuning.ROOM_SHARE):
        response = _room(rate, random)
        mixed = mixing.reverberated(dry, response)
        # Echoes within a frame colour the sound as a microphone does, and need no undoing.
        colour = np.abs(fft.rfft(response, settings.fft_size)[:-1]) ** 2
        wanted *= colour @ filters / filters.sum(axis=0)
    if silent or chance(random, tuning.NOISE_SHARE):
        mixed = mixed + _noise(noises, length, track.energy, rate, random)
    gain = mixing.half_scale_gain(mixed)
    wanted *= gain**2
    heard = unfiltered = wanted.copy() if mixed is dry else analyse(mixed * gain)
    if (sent := _channel(mixed * gain, rate, random)) is not None:
        heard = analyse(sent)
    wanted += 10 ** (tuning.RESIDUAL_DB / 10) * np.maximum(heard, unfiltered)
    senones = track.senones[source_frames.astype(int)]
    gap = round(tuning.BRIDGED_GAP_SECONDS * rate / settings.frame_shift) | 1
    presence = ndimage.binary_closing(np.pad(senones != NO_SPEECH, gap), np.ones(gap))[gap:-gap]
    return Scene(heard, wanted, senones, presence)


def band_energies(wave: Wave, settings: FeatureSettings, filters: Energies) -> Energies:
    """The reference's whole frames, in float32 for speed. `filters` is [bin, band]."""
    emphasised = wave.copy()
    emphasised[1:] -= settings.preemphasis * wave[:-1]
    length = settings.window_length
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, length)[:: settings.frame_shift]
    if settings.remove_dc:
        frames = frames - frames.mean(axis=1, keepdims=True)
    padded = np.zeros((len(frames), settings.fft_size), np.float32)
    np.multiply(frames, np.hamming(length).astype(np.float32), out=padded[:, :length])
    parts = fft.rfft(padded).view(np.float32)
    energies: Energies = np.square(parts, out=parts)[:, :-2] @ filters.repeat(2, axis=0)
    return energies


@lru_cache(maxsize=64)
def _warped_filters(settings: FeatureSettings, warp: float) -> Energies:
    """Filters through which every frequency seems `warp` times as high."""
    upper_hz = min(settings.upper_hz / warp, settings.sample_rate / 2)
    warped = replace(settings, lower_hz=settings.lower_hz / warp, upper_hz=upper_hz)
    return mel_filters(replace(warped, round_filters=False)).T.astype(np.float32)


def _room(rate: int, random: Random) -> Wave:
    seconds, direct_db = random.uniform(*tuning.REVERB_SECONDS), random.uniform(*tuning.DIRECT_DB)
    return mixing.simulated_room(seconds, direct_db, rate, random)


def _noise(noises: Noises, length: int, speech_energy: float, rate: int, random: Random) -> Wave:
    noise = noises.draw(length, speech_energy, random)
    if chance(random, tuning.SECOND_NOISE_SHARE):
        noise += noises.draw(length, 0.5 * speech_energy, random)
    if chance(random, tuning.NOISE_ROOM_SHARE):
        return mixing.reverberated(noise, _room(rate, random))
    return noise


def _channel(wave: Wave, rate: int, random: Random) -> Wave | None:
    """What a poor converter or a telephone makes of the sound; None if it is left alone."""
    sent, peak = wave, mixing.HALF_SCALE
    if chance(random, tuning.CLIPPING_SHARE):
        limit = peak * log_uniform(random, *tuning.CLIPPING_LEVEL)
        sent = sent.clip(-limit, limit)
    if chance(random, tuning.OFFSET_SHARE):
        sent = sent + peak * random.random() ** 2
    if chance(random, tuning.COARSE_SHARE):
        step = peak / log_uniform(random, *tuning.COARSE_PEAK_STEPS)
        sent = np.rint(sent / step) * step
    if rate > _TELEPHONE_RATE and chance(random, tuning.TELEPHONE_SHARE):
        sent = _telephone(sent, rate, random)
    return None if sent is wave else sent


def _telephone(wave: Wave, rate: int, random: Random) -> Wave:
    """Any recording at 8 kHz; some have also been down a line, and some through G.711."""
    narrow = soxr.resample(wave, rate, _TELEPHONE_RATE)
    if chance(random, 0.4):
        order = random.integers(2, 7)
        line = signal.butter(order, _TELEPHONE_BAND_HZ, "band", fs=_TELEPHONE_RATE, output="sos")
        narrow = signal.sosfilt(line, narrow + 1e-9 * random.random(len(narrow))).astype(np.float32)
    if chance(random, 0.3):
        full, steps = 2 * mixing.HALF_SCALE / _MU, 127 / float(np.log1p(_MU))
        codes = np.rint(np.log1p(np.abs(narrow) / full) * steps)
        narrow = np.sign(narrow) * np.expm1(codes / steps) * full
    return np.resize(soxr.resample(narrow, _TELEPHONE_RATE, rate), len(wave))
