"""An export with the compilers of other languages and systems, and with those that it refuses."""

import os
import re
import shutil
import subprocess

import pytest

from fixvox.core.native import available_isas
from fixvox.export.parts import PARTS
from tests.support.c_build import CORE, OPTIONS, ROOT, need_tools, run
from tests.support.exports import export

WARNINGS = ("-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wvla", "-Werror")
# All that the core and clang's own headers take from a system's.
SYSTEM_HEADERS = {
    "string.h": "void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);\n"
    "void *memmove(void *, const void *, size_t);",
    "stdlib.h": "void *malloc(size_t), free(void *);",
    "malloc.h": "void *_aligned_malloc(size_t, size_t), _aligned_free(void *);",
    "setjmp.h": "typedef long long jmp_buf[32];",
}
WINDOWS = "--target=x86_64-pc-windows-msvc19.20"
# Takes the branches that are written for MSVC itself, which allows any intrinsic anywhere.
AS_MSVC = (WINDOWS, "-U__clang__", "-march=icelake-client")
MINGW = "x86_64-w64-mingw32-gcc"
INCLUDES = (f"-I{ROOT}/csrc", f"-I{ROOT}/csrc/include")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    export("--phrases", "yes,no,stop", "--plan", "tiny", folder=folder)
    (folder / "system").mkdir()
    for name, text in SYSTEM_HEADERS.items():
        (folder / "system" / name).write_text(f"#pragma once\n#include <stddef.h>\n{text}\n")
    return folder


def clang(exported, *arguments):
    need_tools("clang")
    return run("clang", "-nostdlibinc", "-idirafter", exported / "system", *arguments)


def sources(exported):
    return [exported / f"fixvox{part}.c" for part in ("", "_model", "_selftest")]


def test_the_self_test_passes_as_c_plus_plus(exported, tmp_path):
    need_tools("g++")
    flags = ("-x", "c++", "-std=c++11", *WARNINGS, "-DFV_KEEP_ALL")
    run("g++", *flags, *sources(exported), "-o", tmp_path / "selftest")
    assert "passed" in run(tmp_path / "selftest")
    run("g++", *flags, "-fsyntax-only", exported / "fixvox_example.c")


def test_no_part_warns_without_the_others(exported):
    for part in PARTS:
        flags = (*WARNINGS, "-DFV_PORTABLE_ONLY", f"-DFV_KEEP_{part}", "-fsyntax-only")
        clang(exported, *flags, exported / "fixvox.c")


@pytest.mark.parametrize(
    "compiler",
    [
        "clang++ -std=c++20",
        "clang++ -std=c++11 --target=aarch64-none-elf -ffreestanding",
        "arm-none-eabi-g++ -std=c++17 -mcpu=cortex-m4 -ffreestanding",
        "arm-none-eabi-g++ -std=c++11 -mcpu=cortex-m55 -mfloat-abi=hard -ffreestanding",
    ],
)
def test_every_kernel_set_is_c_plus_plus(exported, compiler):
    need_tools(compiler.split()[0])
    flags = ("-x", "c++", *WARNINGS, "-DFV_KEEP_ALL", "-fsyntax-only")
    run(*compiler.split(), *flags, exported / "fixvox.c")


@pytest.mark.parametrize(
    ("target", "kernels"),
    [
        ("x86_64-pc-windows-msvc19.20", "avx512"),
        ("aarch64-pc-windows-msvc19.20", "neon"),
        ("i686-pc-windows-msvc19.20", "portable"),
        ("x86_64-apple-macos10.13", "avx512"),
        ("arm64-apple-macos11", "neon"),
    ],
)
def test_clang_compiles_for_windows_and_macos(exported, tmp_path, target, kernels):
    flags = (f"--target={target}", *WARNINGS, "-DFV_KEEP_ALL", "-c")
    clang(exported, *flags, exported / "fixvox.c", "-o", tmp_path / "core.o")
    assert f"fv_search_{kernels}".encode() in (tmp_path / "core.o").read_bytes()
    hosted = [path for path in CORE if path.name.startswith(("host", "trace"))]  # only in wheels
    clang(exported, f"--target={target}", *OPTIONS, "-fsyntax-only", *hosted)


@pytest.mark.parametrize(
    "flags", [AS_MSVC, ("--target=aarch64-pc-windows-msvc19.20", "-U__clang__")]
)
def test_msvc_is_shown_nothing_of_gcc_or_c11(exported, tmp_path, flags):
    """With empty headers of intrinsics, all that is left is the core's own."""
    for name in ("intrin", "immintrin", "arm_neon"):
        (tmp_path / f"{name}.h").touch()
    (tmp_path / "all.c").write_text("".join(f'#include "{path}"\n' for path in CORE))
    text = clang(exported, *flags, *OPTIONS, f"-I{tmp_path}", "-w", "-E", "-P", tmp_path / "all.c")
    assert re.search("fv_search_(avx2|neon) =", text)
    foreign = (
        r"\b(?:restrict|__attribute__|__asm__|__builtin_(?!offsetof)\w+|_[A-Z][a-z]+|pragma GCC)\b"
    )
    assert set(re.findall(foreign, text)) == set()


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    need_tools("wine", "wineserver", MINGW)
    settings = os.environ | {
        "WINEPREFIX": str(tmp_path_factory.mktemp("wine")),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",  # or it offers to download them
    }
    yield lambda *command: run("wine", *command, env=settings)
    subprocess.run(["wineserver", "--kill"], env=settings, check=False)
    shutil.rmtree(settings["WINEPREFIX"], ignore_errors=True)  # 700 MB, which pytest would keep


def test_windows_programs_pass_under_wine(exported, tmp_path, wine):
    core, model, selftest = sources(exported)
    program, built = tmp_path / "program.exe", tmp_path / "core.o"
    run(MINGW, "-O2", *WARNINGS, "-c", core, "-o", built)
    run(MINGW, built, model, selftest, "-o", program)
    assert "passed" in wine(program)
    run(MINGW, built, model, exported / "fixvox_example.c", "-o", program)
    assert wine(program, ROOT / "models/samples/command.wav").split() == ["stop"]

    own = [path for path in CORE if not path.name.startswith(("host", "trace"))]
    (tmp_path / "all.c").write_text("".join(f'#include "{path}"\n' for path in own))
    harness = [ROOT / "tests/c/harness.c", *sorted(ROOT.glob("tests/c/check_*.c"))]
    for flags in [(WINDOWS,), AS_MSVC][: 1 + ("avx512" in available_isas())]:
        clang(
            exported,
            *flags,
            *INCLUDES,
            "-mno-stack-arg-probe",
            "-c",
            tmp_path / "all.c",
            "-o",
            built,
        )
        run(MINGW, *OPTIONS, built, *harness, "-o", program)
        assert re.findall(r"(\w+): [1-9]\d* comparisons", wine(program)) == available_isas()


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--target=msp430", "a 16-bit int cannot hold"),
        ("--target=powerpc-none-eabi", "little-endian"),
        ("--target=x86_64-pc-windows-msvc19.10", "Visual Studio 2019"),
        ("-x c++ -std=c++98", "C99 or C\\+\\+11"),
        ("-fpack-struct", "structs_that_are_not_packed"),
    ],
)
def test_a_compiler_that_will_not_do_is_told_why(exported, flags, reason):
    with pytest.raises(AssertionError, match=reason):
        clang(
            exported,
            *flags.split(),
            "-ffreestanding",
            "-fsyntax-only",
            "-ferror-limit=1",
            exported / "fixvox.c",
        )
