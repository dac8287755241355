"""`fixvox export`, as a firmware engineer uses it."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import fixvox
from fixvox.base.bundled import MODELS
from fixvox.export import c_source
from fixvox.export.core import core_source
from tests.support.c_build import ROOT, STRICT, run
from tests.support.exports import export
from tests.support.needs import need

STOP = MODELS / "samples/command.wav"
TASK = ("--phrases", "yes,no,stop")
TINY = (*TASK, "--plan", "tiny")
QUICK = "-O0 -DFV_PORTABLE_ONLY " + " ".join(STRICT)

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def make(*goals):
    need(shutil.which("make"), "make")
    return run("make", "-s", "-C", "out", "CC=gcc", f"CFLAGS={QUICK}", *goals)


def printed(outcome):
    return [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) bytes \(", outcome.stdout)]


def contents():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def test_make_builds_an_example_and_a_self_test_that_can_fail():
    export(*TINY)
    assert "Alpha Cephei" in Path("out/fixvox_model_LICENSE.txt").read_text()
    assert "passed" in make("all", "test")
    pcm = soundfile.read(STOP, dtype="int16")[0]
    pcm.tofile("bare.raw")
    soundfile.write("fast.wav", pcm, 44100)
    assert run("out/fixvox_example", STOP) == run("out/fixvox_example", "bare.raw") == "stop\n"
    with pytest.raises(AssertionError, match="sample rate of 16000"):
        run("out/fixvox_example", "fast.wav")
    test = Path("out/fixvox_selftest.c")
    test.write_text(re.sub(r"(answers\[\] = \{\s*)", r"\g<1>1 + ", test.read_text()))
    Path("out/fixvox_selftest").unlink()
    with pytest.raises(AssertionError, match="FAILED"):
        make("test")


def test_named_images_share_a_core_that_cmake_builds_for_c_plus_plus():
    need(shutil.which("cmake") and shutil.which("g++"), "cmake and g++")
    Path("qhmm.toml").write_text('compression = "qhmm"\ngaussians = 8')
    first = export("--keywords", "smart mirror", "--plan", "qhmm.toml", "--name", "wake")
    both = export(*TINY, "--name", "commands")
    own_flash, own_ram, flash, ram = printed(both)
    assert own_flash < flash < own_flash + printed(first)[0]
    assert ram == max(own_ram, printed(first)[1])
    Path("app.cpp").write_text(
        '#include "wake_model.h"\n#include "commands_model.h"\n'
        "static FV_ALIGNED unsigned char a[WAKE_MODEL_ARENA_BYTES + COMMANDS_MODEL_ARENA_BYTES];\n"
        "int main() { fv_decoder *d;\n"
        "  return fv_decoder_init(&d, a, sizeof a, wake_model, sizeof wake_model)\n"
        "      || fv_decoder_init(&d, a, sizeof a, commands_model, COMMANDS_MODEL_BYTES); }\n"
    )
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(app C CXX)\nadd_subdirectory(out)\n"
        "add_executable(app app.cpp)\ntarget_link_libraries(app PRIVATE fixvox)\n"
    )
    for source, build in ((".", "whole"), ("out", "alone")):
        flags = (f"-DCMAKE_C_FLAGS={QUICK}", "-DCMAKE_CXX_FLAGS=-pedantic -Wall -Werror")
        run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Debug", *flags)
        run("cmake", "--build", build)
    run("whole/app")
    assert run("ctest", "--test-dir", "alone").count("Passed") == 2


def test_the_front_end_alone_gives_pythons_cepstra():
    assert printed(export("--frontend-only"))[0] < 16 * 1024
    assert "passed" in make("all", "test")
    rows = run("out/fixvox_example", STOP).splitlines()
    assert np.array_equal(np.loadtxt(rows), fixvox.mfcc(STOP).values)
    assert "fv_feed" not in run("nm", "out/fixvox.o")


def test_text_stays_text():
    word = 'st"op*/??/\\é%s'
    export("--phrases", f"yes,{word}", "--words", f"{word}=S T AA P", "--plan", "tiny")
    said = fixvox.Recognizer(phrases=["yes", word], words={word: "S T AA P"}, plan="tiny")
    assert "passed" in make("all", "test")
    assert run("out/fixvox_example", STOP) == said.decode(STOP).text + "\n" != "\n"
    assert "\\303\\251" in Path("out/fixvox_selftest.c").read_text()


def test_a_large_image_is_one_string_with_the_same_bytes(monkeypatch):
    monkeypatch.setattr(c_source, "LONGEST_BYTE_LIST", 0)
    export(*TINY)
    assert "0x" not in Path("out/fixvox_model.c").read_text()
    assert "passed" in make("test")


def test_a_saved_image_exports_the_same_files_and_the_threshold_is_kept():
    export(*TINY)
    first = contents()
    fixvox.Recognizer(phrases=["yes", "no", "stop"], plan="tiny").save("task.fvx")
    export("--model", "task.fvx")
    assert contents() == first
    export("--model", "task.fvx", "--threshold", 1)
    make()
    assert run("out/fixvox_example", STOP) == ""


def test_edited_files_are_never_lost():
    Path("out").mkdir()
    Path("out/Makefile").write_text("mine")
    assert "Makefile" in export(*TINY).stderr
    for name in ("fixvox.c", "fixvox_model.h"):  # as git on Windows leaves them
        Path("out", name).write_bytes(contents()[name].replace(b"\n", b"\r\n"))
    with Path("out/fixvox_example.c").open("a") as file:
        file.write("/* mine */\n")
    assert "fixvox_example.c" in export("--phrases", "up,down", "--plan", "tiny").stderr
    assert contents()["Makefile"] == b"mine"
    assert contents()["fixvox_example.c"].endswith(b"/* mine */\n")

    with Path("out/fixvox.c").open("a") as file:
        file.write("/* mine */\n")
    before = contents()
    assert "fixvox.c" in export(*TINY, status=1).stderr
    assert contents() == before
    export(*TINY, "--force")
    assert b"/* mine */" not in contents()["fixvox.c"]


def test_the_exported_plan_can_be_edited_and_used():
    before = printed(export(*TINY))
    plan = Path("out/fixvox_plan.toml")
    plan.write_text(edited := re.sub(r"gaussians = \d+", "gaussians = 9 # mine", plan.read_text()))
    assert printed(export(*TASK, "--plan", plan)) < before
    assert "fixvox_plan.toml" in export(*TINY, status=1).stderr
    assert plan.read_text() == edited


@pytest.mark.parametrize("name", ["", "2go", "a-b", "../up", "a b", "Wake", "fv", "é", "a\n"])
def test_a_name_must_suit_c(name):
    assert "name" in export(*TINY, "--name", name, status=1).stderr
    assert not Path("out").exists()


def test_an_output_that_is_a_file_is_refused():
    Path("out").write_text("mine")
    assert "out: " in export(*TINY, status=1).stderr
    assert Path("out").read_text() == "mine"


def test_a_budget_chooses_the_best_plan_that_fits_and_saves_it():
    flash, ram = tiny = printed(export(*TINY, folder="tiny"))
    assert printed(export(*TASK, "--flash", "1.5M", "--ram", "64 KiB")) == tiny
    for _ in range(2):
        smaller, ram = printed(export(*TASK, "--flash", flash - 1, "--ram", ram))
        assert flash * 0.85 < smaller < flash
        flash = smaller
    export(*TASK, "--plan", "out/fixvox_plan.toml", folder="again")
    assert Path("again/fixvox_model.c").read_bytes() == contents()["fixvox_model.c"]


def test_a_budget_too_small_for_tiny_takes_micro():
    task = "--grammar", MODELS / "grammars/commands.gram"
    micro = printed(export(*task, "--plan", "micro", folder="micro"))
    assert printed(export(*task, "--flash", "48K", "--ram", "10K")) == micro


@pytest.mark.parametrize("task", [TASK, TINY])
def test_a_refusal_names_a_budget_that_works(task):
    message = export(*task, "--flash", "20k", "--ram", "4000", status=1).stderr
    assert not Path("out").exists()
    needs = re.search(r"needs ([\d,]+) bytes of flash and ([\d,]+) of RAM", message)
    export(*task, "--flash", needs[1], "--ram", needs[2])


def test_the_licence_goes_with_the_core():
    export(*TINY)
    assert contents()["fixvox_LICENSE.txt"].endswith((ROOT / "LICENSE").read_bytes())


def test_the_guides_code_compiles():
    export(*BOTH, "--plan", "tiny")
    pages = "".join(
        (ROOT / f"docs/{page}.md").read_text() for page in ("reference/c-api", "guide/embedding")
    )
    blocks = re.findall(r"```c\n(.*?)```", pages, re.DOTALL)
    (hear,) = [block for block in blocks if "void hear(" in block]
    opening = '#include "fixvox.h"\nvoid act_on(const char *), wait_for_interrupt(void);\n'
    for block in blocks:
        Path("guide.c").write_text(opening + hear + block.replace(hear, ""))
        run("gcc", *STRICT, "-Iout", "-fsyntax-only", "guide.c")


def test_the_core_includes_nothing_but_its_header():
    assert re.findall(r'#include "(.*)"', core_source([])) == ["fixvox.h"]


def test_the_tiny_plan_has_room_for_every_phrase_of_a_long_list(en_us):
    lines = (en_us / "cmudict-en-us.dict").read_text().splitlines()
    words = [word for line in lines[::300] if (word := line.split()[0]).isalpha() and len(word) > 7]
    assert len(words) > 150
    for phrases in ([*words, "stop"], ["stop", *words]):
        recognizer = fixvox.Recognizer(phrases=phrases, plan="tiny", threshold=0)
        assert recognizer.decode(STOP).text == "stop"


def test_a_budget_for_ram_lowers_the_active_hmms():
    lights = ("--grammar", MODELS / "grammars/lights.gram")
    flash, ram = printed(export(*lights, "--plan", "tiny"))
    same_flash, less_ram = printed(export(*lights, "--ram", ram - 1))
    assert same_flash == flash
    assert less_ram < ram


WAKE = ("keywords", "smart mirror")
COMMANDS = ("grammar", MODELS / "grammars/commands.gram")
BOTH = ("--task", "wake", *WAKE, "--task", "commands", *COMMANDS)


def test_tasks_exported_together_share_their_gaussians():
    wake, commands = (
        printed(export(f"--{kind}", value, "--plan", "tiny", "--name", kind))
        for kind, value in (WAKE, COMMANDS)
    )
    flash, _ = printed(export(*BOTH, "--plan", "tiny", folder="both"))
    assert max(wake[0], commands[0]) < flash < commands[2] - 10_000  # which counts one core


def test_the_example_takes_a_command_after_each_wake_phrase():
    Path("stop.gram").write_text("public <halt> = <how>; public <other> = go left;")
    task = "--grammar", "stop.gram", "--list", "how=stop:-1.5,pause:2", "--wake", "smart mirror"
    export(*task, "--plan", "tiny")
    assert "passed" in make("all", "test")
    stop, wake = (soundfile.read(p, dtype="int16")[0] for p in (STOP, MODELS / "samples/wake.wav"))
    pause = np.random.default_rng(0).integers(-9, 9, 24000, np.int16)
    np.concatenate([x for clip in [stop, wake, stop] * 2 for x in (clip, pause)]).tofile("talk.raw")
    assert run("out/fixvox_example", "talk.raw") == "stop\n    intent: halt\n    how: -1.5\n" * 2


def test_the_self_test_goes_through_every_task():
    export(*BOTH, "--plan", "tiny")
    assert "passed" in make("all", "test")
    test = Path("out/fixvox_selftest.c")
    test.write_text(re.sub(r"(answers\[\] = \{[^}]*)", r"\g<1> + 1", test.read_text()))
    with pytest.raises(AssertionError, match="FAILED"):
        make("test")


def test_a_budget_holds_every_task_and_the_selected_one_is_first():
    long = "we will see you in the morning,i would like a medium coffee with soy milk and sugar"
    tasks = "--task", "wake", *WAKE, "--task", "commands", "phrases", long
    flash, ram = printed(export(*tasks, "--plan", "tiny", folder="tiny"))
    budget = "--flash", flash - 2000, "--ram", ram - 500
    smaller = printed(export(*tasks, "--select", "commands", *budget))
    assert smaller[0] <= flash - 2000 and smaller[1] <= ram - 500
    header = Path("out/fixvox_model.h").read_text()
    assert re.findall(r"FV_MODEL_TASK_(\w+) (\d)", header) == [("COMMANDS", "0"), ("WAKE", "1")]
    assert "set of tasks does not fit" in export(*BOTH, "--flash", "20K", status=1).stderr
