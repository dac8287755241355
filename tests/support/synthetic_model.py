"""Writes tiny Sphinx models of random numbers, and other Sphinx files, for tests.

`write_model(folder, ...)` gives a folder that PocketSphinx loads too. It recognises nothing.
"""

import struct
from bisect import bisect
from pathlib import Path
from types import SimpleNamespace

import numpy as np

PHONES = ("+NSN+", "AA", "B", "IY", "S", "SIL")
FILLERS = ("+NSN+", "SIL")
POSITIONS = "ibes"
TRIPHONES = (  # base, left, right, position
    ("AA", "B", "S", "i"),
    ("AA", "SIL", "SIL", "s"),
    ("B", "SIL", "AA", "b"),
    ("B", "SIL", "IY", "b"),
    ("IY", "B", "SIL", "e"),
    ("IY", "S", "B", "e"),
    ("S", "AA", "SIL", "e"),
    ("S", "IY", "IY", "b"),
)
DICTIONARY = "ah AA\nbee B IY\nboss B AA S\nsee S IY\nsee(2) S IY IY\n"
SENDUMP_UNIT = 1024 * np.log(1.0001)


def write_model(
    folder,
    *,
    states=3,
    skips=False,
    tying="ptm",  # or "semi", "cont"
    feature="1s_c_d_dd",  # or "s2_4x"
    svspec=False,  # three streams of 13
    lda=0,  # outputs of a feature_transform
    gaussians=4,
    weights="mixture_weights",  # or "sendump", "clustered"
    binary_mdef=False,
    byte_order="<",
    settings=None,  # more feat.params, such as {"samprate": 8000, "upperf": 3500}
    seed=0,
):
    """Returns the paths (`folder`, `dictionary`) and the values that were written."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    rows = [(phone, "-", "-", "-") for phone in PHONES] + list(TRIPHONES)
    senones = np.arange(len(rows) * states).reshape(-1, states)
    lengths = [12, 24, 3, 12] if feature == "s2_4x" else [13] * 3 if svspec else [lda or 39]
    codebooks = {"semi": 1, "ptm": len(PHONES), "cont": senones.size}[tying]
    model = SimpleNamespace(
        folder=folder,
        dictionary=folder / "words.dict",
        rows=rows,
        senones=senones,
        means=[rng.normal(0, 1, (codebooks, gaussians, n)).astype("f4") for n in lengths],
        variances=[rng.uniform(0.5, 4, (codebooks, gaussians, n)).astype("f4") for n in lengths],
        weights=rng.dirichlet([3] * gaussians, (len(lengths), senones.size)).transpose(0, 2, 1),
        transitions=_transitions(rng, states, skips),
        lda=rng.normal(0, 0.2, (lda, 39)).astype("f4") if lda else None,
    )
    options = {"feat": feature, "cmn": "batch"}
    if svspec:
        options["svspec"] = "0-12/13-25/26-38"
    options |= settings or {}
    (folder / "feat.params").write_text("".join(f"-{k} {v}\n" for k, v in options.items()))
    (folder / "noisedict").write_text("<s> SIL\n</s> SIL\n<sil> SIL\n[NOISE] +NSN+\n")
    model.dictionary.write_text(DICTIONARY)
    mdef = _binary_mdef(rows, senones, byte_order) if binary_mdef else _text_mdef(rows, senones)
    (folder / "mdef").write_bytes(mdef)
    for name, streams in ("means", model.means), ("variances", model.variances):
        values = np.concatenate([stream.reshape(codebooks, -1) for stream in streams], axis=1)
        sizes = [codebooks, len(lengths), gaussians, *lengths]
        write_parameters(folder / name, values, sizes, byte_order)
    write_parameters(folder / "transition_matrices", 50 * model.transitions, None, byte_order)
    if lda:
        write_parameters(folder / "feature_transform", model.lda[None], None, byte_order)
    if weights == "mixture_weights":
        write_parameters(folder / weights, 70 * model.weights.transpose(2, 0, 1), None, byte_order)
    else:
        model.weights = _write_sendump(folder, model.weights, weights == "clustered", byte_order)
    return model


def write_parameters(path, values, sizes=None, byte_order="<"):
    header = np.array([0x11223344, *(sizes or values.shape), values.size], byte_order + "i4")
    data = values.astype(byte_order + "f4").tobytes()
    path.write_bytes(b"s3\nversion 1.0\n  endhdr\n" + header.tobytes() + data)


def write_mfc(path, cepstra, byte_order="<"):
    count = struct.pack(byte_order + "i", cepstra.size)
    path.write_bytes(count + cepstra.astype(byte_order + "f4").tobytes())


def arpa_text(ngrams):
    """From {("a", "b"): (log10 probability, log10 back-off or None)}."""
    orders = range(1, max(map(len, ngrams)) + 1)
    lines = ["\\data\\", *(f"ngram {n}={sum(len(g) == n for g in ngrams)}" for n in orders)]
    for order in orders:
        lines += ["", f"\\{order}-grams:"]
        lines += [
            f"{probability}\t{' '.join(words)}" + ("" if backoff is None else f"\t{backoff}")
            for words, (probability, backoff) in ngrams.items()
            if len(words) == order
        ]
    return "\n".join([*lines, "", "\\end\\", ""])


def dmp_bytes(ngrams, byte_order="<", versioned=True):
    """The same n-grams in Sphinx's DMP format, with a table entry for each."""

    def numbers(form, *values):
        return struct.pack(byte_order + form, *values)

    def counted(data):
        return numbers("i", len(data)) + data

    def table(form, values):
        return numbers(f"i{len(values)}{form}", len(values), *values)

    def logs(grams, field):
        return [ngrams[tuple(words[n] for n in gram)][field] or 0 for gram in grams]

    words = [gram[0] for gram in ngrams if len(gram) == 1]
    ones, twos, threes = (
        sorted(tuple(map(words.index, gram)) for gram in ngrams if len(gram) == n)
        for n in (1, 2, 3)
    )
    parts = [counted(b"Darpa Trigram LM\0"), counted(b"a.lm\0")]
    parts += [numbers("2i", -1, 0), counted(b"a description\0"), numbers("i", 0)] * versioned
    parts.append(numbers("3i", len(ones), len(twos), len(threes)))
    for n, pair in enumerate([*zip(logs(ones, 0), logs(ones, 1), strict=True), (0, 0)]):
        parts.append(numbers("iffi", n, *pair, bisect(twos, (n,))))
    if twos:
        links = [*(bisect(threes, gram) for gram in twos), len(threes)]
        for n, gram in enumerate([*twos, (0, 0)]):
            parts.append(numbers("4H", gram[1], n, n, links[n] - links[n - n % 512]))
        parts += [numbers("2H", gram[2], n) for n, gram in enumerate(threes)]
        parts.append(table("f", logs(twos, 0)))
    if threes:
        parts += [table("f", logs(twos, 1)), table("f", logs(threes, 0)), table("i", links[::512])]
    return b"".join([*parts, counted("".join(f"{word}\0" for word in words).encode())])


