"""A Recognizer among threads, processes, interruptions and damaged files."""

import dataclasses
import json
import multiprocessing
import pickle
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fixvox
from fixvox.compiler.image import pack
from fixvox.core.native import Image
from fixvox.core.reader import ResultReader
from fixvox.plan import CHOICES, load_plan
from tests.support.c_build import ROOT
from tests.support.seed_images import seed_images
from tests.support.synthetic_model import write_model

SENTENCE = ROOT / "models/samples/sentence.wav"
SAMPLES = soundfile.read(SENTENCE, dtype="int16")[0]
TEXT = SENTENCE.with_suffix(".txt").read_text().strip()
TASKS = {"dictation": {}, "phrases": {"phrases": [TEXT, "stop"]}}


@pytest.fixture(scope="module", params=TASKS)
def recognizer(request):
    return fixvox.Recognizer(**TASKS[request.param])


def every_use(recognizer):
    stream = recognizer.stream()
    live = [*stream.feed(SAMPLES), stream.partial, stream.finish()]
    return recognizer.decode(SENTENCE), live, recognizer.align(SENTENCE, TEXT)


# Threads and processes


def test_many_threads_from_the_first_call_on(recognizer):
    fresh = pickle.loads(pickle.dumps(recognizer))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(every_use, [fresh] * 16)) == [every_use(recognizer)] * 16


def test_a_saved_image_is_pickled_whole(recognizer, tmp_path):
    recognizer.save(path := tmp_path / "task.fvx")
    pickled = pickle.dumps(fixvox.Recognizer(model=path, threshold=0.01))
    path.unlink()
    assert pickle.loads(pickled).threshold == 0.01
    assert pickle.loads(pickled).decode(SENTENCE) == recognizer.decode(SENTENCE)


def test_a_spawned_worker(recognizer):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(recognizer.decode, [SENTENCE]) == recognizer.decode(SENTENCE)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_shares_no_decoder_with_its_parent(recognizer):
    expected, stream = every_use(recognizer), recognizer.stream()
    early = stream.feed(SAMPLES[:9000])

    def carry_on():
        live = [*early, *stream.feed(SAMPLES[9000:]), stream.partial, stream.finish()]
        assert (live, every_use(recognizer)) == (expected[1], expected)

    child = multiprocessing.get_context("fork").Process(target=carry_on)
    child.start()
    child.join(120)
    assert child.exitcode == 0
    carry_on()


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_interruption_leaves_no_trace(recognizer, monkeypatch, error, jobs):
    def fail(reader):
        raise error

    expected = every_use(recognizer)
    with monkeypatch.context() as patch:
        patch.setattr(ResultReader, "take", fail)
        with pytest.raises(error):
            recognizer.decode(np.tile(SAMPLES, 8), 16000, jobs=jobs)
        with pytest.raises(error):
            every_use(recognizer)
    assert every_use(recognizer) == expected


# The cache, from end to end

COMPILE = """
import sys, warnings, fixvox
warnings.simplefilter("ignore")
options = dict(model=sys.argv[1], dictionary=sys.argv[1] + "/words.dict", phrases=["bee", "bees"])
sys.stdout.buffer.write(fixvox.Recognizer(**options).image.data)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FIXVOX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "model")


def compiled(model):
    """One word is guessed, so that every kind of entry is needed."""
    with pytest.warns(fixvox.FixvoxWarning, match="guessed"):
        options = {"model": model.folder, "dictionary": model.dictionary}
        return fixvox.Recognizer(**options, phrases=["bee", "bees"]).image.data[:]


def start_compiling(model, prelude="", **options):
    command = [sys.executable, "-c", prelude + COMPILE, model.folder]
    return subprocess.Popen(command, stdout=subprocess.PIPE, **options)


def image_from(process):
    image = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return image


def flipped(data, at, bit=1):
    return data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :]


def test_an_image_with_any_header_byte_changed_is_rebuilt(cache, model):
    good = compiled(model)
    (entry,) = cache.glob("*.fvx")
    for at in [*range(32), 40, len(good) // 2, len(good) - 1]:
        entry.unlink()
        entry.write_bytes(flipped(good, at, good[at] & -good[at] or 1))
        assert compiled(model) == good == entry.read_bytes(), at


def test_damaged_arrays_are_rebuilt(cache, model):
    good = compiled(model)
    entries = {path: path.read_bytes() for path in cache.glob("*.arrays")}
    assert len(entries) == 3
    damages = [
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: flipped(data, len(data) // 2),
        lambda data: flipped(data, data.index(b"'shape': (") + 9),
        lambda data: data.replace(b"'descr': '<", b"'descr': '>"),
    ]
    for damage in damages:
        for path in cache.iterdir():
            path.unlink()
        for path, data in entries.items():
            path.write_bytes(damage(data))
        assert compiled(model) == good
        assert all(path.read_bytes() != damage(data) for path, data in entries.items())


def test_concurrent_compiles_after_a_killed_one(cache, model):
    killed = start_compiling(model, "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)")
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    racing = [start_compiling(model) for _ in range(3)]
    assert [image_from(process) for process in racing] == [compiled(model)] * 3
    assert len(list(cache.glob("*.fvx"))) == 1


def test_a_disk_that_fills_in_mid_write(cache, model):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    image = image_from(start_compiling(model, preexec_fn=limit))
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}
    assert image == compiled(model)


READ_ONLY = """
import errno, os, sys
def refuse_writes(event, arguments):
    writes = arguments[2] & os.O_ACCMODE if event == "open" else event in ("os.utime", "os.remove")
    if writes and str(arguments[0]).startswith(os.environ["FIXVOX_CACHE"]):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse_writes)
