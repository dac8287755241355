"""The network stage, its costs and the gate: the integer core against the reference."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import fixvox
from fixvox import FixvoxError, Plan, tuning
from fixvox.audio import read_blocks
from fixvox.base.bundled import MODELS
from fixvox.compiler.build import compile_acoustics
from fixvox.compiler.image import pack
from fixvox.compiler.sources import Sources
from fixvox.core.decoder import IntegerDecoder
from fixvox.core.native import Image, available_isas, ffi, lib
from fixvox.formats.network import CODES_PER_NAT, write_network
from fixvox.lab.frontend_stages import FrontendStages
from fixvox.lab.scorer_stages import score_error
from fixvox.plan import COST_UNIT
from fixvox.recipe import make_recipe
from fixvox.reference import vad
from fixvox.reference.listener import Frames, Listener, enhanced
from tests.support.networks import random_network
from tests.support.signals import EXTREMES, babble

MODES = pytest.mark.parametrize("live", [False, True], ids=["whole", "live"])
SHIPPED = ["small", "large"]
RANDOM = {
    "senones": {},
    "states": {"bottleneck": 0, "width": 48},
    "batched": {"width": tuning.BATCHED_WIDTH, "shapes": ((9, 1, 3), (1, 1, 0), (3, 16, 0))},
    "one block": {"shapes": ((2, 1, 0),)},
}
NETWORKS = pytest.mark.parametrize("name", [*SHIPPED, *RANDOM])
PATHS = pytest.mark.parametrize("name", ["none", *SHIPPED, *RANDOM])
INPUT_ROUNDING = 1 / CODES_PER_NAT / 12**0.5  # RMS nats
PHRASES = ["i'd like a medium coffee with soy milk", "stop"]


class Both:
    """The core and the reference, for every seventh senone and those of silence."""

    def __init__(self, sources, plan):
        model, self.plan = sources.model, plan
        senones = np.union1d(
            range(0, len(model.senone_codebook), 7), model.hmm_senones[model.silence]
        )
        self.sections, frontend, scorer = compile_acoustics(sources, plan, senones, COST_UNIT)
        self.core, self.exact = (
            FrontendStages(Image(pack(self.sections))),
            Listener(sources, plan, senones),
        )
        self.steps = frontend.feature_steps
        self.columns = np.r_[scorer.columns[senones], scorer.any_column, scorer.quiet_column]

    def listen(self, frames, live):
        """The core's features and scores, in the reference's form."""
        presence, features, scores = self.core.listen(frames, live, scored=True)
        heard = Frames(features * self.steps, presence, self.core.unpacked(frames).embeddings)
        return heard, scores[:, self.columns] * COST_UNIT


@pytest.fixture(scope="module")
def sources():
    return Sources(make_recipe())


@pytest.fixture(scope="module")
def both(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    for name, form in RANDOM.items():
        network = random_network(sources.model, **form)
        choosy = replace(network.states, scales=4 * network.states.scales)  # few are plausible
        write_network(replace(network, states=choosy), folder / f"{name}.npz")

    @cache
    def make(name, **keys):
        return Both(
            sources, Plan(network=folder / f"{name}.npz" if name in RANDOM else name, **keys)
        )

    return make


@pytest.fixture(scope="module")
def order():
    """With noise around it and under it."""
    speech = np.pad(read_blocks(MODELS / "samples/order.wav", 16000).samples(), 16000)
    return (speech + np.random.default_rng(0).normal(0, 20, len(speech))).astype(np.int16)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def bits_of(stages, pcm, live):
    frames = stages.analyse(pcm)
    return b"".join(part.tobytes() for part in (frames, *stages.listen(frames, live, scored=True)))


@NETWORKS
def test_the_network_matches_the_reference(both, order, name):
    core, exact = both(name).core, both(name).exact
    logs = core.logspec(core.fft(order).values).values
    expected, own = enhanced(exact.network, logs), core.unpacked(core.analyse(order))
    errors = core.enhanced(logs).values - expected.values
    assert rms(errors) < INPUT_ROUNDING < rms(expected.values - logs) / 2
    assert abs(errors.mean()) < INPUT_ROUNDING / 4
    assert rms(own.embeddings - expected.embeddings) < 2 / 127
    assert np.abs(own.presence - expected.presence).max() <= 1 <= np.ptp(expected.presence)
    assert np.mean(own.presence != expected.presence) < 0.2
    np.testing.assert_array_equal(own.values, core.mfcc(core.enhanced(logs).values).values)


@pytest.mark.parametrize("key", ["network_weight", "network_activation"])
def test_a_narrower_width_has_a_larger_error(both, order, key):
    expected = both("senones").exact.analyse(order).values
    stages = (both("senones", **{key: bits}).core for bits in (2, 4, 6))
    errors = [rms(core.unpacked(core.analyse(order)).values - expected) for core in stages]
    assert all(np.divide(errors[:-1], errors[1:]) > 3)


@pytest.mark.parametrize("name", SHIPPED)
def test_narrow_widths_keep_each_layers_scale(both, name):
    """The largest weight times the highest activation moves a residual equally far."""

    def reach(**keys):
        sections = both(name, **keys).sections
        first, _, dense, *_ = ffi.from_buffer("fv_layer[]", sections["elay"])
        start = 2 * first.rows
        top = ffi.from_buffer("fv_network_params *", sections["epar"]).top
        largest = np.abs(sections["ewei"].astype(int)).max()
        shift = dense.shift % lib.FV_SPARSE_LAYER
        return sections["egai"][start : start + dense.rows] / 2**shift * top * largest

    narrow = reach(network_weight=2, network_activation=2)
    np.testing.assert_allclose(narrow, reach(), atol=1e-3 * np.abs(narrow).max())


@PATHS
@MODES
def test_features_match_the_reference(both, order, name, live):
    pair = both(name, adaptation="none")
    frames = pair.core.analyse(order)
    heard, _ = pair.listen(frames, live)
    local = pair.exact.listen(pair.core.unpacked(frames), live)
    np.testing.assert_array_equal(heard.presence, local.presence)
    assert np.median(np.abs(heard.values - local.values)) < 0.03
    whole = pair.exact.listen(pair.exact.analyse(order), live)
    assert np.median(np.abs(heard.values - whole.values)) < 0.2  # their spread is about 14


@pytest.mark.parametrize("name", ["none", *SHIPPED])
def test_scores_match_the_reference(both, order, name):
    """On the core's own choice of codebooks, as one on the edge may fall to either side."""
    pair = both(name)
    frames, exact = pair.core.analyse(order), pair.exact
    heard, scores = pair.listen(frames, live=False)
    wanted, first = pair.core.wanted(frames), np.s_[:: exact.step]
    assert np.mean(wanted != exact.wanted(heard)) < 0.02
    steps = heard.rows(first)
    expected = exact.weigh(exact.scorer.score(steps.values, wanted[first]), steps, wanted[first])
    assert score_error(scores[first], expected) < 0.5
    assert np.median(np.abs(scores - exact.score(heard))) < 0.3
    np.testing.assert_array_equal(scores, scores[first].repeat(exact.step, axis=0)[: len(scores)])


