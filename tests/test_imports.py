"""The tree has the shape that docs/architecture.md describes."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from tests.support.c_build import ROOT

CORE = ROOT / "csrc"
# Each part may import those on later lines, and none on its own.
LAYERS = """
    __main__
    cli
    lab export serve training adapting corpus
    __init__ evaluation writers
    reference
    recognizer
    align frontend
    compiler
    ngrams
    text
    recipe plan
    formats
    core
    audio
    base results _core _core64
    errors tuning lattices
"""
DEPTH = {part: n for n, line in enumerate(LAYERS.splitlines()) for part in line.split()}
# Each folder of the core may include those that it leads to, in any number of steps.
CORE_LAYERS = {
    "api": ["utterance", "features", "network", "scorer"],
    "utterance": ["search"],
    "search": ["lm"],
    "features": ["frontend"],
    **{stage: ["kernels"] for stage in ("lm", "frontend", "network", "scorer")},
    "kernels": ["base"],
    "base": ["include"],
    "include": [],
}
CORE_FOLDERS = sorted({path.relative_to(CORE).parts[0] for path in CORE.glob("*/**/*.[ch]")})
MOST_MODULES = 14

# A module's name is a tuple, which for a package ends in "__init__".
FILES = {
    path.relative_to(ROOT / "src" if top == "src" else ROOT).with_suffix("").parts: path
    for top in ("src", "tests", "tools")
    for path in sorted((ROOT / top).rglob("*.py"))
}
EXTENSIONS = {("fixvox", "_core"), ("fixvox", "_core64")}


def names_imported(path):
    """Wherever in the file, even for type checking alone."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = [node.module] if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                yield tuple(".".join([*prefix, alias.name]).split("."))


def module_of(name, importer):
    """The project's module that holds `name`, if any. A script also sees the files beside it."""
    for full in (name, importer[:-1] + name) if importer[0] == "tools" else (name,):
        for end in range(len(full), len(full) - len(name), -1):
            for module in (full[:end], (*full[:end], "__init__")):
                if module in FILES or module in EXTENSIONS:
                    return module
    return None


NAMES = [(module, name) for module, path in FILES.items() for name in names_imported(path)]
IMPORTS = {(module, found) for module, name in NAMES if (found := module_of(name, module))}
INSIDE = {(a, b) for a, b in IMPORTS if a[0] == b[0] == "fixvox"}


def includes():
    """(file, header), each as its parts below csrc/."""
    for path in sorted(CORE.rglob("*.[ch]")):
        for name in re.findall(r'^\s*#\s*include "(.+)"', path.read_text("utf-8"), re.MULTILINE):
            places = [folder / name for folder in (path.parent, CORE, CORE / "include")]
            header = next(filter(Path.exists, places))
            yield path.relative_to(CORE).parts, header.resolve().relative_to(CORE.resolve()).parts


def circle(edges):
    """One circle among the files and folders of any one folder, where a folder stands for all that
    it holds; None if there is none."""
    needs = defaultdict(set)
    for source, target in sorted(edges):
        for depth, (ours, theirs) in enumerate(zip(source, target, strict=False), 1):
            if ours != theirs:
                needs["/".join(source[:depth])].add("/".join(target[:depth]))
                break
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return None


def below(folder):
    return {folder}.union(*map(below, CORE_LAYERS[folder]))


def test_a_circle_is_found_between_files_and_between_folders():
    assert circle([(("p", "a"), ("p", "b")), (("p", "b"), ("p", "a"))])
    assert circle([(("p", "x", "a"), ("p", "y", "a")), (("p", "y", "b"), ("p", "x", "b"))])
    assert not circle([(("p", "x", "a"), ("p", "y", "a")), (("p", "y", "b"), ("p", "y", "a"))])


def test_python_imports_have_no_circle():
    assert len(INSIDE) > 100
    assert circle(IMPORTS) is None


def test_python_imports_point_down():
    assert sorted((a, b) for a, b in INSIDE if a[1] != b[1] and DEPTH[b[1]] <= DEPTH[a[1]]) == []


def test_the_package_tests_and_tools_share_only_the_package():
    assert sorted((a, b) for a, b in IMPORTS if b[0] not in (a[0], "fixvox")) == []


def test_nothing_is_imported_by_a_side_door():
    """As it would be after a change to sys.path, which the other checks cannot follow."""
    stems = {module[-1] for module in FILES if module[0] != "fixvox"}
    assert [(m, name) for m, name in NAMES if name[0] in stems and not module_of(name, m)] == []


def test_tests_take_their_helpers_from_support():
    assert sorted((a, b) for a, b in IMPORTS if b[0] == "tests" and b[1] != "support") == []


def test_each_folder_of_tests_mirrors_one_of_the_package():
    folders = {module[1:-1] for module in FILES if module[0] == "tests"} - {("c",), ("support",)}
    assert [folder for folder in folders if not Path(ROOT, "src/fixvox", *folder).is_dir()] == []


def test_no_module_takes_a_private_name_of_another():
    own = [(module, name) for module, name in NAMES if module[0] == name[0] == "fixvox"]
    assert [(module, name) for module, name in own if any(n[0] == "_" for n in name[2:])] == []


def test_one_module_imports_the_extensions():
    assert {a for a, b in INSIDE if b in EXTENSIONS} == {("fixvox", "core", "native")}


def test_the_peer_is_never_imported():
    assert [m for m, name in NAMES if m[0] == "fixvox" and name[0] == "pocketsphinx"] == []


def test_no_folder_holds_much_more_than_a_dozen_modules():
    """A C file and its header are one module."""
    modules = {path.with_suffix("") for path in [*FILES.values(), *CORE.rglob("*.[ch]")]}
    counts = Counter(path.parent for path in modules if not path.name.startswith("__"))
    assert {folder: count for folder, count in counts.items() if count > MOST_MODULES} == {}


@pytest.mark.parametrize("folder", CORE_FOLDERS)
def test_c_includes_point_down(folder):
    assert [(a, b) for a, b in includes() if a[0] == folder and b[0] not in below(folder)] == []


@pytest.mark.parametrize("folder", CORE_FOLDERS)
def test_c_modules_have_no_circle_within_a_folder(folder):
    def module(parts):
        return (*parts[:-1], Path(parts[-1]).stem)

    assert circle((module(a), module(b)) for a, b in includes() if a[0] == b[0] == folder) is None
