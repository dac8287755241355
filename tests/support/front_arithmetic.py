"""Stages 1 to 4 as docs/guide/hardware.md gives them, from the vectors' files and parameters."""

import numpy as np


def rounded(x, n):
    return (x + (1 << n >> 1)) >> n


def signed(x, bits):
    return np.clip(x, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def audio(v):
    h = np.arange(len(v.pcm), dtype=np.uint32) * np.uint32(0x9E3779B1)
    dither = v.DITHER * ((h ^ h >> 15) * np.uint32(0x85EBCA6B) >> 30 == 0)
    return signed(rounded(v.pcm + dither, v.AUDIO_SHIFT), v.AUDIO_BITS)


def _size(values):
    return int(max(1, values.max(), -values.min() - 1)).bit_length()


def _parts(z):
    """Complex floats hold these integers exactly."""
    return np.ascontiguousarray(z).view(float).astype(np.int64)


def _complex(parts):
    return parts.astype(float).view(complex)


def _round(z, n):
    return _complex(rounded(_parts(z), n))


def _narrowed(v, z):
    if v.FFT_BITS == 16:
        return z, 0
    drop = max((15 if v.FFT_FIXED else _size(_parts(z))) + 1 - v.FFT_BITS, 0)
    most = 2 ** (v.FFT_BITS - 1) - 1
    return _complex(rounded(_parts(z), drop).clip(-most, most) << drop), drop


def _windowed(v, e):
    window, total = v.fwin[: v.WINDOW_LENGTH], int(e.sum())
    count = len(e) if v.has_network else v.WINDOW_LENGTH
    mean = np.sign(total) * (abs(total) * (2**31 // count) >> 32) * (v.has_network or v.REMOVE_DC)
    w = (np.pad(e, (0, len(window) - len(e))) * window >> 16) - 2 * (mean * window >> 16)
    return np.pad(w[:count], (0, v.FFT_SIZE - count))


def _transformed(v, w):
    shift, n, t = max(_size(w) - 14, 16 * v.FFT_FIXED), v.FFT_SIZE // 2, _complex(v.ftwi).conj()
    z, exponent = _complex(rounded(w, shift)), shift - 14
    for span in 1 << np.arange(n.bit_length()):
        z, _ = _narrowed(v, z)
        level = (z.real**2 + z.imag**2).max()
        s = 2 if level >= 2**30 else int(level >= 2**28 or v.FFT_FIXED)
        exponent += s
        if span < n:
            a, b = z.reshape(2, -1, span)
            a, b = 2**14 * a, t[span : 2 * span] * b
            z = _round(np.hstack([a + b, a - b]).ravel(), 14 + s)
    k, bins = np.arange(1, n // 2 + 1), np.zeros(n, complex)
    a, b = 2**14 * (z[k] + z[n - k].conj()), -1j * t[n + k] * (z[k] - z[n - k].conj())
    bins[k], bins[n - k] = _round(a + b, 15 + s), _round((a - b).conj(), 15 + s)
    bins, drop = _narrowed(v, bins)
    return _parts(bins).reshape(n, 2) >> drop, exponent + drop


def fft(v):
    """The bins and the exponents."""
    x = v.audio << v.AUDIO_SHIFT
    e = 32768 * x - v.EMPHASIS * np.append(x[0] * v.has_network, x[:-1])
    starts = range(0, max(len(x) - v.WINDOW_LENGTH + v.FRAME_SHIFT, 0) + 1, v.FRAME_SHIFT)
    frames = (_transformed(v, _windowed(v, e[at : at + v.WINDOW_LENGTH])) for at in starts)
    return map(np.array, zip(*frames, strict=True))


def _share(x, n):
    return x * (2**32 * n // 1000) >> 32


def _follow(level, target):
    return level + _share(max(target - level, 0), 5) - max(level - target, 0) // 2


def _ratios(v, energies):
    """Of one band, frame by frame."""
    power, peak = energies[0], 0
    noise = floor = _share(power, 50)
    for energy in energies:
        power = _share(power, 700) + _share(energy, 300)
        noise = _follow(noise, power)
        signal = max(power - noise, 2**v.ENERGY_BITS)
        floor, peak = _follow(floor, signal), _share(peak, 850)
        heard = max(_share(peak, 200) if signal < _share(peak, 850) else signal, floor)
        peak, down = max(peak, signal), max(power.bit_length() - 13, 0)
        divisor = max(power >> down, 1)
        yield max(((min(heard >> down, 20 * divisor) << 14) + divisor // 2) // divisor, 819)


def _log(v, energy, gain):
    loud = 22 * (energy >= 2**40)
    y = (energy >> loud) * int(gain) + (v.ENERGY_FLOOR >> loud)
    top = y.bit_length() - 1
    at, part = divmod((y << 17 >> top) - 2**17, 2**12)
    return 65536 * (top + loud) + 2 * v.flog[at] + ((v.flog[at + 1] - v.flog[at]) * part >> 11)


def _times(matrix, rows, logs):
    return logs @ matrix.reshape(rows, -1)[:, : logs.shape[1]].T


def logspec(v):
    measured = v.TELEPHONE_FILTERS if v.NARROWBAND and not v.has_network else v.FILTERS
    powers, shifts = (v.fft**2).sum(axis=2), (2 * v.fft_exponent + v.ENERGY_SHIFT).tolist()
    filters = zip(v.fmel_first[:measured], np.split(v.fwgt, v.fmel_bins.cumsum()), strict=False)
    sums = [(powers[:, first:][:, : len(weights)] @ weights).tolist() for first, weights in filters]
    energies = [[e << 128 + s >> 128 for e, s in zip(band, shifts, strict=True)] for band in sums]
    gains = np.full(np.shape(sums), 65536)
    if v.REMOVE_NOISE and not v.has_network:
        near = abs(np.arange(measured) - np.arange(measured)[:, None]) <= 4
        gains = 4 * (near @ [list(_ratios(v, band)) for band in energies]) // near.sum(1)[:, None]
    logs = np.frompyfunc(_log, 3, 1)(v, np.array(energies, object), gains).astype(np.int64).T
    codes = signed(rounded((logs - v.LOG_CENTRE) * v.LOG_GAIN, 32), v.LOGSPEC_BITS)
    if missing := v.FILTERS - measured:
        predicted = _times(v.fban, missing, codes) + v.fbab >> 13
        codes = np.hstack([codes, signed(predicted, v.LOGSPEC_BITS)])
    return codes


def mfcc(v):
    sums = _times(v.fdct, v.CEPSTRA, v.enhanced if v.has_network else v.logspec)
    return (sums + v.frow_bias >> v.frow_shift).clip(v.frow_low, v.frow_low + 2**v.MFCC_BITS - 1)