@NETWORKS
def test_costs_and_gate_are_right_at_every_presence(both, name):
    """The Gaussians' own costs are the core's, so that only two or three roundings are left."""
    pair = both(name)
    frames = pair.core.analyse(babble())[:128]
    frames[:, 13] = np.arange(-16, 16).repeat(4)
    (heard, scores), wanted = pair.listen(frames, live=False), pair.core.wanted(frames)
    assert wanted.any() and not wanted.all()
    codes = np.rint(heard.values / pair.steps).astype(np.int16)
    masks = np.pad(wanted, [(0, 0), (0, 1)]).astype(np.uint8)
    gaussians = np.vstack(
        [pair.core.score(*row) for row in zip(codes[:, None], masks, strict=True)]
    )
    expected = pair.exact.weigh(gaussians[:, pair.columns] * COST_UNIT, heard, wanted)
    errors = np.abs(scores - expected)[::2]
    assert np.percentile(errors, 99) < 2.5 * COST_UNIT and errors[:, -2:].max() < 2.5 * COST_UNIT


def test_where_speech_is_unlikely_silence_wins(both):
    pair, gate = both("senones"), tuning.NETWORK_GATE
    frames, model = pair.core.analyse(babble()), pair.exact.sources.model
    frames[:, 13] = gate.shuts * vad.STEPS_PER_NAT
    _, scores = pair.listen(frames, live=False)
    assert (scores == scores[0]).all() and not scores[0, -2:].any()
    assert np.count_nonzero(scores[0, :-2] == 0) == len(model.hmm_senones[model.silence])
    assert np.median(scores[0]) > 1


@PATHS
def test_clips_of_any_length_give_a_frame_for_each_frame(both, order, name):
    pair = both(name)
    for frames in range(31):
        pcm = order[24000:][: 160 * frames + 251 if frames > 1 else frames]
        own, exact = pair.core.analyse(pcm), pair.exact.analyse(pcm)
        assert len(own) == len(exact.values) == frames + (frames > 1)
        # In a trained network, one activation that rounds the other way can move a whole step.
        tolerance = 3 if name in SHIPPED else 1
        np.testing.assert_allclose(pair.core.unpacked(own).values, exact.values, atol=tolerance)
        for live in (False, True):
            heard, scores = pair.listen(own, live)
            local = pair.exact.listen(pair.core.unpacked(own), live)
            np.testing.assert_array_equal(heard.presence, local.presence)
            np.testing.assert_allclose(heard.values, local.values, atol=1)
            assert scores.shape == pair.exact.score(local).shape


