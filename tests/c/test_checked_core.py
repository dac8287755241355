"""The whole decoder with its range checks, ASan, UBSan, and poisoned gaps between its buffers."""

import itertools
import sys
from collections import namedtuple
from typing import NamedTuple

import jiwer
import numpy as np
import pytest
import soundfile

import fixvox
from fixvox.compiler.alignment import TextTasks, model_sections
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.core.native import Image, available_isas, ffi, lib
from fixvox.formats.lists import read_list
from fixvox.recipe import make_recipe
from fixvox.recognizer import Compiled
from tests.support.c_build import ROOT, STRICT, need_tools, run
from tests.support.seed_images import seed_images, with_fields, write_images
from tests.support.turns import in_turns

TASKS = {
    "dictation": {},
    "grammar": {"grammar": ROOT / "models/grammars/commands.gram", "plan": "tiny"},
    "keywords": {"keywords": ["computer", "smart mirror"]},
}
PLAIN_TASKS = {f"plain {name}": task | {"plan": "network=none"} for name, task in TASKS.items()}
PLAIN_TASKS["plain grammar"]["plan"] = "tiny,network=none,gaussians=28"
FASTEST = available_isas()[-1]
YEAR = 366 * 24 * 3600 * 100  # frames
TICKS = np.arange(6000)
EXTREMES = {
    "slow square": np.where(TICKS // 80 % 2, 32767, -32768),
    "fastest square": np.where(TICKS % 2, 32767, -32768),
    "lowest": np.full(len(TICKS), -32768),
    "impulses": np.where(TICKS % 777 == 0, -32768, 0),
    "white noise": np.random.default_rng(0).integers(-32768, 32768, len(TICKS)),
    "zeros": np.zeros(len(TICKS)),
    **{f"{count} samples": np.full(count, 32767) for count in (0, 1, 409)},
}

# (text, start, end, confidence), raw lines, and (number, start, end)
Decoded = namedtuple("Decoded", "words results phones")


class Job(NamedTuple):
    pcm: np.ndarray
    mode: str = "live"
    isa: str = FASTEST
    garbage: int = 0xA5
    age: int = 0


@pytest.fixture(scope="module")
def built(seeds, tmp_path_factory):
    """A folder in which the fuzzing tool has built the checked core and the fuzzer."""
    need_tools("clang")
    folder = tmp_path_factory.mktemp("core")
    write_images(seeds, folder / "corpus")
    run(sys.executable, ROOT / "tools/fuzz/fuzz.py", folder, "-runs=0")
    return folder


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    return seed_images(tmp_path_factory.mktemp("seeds"))


@pytest.fixture(scope="module")
def stress(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stress")
    program, source = folder / "stress", ROOT / "tests/c/stress_decoder.c"
    run("clang", *STRICT, f"@{built}/core.flags", source, "-o", program)

    def stress(image, jobs):
        (folder / "image").write_bytes(image)
        arguments = []
        for number, job in enumerate(jobs):
            job.pcm.astype("<i2").tofile(path := folder / f"{number}.raw")
            isa = getattr(lib, f"FV_ISA_{job.isa.upper()}")
            arguments += [path, isa, job.mode, job.garbage, job.age]
        logs = run(program, folder / "image", *arguments, timeout=600).split("end\n")[:-1]
        return [parse(log, job.age) for log, job in zip(logs, jobs, strict=True)]

    return stress


@pytest.fixture(scope="module")
def decode(stress):
    """Runs jobs on a task's image, with some of its search's parameters changed."""

    def decode(task, jobs, **fields):
        sections = fixvox.Recognizer(**(TASKS | PLAIN_TASKS)[task]).image.sections
        return stress(with_fields(sections, **fields), jobs)

    return decode


def parse(log, age):
    lines = log.splitlines()
    words = [line[5:].rsplit(" ", 3) for line in lines if line.startswith("word ")]
    return Decoded(
        [(text, int(start) - age, int(end) - age, int(sure)) for text, start, end, sure in words],
        [line for line in lines if line.startswith("result ")],
        [tuple(map(int, line.split()[1:])) for line in lines if line.startswith("phone ")],
    )


def text_of(decoded):
    return " ".join(word[0] for word in decoded.words)


def share_found(text, decoded):
    return jiwer.process_words(text, text_of(decoded)).hits / len(text.split())


def joined(items):
    """The recordings, each followed by a pause, and their words."""
    pause = np.random.default_rng(0).integers(-3, 4, 12000)
    parts = [part for i in items for part in (soundfile.read(i.audio, dtype="int16")[0], pause)]
    return np.concatenate(parts), " ".join(item.text for item in items)


@pytest.fixture(scope="module")
def spoken(speech):
    """Real speech for each task."""
    return {
        "dictation": joined(read_list(speech / "read-test/list.tsv")[2:100:50]),
        "grammar": joined(read_list(speech / "commands/list.tsv")[::100]),
        "keywords": joined(read_list(speech / "wake/list.tsv")[:3]),
    }


def test_a_short_run_of_the_fuzzer(built):
    run(built / "fuzzer", "corpus", "-timeout=30", "-seed=1", "-runs=10000", cwd=built)


@pytest.mark.parametrize("task", TASKS)
def test_extreme_signals_overflow_nothing_on_any_kernel_set(decode, task):
    jobs = [Job(pcm, mode) for pcm in EXTREMES.values() for mode in ("live", "whole")]
    expected = decode(task, jobs)
    assert all(decoded.results for decoded in expected)
    for isa in available_isas()[:-1]:
        assert decode(task, [job._replace(isa=isa) for job in jobs]) == expected


@pytest.mark.parametrize("mode", ["live", "whole"])
@pytest.mark.parametrize("task", TASKS)
def test_neither_kernels_nor_garbage_in_the_arena_change_a_result(decode, spoken, task, mode):
    pcm, text = spoken[task]
    pairs = zip(itertools.cycle(available_isas()), [0, 0xFF, 0x7F], strict=False)
    first, *others = decode(task, [Job(pcm, mode, isa, garbage) for isa, garbage in pairs])
    assert share_found(text, first) > 0.3
    assert all(other == first for other in others)


@pytest.mark.parametrize("task", TASKS)
def test_a_stream_of_any_age_gives_the_same_results(decode, spoken, task):
    """Ages are multiples of 8, since a keyword's loudness fades on every eighth frame."""
    ages = [0, 2**31 - 96, 2**32 - 96, 1000 * YEAR]
    new, *older = decode(task, [Job(spoken[task][0], age=age) for age in ages])
    assert new.words
    assert all(old == new for old in older)


@pytest.mark.parametrize(
    ("task", "common", "small", "least_share"),
    [
        ("plain dictation", {"max_hmms": 150, "beam": 1100}, {"rows": 300}, 0.33),
        ("plain dictation", {"max_hmms": 150, "rows": 200}, {"forks": 200}, 0.58),
        ("dictation", {}, {"backpointers": 32}, 0.19),
        ("dictation", {}, {"cache_arcs": 8192}, 0.41),
        ("plain grammar", {"max_hmms": 10}, {"rows": 16}, 0.75),
        ("grammar", {}, {"backpointers": 8}, 0.5),
        ("plain keywords", {"max_hmms": 6}, {"rows": 6}, 0.66),
        ("plain keywords", {}, {"backpointers": 8}, 0.33),
    ],
    ids=str,
)
def test_a_full_table_costs_accuracy_and_no_more(decode, spoken, task, common, small, least_share):
    """The runs differ in the size of one table, which can change a result only by filling. Some
    have no network, whose sharper scores leave too few paths alive to fill that table.

    Each share is what was measured, less two words of 36, one of 8 or none of 3.
    """
    pcm, text = spoken[task.split()[-1]]
    (roomy,), (cramped,) = (decode(task, [Job(pcm)], **f) for f in (common, common | small))
    assert cramped != roomy, "the table never filled"
    assert share_found(text, cramped) >= least_share
    assert cramped.words[-1][2] == pytest.approx(roomy.words[-1][2], abs=30)


@pytest.mark.parametrize(
    ("task", "fields"),
    [
        ("dictation", {"cache_arcs": 1 << 16}),
        ("dictation", {"items": 2}),
        ("keywords", {"items": 2}),
    ],
    ids=str,
)
def test_emptying_the_cache_or_the_result_changes_no_word(decode, spoken, task, fields):
    jobs = [Job(spoken[task][0])]
    roomy, cramped = decode(task, jobs, cache_arcs=1 << 22), decode(task, jobs, **fields)
    assert cramped[0].words == roomy[0].words


def wild_network(sections, seed, batch):
    """The same layers with any weights, scaling and reach that the loader accepts."""
    random, sections = np.random.default_rng(seed), dict(sections)
    for name, kind, reach in [("ewei", "i1", 2**7), ("egai", "<i2", 2**15), ("ebia", "<i4", 2**29)]:
        values = random.integers(-reach, reach, len(np.frombuffer(sections[name], kind)), kind)
        sections[name] = (
            np.where(values < 0, -reach, reach - 1).astype(kind) if seed % 2 else values
        )
    sections |= {name: np.array(sections[name]) for name in ("epar", "elay")}
    params = ffi.from_buffer("fv_network_params *", sections["epar"])
    params.batch, params.top = batch, int(random.integers(64, 128))
    params.mean_steps, params.input_shift = int(random.choice([1, 65535])), int(random.integers(10))
    if seed % 2:
        params.to_nats = params.to_codes = int(random.choice([-(2**31), 2**31 - 1]))
    for layer in ffi.from_buffer("fv_layer[]", sections["elay"]):
        layer.shift &= lib.FV_SPARSE_LAYER
        layer.shift += int(random.integers(31) if seed % 2 else random.integers(18, 24))
        if layer.dilation:
            layer.dilation = int(random.integers(1, 100))
            layer.skip = int(random.integers(min((layer.columns - 1) * layer.dilation, 9) + 1))
    return pack(sections)


@pytest.mark.parametrize("seed", range(8))
def test_any_network_gives_the_same_bits_with_any_kernels_and_batch(stress, seed):
    plan = "tiny" if seed < 6 else "default"
    sections = fixvox.Recognizer(**TASKS["grammar"] | {"plan": plan}).image.sections
    pcm = np.concatenate([sample("command")[:9000], EXTREMES["slow square"][:3000]])
    jobs = [Job(pcm, isa=isa) for isa in available_isas()]
    batches = (1, 3, lib.FV_MAX_BATCH_STEPS)
    first, *others = [d for n in batches for d in stress(wild_network(sections, seed, n), jobs)]
    assert first.results
    assert all(other == first for other in others)


def sample(name):
    return soundfile.read(ROOT / f"models/samples/{name}.wav", dtype="int16")[0]


def test_tasks_take_turns_in_one_arena_as_in_python(stress):
    tasks = {"wake": TASKS["keywords"], "talk": {}, "commands": {"phrases": ["stop", "go"]}}
    recognizer = fixvox.Recognizer(tasks=tasks)
    pcm = np.random.default_rng(0).integers(-9, 9, (4, 48000), np.int16)
    for turn, name in zip(pcm, ["wake", "command", "command", "wake"], strict=True):
        turn[4000:][: len(sample(name))] = sample(name)
    expected = [
        (w.text, round(w.start * 100), round(w.end * 100), w.confidence * lib.FV_CERTAIN)
        for result in in_turns(recognizer, pcm.ravel(), 48000)
        for w in result.words
    ]
    assert [word[0] for word in expected] == ["smart mirror", "stop", "stop", "smart mirror"]
    jobs = [Job(pcm.ravel(), "turns", garbage=garbage) for garbage in (0, 0xFF)]
    assert [each.words for each in stress(recognizer.image.data[:], jobs)] == [expected] * 2


def test_the_phones_of_an_alignment_fill_their_word(stress):
    compiler, plan = Compiler(make_recipe(phrases=["stop"])), fixvox.Plan()
    model, sections = compiler.sources.model, model_sections(compiler, plan)
    text = TextTasks(compiler.sources, plan, sections["acol"], exact=False).text(
        [compiler.sources.lexicon.pronounce("stop")], careful=False, ends=True
    )
    (decoded,) = stress(pack(sections | text), [Job(sample("command"), "whole")])
    ((_, start, end, _),), (numbers, starts, ends) = (
        decoded.words,
        zip(*decoded.phones, strict=True),
    )
    assert [model.phones[number] for number in numbers] == ["S", "T", "AA", "P"]
    assert (start, *ends) == (*starts, end)


def test_the_seeds_are_accepted_and_most_give_words(stress, seeds):
    noise = np.random.default_rng(0).normal(0, 1, 16000) * np.repeat([3, 9000, 300, 9000], 4000)
    heard = {name: stress(image, [Job(noise.clip(-32768, 32767))]) for name, image in seeds.items()}
    assert sum(bool(decoded.words) for (decoded,) in heard.values()) >= len(seeds) / 2


def test_a_static_graph_may_probe_no_column_but_the_first(seeds):
    """It is entered before any score is known."""
    image = with_fields(Image(seeds["plain-grammar-log"]).sections, final_probe=1)
    with pytest.raises(fixvox.FixvoxError, match="inconsistent"):
        fixvox.Recognizer(model=Compiled(Image(image)))
