"""The CPUs that exported firmware is built for, and how to run it here."""

import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).parent
STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wvla", "-Werror")


@dataclass(frozen=True)
class Target:
    compiler: str
    flags: tuple[str, ...] = ()
    linking: tuple[str, ...] = (str(HERE / "linux.c"),)
    emulator: tuple[str, ...] = ()
    core_compiler: tuple[str, ...] = ()
    """For the core, if it is not the compiler that links."""

    @property
    def programs(self) -> list[str]:
        return [self.compiler, *self.core_compiler[:1], *self.emulator[:1]]

    def compile(self, source: Path, *flags: str) -> Path:
        """Any warning is an error."""
        output = source.with_suffix(".o")
        sections = ("-ffunction-sections", "-fdata-sections")
        compiler = self.core_compiler or (self.compiler,)
        run(*compiler, *self.flags, *STRICT, *sections, *flags, "-c", source, "-o", output)
        return output

    def link(self, output: Path, *inputs: object) -> Path:
        run(self.compiler, *self.flags, "-O2", *inputs, *self.linking, "-o", output)
        return output


def _cortex_m(cpu: str, board: str, *flags: str) -> Target:
    # With -icount, time passes only as instructions run, so SysTick counts them.
    qemu = ("-M", board, "-display", "none", "-semihosting", "-icount", "shift=3", "-kernel")
    return Target(
        "arm-none-eabi-gcc",
        (f"-mcpu={cpu}", "-mthumb", *flags),
        (str(HERE / "startup.c"), "-nostartfiles", f"-T{HERE / 'link.ld'}", "-Wl,--gc-sections"),
        ("qemu-system-arm", *qemu),
    )


_CLANG = ("clang", "--target=arm-none-eabi", "-fshort-enums", "-ffreestanding")
_STATIC = (str(HERE / "linux.c"), "-static")
CORTEX_M = {
    "m0plus": _cortex_m("cortex-m0plus", "mps2-an385"),
    "m4": _cortex_m("cortex-m4", "mps2-an386"),
    "m55": _cortex_m("cortex-m55", "mps3-an547", "-mfloat-abi=hard"),
}
TARGETS = {
    "gcc": Target("gcc"),
    "clang": Target("clang"),
    "aarch64": Target("aarch64-linux-gnu-gcc", (), _STATIC, ("qemu-aarch64",)),
    "riscv32": Target(
        "riscv64-unknown-elf-gcc",
        ("-march=rv32imac", "-mabi=ilp32", "-ffreestanding"),
        (*_STATIC, "-nostdlib", "-lgcc", "-Wl,--no-relax,--no-warn-rwx-segments"),
        ("qemu-riscv32",),
    ),
    "xtensa": Target(
        "xtensa-lx106-elf-gcc",
        ("-ffreestanding", "-mlongcalls"),
        (*_STATIC, str(HERE / "xtensa_rom.c"), "-nostdlib", "-lgcc"),
        ("qemu-xtensa", "-cpu", "lx106"),
    ),
    "powerpc": Target("powerpc-linux-gnu-gcc", (), _STATIC, ("qemu-ppc",)),
    **CORTEX_M,
    **{f"{cpu}-clang": replace(CORTEX_M[cpu], core_compiler=_CLANG) for cpu in ("m4", "m55")},
}


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def linked_size(target: Target, *objects: Path) -> tuple[int, int]:
    """Flash and static RAM of Cortex-M objects, with all the public calls that the core holds and
    all that they take from the C library and the compiler's."""
    names = run("arm-none-eabi-nm", "--defined-only", "--extern-only", *objects)
    roots = [f"-Wl,-u,{name}" for name in re.findall(r" (?:T|R(?= \w+_model$)) (\w+)", names, re.M)]
    if "-Wl,-u,fv_feed" in roots:  # a decoder's firmware has no use for the stages alone
        roots = [root for root in roots if not re.search("fv_(mfcc|acoustic)_", root)]
    program = objects[0].with_suffix(".sized")
    layout = ("-nostartfiles", f"-T{HERE / 'link.ld'}", "-Wl,--gc-sections,-e,0")
    run(target.compiler, *target.flags, *objects, *layout, *roots, "-o", program)
    text, data, bss = map(int, run("arm-none-eabi-size", program).splitlines()[1].split()[:3])
    return text + data, data + bss
