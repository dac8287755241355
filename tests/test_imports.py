"""Imports point one way, as docs/architecture.md says."""

import ast
import re

from tests.support.c_build import ROOT

PACKAGE, CORE = ROOT / "src/fixvox", ROOT / "csrc"
# Each part may import those on later lines, and none on its own.
LAYERS = """
    __main__
    cli
    lab export
    __init__ evaluation writers
    reference
    recognizer
    align
    compiler
    text core
    recipe plan
    formats
    audio
    base results tuning _core _core64
    errors
"""
ROOT_PART = "__init__"
DEPTH = {part: n for n, line in enumerate(LAYERS.splitlines()) for part in line.split()}


def imports():
    """(file, the part that holds it, the dotted name that it imports), wherever in the file."""
    for path in sorted(PACKAGE.rglob("*.py")):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = [node.module] if isinstance(node, ast.ImportFrom) else []
                for alias in node.names:
                    yield path.name, part, ".".join([*prefix, alias.name]).split(".")


IMPORTS = list(imports())
OWN = [(file, part, name[1:] or [ROOT_PART]) for file, part, name in IMPORTS if name[0] == "fixvox"]


def test_python_imports_point_down():
    assert len(OWN) > 100
    assert [
        (part, file, name)
        for file, part, name in OWN
        if name[0] != part and DEPTH.get(name[0], DEPTH[ROOT_PART]) <= DEPTH[part]
    ] == []


def test_no_module_takes_a_private_name_of_another():
    assert [(file, name) for file, _, name in OWN if any(n[0] == "_" for n in name[1:])] == []


def test_one_module_imports_the_extensions():
    assert {part for _, part, name in OWN if name[0].startswith("_core")} == {"core"}


def test_the_peer_is_never_imported():
    assert [file for file, _, name in IMPORTS if name[0] == "pocketsphinx"] == []


def test_stages_know_neither_one_another_nor_the_decoder():
    """Kernels are left out: each takes the types of the stage that it serves."""
    for stage in ("frontend", "scorer", "lm"):
        text = "".join(path.read_text("utf-8") for path in (CORE / stage).glob("*.[ch]"))
        assert set(re.findall(r'#include "([^/"]+)', text)) - {"kernels", "base"} == {stage}
