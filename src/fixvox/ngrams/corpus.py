"""Text as people write it, turned into sentences of spoken words.

Each different chunk is read once, and NumPy does the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fixvox.errors import FormatError
from fixvox.ngrams.reading import Reading
from fixvox.ngrams.sentences import END, START, chunks_of
from fixvox.ngrams.trie import Numbers

MAX_WORDS = 50_000_000
START_WORD, END_WORD = 0, 1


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
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._words, self._chunks = _Numbering(), _Numbering(self._read_chunk)
        self._words.update({START: START_WORD, END: END_WORD})
        self._said: list[list[int]] = []  # by chunk
        self._blocks: list[Numbers] = []
        self._count = 0

    def add(self, text: str, report: Callable[[float], object] = lambda words: None) -> None:
        """`report` hears how many words have been read, of all texts."""
        for chunks in chunks_of(self._reading.prepared(text)):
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
        self._said.append([self._words[word] for word in self._reading.words(chunk)])

    def _with_pairs(self, chunks: Numbers) -> Numbers:
        """Makes one chunk of two that are said together. Only one of them has digits."""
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
            if self._reading.said_together(*halves):
                joined[n] = self._chunks[" ".join(halves)]
        places, joined = places[joined[which] >= 0], joined[which][joined[which] >= 0]
        chunks[places] = joined
        return np.delete(chunks, places + 1).astype(np.int32)
