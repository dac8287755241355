"""Text as the plain words that a transcript holds: no case, punctuation, digits or symbols."""

import re
import unicodedata
from functools import lru_cache

from fixvox.text.normalising import split_tokens, spoken_forms

Words = tuple[str, ...]


def readings(text: str) -> list[list[Words]]:
    """For each token, the ways to say it, the likeliest first."""
    return [forms for token in split_tokens(text) if (forms := _readings_of(token))]


def words_of(text: str) -> list[str]:
    """The likeliest reading."""
    return [word for forms in readings(text) for word in forms[0]]


@lru_cache(maxsize=1 << 16)
def _readings_of(token: str) -> list[Words]:
    spoken = [_unpunctuated(" ".join(form)) for form in spoken_forms(token, _is_word)]
    written = _unpunctuated(token)
    as_written = all(map(_is_word, written)) and not re.search("[&%@#§]", token)
    return list(dict.fromkeys(filter(None, [written, *spoken] if as_written else spoken)))


def _is_word(word: str) -> bool:
    return all(c == "'" or unicodedata.category(c)[0] in "LM" for c in word)


def _unpunctuated(text: str) -> Words:
    """An apostrophe inside a word is part of its spelling."""
    text = re.sub("[\u2018\u2019\u02bc]", "'", unicodedata.normalize("NFKC", text).casefold())
    kept = (" " if c != "'" and unicodedata.category(c)[0] == "P" else c for c in text)
    return tuple(bare for word in "".join(kept).split() if (bare := word.strip("'")))
