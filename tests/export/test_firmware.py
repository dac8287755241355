"""Exported firmware on every CPU: the same bits as Python, in the memory that it was promised."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import fixvox
from fixvox.audio import read_blocks
from fixvox.base.bundled import CSRC, MODELS
from fixvox.compiler.image import plain_frontend
from fixvox.core.decoder import IntegerDecoder
from fixvox.core.native import lib, pointer
from fixvox.core.stages import Stages
from fixvox.export import parts
from fixvox.export.device_image import device_image
from fixvox.export.firmware import write_firmware
from fixvox.plan import load_plan
from fixvox.recognizer import Compiled
from tests.support.c_build import ROOT, STRICT, need_tools, run
from tests.support.signals import room_tone
from tests.support.synthetic_model import arpa_text, write_model
from tests.support.turns import in_turns

TOOL = (sys.executable, ROOT / "tools/cortex_m")
TARGETS = json.loads(run(*TOOL, "targets"))
HERE = Path(__file__).parent / "firmware"
CLIPS = {path.stem: read_blocks(path, 16000).samples() for path in MODELS.glob("samples/*.wav")}
RANDOM = np.random.default_rng(0)
PAUSE = RANDOM.integers(-9, 9, 40000, dtype=np.int16)
RECORDINGS = [
    np.concatenate([CLIPS["wake"], PAUSE, CLIPS["order"], PAUSE[:9000], CLIPS["command"]]),
    CLIPS["sentence"] // 100,
    RANDOM.integers(-32768, 32768, 5001, dtype=np.int16),
    np.tile(np.repeat(np.int16([32767, -32768]), 20), 100),
    np.zeros(2000, np.int16),
    np.zeros(0, np.int16),
]
LITTLE_ENDIAN = [name for name in TARGETS if name != "powerpc"]
COMMON_TASKS = {
    "commands": {"grammar": MODELS / "grammars/commands.gram"},
    "order": {"grammar": HERE / "order.gram"},
    "wake": {"keywords": ["smart mirror"]},
}
OTHER_PLANS = {
    "plain": {"compression": "none", "weight": 8, "top_n": 4},
    "qhmm": {"compression": "qhmm"},
    "narrow": {"compression": "none", "audio": 12, "fft": 12, "euclid": 6, "acoustic": 8},
    "log": {"distance": "log"},
    "adapting": {"adaptation": "speaker"},
    "no network": {"network": "none"},
    "large network": {"network": "large"},
}
ASSISTANT = "public <stop> = stop; public <order> = i'd like a <size> <WILDCARD> with <milk>;"
ALLOWED_SYMBOLS = (
    r"mem(cpy|set|move)|__aeabi_(mem\w+|u?[il]div(mod)?|l(mul|lsl|lsr|asr))|__gnu_thumb1_case_\w+"
    r"|__(u?(div|mod)|mul|ashl|ashr|lshr)di3|__(clz|ctz|popcount)[sd]i2"
)


def tool(command, cpu, *arguments):
    need_tools(*TARGETS[cpu])
    return run(*TOOL, command, cpu, *arguments)


def compiled(cpu, source, *flags):
    return Path(tool("compile", cpu, source, "-O2", *flags).strip())


def measure(recognizer, audio, files, folder):
    """On a Cortex-M4. The tool fails unless the results are Python's, and the arena is kept to."""
    need_tools(*TARGETS["m4"])
    recognizer.save(image := folder / "measured.fvx")
    printed = run(*TOOL, "run", audio, "--model", image, "--files", files, "--json")
    return SimpleNamespace(**json.loads(printed))


