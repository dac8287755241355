"""The cost model, against what the core really does."""

import threading

import numpy as np
import pytest
from pytest import approx

import fixvox
from fixvox import Plan
from fixvox.core.decoder import IntegerDecoder
from fixvox.lab.cost import Cost, MeteredDecoder, counted, frontend_work, price, work_of
from fixvox.lab.cost.prices import prices
from tests.support.clips import CLIPS, RATE, SAID

ORDER = CLIPS["order"]
PHRASES = {"phrases": [SAID["order"], "stop"]}
KINDS = ("multiplies", "adds", "table_bytes", "memory_bytes")
# Each group of stages, and words in the names of the source files that do its work.
GROUPS = {
    "front end": ("audio fft logspec mfcc features", "frontend features wide"),
    "network": ("network network_costs", "network sparse"),
    "scorer": ("euclid mahalanobis density normalized acoustic", "scorer"),
    "search": ("lm path", "portable/search"),
}


def metered(recognizer, samples=ORDER, live=True):
    decoder = MeteredDecoder(recognizer.image, recognizer.description.phones)
    decoder.reset(None)
    before = counted()
    result = decoder.finish(decoder.feed(samples)) if live else decoder.whole(samples)
    return result, work_of(recognizer.image, counted() - before, live)


def compared(cost, executed):
    """For each group that does any work, the model's KINDS and the core's."""
    found = {}
    for group, (names, parts) in GROUPS.items():
        own = Cost([s for s in cost.stages if s["name"].replace(" ", "_") in names.split()])
        model = np.array([own.total(kind) for kind in KINDS])
        model[0] += own.total("spare_multiplies")
        real = sum(n for file, n in executed.items() if any(p in file for p in parts.split()))
        if own.stages:
            found[group] = model, real
    return found


def decoded(core, **settings):
    recognizer = fixvox.Recognizer(**settings)
    cost = price(metered(recognizer)[1], recognizer.plan, seconds=1)
    executed = core.executed("decoder", recognizer.image, ORDER)
    return compared(cost, executed), sum(executed.values())


@pytest.mark.parametrize(
    "plan",
    [
        "default",
        "network=none",
        "tiny",
        "network=small,fft=10,euclid=6,acoustic=6",
        "network=none,distance=log,compression=qhmm",
    ],
)
def test_the_model_has_the_multiplies_that_the_core_executes(core, plan):
    groups, in_all = decoded(core, plan=plan, **PHRASES)
    for group, (model, real) in groups.items():
        assert model[0] == approx(real[0], rel=0.01), group
    assert sum(model[0] for model, _ in groups.values()) == approx(in_all[0], rel=0.01)


@pytest.mark.parametrize("plan", ["default", "network=none", "tiny"])
def test_the_model_has_the_adds_and_the_traffic_of_the_core(core, plan):
    """At widths that fill the core's lanes. docs/reference/cost.md explains the exceptions."""
    groups, in_all = decoded(core, plan=plan, **PHRASES)
    for group, (model, real) in groups.items():
        adds, tables, memory = model[1:] / real[1:]
        assert adds == approx(1, abs=0.15), group
        assert (0.45 if group == "search" or (group, plan) == ("scorer", "tiny") else 0.85) < tables
        assert (0.45 if group == "scorer" else 0.85) < memory and max(tables, memory) < 1.15, group
    assert sum(model for model, _ in groups.values()) == approx(in_all, rel=0.25)


@pytest.mark.parametrize(
    "spec",
    [
        "kaldi",
        "kaldi,fft=16",
        "kaldi,fft_size=441",
        "sphinx",
        "librosa,fft_size=400,hop=160,bands=40",
    ],
)
def test_the_model_has_the_work_of_a_front_end_of_ones_own(core, spec):
    front = fixvox.Frontend(spec)
    extractor = front.extractor("mfcc", RATE)
    work = frontend_work(extractor.image, len(extractor.whole([ORDER]).values))
    cost = price(work, front, seconds=1)
    ((model, real),) = compared(cost, core.executed("mfcc", extractor.image, ORDER)).values()
    assert model[0] == approx(real[0], rel=0.01) and model == approx(real, rel=0.1)


@pytest.mark.parametrize("live", [False, True])
def test_counting_changes_no_result_and_other_decoders_count_nothing(live):
    recognizer = fixvox.Recognizer(**PHRASES)
    result, work = metered(recognizer, live=live)
    plain, before = IntegerDecoder(recognizer.image, recognizer.description.phones), counted()
    plain.reset(None)
    assert result.words and result == (
        plain.finish(plain.feed(ORDER)) if live else plain.whole(ORDER)
    )
    elsewhere = []
    thread = threading.Thread(target=lambda: elsewhere.append(metered(recognizer, live=live)[1]))
    thread.start()
    thread.join()
    assert (counted() == before).all() and elsewhere == [work]


def test_counts_follow_the_work_really_done():
    recognizer = fixvox.Recognizer(**PHRASES)
    speech, silence = (metered(recognizer, samples)[1] for samples in (ORDER, ORDER * 0))
    assert speech["frames"] == silence["frames"] == len(fixvox.mfcc(ORDER, 16000).values)
    assert speech["dense_products"] == silence["dense_products"]
    assert speech["sparse_products"] != silence["sparse_products"]  # zeros are skipped
    assert silence["distances"] < speech["distances"] / 10  # the gate is shut
    narrow = metered(fixvox.Recognizer(plan="beam=100", **PHRASES))[1]
    assert 0 < narrow["hmm_states"] == 3 * narrow["hmms"] < speech["hmm_states"] / 2


def test_dictation_counts_its_language_model_and_every_event_has_a_price(speech):
    folder = speech / "an4"
    task = {"lm": next(folder.glob("*.lm")), "dictionary": next(folder.glob("*.dic"))}
    recognizer = fixvox.Recognizer(**task)
    work = metered(recognizer)[1]
    assert 0 < work["expanded_arcs"] < work["tried_arcs"]
    senones = len(recognizer.image.array("scol", "uint16_t")) - 2
    assert work["looked_back"] == approx(1.5 * work["frames"] * senones, rel=0.05)  # 24 for 16
    priced = {each.event for stage in prices(Plan()).values() for each in stage}
    assert work.keys() - priced == {"frames", "observations"}


def test_a_front_end_alone_does_what_a_decoders_does():
    recognizer = fixvox.Recognizer(plan="network=none", **PHRASES)
    whole = metered(recognizer)[1]
    alone = frontend_work(recognizer.image, whole["frames"])
    assert alone["butterflies"] and alone == {event: whole[event] for event in alone}


def test_a_multiply_costs_the_product_of_its_widths_and_an_add_its_width():
    cost = price({"distances": 2000}, Plan(euclid=5, mahalanobis=6, variance=4), seconds=2)
    euclid, mahalanobis, density = cost.stages
    assert (mahalanobis["multiplies"], density["multiplies"]) == ({"5x8": 1000}, {"6x6": 1000})
    assert (euclid["table_bytes"], mahalanobis["table_bytes"]) == (1000, 500)
    assert cost.bit_operations == 1000 * (8 + 5 * 8 + 6 * 6 + 16)
    assert cost.in_words == 1000 * (2 * 32 + 2 * 32 * 32)
