"""Every way to the cepstra follows narrow-band mode, as decoding does."""

import mmap
import tracemalloc

import numpy as np
import soundfile
import soxr

import fixvox
from fixvox.audio import read_blocks
from fixvox.base.bundled import MODELS
from fixvox.compiler.image import plain_frontend
from fixvox.compiler.stored import model_image
from fixvox.core.native import ffi, lib, pointer
from fixvox.core.stages import Stages
from tests.support.signals import snr

TELEPHONE = soxr.resample(soundfile.read(MODELS / "samples/order.wav", dtype="int16")[0], 2, 1)
WIDENED = read_blocks(TELEPHONE, 16000, sample_rate=8000).samples()


def from_c(narrowband):
    image = plain_frontend(model_image(None, None))
    out, used = ffi.new("fv_mfcc **"), ffi.new("size_t *")
    arena = ffi.from_buffer(mmap.mmap(-1, lib.fv_mfcc_size(image.address, image.size)))
    assert lib.fv_mfcc_init(out, arena, len(arena), image.address, image.size) == lib.FV_OK
    if narrowband:
        lib.fv_mfcc_set_narrowband(out[0])
    left, cepstrum, frames = WIDENED, np.empty(lib.fv_mfcc_count(out[0]), np.int16), []
    while lib.fv_mfcc_feed(out[0], pointer(left), len(left), used, pointer(cepstrum)):
        left = left[used[0] :]
        frames.append(cepstrum.copy())
    assert lib.fv_mfcc_finish(out[0], pointer(cepstrum)) == lib.FV_EVENT
    return np.array([*frames, cepstrum])


def test_python_gives_the_bits_of_c():
    np.testing.assert_array_equal(fixvox.mfcc(TELEPHONE, 8000).values, from_c(True))
    np.testing.assert_array_equal(fixvox.mfcc(WIDENED, 16000).values, from_c(False))


def test_the_reference_follows():
    exact = fixvox.reference.mfcc(TELEPHONE, 8000)
    assert snr(exact, fixvox.mfcc(TELEPHONE, 8000).to_float()) > 45
    assert snr(exact, fixvox.mfcc(WIDENED, 16000).to_float()) < 20


def test_a_long_file_is_never_held_whole(tmp_path):
    samples = np.resize(WIDENED, 600 * 16000 + 77)
    soundfile.write(tmp_path / "long.wav", samples, 16000)
    expected = Stages(plain_frontend(model_image(None, None))).cepstra(samples)
    tracemalloc.start()
    cepstra = fixvox.mfcc(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(cepstra.values, expected)
    assert peak < samples.nbytes