class Workshop:
    """Exports and compiled cores, each made once."""

    def __init__(self, folder):
        self.folder = folder
        self.task, self.core = cache(self._task), cache(self._core)
        self._audio = [folder / f"{number}.raw" for number in range(len(RECORDINGS))]
        for samples, path in zip(RECORDINGS, self._audio, strict=True):
            samples.tofile(path)

    def _task(self, name):
        recognizer = fixvox.Recognizer(
            **{"plan": "tiny", "threshold": 0.25, **self._settings(name)}
        )
        write_firmware(device_image(recognizer), self.folder / name)
        return recognizer, self.folder / name

    def _settings(self, name):
        if name in OTHER_PLANS:
            return {"plan": load_plan("tiny").replace(**OTHER_PLANS[name])} | COMMON_TASKS["order"]
        if name == "micro":
            return {"plan": "micro", "wake": ["smart mirror"]} | COMMON_TASKS["commands"]
        if name == "ngram":
            words = ["<s>", *(MODELS / "samples/sentence.txt").read_text().split(), "</s>"]
            ngrams = {(word,): (-1.1, -0.3) for word in words}
            ngrams |= dict.fromkeys(pairwise(words), (-0.3, None))
            (self.folder / "words.lm").write_text(arpa_text(ngrams))
            return {"lm": self.folder / "words.lm"}
        if name == "skips":
            made = write_model(self.folder / "model", states=5, skips=True, tying="cont", lda=20)
            words = [line.split()[0] for line in made.dictionary.read_text().splitlines()]
            return {"model": made.folder, "dictionary": made.dictionary, "phrases": words[:2]}
        if name == "assistant":
            grammar = fixvox.Grammar.parse(ASSISTANT)
            lists = {"size": {"medium": 0.35, "large": [1]}, "milk": {"soy milk": "soy"}}
            return {"grammar": grammar, "lists": lists, "wake": ["smart mirror"], "threshold": 0}
        if name == "several":
            return {"tasks": {task: COMMON_TASKS[task] for task in ("wake", "order", "commands")}}
        if name == "mixed":
            return {"tasks": {task: self._settings(task) for task in ("wake", "ngram", "order")}}
        return COMMON_TASKS[name]

    def _core(self, cpu, *flags):
        copy = self.folder / f"{cpu}{''.join(flags)}"
        shutil.copytree(self.task("order")[1], copy)
        return compiled(cpu, copy / "fixvox.c", *flags)

    def replay(self, task, cpu, *flags, options=()):
        export, output = self.task(task)[1], self.folder / "replayed"
        tool("replay", cpu, export, self.core(cpu, *flags), *self._audio, "-o", output, *options)
        results, figures = pickle.loads(output.read_bytes())
        return SimpleNamespace(results=results, figures=figures)


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("firmware"))


def assert_as_in_python(recognizer, found):
    expected = [in_turns(recognizer, samples, len(samples) + 1) for samples in RECORDINGS]
    assert found.results == expected
    assert any(result.utterances or result.score for results in expected for result in results)
    device = device_image(recognizer)
    wider = device.wide_pointer_bytes * (found.figures["pointer"] == 8)
    assert found.figures["arena"] == device.arena + wider
    assert found.figures["short"] == lib.FV_ERROR_ARENA
    assert found.figures["guards"] == 1


@pytest.mark.parametrize("task", COMMON_TASKS)
@pytest.mark.parametrize("cpu", LITTLE_ENDIAN)
def test_same_bits_and_arena_on_every_cpu(workshop, cpu, task):
    assert_as_in_python(workshop.task(task)[0], workshop.replay(task, cpu))


@pytest.mark.parametrize(
    ("cpu", "task"),
    [
        *product(["gcc", "aarch64", "riscv32"], [*OTHER_PLANS, "skips", "ngram"]),
        *product(["m0plus", "m4"], [*OTHER_PLANS, "skips"]),  # n-grams need megabytes of RAM
        # The M55's board has 512 KiB of flash.
        *(("m55-clang", task) for task in [*OTHER_PLANS, "skips"] if task != "large network"),
    ],
)
def test_same_bits_from_the_optional_parts(workshop, cpu, task):
    assert_as_in_python(workshop.task(task)[0], workshop.replay(task, cpu, "-DFV_KEEP_ALL"))


@pytest.mark.parametrize(
    ("cpu", "task"), [*product(["gcc", "m0plus", "m4"], ["several"]), ("riscv32", "mixed")]
)
@pytest.mark.parametrize("frames", [1, 230])
def test_same_bits_when_tasks_take_turns(workshop, cpu, task, frames):
    recognizer = workshop.task(task)[0]
    found = workshop.replay(task, cpu, "-DFV_KEEP_ALL", options=["--turn-frames", frames])
    expected = [in_turns(recognizer, samples, 160 * frames) for samples in RECORDINGS]
    assert found.results == expected
    assert any(result.words for result in expected[0]) == (frames > 1)
    assert found.figures["guards"] == 1


@pytest.mark.parametrize("cpu", ["gcc", "m0plus", "m4", "riscv32"])
def test_same_bits_from_the_micro_plan(workshop, cpu):
    assert_as_in_python(workshop.task("micro")[0], workshop.replay("micro", cpu, "-DFV_KEEP_ALL"))


@pytest.mark.parametrize("cpu", ["gcc", "m0plus", "m4", "riscv32"])
def test_same_bits_from_wake_phrase_to_entities(workshop, cpu):
    found = workshop.replay("assistant", cpu, "-DFV_KEEP_ALL")
    assert_as_in_python(workshop.task("assistant")[0], found)
    order = found.results[0][0]
    assert (order.wake.text, order.intent) == ("smart mirror", "order")
    assert [entity.value for entity in order.entities] == [0.35, None, "soy"]


