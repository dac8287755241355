"""The energy VAD, the mean, differences and LDA: the core against the reference, and the policy."""

from dataclasses import replace

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from fixvox import FixvoxError, Plan, tuning
from fixvox.audio import read_blocks
from fixvox.compiler.frontend.cepstra import compile_frontend
from fixvox.compiler.frontend.mean import fit_mean_model
from fixvox.compiler.frontend.policy import mean_policy, vad_policy
from fixvox.compiler.image import pack
from fixvox.core.native import Image, available_isas
from fixvox.core.stages import Stages, quantised_cepstra
from fixvox.formats.lists import read_list
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.reference import vad
from fixvox.reference.features import features as reference_features
from tests.support.signals import EXTREMES, babble, snr
from tests.support.synthetic_model import write_model

MODES = pytest.mark.parametrize("live", [False, True], ids=["whole", "live"])
# Each with its least SNR in dB, whole and live, for each adaptation: 1 dB under what was measured.
# Rounding alone leaves about 50 dB. The classes of a random model lie close together, so rounding
# can also tip a frame into another class, and one such frame can cost these short clips 14 dB.
LAYOUTS = [
    ({}, {"none": (45.8, 44.8), "speaker": (41.7, 43.7)}),
    ({"svspec": True}, {"none": (51.4, 51.2), "speaker": (44.3, 49.4)}),
    ({"feature": "s2_4x"}, {"none": (41.4, 48.6), "speaker": (31.5, 46.5)}),
    ({"lda": 29}, {"none": (47.3, 45.1), "speaker": (44.4, 47.1)}),
    ({"settings": {"cmn": "none"}}, {"none": (53.2, 53.2), "speaker": (53.2, 53.2)}),
]


class Chain:
    """The integer stages without a network, with values in the model's units."""

    def __init__(self, model, narrowband=False, **plan):
        self.model, self.plan = model, Plan(network="none", **plan)
        compiled, self.mean = compile_frontend(model, self.plan), fit_mean_model(model)
        self.image, self.steps = Image(pack(compiled.sections)), compiled.feature_steps
        self.stages = Stages(self.image)
        self.stages.narrowband = narrowband
        self.vad = vad_policy(model.settings, self.mean, for_network=False)
        self.delay = mean_policy(model.settings, self.mean, self.plan).delay

    def cepstra(self, pcm):
        return self.stages.cepstra(np.round(pcm)) * self.stages.steps

    def presence(self, cepstra):
        """By the reference."""
        return vad.by_energy(cepstra[:, 0] / self.mean.sigmas[0], self.vad)

    def listen(self, cepstra, live, presence=None):
        presence = self.presence(cepstra) if presence is None else presence
        frames = np.c_[quantised_cepstra(self.image, cepstra), presence].astype(np.int16)
        return self.stages.listen(frames, live)

    def features(self, cepstra, live):
        return self.listen(cepstra, live).features * self.steps

    def reference(self, cepstra, live):
        presence, narrowband = self.presence(cepstra), self.stages.narrowband
        return reference_features(cepstra, presence, self.model, self.plan, live, narrowband)

    def statics(self, cepstra, live):
        return self.features(cepstra, live)[:, :13]


@pytest.fixture(scope="module")
def english(en_us):
    return Chain(read_acoustic_model(en_us / "en-us"))


@pytest.fixture(scope="module")
def unadapted(english):
    return Chain(english.model, adaptation="none")


@pytest.fixture(scope="module")
def sentences(speech):
    items = read_list(speech / "read-tune/list.tsv")
    return [read_blocks(items[n].audio, 16000).samples() for n in (0, 60, 61)]


def typical_gap(a, b):
    """The median over frames of the RMS difference; a coefficient's own spread is about 14."""
    return np.median(np.sqrt(np.mean((a - b) ** 2, axis=1)))


@MODES
@pytest.mark.parametrize(("layout", "least_db"), LAYOUTS)
@pytest.mark.parametrize("adaptation", ["none", "speaker"])
def test_layouts_match_the_reference(tmp_path, layout, live, adaptation, least_db):
    chain = Chain(
        read_acoustic_model(write_model(tmp_path, **layout).folder), adaptation=adaptation
    )
    cepstra = chain.cepstra(babble())
    expected = chain.reference(cepstra, live)
    assert expected.shape[1] == sum(means.shape[2] for means in chain.model.means)
    assert snr(expected, chain.features(cepstra, live)) > least_db[adaptation][live]


