"""Counts what the portable C core really executes, with no help from its source.

Clang turns the core into LLVM's text form, and a counter is put before each instruction that the
cost model prices. Arithmetic counts if it works on data, and not on the way to an address.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from tests.support.c_build import ROOT, need_tools, run

_OPTIONS = [
    *("-O1", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-DFV_PORTABLE_ONLY"),
    *("-U__SSE2__", "-U__ARM_NEON"),  # for the kernels of a device without vectors
    *(f"-I{ROOT}/csrc", f"-I{ROOT}/csrc/include"),
]
_NAME = r"%[\w.]+"
_FLAGS = r"(?:nuw |nsw |exact |samesign )*"
_PRODUCT = re.compile(rf"  ({_NAME}) = (?:mul|[su]div) {_FLAGS}i\d+ ")
_SHIFT = re.compile(rf", -?({'|'.join(str(1 << n) for n in range(63))})$")
_SUM = re.compile(
    rf"  ({_NAME}) = (?:add|sub|icmp) {_FLAGS}(?:[su][lg][te] )?i\d+ ({_NAME}), ({_NAME})"
)
_BOUNDED = re.compile(
    rf"  ({_NAME}) = .*@llvm\.[su](?:add|sub|min|max)\S*\(i\d+ ({_NAME}), i\d+ ({_NAME})"
)
_HALF = re.compile(rf"  ({_NAME}) = (?:shl {_FLAGS}i\d+ 1,|[al]shr {_FLAGS}i\d+ ({_NAME}), 1$)")
_ACCESS = re.compile(rf"  (?:{_NAME} = )?(load|store) i(\d+)[^,]*, (\S+) ({_NAME}),")
_POINTER = re.compile(rf"  ({_NAME}) = (getelementptr|bitcast|phi|select) (.*)")
_COPY = re.compile(r".*@llvm\.mem\S*?\((.*), i64 (\S+), i1 ")
_STEP = re.compile(rf"  ({_NAME}) = (?:add|sub|mul|shl|or|zext|sext|trunc|phi) (.*)")
_PLACE = re.compile(r".*(?:getelementptr|@llvm\.mem)(.*)")
_DECLARED = """
declare void @note_multiply(i32)
declare void @note_add(i32)
declare void @note_bytes(i32, i64, i64)
"""


def _addresses(lines):
    """The values of a function from which an index or a length is made."""
    sources, waiting, found = defaultdict(list), [], set()
    for line in lines:
        if step := _STEP.match(line):
            sources[step[1]] = re.findall(_NAME, step[2])
        elif place := _PLACE.match(line):
            waiting += re.findall(_NAME, place[1])
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += sources[name]
    return found


def _halves(lines):
    """The values that round a shift: 1 << n, and half of that."""
    found = set()
    for half in filter(None, map(_HALF.match, lines)):
        if half[2] is None or half[2] in found:
            found.add(half[1])
    return found


def _elements(lines):
    """The pointers into arrays. A parameter, at a fixed place, is a circuit's constant."""
    found = set()
    for pointer in filter(None, map(_POINTER.match, lines)):
        operands = re.sub(r"%struct\S+", "", pointer[3])
        base, *indices = re.findall(rf" ({_NAME})(?=,| to|$)", operands) or [None]
        if pointer[2] in ("phi", "select") or base in found or indices:
            found.add(pointer[1])
    return found


def _accumulators(lines):
    """The pointers that are read and then written back: a circuit holds a sum in a register."""
    used = {access.group(1, 4) for access in filter(None, map(_ACCESS.match, lines))}
    return {pointer for _, pointer in used if {("load", pointer), ("store", pointer)} <= used}


def _accesses(line, counted):
    """The pointers that an instruction reads or writes through, and their bytes."""
    if access := _ACCESS.match(line):
        return [(f"{access[3]} {access[4]}", int(access[2]) // 8)] * (access[4] in counted)
    if copy := _COPY.match(line):
        pointers = re.findall(rf"(i8\*|ptr) [^,]*?({_NAME})", copy[1])
        return [(" ".join(pointer), copy[2]) for pointer in pointers]
    return []


def _instrumented(function, source):
    lines = function.splitlines()
    addresses, halves = _addresses(lines), _halves(lines)
    counted = _elements(lines) - _accumulators(lines)
    for number, line in enumerate(lines):
        if (product := _PRODUCT.match(line)) and not (
            product[1] in addresses or _SHIFT.search(line)
        ):
            yield f"  call void @note_multiply(i32 {source})"
        added = _SUM.match(line) or _BOUNDED.match(line)
        if added and not {*added.groups()} & (addresses | halves):
            yield f"  call void @note_add(i32 {source})"
        for side, (pointer, size) in enumerate(_accesses(line, counted)):
            yield f"  %at.{number}.{side} = ptrtoint {pointer} to i64"
            yield f"  call void @note_bytes(i32 {source}, i64 %at.{number}.{side}, i64 {size})"
        yield line


class CountingCore:
    """counting.c, on such a core."""

    def __init__(self, folder):
        need_tools("clang")
        self._program, self._folder, modules = folder / "counting", folder, []
        sources = sorted((ROOT / "csrc").rglob("*.c"))
        self._names = [path.relative_to(ROOT / "csrc").as_posix() for path in sources]
        for number, source in enumerate(sources):
            text = run("clang", *_OPTIONS, "-S", "-emit-llvm", source, "-o", "-")
            text = re.sub(
                r"(?ms)^define .*?^}",
                lambda function, n=number: "\n".join(_instrumented(function[0], n)),
                text,
            )
            if "\ndefine " in text:
                modules.append(folder / f"{number}.ll")
                modules[-1].write_text(text + _DECLARED)
        main = [f"-DSOURCES={len(sources)}", Path(__file__).with_name("counting.c")]
        run("clang", *_OPTIONS, "-O0", *main, *modules, "-o", self._program)

    def executed(self, kind, image, samples):
        """The counts of counting.c by source file, for a stream to a "decoder" or an "mfcc"."""
        (self._folder / "image").write_bytes(image.data[:])
        samples.tofile(self._folder / "audio")
        printed = run(self._program, kind, self._folder / "image", self._folder / "audio")
        counts = np.array(printed.split(), np.int64).reshape(len(self._names), -1)
        return dict(zip(self._names, counts, strict=True))


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return CountingCore(tmp_path_factory.mktemp("counting"))
