"""The Arduino, ESP-IDF and Zephyr exports: their manifests by each ecosystem's own tools, and their
examples on the stand-ins beside this file."""

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

import fixvox
from fixvox.audio import read_blocks
from fixvox.base.bundled import MODELS
from fixvox.export.targets.layouts import LAYOUTS
from tests.support.c_build import ROOT, need_tools, run
from tests.support.exports import export, valued_orders

STAND_INS = Path(__file__).parent / "stand_ins"
SDKS = {"IDF_PATH": str(STAND_INS / "esp-idf"), "ZEPHYR_BASE": str(STAND_INS / "zephyr")}
PROGRAMS = {"c": "fixvox_example", "zephyr": "app"}
DEVICES = ["arduino", "esp-idf", "zephyr"]
TASK = ("--phrases", "yes,no,stop")
ORDERED = """Listening.
i'd like a medium coffee with soy milk
    intent: order
    size: -0.05
    drink: C
    kind: [1, true]
    white: milk
"""
FOLDER = Path("libraries/speech")

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def export_orders(target, **settings):
    valued_orders(Path(), **settings)
    export("--model", "orders.fvx", "--target", target, folder=FOLDER)


def files(folder=FOLDER):
    found = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def spoken(clips):
    pause = np.random.default_rng(0).integers(-9, 9, 40000, np.int16)
    sounds = (read_blocks(MODELS / f"samples/{clip}.wav", 16000) for clip in clips.split())
    return np.concatenate([part for sound in sounds for part in (sound.samples(), pause)])


def heard(program, clips="order"):
    done = subprocess.run([program], input=spoken(clips).tobytes(), capture_output=True, timeout=60)
    assert done.returncode == 0
    return done.stdout.decode()


def built_sketch(board, name="fixvox", hardware=STAND_INS):
    need_tools("arduino-builder", "g++")
    Path("build").mkdir(exist_ok=True)
    own = "/usr/share/arduino-builder"
    folders = ("-hardware", own, "-hardware", hardware, "-tools", own, "-libraries", FOLDER.parent)
    sketch = FOLDER / f"examples/{name}_microphone/{name}_microphone.ino"
    run("arduino-builder", *folders, "-fqbn", board, "-build-path", Path.cwd() / "build", sketch)
    return "build/sketch.elf"


def built_with_cmake(example):
    need_tools("cmake", "make")
    flags = "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror -DFV_PORTABLE_ONLY"
    run("cmake", "-S", FOLDER / example, "-B", "build", flags, env=os.environ | SDKS)
    run("cmake", "--build", "build")
    return "build/app"


@pytest.mark.parametrize("board", ["pdm", "esp32v2", "esp32v3"])
def test_the_arduino_builder_makes_a_sketch_that_listens(board):
    export_orders("arduino")
    assert heard(built_sketch(f"arduino:host:{board}")) == ORDERED


def test_a_sketch_of_the_front_end_shares_its_library_with_a_decoder():
    export(*TASK, "--target", "arduino", folder=FOLDER)
    export("--frontend-only", "--target", "arduino", "--name", "front", folder=FOLDER)
    rows = heard(built_sketch("arduino:host:pdm", "front"), "command").splitlines()[1:]
    expected = fixvox.mfcc(spoken("command"), 16000).values[::20]
    assert len(rows) > 10
    assert np.array_equal(np.loadtxt(rows), expected[: len(rows)])


def test_an_arduino_uno_is_told_why_not():
    need_tools("avr-gcc")
    export(*TASK, "--target", "arduino", folder=FOLDER)
    with pytest.raises(AssertionError, match="fixvox needs a 32-bit CPU"):
        built_sketch("arduino:avr:uno", hardware="/usr/share/arduino/hardware")


def test_platformio_validates_and_packs_the_library(monkeypatch, tmp_path):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "platformio"))
    from platformio.package.manifest.parser import ManifestParserFactory
    from platformio.package.manifest.schema import ManifestSchema
    from platformio.package.pack import PackagePacker

    export(*TASK, "--target", "arduino", folder=FOLDER)
    for manifest in ("library.json", "library.properties"):
        parsed = ManifestParserFactory.new_from_file(str(FOLDER / manifest)).as_dict()
        assert ManifestSchema().load_manifest(parsed)["name"] == "fixvox"
    with tarfile.open(PackagePacker(str(FOLDER.absolute())).pack(str(tmp_path))) as packed:
        assert set(packed.getnames()) == set(files())


@pytest.mark.parametrize("target", ["c", "zephyr"])
def test_cmake_finds_the_sources_in_an_awkward_folder(target):
    folder = Path("it's [v2] é")
    export("--frontend-only", "--target", target, folder=folder)
    project = folder / ("samples/fixvox_microphone" if target == "zephyr" else "")
    assert Path(built_with_cmake(project.absolute())).with_name(PROGRAMS[target]).is_file()