@MODES
@pytest.mark.parametrize(
    ("plan", "gap"),
    [
        ({}, 0.25),  # a few frames fall to other classes, which moves the fitted map
        ({"adaptation": "none"}, 0.05),
        ({"adaptation": "none", "mfcc": 9}, 0.05),
        ({"adaptation": "none", "mfcc": 6, "mfcc_range": "model"}, 0.05),
    ],
)
def test_speech_matches_the_reference(english, sentences, live, plan, gap):
    chain = Chain(english.model, **plan)
    cepstra = chain.cepstra(np.concatenate(sentences))
    assert typical_gap(chain.reference(cepstra, live), chain.features(cepstra, live)) < gap
    np.testing.assert_array_equal(chain.steps, english.steps)


def test_reference_differences_of_a_parabola(english):
    settings = replace(english.model.settings, remove_mean=False, subvectors=())
    cepstra = np.arange(20.0)[:, None] ** 2 * np.arange(1, 14)
    speech, model = np.ones(20, int), replace(english.model, settings=settings)
    plain = reference_features(cepstra, speech, model, english.plan, False)
    np.testing.assert_allclose(plain[10], np.outer([100, 80, 16], np.arange(1, 14)).ravel())
    np.testing.assert_allclose(plain[0, ::13], [0, 4, 8])
    four = replace(english.model, settings=replace(settings, feature="s2_4x"))
    high = np.arange(2, 14)
    np.testing.assert_allclose(
        reference_features(cepstra, speech, four, english.plan, False)[10],
        [*100 * high, *80 * high, *160 * high, 100, 80, 16, *16 * high],
    )


@MODES
@pytest.mark.parametrize("frames", [0, 1, 2, 5, 9, 20, 21, 30, 31])
def test_each_cepstrum_gives_one_feature(english, frames, live):
    cepstra = english.cepstra(babble())[:frames]
    expected = english.reference(cepstra, live)
    assert expected.shape == (frames, 39)
    np.testing.assert_allclose(english.features(cepstra, live), expected, atol=0.1)


def test_a_live_feature_waits_only_for_its_delay(english):
    cepstra = english.cepstra(babble())
    settled = 100 - english.delay
    early, late = english.features(cepstra[:100], True), english.features(cepstra, True)
    np.testing.assert_array_equal(early[:settled], late[:settled])


@MODES
def test_level_does_not_matter(english, unadapted, sentences, live):
    """It changes only the rounding, which with adaptation tips a few frames into other classes."""
    cepstra = english.cepstra(sentences[0])
    quieter = cepstra - np.eye(13)[0] * 20
    np.testing.assert_allclose(*(english.reference(c, live) for c in (cepstra, quieter)), atol=1e-9)
    plain, adapted = (
        [chain.features(c, live) for c in (cepstra, quieter)] for chain in (unadapted, english)
    )
    np.testing.assert_allclose(*plain, atol=0.09 if live else 0.035)
    assert np.percentile(np.abs(np.subtract(*adapted)), 99.5) < (0.95 if live else 0.18)
    assert typical_gap(*adapted) < (0.12 if live else 0.025)


@MODES
@pytest.mark.parametrize("noise", [0, 10])
def test_long_silences_do_not_move_the_mean(unadapted, sentences, live, noise):
    cepstra = unadapted.cepstra(sentences[0])
    pause = unadapted.cepstra(np.random.default_rng(0).normal(0, noise, 60 * 16000))
    padded = unadapted.statics(np.concatenate([pause, cepstra, pause]), live)
    assert typical_gap(padded[len(pause) : -len(pause)], unadapted.statics(cepstra, live)) < 1


