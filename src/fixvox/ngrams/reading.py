"""The words in which a *chunk*, which is what stands between spaces, is most likely spoken."""

import re
import unicodedata
from functools import lru_cache

from fixvox.errors import FormatError
from fixvox.ngrams import tuning
from fixvox.ngrams.sentences import END, START, STOP
from fixvox.text import languages, numerals
from fixvox.text.normalising import Known, split_tokens
from fixvox.text.plain import readings, words_of

_UNSPOKEN = re.compile(
    r"""</?[a-z][\w:-]*/?> | ^\[\w*\]$ | ^\+\+\w+\+\+$  # <b>, <unk>, [noise], ++noise++
    | .*://.* | \x1b\[[\d;]*m                          # an address, a terminal's colour
    | [*`] | ([\#=+@])\1+                              # emphasis, a ruled line
    """,
    re.VERBOSE,
)
_INITIALS = re.compile(r"\W*(?:[^\W\d]\.)+$")
_PARTS = re.compile(r"""[^\s()\[\]{}<>"“”«»;!?|\\_]+""")  # no reading reaches across the rest
_LETTERS_ALONE = re.compile(r"[a-z\xdf-\xf6\xf8-\u024f.,:'/-]*")
_WORD = re.compile(r"[^.,:'/-]+(?:'[^.,:'/-]+)*")
_NUMERAL = re.compile(rf"({numerals.PATTERN})\.?", re.ASCII)
_DIGIT_GROUP = re.compile(r"(?<=\d)[ \xa0\u202f](?=\d{3}(?!\d))")


class Reading:
    """In English, which needs no dictionary."""

    def __init__(self) -> None:
        remembered = lru_cache(tuning.REMEMBERED_PARTS)
        self._part, self._expansions = remembered(self._part_words), remembered(_expansions)

    def prepared(self, text: str) -> str:
        return text

    def said_together(self, first: str, second: str) -> bool:
        """As "May 5" and "$5 million" are."""
        apart = len(split_tokens(first)) + len(split_tokens(second))
        return len(split_tokens(f"{first} {second}")) < apart

    def words(self, chunk: str) -> list[str]:
        """And then END, if the chunk ends a sentence."""
        if chunk.lower() in (START, END):
            return [END]
        if len(chunk) > tuning.LONGEST_CHUNK:
            return []
        text = chunk.lower() if chunk.isascii() else _composed(chunk)
        text = _UNSPOKEN.sub(" ", text).strip()
        parts = [text] if " " in chunk else _PARTS.findall(text)
        said = [self._part(part.rstrip(",:")) for part in parts]
        ends = bool(STOP.search(text))
        if ends and parts and parts[-1].endswith("."):
            expansions = self._expansions(parts[-1])
            ends = not (expansions or _INITIALS.match(parts[-1]))
            said[-1] = expansions[0] if len(expansions) == 1 else said[-1]  # "St." has two
        return [word for words in said for word in words] + [END] * ends

    def _part_words(self, part: str) -> list[str]:
        """The common kinds take a short cut to the same words."""
        if _LETTERS_ALONE.fullmatch(part):
            return _WORD.findall(part)
        if numeral := _NUMERAL.fullmatch(part):
            return [*numerals.compound(numeral[1]), *numerals.spoken(numeral[1])][0].split()
        return words_of(part)


class ForeignReading(Reading):
    """Another language, in the words of its dictionary. What cannot be said in it is left out."""

    def __init__(self, known: Known, language: str | None) -> None:
        super().__init__()
        self._known, self._language = known, language
        self._expansions = lru_cache(lambda part: [])

    def prepared(self, text: str) -> str:
        return _DIGIT_GROUP.sub("", text)

    def said_together(self, first: str, second: str) -> bool:
        return False

    def _part_words(self, part: str) -> list[str]:
        if part.isalpha() and self._known(part):
            return [part]
        try:
            forms = [
                languages.spoken_forms(t, self._known, self._language) for t in split_tokens(part)
            ]
        except FormatError:
            return []
        return [word for ways in forms if ways for word in ways[0]]


def reading_in(language: str | None, known: Known) -> Reading:
    return Reading() if language == "en" else ForeignReading(known, language)


def _composed(chunk: str) -> str:
    return unicodedata.normalize("NFC", chunk.lower()).replace("\u2019", "'").replace("\u2018", "'")


def _expansions(dotted: str) -> list[list[str]]:
    """The ways to say an abbreviation, which its full stop allows."""
    if not (len(dotted) <= tuning.LONGEST_ABBREVIATION and _LETTERS_ALONE.fullmatch(dotted)):
        return []
    own, bare = (readings(text)[-1:] or [[]] for text in (dotted, dotted[:-1]))
    return [list(form) for form in own[0] if form not in bare[0]]
