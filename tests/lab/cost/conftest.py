"""Counts the multiplies that the portable C core really executes, with no help from its source.

Clang turns the core into LLVM's text form, and a counter is put before each multiply or division
that works on data: not by a power of two, and not on the way to an address or to a loop's end.
"""

import re
from collections import Counter, defaultdict

import pytest

from tests.support.c_build import ROOT, need_tools, run

_OPTIONS = [
    "-O1",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-DFV_PORTABLE_ONLY",
]
_PRODUCT = re.compile(r"  (%[\w.]+) = (?:mul|[su]div) (?:nuw |nsw |exact )*i\d+ ")
_SHIFT = re.compile(rf", -?({'|'.join(str(1 << n) for n in range(63))})$")
_STEP = re.compile(r"  (%[\w.]+) = (?:add|sub|mul|shl|or|zext|sext|trunc|phi) (.*)")
_PLACE = re.compile(r".*(?:getelementptr|@llvm\.mem)(.*)")
_NAME = re.compile(r"%[\w.]+")
_REPORT = """
#include <stdio.h>
static unsigned long long executed[%d];
void note(int source) { executed[source]++; }
__attribute__((destructor)) static void report(void) {
    for (unsigned i = 0; i < sizeof executed / sizeof *executed; i++) printf(" %%llu", executed[i]);
}
"""


def _addresses(lines):
    """The values of a function from which an index or a length is made."""
    sources, waiting, found = defaultdict(list), [], set()
    for line in lines:
        if step := _STEP.match(line):
            sources[step[1]] = _NAME.findall(step[2])
        elif place := _PLACE.match(line):
            waiting += _NAME.findall(place[1])
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += sources[name]
    return found


def _instrumented(function, counter):
    lines = function.splitlines()
    addresses = _addresses(lines)
    for line in lines:
        if (product := _PRODUCT.match(line)) and not (
            product[1] in addresses or _SHIFT.search(line)
        ):
            yield f"  call void @note(i32 {counter})"
        yield line


class CountingCore:
    """tools/bench/decode_raw.c, on such a core."""

    def __init__(self, folder):
        need_tools("clang")
        self._program, self._folder, modules = folder / "decode", folder, []
        sources = sorted((ROOT / "csrc").rglob("*.c"))
        self._names = [path.relative_to(ROOT / "csrc").as_posix() for path in sources]
        options = [*_OPTIONS, f"-I{ROOT}/csrc", f"-I{ROOT}/csrc/include"]
        for number, source in enumerate(sources):
            text = run("clang", *options, "-S", "-emit-llvm", source, "-o", "-")
            text = re.sub(
                r"(?ms)^define .*?^}",
                lambda function, n=number: "\n".join(_instrumented(function[0], n)),
                text,
            )
            if "\ndefine " in text:
                modules.append(folder / f"{number}.ll")
                modules[-1].write_text(text + "\ndeclare void @note(i32)\n")
        (folder / "report.c").write_text(_REPORT % len(sources))
        main = [ROOT / "tools/bench/decode_raw.c", folder / "report.c"]
        run("clang", *options, "-O0", *main, *modules, "-o", self._program)

    def multiplies(self, image, samples):
        """By source file, for these samples as a stream, less those for no samples."""
        (self._folder / "image").write_bytes(image.data[:])
        return self._run(samples) - self._run(samples[:0])

    def _run(self, samples):
        samples.tofile(self._folder / "audio")
        counts = run(self._program, self._folder / "image", self._folder / "audio").split()
        return Counter(dict(zip(self._names, map(int, counts[-len(self._names) :]), strict=True)))


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return CountingCore(tmp_path_factory.mktemp("counting"))