@pytest.mark.parametrize("gain", [1, 0.05])
def test_a_live_mean_follows_a_new_speaker(unadapted, sentences, gain):
    first = np.tile(unadapted.cepstra(sentences[0]), (20, 1))
    second = unadapted.cepstra(np.concatenate(sentences[1:]) * gain)
    alone = unadapted.statics(second, False)[-500:]
    stale = second[-500:] - (first - unadapted.statics(first, False))[first[:, 0].argmax()]
    followed = unadapted.statics(np.concatenate([first, second]), True)[-500:]
    assert typical_gap(followed, alone) < 0.4 * typical_gap(stale, alone)


def test_a_long_stream_does_not_drift(english, sentences):
    """More frames than any 16-bit counter holds."""
    cepstra = english.cepstra(sentences[0])
    features = english.features(np.tile(cepstra, (100, 1)), True).reshape(100, len(cepstra), -1)
    assert typical_gap(features[-20:].mean(axis=0), features[10:30].mean(axis=0)) < 0.3


@pytest.mark.parametrize("noise", [0, 3, 3000])
def test_steady_sound_in_a_stream_is_not_speech(english, noise):
    pcm = np.random.default_rng(0).normal(0, noise, 10 * 16000).round().astype(np.int16)
    presence = english.stages.listen(english.stages.analyse(pcm), live=True).presence
    assert presence.max() <= 0 and np.mean(presence < 0) > 0.94  # a wobble leaves a few undecided


@MODES
def test_the_energy_vad_matches_the_reference(english, sentences, live):
    """A level that lies on a threshold may fall to either side."""
    noise = np.random.default_rng(0).normal(0, 30, 20000).astype(np.int16)
    pcm = np.concatenate([sentences[0][9000:], 0 * noise, noise, sentences[1], babble()])
    frames = english.stages.analyse(pcm)
    exact = english.presence(frames[:, :-1] * english.stages.steps)
    assert set(np.sign(exact)) == {-1, 0, 1}
    heard = english.stages.listen(frames, live).presence
    assert np.mean(heard != vad.widened(exact, english.vad, english.delay)) < 0.005


@MODES
def test_a_recording_that_starts_in_a_word_is_not_silence_at_its_start(english, live):
    noise = np.random.default_rng(0).normal(0, 1, 16000) * np.repeat([3000, 30], [1600, 14400])
    presence = english.stages.listen(english.stages.analyse(noise.astype(np.int16)), live).presence
    assert presence[:10].min() >= 0


@given(st.lists(st.tuples(st.integers(-16, 15) | st.just(0), st.integers(1, 25)), max_size=8))
def test_any_presence_is_widened_as_in_the_reference(english, runs):
    presence = np.array([value for value, frames in runs for _ in range(frames)], int)
    heard = english.listen(np.zeros((len(presence), 13)), False, presence).presence
    np.testing.assert_array_equal(heard, vad.widened(presence, english.vad, english.delay))


def test_presence_rises_early_and_falls_slowly(english):
    gate, presence = tuning.ENERGY_GATE, np.repeat([-10, 8, -10], 40)
    heard = english.listen(np.zeros((120, 13)), False, presence).presence / vad.STEPS_PER_NAT
    assert np.argmax(heard > 0) == 40 - gate.lead_frames
    assert heard[79:82].tolist() == [4, 4 - gate.release, 4 - 2 * gate.release]


@MODES
@pytest.mark.parametrize("gain", [30, 1 / 30])
def test_speech_at_another_level_gets_its_own_mean(unadapted, sentences, live, gain):
    """After a pause, and whether the earlier speech was far louder or far softer."""
    speech = unadapted.cepstra(sentences[0])
    pause = np.tile(speech[speech[:, 0].argmin()] - np.eye(13)[0] * 40, (100, 1))
    other = unadapted.cepstra(sentences[1]) + np.eye(13)[0] * 10 * np.log(gain)
    both, alone = np.concatenate([other, pause, speech]), np.concatenate([pause, speech])
    after, expected = (unadapted.statics(c, live)[-len(speech) :] for c in (both, alone))
    assert abs(np.median(after[:, 0] - expected[:, 0])) < 3  # the levels are 34 apart
    assert typical_gap(unadapted.reference(both, live), unadapted.features(both, live)) < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_whole_recording_is_cut_where_the_reference_cuts_it(english, unadapted, seed):
    """Segments of any length and level, with pauses on either side of the one that parts them."""
    rng, sound = np.random.default_rng(seed), english.cepstra(babble())
    lengths = rng.choice([3, tuning.CMN_PAUSE_FRAMES - 1, tuning.CMN_PAUSE_FRAMES, 60], 30)
    presence = np.tile([-8, 8], 15).repeat(lengths)
    cepstra = np.resize(sound, (len(presence), 13))
    cepstra[:, 0] = rng.uniform(10, 70, 30).repeat(lengths) + rng.normal(0, 2, len(presence))
    for chain, gap in ((unadapted, 0.3), (english, 1)):
        exact = reference_features(cepstra, presence, chain.model, chain.plan, live=False)
        heard = chain.listen(cepstra, False, presence).features * chain.steps
        assert np.abs(heard - exact)[:, 0].max() < gap


