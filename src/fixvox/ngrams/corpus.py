"""Text as people write it, turned into sentences of spoken words.

A *chunk* is what stands between spaces. Each different one is read once, and NumPy does the rest.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fixvox.errors import FormatError
from fixvox.ngrams import tuning
from fixvox.ngrams.sentences import END, START, STOP, chunks_of
from fixvox.ngrams.trie import Numbers
from fixvox.text.normalising import split_tokens
from fixvox.text.plain import readings

MAX_WORDS = 50_000_000
START_WORD, END_WORD = 0, 1

_PLAIN = re.compile(r"""["'(“‘]*([a-z]+(?:'[a-z]+)?)[,;:)"'”’]*""")  # noqa: RUF001
_UNSPOKEN = re.compile(r"</?[a-z][\w:-]*/?>|^\[\w*\]$|^\+\+\w+\+\+$|.*://.*|[*`]|([#=+@])\1+")
_INITIALS = re.compile(r"\W*(?:[^\W\d]\.)+$")


@dataclass(frozen=True)
class Corpus:
    vocabulary: list[str]  # START and END, then the words in order of spelling
    words: Numbers  # each sentence between START_WORD and END_WORD

    @property
    def sentences(self) -> int:
        return int(np.count_nonzero(self.words == END_WORD))


class _Numbering(dict[str, int]):
    """Numbers each key when it is first met, and then shows it to `meet`."""

    def __init__(self, meet: Callable[[str], object] = len) -> None:
        self._meet = meet

    def __missing__(self, key: str) -> int:
        self._meet(key)
        number = self[key] = len(self)
        return number


class CorpusReader:
    def __init__(self) -> None:
        self._words, self._chunks = _Numbering(), _Numbering(self._read_chunk)
        self._words.update({START: START_WORD, END: END_WORD})
        self._said: list[list[int]] = []  # by chunk
        self._blocks: list[Numbers] = []
        self._count = 0

    def add(self, text: str, report: Callable[[float], object] = lambda words: None) -> None:
        """`report` hears how many words have been read, of all texts."""
        for chunks in chunks_of(text):
            numbers = np.fromiter(map(self._chunks.__getitem__, chunks), np.int32, len(chunks))
            self._blocks.append(numbers)
            self._count += len(chunks) - int((numbers == self._chunks[END]).sum())
            if self._count > MAX_WORDS:
                raise FormatError(f"the text passes the limit of {MAX_WORDS:,} words")
            report(self._count)

    def corpus(self) -> Corpus | None:
        """None if the text has no word."""
        chunks = self._with_pairs(np.concatenate([[self._chunks[END]], *self._blocks]))
        sizes = np.fromiter(map(len, self._said), np.int32)
        said = np.fromiter(chain.from_iterable(self._said), np.int32)
        counts = sizes[chunks]
        shifts = np.cumsum(sizes, dtype=np.int32)[chunks] - np.cumsum(counts, dtype=np.int32)
        words = said[np.arange(counts.sum(), dtype=np.int32) + shifts.repeat(counts)]
        words = words[np.r_[True, (words[1:] != END_WORD) | (words[:-1] != END_WORD)]]
        if len(words) == 1:
            return None
        words = np.insert(words, np.flatnonzero(words == END_WORD) + 1, START_WORD)[1:-1]
        names = list(self._words)
        used = np.flatnonzero(np.bincount(words)).tolist()
        used[2:] = sorted(used[2:], key=names.__getitem__)
        renumbered = np.zeros(len(names), np.int32)
        renumbered[used] = np.arange(len(used))
        return Corpus([names[word] for word in used], renumbered[words])

    def _read_chunk(self, chunk: str) -> None:
        self._said.append([self._words[word] for word in _spoken(chunk)])

    def _with_pairs(self, chunks: Numbers) -> Numbers:
        """Makes one chunk of two that are said together, as "May 5" and "$5 million" are."""
        texts = list(self._chunks)
        numeric = np.array([not text.isalpha() and any(map(str.isdigit, text)) for text in texts])
        bare = np.array([text[0].isdigit() for text in texts])
        first, second = chunks[:-1], chunks[1:]
        places = np.flatnonzero(
            ~numeric[first] & bare[second] | (numeric & ~bare)[first] & ~numeric[second]
        )
        keys = first[places].astype(np.int64) * len(texts) + second[places]
        pairs, which = np.unique(keys, return_inverse=True)
        joined = np.full(len(pairs), -1)
        for n, key in enumerate(pairs.tolist()):
            halves = [texts[half] for half in divmod(key, len(texts))]
            pair = " ".join(halves)
            if len(split_tokens(pair)) < sum(len(split_tokens(half)) for half in halves):
                joined[n] = self._chunks[pair]
        places, joined = places[joined[which] >= 0], joined[which][joined[which] >= 0]
        chunks[places] = joined
        return np.delete(chunks, places + 1).astype(np.int32)


def _spoken(chunk: str) -> list[str]:
    """Its likeliest reading, and then END if it ends a sentence."""
    lower = chunk.lower()
    if plain := _PLAIN.fullmatch(lower):
        return [plain[1]]
    if lower in (START, END):
        return [END]
    if len(chunk) > tuning.LONGEST_CHUNK:
        return []
    text = _UNSPOKEN.sub(" ", lower).strip()
    forms, ends = readings(text), STOP.search(text)
    if text.endswith(".") and forms:
        undotted = readings(text[:-1])
        expansions = [form for form in forms[-1] if undotted and form not in undotted[-1]]
        ends = None if expansions or _INITIALS.match(text) else ends
        forms[-1] = expansions if len(expansions) == 1 else forms[-1]  # "St." stays: it has two
    return [word for ways in forms for word in ways[0]] + [END] * bool(ends)