def test_platformios_conversion_of_the_sketch_compiles(monkeypatch, tmp_path):
    """It declares every function that it sees, whatever #if stands around it."""
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "platformio"))
    from platformio.builder.tools.pioino import InoToCPPConverter

    need_tools("g++")
    export(*TASK, "--target", "arduino", folder=FOLDER)
    converter = InoToCPPConverter(None)
    (sketch,) = FOLDER.glob("examples/*/*.ino")
    Path("merged.cpp").write_text(converter.merge([SimpleNamespace(get_path=sketch.as_posix)]))
    bare = run("g++", "-x", "c++", "-fpreprocessed", "-dD", "-E", "merged.cpp")
    Path("sketch.cpp").write_text(converter.append_prototypes(bare))
    host = STAND_INS / "arduino/host"
    folders = [STAND_INS, FOLDER / "src", host / "cores/host", *host.glob("libraries/*")]
    esp32 = [["-DARDUINO_ARCH_ESP32", f"-DESP_ARDUINO_VERSION_MAJOR={n}"] for n in (2, 3)]
    for board in [[], *esp32]:
        run("g++", "-fsyntax-only", *board, *(f"-I{path}" for path in folders), "sketch.cpp")


def test_the_esp_idf_example_listens_and_its_build_finds_a_later_image():
    import kconfiglib

    export_orders("esp-idf")
    example = "examples/fixvox_microphone"
    Path("build").mkdir()
    menu = kconfiglib.Kconfig(str(FOLDER / example / "main/Kconfig.projbuild"))
    menu.write_autoconf("build/sdkconfig.h")
    assert heard(built_with_cmake(example)) == ORDERED
    export("--frontend-only", "--target", "esp-idf", "--name", "later", folder=FOLDER)
    run("cmake", "--build", "build", env=os.environ | SDKS)
    assert b"later_model" in Path("build/app").read_bytes()


def test_espressifs_component_manager_validates_and_packs_the_component():
    from idf_component_manager.core import ComponentManager

    export(*TASK, "--target", "esp-idf", folder=FOLDER)
    exported = set(files())
    archive, _, manifest = ComponentManager(str(FOLDER.absolute())).pack_component("fixvox")
    assert str(manifest.version) == "1.0.0"
    with tarfile.open(archive) as packed:
        assert exported <= {name.removeprefix("./") for name in packed.getnames()}


def test_the_components_self_test_passes_on_xtensa():
    need_tools("xtensa-lx106-elf-gcc", "qemu-xtensa")
    export(*TASK, "--target", "esp-idf", folder=FOLDER)
    Path("main.c").write_text(
        '#include "fixvox_model.h"\nstatic FV_ALIGNED char arena[FV_MODEL_ARENA_BYTES];\n'
        "int main(void) { return !fv_model_selftest(arena, sizeof arena); }\n"
    )
    system = [ROOT / "tools/cortex_m" / name for name in ("linux.c", "xtensa_rom.c")]
    flags = ("-Os", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib", "-static")
    sources = ["main.c", *FOLDER.glob("src/*.c"), *system]
    run("xtensa-lx106-elf-gcc", *flags, f"-I{FOLDER}/include", *sources, "-lgcc")
    run("qemu-xtensa", "-cpu", "lx106", "a.out")


def test_the_zephyr_sample_wakes_and_listens():
    import kconfiglib

    export_orders("zephyr", wake=["smart mirror"])
    module = yaml.safe_load(files()["zephyr/module.yml"])
    assert (FOLDER / module["build"]["cmake"] / "CMakeLists.txt").is_file()
    assert "FIXVOX" in kconfiglib.Kconfig(str(FOLDER / module["build"]["kconfig"])).syms
    (sample,) = (FOLDER / module["samples"][0]).glob("*/sample.yaml")
    assert yaml.safe_load(sample.read_text())["tests"]
    program = built_with_cmake(sample.parent.relative_to(FOLDER))
    assert heard(program, "order wake order") == ORDERED.replace("\n", "\nAwake.\n", 1)


@pytest.mark.parametrize("target", DEVICES)
def test_a_library_has_no_main_and_the_tiny_plan(target):
    assert "--plan tiny" in export(*TASK, "--target", target, folder=FOLDER).stderr
    sources = {name: text for name, text in files().items() if name.startswith("src/")}
    assert [name for name, text in sources.items() if re.search(rb"\bmain\(", text)] == []
    export(*TASK, "--plan", "tiny", folder="plain")
    assert sources["src/fixvox_model.c"] == Path("plain/fixvox_model.c").read_bytes()


def test_a_given_plan_stands():
    outcome = export(*TASK, "--target", "zephyr", "--plan", "tiny,gaussians=8", folder=FOLDER)
    assert not outcome.stderr
    assert b"gaussians = 8" in files()["fixvox_plan.toml"]


@pytest.mark.parametrize("target", DEVICES)
def test_exporting_again_keeps_edits_and_changes_nothing_else(target):
    export(*TASK, "--target", target, folder=FOLDER)
    first = files()
    (example,) = [name for name in first if name.endswith(("main.c", ".ino"))]
    for name, data in first.items():  # as git on Windows leaves them
        (FOLDER / name).write_bytes(data.replace(b"\n", b"\r\n") + b"//" * (name == example))
    before = files()
    said = export(*TASK, "--target", target, "--plan", "tiny", folder=FOLDER).stderr
    assert example in said and said.count("\n") == 1
    assert files() == before
    for name in filter(lambda name: name.endswith(".json"), first):
        assert json.loads(before[name])["name"] == "fixvox"


@pytest.mark.parametrize("first", ["c", *DEVICES])
def test_a_folder_holds_one_target(first):
    export(*TASK, "--target", first, "--plan", "tiny", folder=FOLDER)
    before = files()
    for other in set(LAYOUTS) - {first}:
        assert first in export(*TASK, "--target", other, folder=FOLDER, status=1).stderr
    assert files() == before
