"""Every way to the cepstra follows narrow-band mode, as decoding does."""

import mmap

import numpy as np
import soundfile
import soxr

import fixvox
from fixvox.audio import read_blocks
from fixvox.base.bundled import MODELS
from fixvox.compiler.image import plain_frontend
from fixvox.compiler.stored import model_image
from fixvox.core.native import ffi, lib, pointer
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
