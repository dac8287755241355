"""Counts the word errors between two texts, in which "40" and "forty" are the same."""

import jiwer
import numpy as np

from fixvox.text.plain import Words, readings, words_of


def word_errors(said: str, heard: str) -> int:
    """A label may hold numerals, and so may a result, which keeps its grammar's spelling."""
    errors = [_errors(readings(said), words_of(heard))]
    if errors[0] and any(len(forms) > 1 for forms in readings(heard)):
        errors.append(_errors(readings(heard), words_of(said)))
    return min(errors)


def _errors(tokens: list[list[Words]], other: list[str]) -> int:
    usual = [word for forms in tokens for word in forms[0]]
    if not (usual and other):
        return len(usual) + len(other)
    edits = [jiwer.process_words(" ".join(usual), " ".join(other))]
    if any(len(forms) > 1 for forms in tokens):
        ends = [(0, 0), *((c.ref_end_idx, c.hyp_end_idx) for c in edits[0].alignments[0])]
        starts = np.cumsum([0, *(len(forms[0]) for forms in tokens[:-1])])
        places = np.interp(starts, *np.transpose(ends)).round().astype(int).tolist()
        edits.append(jiwer.process_words(" ".join(_fitted(tokens, places, other)), " ".join(other)))
    return min(each.substitutions + each.deletions + each.insertions for each in edits)


def _fitted(tokens: list[list[Words]], places: list[int], other: list[str]) -> list[str]:
    """Reads each token as the other text does: right after the one before, or near its place."""
    words: list[str] = []
    reached = 0
    for forms, place in zip(tokens, places, strict=True):
        reach = max(map(len, forms))
        near = sorted(range(max(place - reach, 0), place + reach), key=lambda at: abs(at - place))
        fits = ((_fit(form, other, at), form, at) for at in (reached, *near) for form in forms)
        _, form, at = max(fits, key=lambda f: (f[0] == len(f[1]) and f[2] == reached, f[0]))
        words += form
        reached = at + len(form)
    return words


def _fit(form: Words, other: list[str], at: int) -> int:
    """Words that agree, less those that do not."""
    return 2 * sum(map(str.__eq__, form, other[at : at + len(form)])) - len(form)
