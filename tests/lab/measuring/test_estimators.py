"""Each estimator on sources whose answer is known."""

import numpy as np
import pytest
from pytest import approx

from fixvox.lab.measuring import estimators
from fixvox.lab.measuring.estimators import (
    differential_entropy,
    divergences,
    entropy,
    entropy_rate,
    mutual_information,
    taylor_exponent,
)

N = 40_000
GAUSSIAN_BITS = np.log2(2 * np.pi * np.e) / 2


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def binary_entropy(p):
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)


def sticky_chain(rng, symbols, stay, length):
    """Keeps its symbol with probability `stay`, and otherwise draws a fresh one."""
    return symbols[np.cumsum(rng.random(length) >= stay)]


@pytest.mark.parametrize("bits", [1, 4, 8, 12, 16, 24])
@pytest.mark.parametrize("count", [2000, N])
def test_a_uniform_source_has_its_width_even_with_far_fewer_values_than_codes(rng, bits, count):
    assert entropy(rng.integers(2**bits, size=count)) == approx(bits, abs=5 / count**0.5)


@pytest.mark.parametrize("sigma", [3, 100, 5000])
def test_a_quantised_gaussian_has_h_less_the_log_of_its_step(rng, sigma):
    values, step = rng.normal(0, sigma, N), 0.5
    h = GAUSSIAN_BITS + np.log2(sigma)
    codes = np.rint(values / step)
    assert differential_entropy(values) == approx(h, abs=0.04)
    assert entropy(codes) == approx(h - np.log2(step), abs=0.04)
    assert mutual_information(codes, values / step) == approx(entropy(codes), abs=1e-9)


def test_twice_the_range_is_one_more_bit_and_a_constant_is_none(rng):
    values = rng.laplace(0, 40, N)
    codes = np.rint(values)
    assert differential_entropy(2 * values) == approx(differential_entropy(values) + 1)
    assert entropy(np.rint(2 * values)) == approx(entropy(codes) + 1, abs=0.02)
    assert differential_entropy(values + 1000) == approx(differential_entropy(values), abs=1e-4)
    assert entropy(codes + 1000) == approx(entropy(codes))
    assert mutual_information(codes + 1000, values) == approx(entropy(codes), abs=0.05)


def test_a_value_that_recurs_counts_as_one_code(rng):
    values = np.where(rng.random(N) < 0.5, -9, rng.uniform(0, 64, N))
    assert differential_entropy(values) == approx(1 + 6 / 2, abs=0.05)


@pytest.mark.parametrize("flip", [0, 0.01, 0.11, 0.5, 0.9])
def test_a_binary_symmetric_channel_carries_its_capacity(rng, flip):
    sent = rng.integers(2, size=N)
    received = sent ^ (rng.random(N) < flip)
    expected = 1 - binary_entropy(flip) if flip else 1
    assert mutual_information(received, sent) == approx(expected, abs=0.015)


@pytest.mark.parametrize("gain", [1, 0.7])
@pytest.mark.parametrize("noise", [4, 300, 4000])
def test_a_gaussian_channel_carries_half_the_log_of_one_plus_snr(rng, noise, gain):
    sent = rng.normal(0, 4000, N)
    received = np.rint(gain * sent + rng.normal(0, noise, N))
    expected = np.log2(1 + (gain * 4000 / noise) ** 2) / 2
    assert mutual_information(received, sent) == approx(expected, abs=0.07)


@pytest.mark.parametrize("spread", [2, 5000])
def test_unrelated_values_share_nothing(rng, spread):
    codes, values = rng.normal(0, spread, (2, N))
    assert mutual_information(np.rint(codes), values) == approx(0, abs=0.05)


def test_a_clamp_loses_range_but_adds_no_noise(rng):
    values = rng.normal(0, 30, N)
    codes = np.rint(values).clip(-8, 7)
    assert mutual_information(codes, values) == approx(entropy(codes))


@pytest.mark.parametrize(("symbols", "stay"), [(2, 0), (2, 0.5), (2, 0.8), (16, 0), (16, 0.5)])
def test_a_markov_chain_has_the_entropy_of_one_step(rng, symbols, stay):
    chain = sticky_chain(rng, rng.integers(symbols, size=N + 1), stay, N)
    step = np.full(symbols, (1 - stay) / symbols) + stay * (np.arange(symbols) == 0)
    rate = entropy_rate(chain, probes=1500)
    assert rate.bits == approx(-step @ np.log2(step), rel=0.1)
    assert rate.uncorrected_bits == approx(rate.bits, rel=0.3)
    assert not rate.is_bound


def test_a_periodic_stream_has_no_rate_and_a_wide_one_only_a_bound(rng):
    assert entropy_rate(np.tile(rng.integers(16, size=50), 100), probes=50).bits < 0.02
    wide = entropy_rate(rng.integers(2**16, size=(4000, 2)), probes=500)
    assert wide.is_bound and wide.bits == approx(16, abs=0.5)


def test_a_stretch_of_silence_lowers_the_rate_by_its_share_alone(rng):
    stream = rng.integers(16, size=N)
    stream[-N // 40 :] = 0
    assert entropy_rate(stream).bits == approx(4 * 0.96, abs=0.2)


def test_the_longest_match_is_that_of_a_plain_search(rng):
    stream, window = rng.integers(3, size=300), 60

    def shared(start, at):
        return int(np.argmin(np.append(stream[start:][: 300 - at] == stream[at:], False)))

    for at in range(window, 300, 7):
        longest = max(shared(start, at) for start in range(at - window, at))
        assert estimators._longest_matches(stream, window, [at]) == [longest]


def test_taylors_exponent_is_a_half_for_independent_symbols_and_more_in_bursts(rng):
    shares = 0.6 ** np.arange(12)
    assert taylor_exponent(rng.choice(12, N, p=shares / shares.sum())) == approx(0.5, abs=0.03)
    topics = rng.dirichlet([1] * 12, N // 200) * shares
    bursts = np.concatenate([rng.choice(12, 200, p=row / row.sum()) for row in topics])
    assert 0.7 < taylor_exponent(bursts) <= 1
    assert taylor_exponent(rng.integers(12, size=N)) is None


def test_divergences_of_known_posteriors_ignore_each_frames_constant():
    exact, other = -np.log([[0.5, 0.25, 0.25]]), -np.log([[0.25, 0.25, 0.5]])
    assert np.ravel(divergences(exact + 900, other - 3)) == approx([1.75, 0.25])
    assert np.ravel(divergences(exact, exact + 5)) == approx([1.5, 0])


def test_too_few_values_give_no_figure(rng):
    few = rng.integers(4, size=100)
    for estimate in (entropy, differential_entropy, entropy_rate, taylor_exponent):
        assert estimate(few) is None
    assert mutual_information(few, few) is None


@pytest.mark.parametrize("window", [37, 64])
def test_the_longest_match_keeps_to_its_window_through_long_runs(window):
    random = np.random.default_rng(window)
    stream = np.repeat(random.integers(3, size=60), random.choice([1, 1, 2, 90], 60))
    text, places = "".join(map(str, stream)), list(range(window, len(stream), 7))

    def plainly(at):
        lengths = range(min(63, len(text) - at) + 1)
        return max(n for n in lengths if text[at : at + n] in text[at - window : at + n - 1])

    assert estimators._longest_matches(stream, window, places) == list(map(plainly, places))
