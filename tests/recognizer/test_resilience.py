"""A Recognizer among threads, processes, interruptions and damaged files."""

import dataclasses
import json
import multiprocessing
import pickle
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
from tests.support.c_build import ROOT
from tests.support.seed_images import seed_images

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


@pytest.mark.parametrize("kind", [fixvox.Recognizer, fixvox.reference.Recognizer])
def test_a_pickle_outlasts_its_grammar_file(tmp_path, kind):
    (path := tmp_path / "g.gram").write_text(f"#JSGF V1.0; grammar g; public <a> = {TEXT};")
    original = kind(grammar=path)
    pickled, expected = pickle.dumps(original), original.decode(SENTENCE)
    assert expected.text == TEXT
    path.write_text("#JSGF V1.0; grammar g; public <a> = stop;")
    assert pickle.loads(pickled).decode(SENTENCE) == expected
    path.unlink()
    assert pickle.loads(pickled).decode(SENTENCE) == expected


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
        patch.setattr(ResultReader, "_words", fail)
        with pytest.raises(error):
            recognizer.decode(np.tile(SAMPLES, 8), 16000, jobs=jobs)
        with pytest.raises(error):
            every_use(recognizer)
    assert every_use(recognizer) == expected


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
