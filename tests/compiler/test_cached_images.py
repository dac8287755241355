"""The cache of compiled images, from end to end."""

import resource
import signal
import subprocess
import sys

import pytest

import fixvox
from tests.support.c_build import ROOT, run
from tests.support.synthetic_model import write_model

SENTENCE = ROOT / "models/samples/sentence.wav"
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


@pytest.mark.parametrize(
    "program",
    [
        f"from fixvox.cli import main; main(['decode', '{SENTENCE}'], standalone_mode=False)",
        f"import fixvox; fixvox.Recognizer(phrases=['40 stops', 'go']).decode('{SENTENCE}')",
        f"import fixvox; fixvox.Recognizer(grammar='{ROOT}/models/grammars/commands.gram')",
        "import fixvox; fixvox.Recognizer(grammar=fixvox.Grammar('public <a> = <fixvox.digit>;'))",
    ],
    ids=["command", "phrases", "grammar", "shipped rules"],
)
def test_a_cached_image_is_used_without_loading_the_compiler(program):
    run(sys.executable, "-c", program)
    loaded = set(run(sys.executable, "-c", f"{program}; import sys; print(*sys.modules)").split())

    def within(package):
        return {name.split(".")[2] for name in loaded if name.startswith(f"fixvox.{package}.")}

    assert within("compiler") == {"stored", "image", "version", "description", "editing"}
    assert within("text") == {"guesses"}
    assert not loaded & {"fixvox.align", "fixvox.formats.sphinx", "fixvox.formats.network"}
    assert not loaded & {"av", "filelock", "hashlib", "lark", "scipy", "tqdm", "unicode_rbnf"}
