"""The web export: Python's bits under Node, and the page in Chromium."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import fixvox
from fixvox.audio import read_blocks
from fixvox.base.bundled import MODELS
from tests.support.c_build import need_tools, run
from tests.support.exports import export, valued_orders

CLIPS = {path.stem: read_blocks(path, 16000).samples() for path in MODELS.glob("samples/*.wav")}
RANDOM = np.random.default_rng(0)
PAUSE = RANDOM.integers(-9, 9, 30000, np.int16)
TALK = np.concatenate([part for clip in sorted(CLIPS) for part in (CLIPS[clip], PAUSE)])
RECORDINGS = [TALK, TALK // 100, RANDOM.integers(-32768, 32768, 5001, np.int16), PAUSE[:0]]
ORDER = Path(__file__).parents[1] / "firmware/order.gram"
ORDERED = (MODELS / "samples/order.txt").read_text().strip()
TASKS = ("--task", "order", "grammar", ORDER, "--task", "wake", "keywords", "smart mirror")


def web(folder, *arguments, **options):
    need_tools("clang", "wasm-ld")
    export("--target", "web", *arguments, folder=folder, **options)
    return folder


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return web(tmp_path_factory.mktemp("site"), *TASKS, "--threshold", 0.25)


def node(folder, script, *recordings):
    """The script sees `recognizer` and `recordings`, and what it returns comes back."""
    need_tools("node")
    for number, samples in enumerate(recordings):
        samples.tofile(folder / f"{number}.raw")
    (folder / "try.js").write_text(
        'import { readFileSync } from "node:fs"; import { Recognizer } from "./fixvox.js";\n'
        "const recognizer = await Recognizer.load();\n"
        f"const recordings = {list(range(len(recordings)))}.map(\n"
        "  (n) => new Int16Array(new Uint8Array(readFileSync(`${n}.raw`)).buffer));\n"
        f"console.log(JSON.stringify(await (async () => {{ {script} }})()));"
    )
    return json.loads(run("node", "try.js", cwd=folder))


def plain(result):
    def timed(span, *more):
        return span and {n: getattr(span, n) for n in ("text", "start", "end", "confidence", *more)}

    copied = ("text", "confidence", "score", "rejected", "intent", "slots")
    return {name: getattr(result, name) for name in copied} | {
        "words": list(map(timed, result.words)),
        "entities": [timed(entity, "name", "value") for entity in result.entities],
        "wake": timed(result.wake),
        "best": result.best and plain(result.best),
    }


def streamed(recognizer, samples):
    stream = recognizer.stream()
    return [plain(r) for r in [*stream.feed(samples), *stream.finish().utterances]]


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (("--grammar", ORDER), {"grammar": ORDER, "plan": "tiny"}),
        (("--keywords", "smart mirror"), {"keywords": ["smart mirror"], "plan": "tiny"}),
        ((), {}),
    ],
    ids=["grammar", "keywords", "dictation"],
)
def test_node_gives_pythons_bits(tmp_path, options, settings):
    script = "return recordings.map((samples) => recognizer.decode(samples));"
    recognizer = fixvox.Recognizer(**settings)
    expected = [streamed(recognizer, samples) for samples in RECORDINGS]
    assert any(result["words"] for result in expected[0])
    assert node(web(tmp_path, *options), script, *RECORDINGS) == expected


def test_node_gives_pythons_values_after_a_wake_phrase(tmp_path):
    recognizer = valued_orders(tmp_path, wake=["smart mirror"])
    talk = np.concatenate([CLIPS["order"], PAUSE, CLIPS["wake"], PAUSE[:8000], CLIPS["order"]])
    script = """
      const stream = recognizer.stream(), asleep = !stream.awake;
      stream.wake();
      return [recognizer.decode(recordings[0]), asleep && stream.awake];"""
    found, woken = node(web(tmp_path / "web", "--model", tmp_path / "orders.fvx"), script, talk)
    assert woken and found == streamed(recognizer, talk)
    (result,) = found
    assert (result["wake"]["text"], result["intent"]) == ("smart mirror", "order")
    assert [entity["value"] for entity in result["entities"]] == [-0.05, "C", [1, True], "milk"]


def test_an_entity_that_outgrows_a_result_stays_whole(tmp_path):
    rule = "public <say> = (we will see you in the morning)+ {what};"
    (grammar := tmp_path / "long.gram").write_text(f"#JSGF V1.0; grammar long; {rule}")
    loud = np.flatnonzero(abs(CLIPS["sentence"]) > 300)
    talk = np.concatenate([PAUSE, np.tile(CLIPS["sentence"][loud[0] : loud[-1]], 12), PAUSE])
    script = "return recognizer.decode(recordings[0]);"
    found = node(web(tmp_path / "web", "--grammar", grammar), script, talk)
    assert found == streamed(fixvox.Recognizer(grammar=grammar, plan="tiny"), talk)
    assert [len(entity["text"].split()) for entity in found[0]["entities"]] == [84]


def test_streams_are_independent_and_take_any_chunks_of_either_type(site):
    script = """
      const [talk] = recordings, floats = Float32Array.from(talk, (x) => x / 32768);
      const whole = [recognizer.decode(talk), recognizer.decode(talk, { task: "wake" })];
      const streams = [recognizer.stream(), recognizer.stream({ task: "wake" })];
      const cut = [[], []], guesses = new Set();
      for (let at = 0; at < talk.length; at += 777) {
        cut[0].push(...streams[0].feed(floats.subarray(at, at + 777)));
        cut[1].push(...streams[1].feed(talk.subarray(at, at + 777)));
        guesses.add(streams[0].partial.text);
      }
      streams.forEach((stream, n) => cut[n].push(...stream.finish()));
      const strict = recognizer.decode(talk, { threshold: 1 });
      return [whole, cut, guesses.size, strict, recognizer.decode(talk), recognizer.tasks];"""
    whole, cut, guesses, strict, again, tasks = node(site, script, TALK)
    assert whole == cut and again == whole[0]
    assert ORDERED in [result["text"] for result in whole[0]]
    assert [result["text"] for result in whole[1]] == ["smart mirror"]
    assert guesses > 3 and tasks == ["order", "wake"]
    assert strict and all(result["rejected"] for result in strict)


@pytest.mark.parametrize("rate", [11025, 44100, 48000])
def test_other_rates_give_the_same_words_at_the_same_times(site, rate):
    script = f"""
      const stream = recognizer.stream({{ sampleRate: {rate} }}), cut = [];
      for (let at = 0; at < recordings[0].length; at += 37)
        cut.push(...stream.feed(recordings[0].subarray(at, at + 37)));
      return [recognizer.decode(recordings[0], {{ sampleRate: {rate} }}),
              [...cut, ...stream.finish()], recognizer.decode(recordings[1])];"""
    other = soxr.resample(CLIPS["order"] / 2, 16000, rate)
    back = soxr.resample(other, rate, 16000)
    (whole,), (cut,), (own,) = node(site, script, other.astype("i2"), back.astype("i2"))
    assert whole == cut
    assert whole["text"] == own["text"] == ORDERED
    starts = [[word["start"] for word in result["words"]] for result in (whole, own)]
    np.testing.assert_allclose(*starts, atol=0.021)


def test_misuse_is_named(site):
    script = """
      const done = recognizer.stream();
      done.finish();
      return [() => recognizer.decode([1, 2]), () => recognizer.stream({ task: "none" }),
              () => recognizer.stream({ threshold: 50 }), () => done.feed(new Int16Array(1)),
              () => recognizer.stream({ sampleRate: 44.1 })].map((call) => {
        try { call(); } catch (error) { return error.message; }
      });"""
    causes = ["Int16Array", "no task none", "threshold", "finished", "sampleRate"]
    assert all(cause in said for cause, said in zip(causes, node(site, script), strict=True))


def test_the_types_describe_what_comes_back(site):
    need_tools("tsc")
    results = node(site, "return recognizer.decode(recordings[0]);", TALK)
    (site / "use.ts").write_text(
        'import { Recognizer, Result } from "./fixvox.js";\n'
        f"export const results: Result[] = {json.dumps(results)};\n"
        "Recognizer.load().then((r) => r.listen({ onResult: (result) => result.words[0].end }));\n"
        "// @ts-expect-error\nRecognizer.load().then((r) => r.decode([1]));\n"
    )
    options = ("--strict", "--noEmit", "--target", "es2022", "--moduleResolution", "node")
    run("tsc", *options, "--skipDefaultLibCheck", "use.ts", cwd=site)


def test_ten_commands_are_under_150_kb_in_all(tmp_path):
    web(tmp_path, "--grammar", MODELS / "grammars/commands.gram")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 150_000


def test_an_edited_page_or_module_is_never_lost(tmp_path):
    web(tmp_path, *TASKS)
    web(tmp_path, *TASKS, "--name", "other")
    assert '"other_model.wasm"' in (tmp_path / "other_page.html").read_text("utf-8")
    (tmp_path / "index.html").write_text("mine")
    web(tmp_path, *TASKS, "--threshold", 0.5)
    assert (tmp_path / "index.html").read_text() == "mine"
    module = tmp_path / "fixvox_model.wasm"
    module.write_bytes(edited := b"\1" + module.read_bytes()[1:])
    web(tmp_path, *TASKS, status=1)
    assert module.read_bytes() == edited


@pytest.mark.parametrize("clang", [None, "#!/bin/sh\necho 'no such target' >&2; exit 1"])
def test_without_a_compiler_the_message_says_what_to_install(tmp_path, monkeypatch, clang):
    if clang:
        (tmp_path / "clang").write_text(clang)
        (tmp_path / "clang").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    said = export("--target", "web", *TASKS, folder=tmp_path / "out", status=1).stderr
    assert "apt install clang lld" in said
    assert ("no such target" in said) == bool(clang)
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its microphone says an order, over and over."""
    from playwright.sync_api import sync_playwright

    need_tools("chromium")
    sound = soxr.resample(np.concatenate([PAUSE[:8000], CLIPS["order"], PAUSE]), 16000, 48000)
    soundfile.write(microphone := tmp_path_factory.mktemp("sound") / "microphone.wav", sound, 48000)
    flags = [f"--use-fake-{what}-for-media-stream" for what in ("ui", "device")]
    flags.append(f"--use-file-for-fake-audio-capture={microphone}")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(site, browser):
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page, faults, asked = browser.new_page(viewport={"width": 360, "height": 640}), [], []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: asked.append(request.url))
        page.goto(home := f"http://127.0.0.1:{server.server_port}/")
        page.get_by_text("Ready.").wait_for()
        yield page
        page.close()
        server.shutdown()
    assert faults == []
    assert all(url.removeprefix("blob:").startswith((home, "file:")) for url in asked)


def test_the_page_hears_a_microphone(page):
    page.get_by_role("button", name="Listen").click()
    item = page.locator("li", has=page.locator(".words", has_text=ORDERED)).first
    assert item.locator("dl").inner_text().split()[:4] == ["intent", "order", "size", "medium"]
    assert "confidence 0." in item.inner_text() or "confidence 1." in item.inner_text()
    page.get_by_role("button", name="Stop").click()
    page.get_by_text("Ready.").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_page_takes_dropped_files(page, site):
    def drop(name, data):
        script = """([name, bytes]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        page.evaluate(script, [name, list(data)])

    drop("notes.txt", b"not audio")
    page.get_by_text("cannot read notes.txt").wait_for()
    drop("<img src=x>.wav", (MODELS / "samples/order.wav").read_bytes())
    page.get_by_text("Decoded <img src=x>.wav").wait_for()
    assert page.locator(".words").all_inner_texts() == [ORDERED]
    assert page.locator("img").count() == 0

    page.goto((site / "index.html").as_uri())
    page.get_by_text("http.server").wait_for()
