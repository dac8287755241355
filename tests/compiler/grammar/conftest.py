import pytest

from fixvox.compiler.grammar.graphs import grammar_graph
from tests.support.grammars import HEADER


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "test.gram"

    def build(text, header=HEADER):
        path.write_text(header + text, encoding="utf-8")
        return grammar_graph(path)

    return build