"""  # permissions would not stop root, which CI is


def test_a_read_only_cache_with_a_damaged_entry(cache, model):
    good = compiled(model)
    (entry,) = cache.glob("*.fvx")
    entry.write_bytes(good[:-8])
    assert image_from(start_compiling(model, READ_ONLY)) == good
    assert entry.read_bytes() == good[:-8]


def test_a_recognizer_outlives_its_entry_in_a_bounded_cache(cache, model, monkeypatch):
    monkeypatch.setattr("fixvox.base.cache.MAX_ENTRIES", 4)
    options = {"model": model.folder, "dictionary": model.dictionary}
    first = fixvox.Recognizer(**options, phrases=["bee"])
    expected, (entry,) = first.decode(SENTENCE), cache.glob("*.fvx")
    for count in range(2, 9):
        fixvox.Recognizer(**options, phrases=["bee " * count])
    assert not entry.exists()
    assert len(list(cache.iterdir())) <= 8  # each has a lock
    assert first.decode(SENTENCE) == expected


# Damaged files, past their checksums

SCALARS = st.sampled_from([None, True, -1, 8, 10**400, 8.0, 1e999, "auto", "\ud800", "", [], {}])
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=3)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    images = seed_images(tmp_path_factory.mktemp("seeds"))
    return [Image(data) for name, data in images.items() if "alignment" not in name]


def use_saved(folder, sections):
    """Anything but a FixvoxError fails the test."""
    (path := folder / "damaged.fvx").write_bytes(
        pack({name: np.frombuffer(data, "u1") for name, data in sections.items()})
    )
    with suppress(fixvox.FixvoxError):
        recognizer = fixvox.Recognizer(model=path, threshold=0)
        stream = recognizer.stream(16000)
        results = [*stream.feed(SAMPLES[:9000]), stream.partial, stream.finish()]
        results.append(recognizer.decode(SAMPLES[:9000], 16000))
        shown = [recognizer.info(), recognizer.keywords, recognizer.description.notice, results]
        json.dumps(shown, ensure_ascii=False, default=dataclasses.asdict).encode()
        recognizer.save(path)


@settings(max_examples=300)
@given(st.data())
def test_python_survives_a_damaged_section(seeds, tmp_path_factory, data):
    sections = dict(data.draw(st.sampled_from(seeds)).sections)
    name = data.draw(st.sampled_from(["meta", "wslo", "wsta", "wtxt", "wfil", "tpar", "fpar"]))
    content = bytearray(sections.pop(name))
    for at, value in data.draw(st.lists(st.tuples(st.integers(0), st.binary(max_size=1)))):
        content[at % (len(content) + 1) : at % (len(content) + 1) + 1] = value
    sections |= {name: content, data.draw(st.sampled_from(["more", "\xff\0ab"])): b""}
    use_saved(tmp_path_factory.getbasetemp(), sections)


@settings(max_examples=20)
@given(VALUES)
@example(1e999)
@example(["\ud800"])
def test_python_survives_any_description(seeds, tmp_path_factory, value):
    fields = json.loads(bytes(seeds[0].sections["meta"]))
    for change in [*({key: value} for key in fields), {"plan": {"beam": value}}]:
        meta = json.dumps(fields | change).encode()
        use_saved(tmp_path_factory.getbasetemp(), seeds[0].sections | {"meta": meta})


TOML_VALUES = ["8", "8.0", "nan", "-1", "true", "'auto'", "[8]", "{a=1}", "1979-05-27", '"a\\nb"']
TOML_VALUES += ["0x" + "f" * 4000, "9" * 5000, "[" * 3000, "'" + "x" * 3000 + "'", ""]
TOML_KEYS = [*CHOICES, "format", "self", "beam.a", '"a\\nb"', "[beam]\nx", "k" * 3000]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(TOML_KEYS), st.sampled_from(TOML_VALUES)), max_size=2))
@example([("self", "8")])
@example([("format", TOML_VALUES[10])])
@example([("a." * 100_000 + "a", "8")])
def test_any_plan_file_gives_a_plan_or_one_short_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "plan.toml"
    path.write_text("".join(f"{key} = {value}\n" for key, value in lines))
    try:
        load_plan(path).to_toml()
    except fixvox.FixvoxError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error) and len(str(error)) < len(str(path)) + 500