def test_changing_task_stays_within_the_printed_stack(workshop):
    found = workshop.replay("several", "m4", options=["--turn-frames", 230])
    assert 0 < found.figures["stack"] <= parts.stack_bytes(["DECODER"])


@pytest.mark.parametrize("task", [*list(OTHER_PLANS)[1:], "skips", "ngram", "mixed", "assistant"])
def test_an_image_is_refused_by_a_core_that_lacks_a_part(workshop, task):
    assert workshop.replay(task, "gcc").figures["status"] == lib.FV_ERROR_UNSUPPORTED


@pytest.mark.parametrize("task", ["order", "assistant", "micro", *list(OTHER_PLANS)[1:], "skips"])
def test_an_image_runs_on_its_own_core_within_the_printed_sizes(workshop, task, tmp_path):
    recognizer = workshop.task(task)[0]
    assert_estimates_hold(
        recognizer, measure(recognizer, MODELS / "samples/command.wav", 1, tmp_path)
    )


def test_every_part_is_tested_and_every_switch_is_a_part(workshop):
    tasks = [*COMMON_TASKS, *OTHER_PLANS, "ngram", "skips", "assistant"]
    used = {part for task in tasks for part in device_image(workshop.task(task)[0]).parts}
    used.add("OWN_FRONT_END")  # in test_own_frontend.py
    source = "".join(path.read_text() for path in CSRC.rglob("*.[ch]"))
    assert used == set(parts.PARTS) == set(re.findall(r"FV_OMIT_(\w+)", source)) - {"PORTABLE"}


def test_threshold_and_narrowband_calls(workshop):
    recognizer = fixvox.Recognizer(model=Compiled(workshop.task("commands")[0].image), threshold=1)
    strict = workshop.replay("commands", "m4", options=["--threshold", 1])
    assert_as_in_python(recognizer, strict)
    assert any(result.rejected for result in strict.results[0])
    wide, narrow = (
        workshop.replay("no network", "m4", "-DFV_KEEP_ALL", options=options)
        for options in ([], ["--narrowband"])
    )
    assert narrow.results[0] != wide.results[0]


def test_a_big_endian_cpu_refuses(workshop):
    """At run time, where the compiler does not tell its byte order."""
    found = workshop.replay("commands", "powerpc", "-O0", "-U__BYTE_ORDER__")
    assert found.figures["status"] == lib.FV_ERROR_BYTE_ORDER
    assert found.figures["arena"] == 0


@pytest.mark.parametrize("cpu", ["riscv32", "m0plus", "m4"])
def test_the_core_needs_no_library_and_has_no_variables(workshop, cpu):
    symbols = [
        line.split()[-2:] for line in run("nm", workshop.core(cpu, "-DFV_KEEP_ALL")).splitlines()
    ]
    undefined = [name for kind, name in symbols if kind == "U"]
    assert "memcpy" in undefined
    assert [name for name in undefined if not re.fullmatch(ALLOWED_SYMBOLS, name)] == []
    assert [name for kind, name in symbols if kind in "bBdDCgGsS" and name[0] not in ".$"] == []
    declared = re.findall(r"\b(fv_\w+)\(", (CSRC / "include/fixvox.h").read_text())
    assert {name for kind, name in symbols if kind == "T"} == set(declared)


def test_no_recursion_and_every_stack_frame_is_fixed(workshop):
    core = workshop.core("m4", "-DFV_KEEP_ALL", "-O0", "-fcallgraph-info=su")
    graph = core.with_suffix(".ci").read_text()
    assert "(static)" in graph
    assert "(dynamic" not in graph
    order = TopologicalSorter()
    calls = re.findall(r'sourcename: "(.+?)" targetname: "(.+?)"', graph)
    for caller, callee in calls:
        order.add(caller, callee)
    order.prepare()  # raises for a cycle
    assert len(calls) > 100


@pytest.mark.parametrize(
    "flags",
    [
        ("--target=thumbv7em-none-eabi", "-mcpu=cortex-m4"),
        ("--target=thumbv8.1m.main-none-eabihf", "-mcpu=cortex-m55"),
        ("--target=aarch64-none-elf",),
        (),
    ],
)
def test_clang_has_no_warning(workshop, flags):
    source = workshop.task("commands")[1] / "fixvox.c"
    need_tools("clang")
    for keep in ("-DFV_KEEP_ALL", "-DNDEBUG"):
        run("clang", *STRICT, *flags, keep, "-ffreestanding", "-fsyntax-only", source)


