"""From a token, as the user wrote it, to the phones of an acoustic model."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, islice, zip_longest

from fixvox.errors import FormatError
from fixvox.formats.dictionary import Dictionary, Pronunciation, fold, without_alternate
from fixvox.text import languages
from fixvox.text.g2p import Rules, guess, guess_all
from fixvox.text.normalising import POSSESSIVE, bare, combinations, split_phrase, spoken_forms

Phones = tuple[int, ...]

MAX_PRONUNCIATIONS = 16  # of a token that is not listed as it stands
MAX_TOKEN_LENGTH = 200

_LETTERS = re.compile(rf"\b[^\W\d_]{{2,{MAX_TOKEN_LENGTH}}}\b")
_LEAST_GUESSED_AT_ONCE = 8  # fewer may need no guess after all, and so no rules
_SAMPLE_WORDS = 100
_ENGLISH_PHONES = ("AE", "ER", "HH", "TH")
_SIBILANTS = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH"}


def _plain(phone: str) -> str:
    return phone.lower().strip("+")


class _PhoneNumbers(dict[str, int]):
    """A phone's index, or -1: by its name, else in any case, else without its stress digit.
    Kaldi's "spn" is Sphinx's "+SPN+"."""

    def __init__(self, phones: Sequence[str]) -> None:
        super().__init__({name: number for number, name in enumerate(phones)})
        self._phones = phones

    def __missing__(self, name: str) -> int:
        alike = [n for n, phone in enumerate(self._phones) if _plain(phone) == _plain(name)]
        if len(alike) == 1:
            self[name] = alike[0]
        else:
            self[name] = self[name[:-1]] if re.fullmatch(r"\D+[012]", name) else -1
        return self[name]


class Lexicon:
    def __init__(
        self,
        dictionary: Dictionary,
        phones: Sequence[str],
        words: Mapping[str, str | Sequence[str]] | None,
        load_rules: Callable[[], Rules],
    ) -> None:
        self.guessed: dict[str, str] = {}  # token: its likeliest phones
        self.given: dict[str, str] = {}  # each word of `words`, folded: its first spelling
        self._dictionary, self._phones, self._load_rules = dictionary, phones, load_rules
        self._numbers = _PhoneNumbers(phones)
        self._pronounced: dict[str, list[Phones]] = {}
        self._guesses: dict[str, Pronunciation] = {}
        self._found: dict[str, list[Pronunciation]] = {}  # in the dictionary, by folded word
        self._overrides: dict[str, list[Pronunciation]] = {}
        if not isinstance(words, Mapping | None):
            raise FormatError("words= must map words to phones, as in {'zorp': 'Z AO R P'}")
        for word, given in (words or {}).items():
            self._override(word, given)

    @cached_property
    def language(self) -> str | None:
        """Its code. A dictionary too small to tell is English if the model's phones are."""
        found = languages.language_of(cache(self._dictionary.lookup), self._dictionary.lines)
        return found or ("en" if self._usable([_ENGLISH_PHONES]) else None)

    @cached_property
    def foreign_phones(self) -> list[str]:
        """If most of the dictionary cannot be said in the model's phones: those that it lacks."""
        sample = self._dictionary.sample(_SAMPLE_WORDS)
        lacking = [[name for name in phones if self._numbers[name] < 0] for phones in sample]
        mostly = 2 * sum(map(bool, lacking)) > len(sample)
        return [name for name, _ in Counter(chain(*lacking)).most_common(5)] if mostly else []

    def check_phones(self) -> None:
        if self.foreign_phones:
            raise FormatError(
                f"{self._dictionary.path}: is for another phone set: its words need phones such as "
                f"{' '.join(self.foreign_phones)}, but the acoustic model has only "
                f"{' '.join(self._phones)}"
            )

    def known(self, word: str) -> list[Phones]:
        """The listed pronunciations of the word, less any with a phone that the model lacks."""
        return self._usable(self._listed(word))

    def pronounce(self, token: str) -> list[Phones]:
        """One or more pronunciations, the likeliest first."""
        if token not in self._pronounced:
            named = self._named(token)
            usable = self._usable(named)
            if not usable:
                raise self._lacking(self._dictionary.path, token, named[0])
            self._pronounced[token] = usable
        return self._pronounced[token]

    def pronounce_all(self, tokens: Sequence[str]) -> list[list[Phones]]:
        self.read_ahead(tokens)
        return [self.pronounce(token) for token in tokens]

    def read_ahead(self, tokens: Iterable[str]) -> None:
        """Makes `known` and `pronounce` quicker: many words are looked up, and guessed, at once."""
        unlisted = self._unlisted(map(fold, tokens))
        parts = {part for key in unlisted for part in _LETTERS.findall(bare(key))}
        words = sorted((parts & unlisted) | self._unlisted(parts))
        if len(words) >= _LEAST_GUESSED_AT_ONCE:
            self._guesses |= zip(words, guess_all(self.rules, words), strict=True)

    def _unlisted(self, keys: Iterable[str]) -> set[str]:
        """Of those that were not looked up before."""
        new = set(keys).difference(self._found, self._overrides, [""])
        found = self._dictionary.lookup_all(new) if new and not self.foreign_phones else {}
        self._found |= found
        return {key for key, listed in found.items() if not listed}

    def _override(self, word: str, given: str | Sequence[str]) -> None:
        texts = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
        if not texts or not all(isinstance(text, str) and text.strip() for text in [word, *texts]):
            raise FormatError(f"words=: give {word!r} its phones as text, such as 'Z AO R P'")
        named = [tuple(text.split()) for text in texts]
        if len(named) > 1 and all(len(phones) == 1 for phones in named):
            raise FormatError(
                f"words=: write the phones of {word!r} as one string, {' '.join(texts)!r}, "
                f"or give a second pronunciation as '{word}(2)'"
            )
        for phones in named:
            if not self._usable([phones]):
                raise self._lacking("words=", word, phones)
        spelling = without_alternate(word.strip())
        if len(split_phrase(spelling)) > 1:
            raise FormatError(f"words=: {word!r} is more than one word; give each its own phones")
        self.given.setdefault(fold(spelling), spelling)
        self._overrides.setdefault(fold(spelling), []).extend(named)

    def _listed(self, word: str) -> list[Pronunciation]:
        key = fold(word)
        if key in self._overrides:
            return self._overrides[key]
        if key not in self._found:
            self.check_phones()
            self._found[key] = self._dictionary.lookup(key)
        return self._found[key]

    @cached_property
    def rules(self) -> Rules:
        return self._load_rules()

    def _usable(self, named: list[Pronunciation]) -> list[Phones]:
        usable = []
        for names in named:
            phones = tuple(map(self._numbers.__getitem__, names))
            if -1 not in phones and phones not in usable:
                usable.append(phones)
        return usable

    def _lacking(self, source: object, token: str, named: Pronunciation) -> FormatError:
        missing = next(name for name in named if self._numbers[name] < 0)
        return FormatError(
            f"{source}: {token!r} needs the phone {missing!r}, "
            f"but the acoustic model has only {' '.join(self._phones)}"
        )

    def _as_written(self, token: str) -> list[Pronunciation]:
        own = self._overrides
        return (own and (own.get(fold(token)) or own.get(bare(token)))) or self._listed(token)

    def _named(self, token: str) -> list[Pronunciation]:
        if listed := self._as_written(token):
            return listed
        if len(bare(token)) > MAX_TOKEN_LENGTH:
            raise FormatError(
                f"the word {token[:30]!r}... is longer than {MAX_TOKEN_LENGTH} characters; "
                "put spaces between words"
            )
        if self.language == "en":
            forms = spoken_forms(token, self._listed)
        else:
            forms = languages.spoken_forms(token, self._listed, self.language)
        by_form = [self._form_phones(form) for form in forms]
        # Every form gets its first pronunciation in before any gets a second.
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_form)))
        named = list(islice(dict.fromkeys(in_turn), MAX_PRONUNCIATIONS))
        if not named:
            raise FormatError(f"cannot guess how {token!r} is said; give its phones with words=")
        if any(word != POSSESSIVE and not self._listed(word) for word in chain(*forms)):
            self.guessed[token] = " ".join(named[0])
        return named

    def _form_phones(self, form: tuple[str, ...]) -> list[Pronunciation]:
        choices: list[list[Pronunciation]] = []
        for word in form:
            if word != POSSESSIVE:
                choices.append(self._listed(word) or [self._guess(word)])
            elif choices:
                choices[-1] = [stem and stem + self._possessive(stem[-1]) for stem in choices[-1]]
        return [tuple(chain(*pick)) for pick in combinations(choices, MAX_PRONUNCIATIONS)]

    def _guess(self, word: str) -> Pronunciation:
        if word not in self._guesses:
            self._guesses[word] = guess(self.rules, word)
        return self._guesses[word]

    def _possessive(self, last: str) -> Pronunciation:
        """By the English rule, for a model with ARPAbet's phones."""
        ending = ("S",) if last.upper() in _VOICELESS else ("Z",)
        named = ("IH", *ending) if last.upper() in _SIBILANTS else ending
        return named if self._usable([named]) else self._guess("s")
