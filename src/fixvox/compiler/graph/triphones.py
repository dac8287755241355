"""Triphone expansion: the HMM that each phone of a word takes between the words around it."""

from collections.abc import Iterable

from fixvox.formats.sphinx.acoustic_model import ALONE, FIRST, INSIDE, LAST, AcousticModel
from fixvox.text.lexicon import Phones


def triphone(model: AcousticModel, phones: Phones, at: int, left: int, right: int) -> int:
    """Phone `at` of a word. Only its first phone depends on `left`, and its last on `right`."""
    if at + 1 < len(phones):
        position, right = INSIDE if at else FIRST, phones[at + 1]
    else:
        position = LAST if at else ALONE
    return model.triphones.item(position, phones[at], phones[at - 1] if at else left, right)


def right_context_variants(hmms: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    """The fan-out of a word's last phone: from (next phone, HMM) to the phones of each HMM."""
    variants: dict[int, list[int]] = {}
    for right, hmm in hmms:
        variants.setdefault(hmm, []).append(right)
    return variants