def test_the_c_api_under_sanitisers(workshop, tmp_path):
    (order, _), (wake, _) = workshop.task("order"), workshop.task("wake")
    write_firmware(device_image(order), tmp_path)
    write_firmware(device_image(wake), tmp_path, "wake")
    write_firmware(device_image(workshop.task("several")[0]), tmp_path, "several")
    sources = sorted({*tmp_path.glob("*_model.c"), tmp_path / "fixvox.c"})
    checks = ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover", "-DFV_CHECKED")
    program = tmp_path / "api"
    need_tools("gcc")
    run("gcc", *checks, f"-I{tmp_path}", HERE / "api.c", *sources, "-o", program)
    samples = RECORDINGS[0]
    done = subprocess.run([program], input=samples.tobytes(), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    woken, ordered, stages = done.stdout.decode().splitlines()
    assert "smart mirror " in woken
    assert re.search(r"medium \S+ coffee", ordered)
    assert list(map(int, stages.split())) == scored_in_python(order.image, samples)


def scored_in_python(image, samples):
    """As the stages alone do it: plain cepstra and the energy VAD, with no network or gate."""
    stages, decoder = Stages(image), IntegerDecoder(image, ())
    cepstra = Stages(plain_frontend(image)).cepstra(samples)
    frames = np.pad(cepstra, [(0, 0), (0, lib.fv_frame_values(decoder.state) - cepstra.shape[1])])
    lib.fv_detect_speech(decoder.state, pointer(frames), len(frames))
    costs = stages.score(stages.listen(frames, live=True).features)
    total = sum(frame * int(row.sum()) for frame, row in enumerate(costs, 1))
    return [len(costs), total, round(stages.steps[1] * 2**22)]


def assert_estimates_hold(recognizer, measured):
    """If the core has grown or shrunk, `python tools/cortex_m parts` gives the new figures."""
    device = device_image(recognizer)
    assert 0 <= device.flash - measured.flash < 2500
    assert 0 <= device.ram - measured.ram < 512


def test_the_front_ends_estimate_holds(workshop):
    core = workshop.folder / "front/fixvox.c"
    shutil.copytree(workshop.task("commands")[1], core.parent)
    flash, ram = map(int, tool("size", "m4", compiled("m4", core, "-DFV_OMIT_DECODER")).split())
    assert ram == 0
    assert 0 <= parts.code_bytes(["SUPPRESSION"]) - flash < 1000


@pytest.mark.parametrize(
    ("plan", "task", "files", "flash_kib", "ram_kib", "millions"),
    [
        ("micro", "commands", 20, 40, 9, 9),
        ("tiny", "commands", 20, 64, 14, 15),
        ("tiny", "orders", 4, 136, 32, 24),
        ("tiny", "wake", 6, 62, 12, 12),
    ],
)
def test_the_small_plans_fit_a_cortex_m4(
    speech, tmp_path, plan, task, files, flash_kib, ram_kib, millions
):
    settings = COMMON_TASKS.get(task, {"grammar": speech / "orders/orders.gram"})
    recognizer = fixvox.Recognizer(plan=plan, **settings)
    measured = measure(recognizer, speech / task / "list.tsv", files, tmp_path)
    assert measured.flash <= flash_kib * 1024
    assert measured.ram <= ram_kib * 1024
    assert 3e6 < measured.per_second <= millions * 1e6
    assert_estimates_hold(recognizer, measured)
    device = device_image(recognizer)  # so that --flash and --ram accept the same limits
    assert device.flash <= flash_kib * 1024
    assert device.ram <= ram_kib * 1024


@pytest.mark.parametrize("plan", ["micro", "tiny"])
@pytest.mark.parametrize(("rms", "hum"), [(0, 0), (30, 0), (10, 300)])
def test_silence_takes_under_three_million_instructions_a_second(tmp_path, plan, rms, hum):
    """The first half second of each room is spent on learning it."""
    recognizer = fixvox.Recognizer(plan=plan, **COMMON_TASKS["commands"])
    phases = 2 * np.pi * 60 * np.arange(10 * 16000) / 16000
    mains = sum(hum / n * np.sin(n * phases) for n in (1, 2, 3, 5)).astype(np.int16)
    soundfile.write(tmp_path / "room.wav", room_tone(len(mains), rms) + mains, 16000)
    assert measure(recognizer, tmp_path / "room.wav", 1, tmp_path).per_second < 3e6