@pytest.mark.parametrize("offset", [-3000, 20000])
def test_a_dc_offset_is_not_heard_even_at_the_ends(both, offset):
    pair, pcm = both("small"), babble(5000) // 4
    moved = (pcm + offset).astype(np.int16)
    np.testing.assert_allclose(*(pair.exact.analyse(x).values for x in (pcm, moved)), atol=1e-6)
    own = (pair.core.unpacked(pair.core.analyse(x)).values for x in (pcm, moved))
    assert rms(np.subtract(*own)) < 0.3  # rounding inputs otherwise; a step would be tens


def test_a_network_ignores_narrow_band_mode(both, order):
    pair = both("small")
    told = FrontendStages(pair.core.image)
    told.narrowband = True
    assert bits_of(told, order, False) == bits_of(pair.core, order, False)
    plain, narrow = (
        pair.exact.listen(pair.exact.analyse(order, on), False, on) for on in (False, True)
    )
    np.testing.assert_array_equal(plain.values, narrow.values)


@PATHS
def test_every_kernel_set_gives_the_same_bits(both, order, monkeypatch, name):
    pair, pcm = (
        both(name),
        np.concatenate([order[20000:40000], *EXTREMES.values()]).astype(np.int16),
    )
    for isa in available_isas():
        monkeypatch.setenv("FIXVOX_ISA", isa)
        stages = FrontendStages(Image(pack(pair.sections)))
        assert bits_of(stages, pcm, True) == bits_of(pair.core, pcm, True), isa


def test_batching_changes_no_bit(both, sources, order, monkeypatch):
    batched = both("batched")
    monkeypatch.setattr(tuning, "BATCHED_WIDTH", 1 << 20)
    single = Both(sources, batched.plan)
    assert single.sections["epar"].tobytes() != batched.sections["epar"].tobytes()
    for samples in (*range(400, 2000, 160), len(order)):
        assert bits_of(single.core, order[:samples], True) == bits_of(
            batched.core, order[:samples], True
        )


@pytest.mark.parametrize("name", ["none", *SHIPPED])
def test_every_chunking_gives_the_same_results(order, name):
    recognizer = fixvox.Recognizer(phrases=PHRASES, plan=Plan(network=name))
    decoder, results = IntegerDecoder(recognizer.image, recognizer.description.phones), []
    for size in (len(order), 1000, 161, 7):
        decoder.reset(0)
        early = [
            r for at in range(0, len(order), size) for r in decoder.feed(order[at : at + size])
        ]
        results.append(decoder.finish(early))
    assert results[0].text == PHRASES[0] and results == results[:1] * 4


@pytest.mark.parametrize("name", ["none", *SHIPPED])
def test_the_reference_recognizer_follows_the_plans_network(order, name):
    plan = Plan(network=name, adaptation="none")
    own, exact = (
        kind(phrases=PHRASES, plan=plan, threshold=0)
        for kind in (fixvox.Recognizer, fixvox.reference.Recognizer)
    )
    assert exact.plan.network == name

    def heard(recognizer):
        stream = recognizer.stream()
        early = [r for at in range(0, len(order), 3000) for r in stream.feed(order[at : at + 3000])]
        live = [word for result in (*early, stream.finish()) for word in result.words]
        words = (
            recognizer.decode(order, 16000).words + recognizer.align(order, PHRASES[0], 16000).words
        )
        return [word.text for word in (*live, *words)], [word.end for word in (*live, *words)]

    (texts, ends), (exact_texts, exact_ends) = heard(own), heard(exact)
    assert texts == exact_texts == 3 * PHRASES[0].split()
    assert np.median(np.abs(np.subtract(ends, exact_ends))) == 0
    decoders = [recognizer._borrow(16000) for recognizer in (own, exact)]
    assert np.abs(np.subtract(*(decoder.presence(order) for decoder in decoders))).mean() < 0.1


@pytest.mark.parametrize("name", ["none", *SHIPPED])
def test_the_reference_knows_how_far_the_cores_stream_has_come(sources, order, name):
    """A change of task must fall on the same frame in both."""
    recognizer = fixvox.Recognizer(phrases=PHRASES, plan=Plan(network=name))
    decoder, frame = recognizer._borrow(16000), ffi.new("uint64_t *")
    listener, bucket = Listener(sources, recognizer.plan, np.arange(3)), ffi.new("fv_hypothesis *")
    for end in range(130, 12000, 130):
        decoder.feed(order[end - 130 : end])
        lib.fv_trace_hypotheses(decoder.state, frame, 0, bucket, 1)
        assert frame[0] == max(listener.frames_due(end), 0)
    assert frame[0] > 20


@pytest.mark.parametrize("name", ["epar", "elay", "ebia", "ehyb", "erun", "vsil"])
def test_damaged_tables_are_refused(both, name):
    sections = both("senones").sections
    damaged = sections | {name: np.full(sections[name].nbytes, 0x90, np.uint8)}
    with pytest.raises(FixvoxError, match="inconsistent"):
        FrontendStages(Image(pack(damaged)))
