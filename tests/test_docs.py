"""The manual's Python examples run, and its links lead somewhere."""

import re
import shutil
import sys

import numpy as np
import pytest

from tests.support.c_build import ROOT, need_tools, run
from tests.support.clips import CLIPS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    (tmp_path / "page.py").write_text("\n".join(examples(page)), "utf-8")
    run(sys.executable, "page.py", cwd=tmp_path)


def test_the_assistants_commands_run(tmp_path):
    need_tools("make", "cc")
    page = (ROOT / "docs/guide/assistant.md").read_text("utf-8")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    shutil.copytree(ROOT / "models", tmp_path / "models")
    prologue = f'fixvox() {{ "{sys.executable}" -m fixvox "$@"; }}\nexport MAKEFLAGS=CFLAGS=-O0\n'
    run("sh", "-ec", prologue + script, cwd=tmp_path)
    np.concatenate([CLIPS["wake"], CLIPS["order"]]).tofile(tmp_path / "talk.raw")
    printed = run(tmp_path / "speech/fixvox_example", tmp_path / "talk.raw")
    assert "intent: MakeCoffee\n    size: 250\n" in printed
    assert (tmp_path / "vegan.fvx").stat().st_size < 30_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [
        page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme
    ] == []


def test_paths_that_are_named_exist():
    """The manual's tools and sources, and the pages that comments point to."""
    sources = [
        path
        for folder in ("csrc", "src", "tools", "examples")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".c", ".h", ".v")
    ]
    in_manual = r"(?<![\w/.])(?:tools|tests|csrc|src|models|examples)/[\w/.*-]*\w"
    named = {
        name
        for files, pattern in ((PAGES, in_manual), (sources, r"docs/[\w/-]+\.md"))
        for file in files
        for name in re.findall(pattern, file.read_text("utf-8"))
    }
    assert "docs/reference/c-api.md" in named and "tools/bench/benchmark.py" in named
    assert sorted(name for name in named if not any(ROOT.glob(name))) == []
