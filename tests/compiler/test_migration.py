"""Images of format version 1 open in Python, and can be rewritten for the C core."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import fixvox
from fixvox.cli import main
from fixvox.compiler.image import pack
from fixvox.core.decoder import IntegerDecoder
from fixvox.core.native import Image, ffi, lib, read_sections
from fixvox.errors import ImageError
from fixvox.export.device_image import device_image
from tests.support.signals import babble

OLD = sorted((Path(__file__).parents[1] / "stored/1").glob("*.fvx"))
EACH = pytest.mark.parametrize("old", OLD, ids=lambda path: path.stem)
FRONT_END = ("fpar", "fwin", "ftwi", "flog", "fmel", "fwgt", "fdct", "frow", "fban", "fbab")
SOUND = babble()

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def run(*arguments):
    outcome = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.stderr


def sections_of(path):
    return read_sections(memoryview(path.read_bytes()))


def version_1(sections, path=Path("old.fvx")):
    """The container has not changed, so this is what that version's exporter packed."""
    data = pack({name: np.frombuffer(part, "u1") for name, part in sections.items()})
    ffi.from_buffer("fv_image_header *", data).version = 1
    path.write_bytes(data)
    return path


def decoded(model):
    return fixvox.Recognizer(model=model, threshold=0).decode(SOUND, 16000)


@EACH
def test_compile_writes_the_new_version_even_in_place(old):
    run("compile", "--model", old, "-o", "new.fvx")
    run("compile", "--model", shutil.copy(old, "same.fvx"), "-o", "same.fvx")
    assert Image(Path("new.fvx").read_bytes()).data[:] == Path("same.fvx").read_bytes()
    assert decoded(old).words
    assert decoded("new.fvx") == decoded(old)


@EACH
def test_export_takes_an_old_image(old):
    run("compile", "--model", old, "-o", "new.fvx")
    run("export", "--model", old, "-o", "a")
    run("export", "--model", "new.fvx", "-o", "b")
    assert Path("a/fixvox_model.c").read_text() == Path("b/fixvox_model.c").read_text()


@EACH
def test_an_image_taken_from_firmware(old):
    exported = version_1({k: v for k, v in sections_of(old).items() if k not in ("meta", "csen")})
    run("compile", "--model", exported, "-o", "new.fvx")
    image = Image(Path("new.fvx").read_bytes())
    assert image.data[:] == device_image(fixvox.Recognizer(model=old)).image.data[:]
    decoder, recognizer = IntegerDecoder(image, ()), fixvox.Recognizer(model=old, threshold=0)
    decoder.reset(0, narrowband=decoder.sample_rate < 16000)
    assert decoder.whole(SOUND) == recognizer.decode(SOUND, decoder.sample_rate)


@EACH
def test_a_front_end_alone(old):
    front = version_1({k: v for k, v in sections_of(old).items() if k in FRONT_END})
    run("compile", "--model", front, "-o", "new.fvx")
    assert list(Image(Path("new.fvx").read_bytes()).sections) == list(sections_of(front))
    whole, *others = (fixvox.mfcc(SOUND, 16000, model=m).values for m in (old, front, "new.fvx"))
    assert whole.any()
    assert all(np.array_equal(whole, other) for other in others)


@EACH
def test_the_core_refuses_the_old_version(old):
    data = old.read_bytes()
    memory = np.zeros(len(data) + lib.FV_ALIGN, np.uint8)
    image = memory[-memory.ctypes.data % lib.FV_ALIGN :][: len(data)]
    image[:] = np.frombuffer(data, np.uint8)
    address, out = ffi.from_buffer(image), ffi.new("fv_decoder **")
    assert lib.fv_decoder_size(address, len(data)) == 0
    assert lib.fv_decoder_init(out, address, 0, address, len(data)) == lib.FV_ERROR_VERSION


@pytest.mark.parametrize("name", ["tpar", "fpar", "meta"])
def test_a_short_section_is_refused(name):
    sections = sections_of(OLD[0])
    with pytest.raises(ImageError, match=r"old\.fvx.*inconsistent"):
        fixvox.Recognizer(model=version_1(sections | {name: sections[name][:-2]}))


@given(st.sampled_from(OLD), st.integers(0), st.integers(1, 255), st.booleans())
def test_damage_is_noticed(tmp_path_factory, old, at, bits, cut):
    data = bytearray(old.read_bytes())
    at %= len(data)
    data[at] ^= bits
    (path := tmp_path_factory.getbasetemp() / "hurt.fvx").write_bytes(data[:at] if cut else data)
    with pytest.raises(ImageError, match=r"hurt\.fvx"):
        fixvox.Recognizer(model=path)


@settings(max_examples=300)
@given(st.sampled_from(OLD), st.data())
def test_damage_behind_a_right_checksum_is_refused_or_harmless(tmp_path_factory, old, data):
    sections = sections_of(old)
    name = data.draw(st.sampled_from(["meta", "tpar", "fpar"]) | st.sampled_from(list(sections)))
    content = bytearray(sections.pop(name))
    for at, value in data.draw(st.lists(st.tuples(st.integers(0), st.binary(max_size=1)))):
        content[at % (len(content) + 1) : at % (len(content) + 1) + 1] = value
    sections[data.draw(st.sampled_from([name, name, name, "task", "tend", "\0\0\0\0"]))] = content
    path = version_1(sections, tmp_path_factory.getbasetemp() / "hurt.fvx")
    with suppress(fixvox.FixvoxError):  # anything else fails the test
        fixvox.Recognizer(model=path).decode(SOUND[:4000], 16000)
    with suppress(fixvox.FixvoxError):
        fixvox.mfcc(SOUND[:4000], 16000, model=path)
