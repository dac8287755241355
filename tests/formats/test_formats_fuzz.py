"""Damaged files give a FormatError or a result that later code can trust.

FIXVOX_FUZZ_RUNS sets the number of damaged files for each case.
"""

import bz2
import gzip
import os
import random
import tracemalloc
import warnings
import zipfile

import numpy as np
import pocketsphinx
import pytest

from fixvox.errors import FixvoxWarning, FormatError
from fixvox.formats.dictionary import read_dictionary
from fixvox.formats.language_model import read_language_model
from fixvox.formats.mfc import read_mfc
from fixvox.formats.network import read_network, write_network
from fixvox.formats.sphinx import read_acoustic_model
from fixvox.reference.network import forward
from tests.support.networks import random_network
from tests.support.synthetic_model import DICTIONARY, arpa_text, dmp_bytes, write_mfc, write_model

RUNS = int(os.environ.get("FIXVOX_FUZZ_RUNS", "150"))
MEMORY_LIMIT = 32 << 20
WORDS = [value.to_bytes(4, "little") for value in (0, 1, 255, 65536, 2**31 - 1, 2**31, 2**32 - 1)]
FLOATS = [np.float32(value).tobytes() for value in (np.inf, -np.inf, 3e38, 1e-45, -1)]
TOKENS = [
    *(b"", b"0", b"-1", b"1e999", b"nan", b"-inf", b"2147483648", b"9" * 5000, b"\n", b"\r", b"-"),
    *(b"#", b"\\", b"(2)", b"\0", b"\xff", b"\xef\xbb\xbf", b"\xc2\xa0", b"\xe2\x80\xa8", b"\x1c"),
]
NGRAMS = {
    **{(word,): (-1, -0.5) for word in ("<s>", "</s>", "a", "b")},
    **dict.fromkeys([("<s>", "a"), ("a", "b"), ("b", "</s>"), ("b", "a")], (-0.5, -0.25)),
    **dict.fromkeys([("<s>", "a", "b"), ("a", "b", "</s>")], (-0.25, None)),
}
ARPA = arpa_text(NGRAMS).encode()


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        # Sizes and links lie near a file's ends.
        near = rng.randrange(min(len(data), 200) + 1)
        at = rng.choice([near, len(data) - near, rng.randrange(len(data) + 1)])
        match rng.randrange(7):
            case 0:
                data[at : at + 1] = rng.randbytes(1)
            case 1 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case 2:
                data[at : at + 4] = rng.choice(WORDS + FLOATS)
            case 3:
                data[at : at + rng.randrange(4)] = rng.choice(TOKENS)
            case 4 if fields := bytes(data[max(0, at - 30) : at + 30]).split():
                data = data.replace(rng.choice(fields), rng.choice(TOKENS + fields), 1)
            case 5:
                data[at:at] = data[near : near + rng.randrange(40)]
            case _:
                del data[at : at + rng.choice([1, 4, 30, len(data)])]
    return data


def fuzz(path, check):
    original = path.read_bytes()
    rng = random.Random(path.name)
    check()
    refused = 0
    tracemalloc.start()
    try:
        for _ in range(RUNS):
            # A new file, as some file systems flush one that is truncated and rewritten.
            path.unlink()
            path.write_bytes(damaged(original, rng))
            with warnings.catch_warnings(action="error"):
                warnings.simplefilter("ignore", FixvoxWarning)
                try:
                    check()
                except FormatError as error:
                    assert str(error).startswith(str(path.parent))
                    assert str(error).isprintable() and len(str(error)) < 600
                    refused += 1
        assert tracemalloc.get_traced_memory()[1] < MEMORY_LIMIT
    finally:
        tracemalloc.stop()
    assert refused


