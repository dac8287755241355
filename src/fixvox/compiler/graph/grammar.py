"""Phrases, JSGF and FSG files as word graphs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from fixvox.compiler.graph.words import (
    MAX_ARCS,
    Draft,
    TooLargeError,
    WordGraph,
    cost_of,
    sentences_graph,
)
from fixvox.errors import FormatError
from fixvox.formats.grammar.fsg import is_fsg, parse_fsg
from fixvox.formats.grammar.phrases import Phrase
from fixvox.formats.grammar.source import read_grammar_text
from fixvox.text.marks import refuse_marks
from fixvox.text.normalising import Known, bare, split_phrase


def phrases_graph(phrases: Iterable[str]) -> WordGraph:
    """Accepts any one phrase. Of phrases that differ in case or punctuation, the first stays."""
    if isinstance(phrases, str):
        raise FormatError(f"phrases must be a list, such as [{phrases[:40]!r}], not one string")
    try:
        graph = sentences_graph(distinct_phrases(phrases))
    except TooLargeError:
        raise FormatError(f"the phrases pass the limit of {MAX_ARCS:,} words in all") from None
    if not graph.finals:
        raise FormatError("the list of phrases is empty")
    return graph


def refuse_marks_in(phrases: Iterable[str], known: Known) -> None:
    for number, phrase in enumerate(phrases, 1):
        place = phrase.place if isinstance(phrase, Phrase) else f"phrase {number}"
        refuse_marks(phrase, place, known)


def distinct_phrases(phrases: Iterable[str]) -> Iterator[list[str]]:
    seen, plain = set(), cache(lambda token: bare(token) or token)
    for phrase in phrases:
        if not isinstance(phrase, str):
            raise FormatError(f"a phrase must be text, not {phrase!r:.40}")
        tokens = split_phrase(phrase)
        if not tokens and phrase.strip():
            raise FormatError(f"the phrase {phrase[:40]!r} has nothing to say")
        key = tuple(map(plain, tokens))
        if tokens and key not in seen:
            seen.add(key)
            yield tokens


def grammar_graph(path: str | os.PathLike[str], known: Known = lambda word: False) -> WordGraph:
    """Reads a JSGF or FSG file, told apart by their contents. `known` excuses a mark."""
    path = Path(path)
    text = read_grammar_text(path)
    try:
        graph = (_fsg_draft if is_fsg(text) else _jsgf_draft)(text, path, known).finish()
    except TooLargeError:
        raise FormatError(f"{path}: expands past the limit of {MAX_ARCS:,} arcs") from None
    if not graph.arcs[0]:
        raise FormatError(f"{path}: the grammar accepts no sentence, as no path of words ends")
    return graph


def _jsgf_draft(text: str, path: Path, known: Known) -> Draft:
    from fixvox.compiler.graph.jsgf import jsgf_draft  # noqa: PLC0415 (loads lark)
    from fixvox.formats.grammar.jsgf_imports import link_jsgf  # noqa: PLC0415 (loads lark)

    return jsgf_draft(link_jsgf(text, path)[0], known)


def _fsg_draft(text: str, path: Path, known: Known) -> Draft:
    fsg, draft = parse_fsg(text, path), Draft()
    states: dict[int, int] = defaultdict(draft.state)
    draft.empty(Draft.START, states[fsg.start])
    for final in fsg.finals:
        draft.empty(states[final], Draft.END)
    for source, target, probability, word, line in fsg.transitions:
        refuse_marks(word, f"{path}, line {line}", known)
        if probability > 0:
            words = split_phrase(word)
            draft.words(states[source], states[target], words, cost=cost_of(probability))
    return draft
