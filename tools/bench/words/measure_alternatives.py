"""What lattices give in dictation, and what they cost: measure_alternatives.py LIST [--fit]

With --fit, it also prints the confidence weights that suit LIST, for lattices/tuning.py.
"""

import argparse
import time

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

import fixvox
from fixvox.evaluation import words_of
from fixvox.formats.lists import read_list
from fixvox.lattices.confidence import confidence_features, word_shares

EDGES = [0.3, 0.5, 0.7, 0.9]


def rightness(result, said):
    """Of each word; one such as "e-mail" is right if all its parts are."""
    parts = [(n, part) for n, word in enumerate(result.words) for part in words_of(word.text)]
    right = np.ones(len(result.words), bool)
    for edit in Levenshtein.editops([part for _, part in parts], said):
        if edit.tag != "insert":
            right[parts[edit.src_pos][0]] = False
    return right


def cross_entropy(chances, right):
    return -np.log(np.where(right, chances, 1 - chances).clip(1e-6)).mean()


def confidences(results):
    return np.array([word.confidence for result in results for word in result.words])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list")
    parser.add_argument("--plan")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    items, rec = read_list(arguments.list), fixvox.Recognizer(plan=arguments.plan)
    said = [words_of(item.text) for item in items]
    ways = {"plain": {}, "lattice": {"lattice": True}, "alternatives": {"alternatives": 10}}
    results, seconds = {way: [] for way in ways}, dict.fromkeys(ways, 0.0)
    for item in items:
        for way, options in ways.items():
            start = time.process_time()
            results[way].append(rec.decode(item.audio, **options))
            seconds[way] += time.process_time() - start
    print("CPU s:", ", ".join(f"{way} {spent:.2f}" for way, spent in seconds.items()))

    errors = [
        [Levenshtein.distance(own, words_of(r.text)) for r in (result, *result.alternatives)]
        for own, result in zip(said, results["alternatives"], strict=True)
    ]
    for count in (1, 2, 5, 10, 11):
        rate = sum(min(own[:count]) for own in errors) / sum(map(len, said))
        print(f"best of {count}: WER {100 * rate:.2f} %")

    right = np.concatenate(list(map(rightness, results["plain"], said)))
    for way in ("plain", "lattice"):
        chances = confidences(results[way])
        gain = 1 - cross_entropy(chances, right) / cross_entropy(right.mean(), right)
        ranks = (
            mannwhitneyu(chances[right], chances[~right]).statistic / right.sum() / (~right).sum()
        )
        bins = np.digitize(chances, EDGES)
        shares = [f"{right[bins == n].mean():.2f} of {sum(bins == n)}" for n in np.unique(bins)]
        print(
            f"{way}: NCE {gain:.3f}, AUC {ranks:.3f}; right, between {EDGES}: {', '.join(shares)}"
        )

    if arguments.fit:
        shares = [
            word_shares(r.lattice, [(word.text, word.start, word.end) for word in r.words])
            for r in results["lattice"]
            if r.words
        ]
        features = confidence_features(confidences(results["plain"]), np.concatenate(shares))
        fitted = minimize(
            lambda weights: cross_entropy(expit(features @ weights), right), np.zeros(3)
        )
        print("CONFIDENCE_WEIGHTS =", tuple(fitted.x.round(2).tolist()))


if __name__ == "__main__":
    main()
