"""A lattice in HTK's Standard Lattice Format, with its words on its links."""

import re

from fixvox.errors import FixvoxError
from fixvox.lattices.lattice import NO_WORD
from fixvox.results import Result

_NULL = "!NULL"
_SPECIAL = re.compile(r"""\\|^["']|[\x00-\x20\x7f]""")


def to_slf(result: Result, name: str = "utterance") -> str:
    """A path's natural log likelihood is the sum of a + lmscale * l over its links, and of
    wdpenalty over those that have a word."""
    if (lattice := result.lattice) is None:
        raise FixvoxError("the result has no lattice: only decode makes one, with lattice=True")
    links, (unit, weight, penalty) = lattice.links, lattice.scales
    words = [*(_escaped(entry.text) for entry in lattice.entries), _NULL]
    acoustic = (links["language"] - links["cost"]) * unit
    language = ((links["word"] != NO_WORD) * penalty - links["language"] * unit) / weight
    columns = (links["source"], links["target"], links["word"], acoustic, language + 0.0)
    rows = enumerate(zip(*(column.tolist() for column in columns), strict=True))
    lines = [
        "VERSION=1.0",
        f"UTTERANCE={_escaped(name)}",
        f"lmscale={weight:g} wdpenalty={-penalty:g}",
        f"N={len(lattice.times)} L={len(links)}",
        *(f"I={n} t={time:.3f}" for n, time in enumerate(lattice.times.tolist())),
        *(f"J={n} S={s} E={e} W={words[w]} a={a:.3f} l={lm:.4f}" for n, (s, e, w, a, lm) in rows),
    ]
    return "\n".join([*lines, ""])


def _escaped(text: str) -> str:
    """To HTK, a quote at the start opens a string. White space is written in octal."""
    return _SPECIAL.sub(lambda m: f"\\{m[0]}" if m[0] in "\\\"'" else f"\\{ord(m[0]):03o}", text)
