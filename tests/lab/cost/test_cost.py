"""The cost model, against what the core really does."""

import threading

import pytest
from pytest import approx

import fixvox
from fixvox import Plan
from fixvox.core.decoder import IntegerDecoder
from fixvox.lab.cost import MeteredDecoder, counted, frontend_work, price, work_of
from fixvox.lab.cost.prices import prices
from tests.support.clips import CLIPS, SAID

ORDER = CLIPS["order"]
PHRASES = {"phrases": [SAID["order"], "stop"]}
# The source files that do the work of each group of stages.
GROUPS = {
    ("fft", "logspec", "mfcc", "features"): ("frontend", "features"),
    ("network", "network costs"): ("network",),
    ("euclid", "mahalanobis", "density", "normalized", "acoustic"): ("scorer",),
}


def metered(recognizer, samples=ORDER, live=True):
    decoder = MeteredDecoder(recognizer.image, recognizer.description.phones)
    decoder.reset(None)
    before = counted()
    result = decoder.finish(decoder.feed(samples)) if live else decoder.whole(samples)
    return result, work_of(recognizer.image, counted() - before, live)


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
    recognizer = fixvox.Recognizer(plan=plan, **PHRASES)
    executed = core.multiplies(recognizer.image, ORDER)
    cost = price(metered(recognizer)[1], recognizer.plan, seconds=1)
    modelled = {
        stage["name"]: sum(stage["multiplies"].values()) + stage["spare_multiplies"]
        for stage in cost.stages
    }
    for stages, parts in GROUPS.items():
        real = sum(n for file, n in executed.items() if any(part in file for part in parts))
        own = sum(modelled.get(stage, 0) for stage in stages)
        assert own == approx(real, rel=0.01), parts
    assert sum(modelled.values()) == approx(executed.total(), rel=0.01)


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
    cost = price({"distances": 2000}, {"euclid": 5, "mahalanobis": 6, "variance": 4}, seconds=2)
    euclid, mahalanobis, density = cost.stages
    assert (mahalanobis["multiplies"], density["multiplies"]) == ({"5x8": 1000}, {"6x6": 1000})
    assert (euclid["table_bytes"], mahalanobis["table_bytes"]) == (1000, 500)
    assert cost.bit_operations == 1000 * (8 + 5 * 8 + 6 * 6 + 16)
    assert cost.in_words == 1000 * (2 * 32 + 2 * 32 * 32)
