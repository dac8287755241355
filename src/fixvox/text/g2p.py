"""Letter-to-sound rules, learnt from a dictionary.

A unit is a letter with the phones that it stands for. The rules are a Kneser-Ney n-gram model of
units, read from the end of the word, since in many languages the ending decides the stress.
Probabilities are only added, multiplied and divided, in a fixed order. IEEE 754 defines those
exactly, so every CPU learns the same rules and makes the same guesses.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.formats.dictionary import Dictionary, Pronunciation, fold
from fixvox.text.g2p_alignment import Aligned, Batch, Integers, align
from fixvox.text.normalising import romanized

_DISCOUNTS = np.array(tuning.G2P_DISCOUNTS)
_LONGEST = 40  # letters; products over a longer word could underflow
_EDGE = 0  # the unit before and after every word


class Rules(NamedTuple):
    """Plain arrays: `np.savez(file, **rules._asdict())`, then `Rules(**np.load(file))`."""

    alphabet: NDArray[np.uint32]  # sorted code points
    slots: NDArray[np.int64]  # how many times each letter is repeated to make room for its phones
    phones: NDArray[np.str_]  # "" comes first
    units: NDArray[np.int64]  # rows of letter slot, first phone and second phone, sorted
    # A trie of n-grams. Node 0 is the root; the others are sorted by their keys.
    keys: NDArray[np.int64]  # parent node * len(units) + unit
    shares: NDArray[np.float16]  # the discounted probability of the unit after its parent
    backoffs: NDArray[np.float16]  # what the node, as a history, leaves to a shorter one


def learn_rules(dictionary: Dictionary) -> Rules:
    return rules_from(plain_entries(dictionary.entries()))


def plain_entries(
    entries: Mapping[str, list[Pronunciation]],
) -> Iterator[tuple[str, Pronunciation]]:
    """Less those that only add to the end of another, as French liaison does."""
    for word, listed in entries.items():
        for phones in listed:
            if len(listed) == 1 or not any(p != phones and p == phones[: len(p)] for p in listed):
                yield word, phones


def rules_from(entries: Iterable[tuple[str, Sequence[str]]]) -> Rules:
    spelled = ((_letters(word), phones) for word, phones in entries)
    usable = [(w, p) for w, p in spelled if 0 < len(w) <= _LONGEST and 0 < len(p) <= _LONGEST]
    alphabet = np.unique(_code_points("".join(word for word, _ in usable)))
    names = ["", *sorted(set(chain.from_iterable(phones for _, phones in usable)))]
    # Two phones a letter suit an alphabet. A Chinese character needs more, so it is repeated.
    ratios = sorted(-(-len(phones) // (2 * len(word))) for word, phones in usable)
    slots = ratios[len(ratios) * 9 // 10] if ratios else 1
    batches = _batches(usable, alphabet, slots, names)
    aligned = align(batches, len(alphabet) * slots, len(names) - 1) if batches else []
    units, text = _units(aligned, len(names))
    return Rules(alphabet, np.array(slots), np.array(names), units, *_ngrams(text, len(units)))


def guess(rules: Rules, word: str) -> tuple[str, ...]:
    """The likeliest phones. A letter that the dictionary never uses is romanized or passed over."""
    known = (c if ord(c) in rules.alphabet else romanized(c) for c in _letters(word))
    points = _code_points("".join(known))
    letters = np.searchsorted(rules.alphabet, points[np.isin(points, rules.alphabet)])
    slots = _slots(letters[:, None], int(rules.slots))[::-1, 0]
    bounds = np.searchsorted(rules.units[:, 0], [slots, slots + 1]).T
    choices = [np.arange(low, high) for low, high in bounds if low < high]
    if not choices:
        return ()
    paths = _search(rules, choices)
    spoken = (tuple(filter(None, rules.phones[rules.units[p, 1:]].ravel().tolist())) for p in paths)
    return next(filter(None, spoken), ())


def _letters(word: str) -> str:
    """Decomposed, so that an accent or a part of a Hangul syllable is a letter of its own."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFD", fold(word))


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")


def _slots(letters: Integers, slots: int) -> Integers:
    repeated = letters[:, None] * slots + np.arange(slots)[:, None]
    return repeated.reshape(-1, letters.shape[1])