@MODES
def test_adaptation_brings_a_shifted_voice_back(english, unadapted, sentences, live):
    """Resampling moves every formant by 8 %, and time too, which the frame indices undo."""
    pcm = np.concatenate(sentences[1:])
    plain, shifted = english.cepstra(pcm), english.cepstra(soxr.resample(pcm, 108, 100))
    shifted = shifted[
        np.minimum(np.round(np.arange(len(plain)) / 1.08).astype(int), len(shifted) - 1)
    ]
    loud = (plain[:, 0] > np.median(plain[:, 0])) & (np.arange(len(plain)) > 500)
    adapted, alone = (
        typical_gap(chain.statics(plain, live)[loud], chain.statics(shifted, live)[loud])
        for chain in (english, unadapted)
    )
    assert adapted < (0.88 if live else 0.65) * alone  # a stream is still learning the voice


def test_a_stream_recovers_from_minutes_of_wild_sound(english, sentences):
    wild = np.random.default_rng(0).choice([-300.0, 300.0], (12000, 1)) * np.ones(13)
    wild[:, 0] = np.tile(np.repeat([40, 80], 15), 400)
    speech = np.tile(english.cepstra(sentences[0]), (20, 1))
    after = english.features(np.concatenate([wild, speech]), True)
    assert typical_gap(after[-1000:], english.features(speech, True)[-1000:]) < 1.5


@MODES
def test_kernel_sets_agree_on_extreme_cepstra(english, monkeypatch, live):
    wild = np.random.default_rng(0).choice([-1e4, 1e4], (300, 13))
    cepstra = np.concatenate([*map(english.cepstra, EXTREMES.values()), wild])
    results = []
    for isa in available_isas():
        monkeypatch.setenv("FIXVOX_ISA", isa)
        results.append(Chain(english.model).features(cepstra, live))
    for result in results:
        np.testing.assert_array_equal(result, english.features(cepstra, live))


@pytest.mark.parametrize("name", ["ffea", "fter", "fcla", "fada", "fwar", "frem", "frew"])
def test_damaged_tables_are_refused(english, name):
    sections = compile_frontend(english.model, Plan()).sections
    sections[name] = np.full(sections[name].nbytes, 0x90, np.uint8)
    with pytest.raises(FixvoxError, match="inconsistent"):
        Stages(Image(pack(sections)))


@MODES
def test_classes_restore_the_band_better_than_a_line(english, sentences, live):
    wide = np.concatenate(sentences[1:])
    narrow = soxr.resample(soxr.resample(wide, 16000, 8000), 8000, 16000)[: len(wide)]
    told = Chain(english.model, narrowband=True)
    cepstra, target = told.cepstra(narrow), english.features(english.cepstra(wide), live)
    line, classes = (chain.features(cepstra, live) for chain in (english, told))
    exact = told.reference(cepstra, live)
    assert typical_gap(exact, classes) < 0.3
    assert np.mean((classes - target)[:, 13:] ** 2) < 0.9 * np.mean((line - target)[:, 13:] ** 2)


def test_noise_after_digital_silence_is_not_speech(english):
    noise = np.random.default_rng(0).normal(0, 100, 16000)
    heard = english.listen(english.cepstra(np.pad(noise, (16000, 0))), True)
    assert (heard.presence <= 0).all() and (heard.presence[110:] < 0).all()
