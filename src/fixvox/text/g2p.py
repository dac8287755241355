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
from fixvox.text.g2p_alignment import Batch, Integers, LetterPhones, align
from fixvox.text.normalising import romanized

_DISCOUNTS = np.array(tuning.G2P_DISCOUNTS)
_LONGEST = 40  # letters; products over a longer word could underflow
_WORDS_AT_ONCE = 256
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
    return guess_all(rules, [word])[0]


def guess_all(rules: Rules, words: Sequence[str]) -> list[tuple[str, ...]]:
    """The same for many words, which are searched side by side."""
    letters = {chr(point): number for number, point in enumerate(rules.alphabet.tolist())}
    slots, names = int(rules.slots), [rules.phones[rules.units[:, n]].tolist() for n in (1, 2)]
    firsts = np.searchsorted(rules.units[:, 0], np.arange(len(letters) * slots + 1)).tolist()
    choices = []
    for word in words:
        known = "".join(c if c in letters else romanized(c) for c in _letters(word))
        own = [letters[c] * slots + n for c in known if c in letters for n in range(slots)][::-1]
        choices.append([(firsts[s], firsts[s + 1]) for s in own if firsts[s] < firsts[s + 1]])
    order = sorted(range(len(words)), key=lambda n: -len(choices[n]))
    guesses: list[tuple[str, ...]] = [()] * len(words)
    for at in range(0, len(order), _WORDS_AT_ONCE):
        batch = order[at : at + _WORDS_AT_ONCE]
        for n, paths in zip(batch, _search(rules, [choices[n] for n in batch]), strict=True):
            said = (
                tuple(filter(None, (own[u] for u in p for own in names)))
                for p in map(np.ndarray.tolist, paths)
            )
            guesses[n] = next(filter(None, said), ())
    return guesses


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


def _units(aligned: list[LetterPhones], phones: int) -> tuple[NDArray[np.int64], Integers]:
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


def _search(rules: Rules, choices: list[list[tuple[int, int]]]) -> list[Integers]:
    """A beam search over a unit for each letter, from its range of units. The longest word comes
    first. Returns each word's paths, best first, in word order."""
    # By length, word and path: a node, or -1 if never seen.
    histories = np.full((tuning.G2P_ORDER, len(choices), 1), -1)
    histories[0], histories[1] = 0, 1 + _EDGE
    scores, paths = np.ones((len(choices), 1)), np.zeros((len(choices), 1, 0), np.intp)
    done: list[Integers] = []
    for step in range(len(choices[0]) + 1):
        ranges = [
            own[step] if step < len(own) else (_EDGE, _EDGE + 1) for own in choices[: len(scores)]
        ]
        low, high = np.array(ranges).T[:, :, None]
        chances = _chances(rules, histories, low, high)
        extended = (scores[:, :, None] * chances).reshape(len(scores), -1)
        words, best = np.arange(len(scores))[:, None], _highest(extended, tuning.G2P_BEAM)
        path, unit = np.divmod(best, chances.shape[2])
        units, scores = np.minimum(low + unit, high - 1), extended[words, best]
        scores /= scores[:, :1]
        paths = np.concatenate([units[:, :, None], paths[words, path]], axis=2)
        going = sum(step < len(own) for own in choices[: len(scores)])
        done = [*paths[going:], *done]
        keys = (histories[:-1, words, path] * len(rules.units) + units)[:, :going]
        nodes = np.minimum(rules.keys.searchsorted(keys), len(rules.keys) - 1)
        seen = np.where((rules.keys[nodes] == keys) & (nodes > 0), nodes, -1)
        histories = np.concatenate([np.zeros_like(seen[:1]), seen])
        scores, paths = scores[:going], paths[:going]
    return done


def _highest(scores: NDArray[np.float64], most: int) -> Integers:
    """The places of each row's, best first. Ties go to the earlier, which argpartition leaves to
    the CPU."""
    count = min(most, scores.shape[1])
    least = np.partition(scores, -count)[:, -count, None]
    above, level = scores > least, scores == least
    above |= level & (level.cumsum(axis=1) <= count - above.sum(axis=1, keepdims=True))
    places = np.nonzero(above)[1].reshape(-1, count)
    order = np.argsort(-scores[above].reshape(-1, count), kind="stable")
    return np.take_along_axis(places, order, axis=1)


def _chances(
    rules: Rules, histories: Integers, low: Integers, high: Integers
) -> NDArray[np.float64]:
    """[word, path, unit from `low`], and 0 from `high` on. A history has few of the units."""
    width = int((high - low).max())
    backoffs = np.where(histories < 0, np.float64(1), rules.backoffs[histories])
    kept = np.cumprod(backoffs[::-1], axis=0)[::-1]  # of each length's chances, and the shorter
    length, word, path = np.nonzero(histories >= 0)
    base = histories[length, word, path] * len(rules.units) + low[word, 0]
    first, end = rules.keys.searchsorted([base, base + (high - low)[word, 0]])
    counts = end - first
    nodes = np.arange(counts.sum()) + np.repeat(first + counts - np.cumsum(counts), counts)
    places = rules.keys[nodes] + np.repeat(
        (word * histories.shape[2] + path) * width - base, counts
    )
    weights = (
        np.repeat(np.append(kept[1:], [np.ones_like(kept[0])], axis=0)[length, word, path], counts)
        * rules.shares[nodes]
    )
    seen = np.bincount(places, weights, histories[0].size * width).reshape(
        *histories[0].shape, width
    )
    unseen = kept[0, :, :, None] / len(rules.units) * (np.arange(width) < (high - low)[:, :, None])
    return np.asarray(seen + unseen)