def _batches(
    entries: list[tuple[str, Sequence[str]]],
    alphabet: NDArray[np.uint32],
    slots: int,
    names: list[str],
) -> list[Batch]:
    numbers = {name: number for number, name in enumerate(names)}
    shapes = defaultdict(list)
    for entry in entries:
        shapes[len(entry[0]), len(entry[1])].append(entry)
    batches = []
    for (length, phone_count), group in sorted(shapes.items()):
        if phone_count <= 2 * slots * length and slots * length <= _LONGEST:
            words, sounds = zip(*group, strict=True)
            letters = np.searchsorted(alphabet, _code_points("".join(words)))
            phones = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sounds)), np.intp)
            letters, phones = (a.reshape(len(group), -1).T.copy() for a in (letters, phones))
            batches.append(Batch(_slots(letters, slots), phones))
    return batches


def _units(aligned: list[Aligned], phones: int) -> tuple[NDArray[np.int64], Integers]:
    """The units in use, and all words in them, reversed, with an edge on either side of each."""
    codes = [np.array([-phones * phones])]  # letter -1, so that the edge sorts first
    for letters, first, second in aligned:
        words = ((letters * phones + first) * phones + second)[::-1].T
        codes.append(np.pad(words, ((0, 0), (0, 1)), constant_values=codes[0][0]).ravel())
    joined = np.concatenate(codes)
    used = np.unique(joined)
    units = np.stack([used // phones**2, used // phones % phones, used % phones], axis=1)
    return units, np.searchsorted(used, joined)


class _Level(NamedTuple):
    """The n-grams of one length."""

    keys: Integers
    counts: Integers
    shorter: Integers  # the node of each without its oldest unit


def _levels(text: Integers, unit_count: int) -> list[_Level]:
    levels, next_node = [], 1
    ends = np.arange(len(text))  # where the n-grams of this length end
    parents = shorter = np.zeros(len(text), np.intp)
    for length in range(1, tuning.G2P_ORDER + 1):
        keys, index, counts = np.unique(
            parents * unit_count + text[ends], return_inverse=True, return_counts=True
        )
        levels.append(_Level(keys, counts, np.zeros(len(keys), np.intp)))
        levels[-1].shorter[index] = shorter
        nodes = np.zeros(len(text), np.intp)
        nodes[ends] = index + next_node
        next_node += len(keys)
        ends = ends[:-1] if length == 1 else ends[text[ends] != _EDGE]  # none runs past its word
        parents, ends = nodes[ends], ends + 1
        shorter = nodes[ends]
    return levels


def _ngrams(
    text: Integers, unit_count: int
) -> tuple[NDArray[np.int64], NDArray[np.float16], NDArray[np.float16]]:
    keys, counts, shorter = map(np.concatenate, zip(*_levels(text, unit_count), strict=True))
    nodes, parents = len(keys) + 1, keys // unit_count
    # Kneser-Ney counts an n-gram by the different units seen before it, where there are any.
    contexts = np.bincount(shorter, minlength=nodes)[1:]
    counts = np.where(contexts > 0, contexts, counts)
    discounts = _DISCOUNTS[np.minimum(counts, 3)]
    totals = np.bincount(parents, counts, nodes)
    left = np.bincount(parents, discounts, nodes)
    backoffs = np.divide(left, totals, out=np.ones(nodes), where=totals > 0)
    shares = np.append(0, (counts - discounts) / totals[parents])
    return np.append(-1, keys), shares.astype(np.float16), backoffs.astype(np.float16)


def _search(rules: Rules, choices: list[Integers]) -> Integers:
    """A beam search over a unit for each letter. Returns the paths, best first, in word order."""
    histories = np.full(
        (tuning.G2P_ORDER, 1), -1
    )  # by length and path: a node, or -1 if never seen
    histories[:2, 0] = 0, 1 + _EDGE
    scores, paths = np.ones(1), np.zeros((1, 0), np.intp)
    for units in [*choices, np.array([_EDGE])]:
        keys = histories[:, :, None] * len(rules.units) + units
        nodes = np.minimum(rules.keys.searchsorted(keys), len(rules.keys) - 1)
        seen = (rules.keys[nodes] == keys) & (nodes > 0)
        shares = np.where(seen, rules.shares[nodes], np.float64(0))
        backoffs = np.where(histories < 0, np.float64(1), rules.backoffs[histories])
        chances = np.float64(1 / len(rules.units))
        for share, backoff in zip(shares, backoffs[:, :, None], strict=True):
            chances = share + backoff * chances
        extended = (scores[:, None] * chances).ravel()
        best = np.argsort(-extended, kind="stable")[: tuning.G2P_BEAM]
        path, unit = np.divmod(best, len(units))
        scores = extended[best] / extended[best[0]]
        paths = np.column_stack([units[unit], paths[path]])
        histories = np.zeros((tuning.G2P_ORDER, len(best)), np.intp)
        histories[1:] = np.where(seen, nodes, -1)[:-1, path, unit]
    return paths
