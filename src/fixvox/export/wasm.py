"""Compiles C to WebAssembly with clang, and adds data to a module."""

import mmap
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from fixvox.base.cache import cached, fingerprint
from fixvox.errors import FixvoxError

_FLAGS = (
    *("--target=wasm32", "-O2", "-msimd128", "-mbulk-memory", "-ffreestanding", "-nostdlib"),
    # A fifth less code, for a twentieth more time. -Os would not vectorise.
    *("-mllvm", "-unroll-runtime=false", "-mllvm", "-inline-threshold=80"),
    "-Wl,--no-entry,--strip-all,--stack-first,--export=__heap_base",
)
_INSTALL = (
    "--target web needs clang and wasm-ld on the PATH. Debian and Ubuntu: apt install clang lld. "
    "macOS: brew install llvm lld, and put that llvm's bin folder first, as Apple's clang has no "
    "WebAssembly. Windows: winget install LLVM.LLVM"
)


def compiled_module(files: Mapping[str, str], main: str) -> bytes:
    """`main` names the one of `files` that includes the others."""
    if not (clang := shutil.which("clang")):
        raise FixvoxError(_INSTALL)

    def build() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, "utf-8")
            command = [clang, *_FLAGS, main, "-o", "module.wasm"]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
                raise FixvoxError(f"{clang} failed ({said}). {_INSTALL}")
            module = Path(folder, "module.wasm").read_bytes()
        return fingerprint(module).encode() + module

    def load(entry: mmap.mmap) -> bytes:
        digits = len(fingerprint())
        if entry[:digits] != fingerprint(entry[digits:]).encode():
            raise FixvoxError("a cached module is damaged")
        return entry[digits:]

    return cached(fingerprint(Path(clang), _FLAGS, dict(files)), "wasm", build, load)


def custom_section(name: str, data: bytes) -> bytes:
    """Any number may follow a module. They are not run, and JavaScript can read them by name."""
    payload = _leb128(len(name)) + name.encode("ascii") + data
    return b"\0" + _leb128(len(payload)) + payload


def _leb128(number: int) -> bytes:
    more = number >> 7
    return bytes([number & 0x7F | 0x80]) + _leb128(more) if more else bytes([number])