def _transitions(rng, states, skips):
    counts = rng.uniform(1, 3, (len(PHONES), states, states + 1))
    counts = np.tril(np.triu(counts), 2 if skips else 1)
    return counts / counts.sum(axis=2, keepdims=True)


def _text_mdef(rows, senones):
    states = senones.shape[1]
    lines = [
        "0.3",
        f"{len(PHONES)} n_base",
        f"{len(TRIPHONES)} n_tri",
        f"{len(rows) * (states + 1)} n_state_map",
        f"{senones.size} n_tied_state",
        f"{len(PHONES) * states} n_tied_ci_state",
        f"{len(PHONES)} n_tied_tmat",
        "# base left right position attribute matrix senones",
    ]
    for row, numbers in zip(rows, senones, strict=True):
        attribute = "filler" if row[0] in FILLERS else "n/a"
        lines.append(" ".join(map(str, [*row, attribute, PHONES.index(row[0]), *numbers, "N"])))
    return "\n".join([*lines, ""]).encode()


def _binary_mdef(rows, senones, byte_order):
    """Leaves out the look-up tree, so this form alone is of no use to PocketSphinx."""
    bases, states = len(PHONES), senones.shape[1]
    counts = [bases, len(rows), states, bases * states, senones.size, bases, len(rows), 3, 0]
    names = "".join(f"{phone}\0" for phone in PHONES).encode()
    data = struct.pack(byte_order + "3i4s", 0x46444D42, 1, 4, b"test")
    data += struct.pack(byte_order + "10i", *counts, PHONES.index("SIL"))
    data += names + bytes(-len(names) % 4)
    for index, (*phones, position) in enumerate(rows):
        if position == "-":
            context = [phones[0] in FILLERS, 0, 0, 0]
        else:
            context = [POSITIONS.index(position), *map(PHONES.index, phones)]
        data += struct.pack(byte_order + "2i4B", index, PHONES.index(phones[0]), *context)
    count = struct.pack(byte_order + "i", senones.size)
    return data + count + senones.astype(byte_order + "u2").tobytes()


def _write_sendump(folder, weights, clustered, byte_order):
    """Returns the weights as rounded."""
    streams, gaussians, senones = weights.shape
    units = np.rint(-np.log(weights) / SENDUMP_UNIT).astype("u1")
    strings = ["a title", "a description", f"feature_count {streams}"]
    if clustered:
        strings += [f"mixture_count {gaussians}", f"model_count {senones}"]
        strings += ["cluster_count 16", "cluster_bits 4"]
        centroids = np.arange(60, -1, -4, dtype="u1")
        indices = 15 - np.minimum(units // 4, 15)
        units = centroids[indices]
        padded = np.pad(indices, [(0, 0), (0, 0), (0, senones % 2)])
        body = centroids.tobytes() + (padded[..., ::2] | padded[..., 1::2] << 4).tobytes()
    else:
        body = struct.pack(byte_order + "2i", gaussians, senones) + units.tobytes()
    header = b"".join(
        struct.pack(byte_order + "i", len(string) + 1) + string.encode() + b"\0"
        for string in strings
    )
    (folder / "sendump").write_bytes(header + bytes(4) + body)
    return np.exp(-SENDUMP_UNIT * units)