def check_acoustic_model(folder):
    model = read_acoustic_model(folder)
    for values in *model.means, *model.variances, model.weight_costs, model.transitions:
        assert np.isfinite(values).all()
    assert all((stream > 0).all() for stream in model.variances)
    assert (model.weight_costs >= 0).all()
    np.testing.assert_allclose(model.transitions.sum(axis=2), 1)
    assert model.weight_costs.shape[:2] == (len(model.means), model.means[0].shape[1])
    assert model.transitions.shape[1] == model.hmm_senones.shape[1]
    for indices, count in (
        (model.hmm_senones, model.weight_costs.shape[2]),
        (model.hmm_matrix, len(model.transitions)),
        (model.senone_codebook, len(model.means[0])),
        (model.triphones, len(model.hmm_senones)),
    ):
        assert indices.min() >= 0 and indices.max() < count
    assert (model.hmm_phone[model.triphones] == np.arange(len(model.phones))[:, None, None]).all()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("feat.params", {"svspec": True, "settings": {"wlen": 0.025, "cmninit": "4,3", "nfft": 0}}),
        ("mdef", {}),
        ("mdef", {"binary_mdef": True}),
        ("means", {"svspec": True}),
        ("variances", {"byte_order": ">"}),
        ("mixture_weights", {}),
        ("sendump", {"weights": "sendump"}),
        ("sendump", {"weights": "clustered", "tying": "semi"}),
        ("transition_matrices", {"states": 5, "skips": True}),
        ("feature_transform", {"lda": 5}),
    ],
    ids=str,
)
def test_acoustic_model(tmp_path, name, kind):
    write_model(tmp_path, **kind)
    fuzz(tmp_path / name, lambda: check_acoustic_model(tmp_path))


def check_language_model(path):
    model = read_language_model(path)
    assert len(set(model.vocabulary)) == len(model.orders[0].cost)
    for length, order in enumerate(model.orders, 1):
        assert order.words.shape == (len(order.cost), length)
        assert len(set(map(tuple, order.words.tolist()))) == len(order.backoff)
        assert ((order.words >= 0) & (order.words < len(model.vocabulary))).all()
        assert ((order.cost >= 0) & (order.cost < 228) & (abs(order.backoff) < 228)).all()


@pytest.mark.parametrize("name", ["a.lm", "a.lm.gz", "a.lm.bz2", "a.lm.bin", "a.dmp"])
def test_language_model(tmp_path, name):
    (tmp_path / "a.lm").write_bytes(ARPA)
    (tmp_path / "a.lm.gz").write_bytes(gzip.compress(ARPA, mtime=0))
    (tmp_path / "a.lm.bz2").write_bytes(bz2.compress(ARPA, 1))
    (tmp_path / "a.dmp").write_bytes(dmp_bytes(NGRAMS))
    peer = pocketsphinx.NGramModel.readfile(str(tmp_path / "a.lm"))
    peer.write(str(tmp_path / "a.lm.bin"), peer.str_to_type("bin"))
    fuzz(tmp_path / name, lambda: check_language_model(tmp_path / name))


def test_dictionary(tmp_path):
    def check():
        dictionary = read_dictionary(tmp_path / "words.dict")
        for word, pronunciations in dictionary.entries().items():
            assert dictionary.lookup(word) == pronunciations
            assert all(pronunciations)

    (tmp_path / "words.dict").write_text(DICTIONARY)
    fuzz(tmp_path / "words.dict", check)


def test_mfc(tmp_path):
    def check():
        assert np.isfinite(read_mfc(tmp_path / "a.mfc", 13)).all()

    write_mfc(tmp_path / "a.mfc", np.ones((3, 13)))
    fuzz(tmp_path / "a.mfc", check)


@pytest.mark.parametrize("member", [None, "skips.npy", "dense0.weights.npy", "gains.scales.npy"])
def test_network(tmp_path, member):
    """The archive's checksums would hide damage to a member, so members are also packed anew."""
    model, path = read_acoustic_model(write_model(tmp_path / "model").folder), tmp_path / "a.npz"
    write_network(random_network(model), path)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path)
        names = archive.namelist()

    def check():
        if member:
            path.unlink()
            with zipfile.ZipFile(path, "w") as archive:
                for name in names:
                    archive.write(tmp_path / name, name)
        network = read_network(path)
        assert all(np.isfinite(out).all() for out in forward(network, np.ones((5, network.bands))))

    fuzz(tmp_path / member if member else path, check)
