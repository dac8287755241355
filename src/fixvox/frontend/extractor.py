"""Runs a compiled front end in the core, on a whole recording or on chunks."""

import threading
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from fixvox.audio import ChunkConverter, Samples
from fixvox.compiler.frontend.design import FrontendSettings
from fixvox.compiler.frontend.own import OwnWidths, compile_own
from fixvox.compiler.image import pack
from fixvox.core.native import Image, ffi, lib, pointer
from fixvox.core.stages import Cepstra, Codes, Features
from fixvox.errors import FixvoxError
from fixvox.frontend.keys import LOG_UNITS

_KEPT_FRONT_ENDS = 64
_BLOCK_FRAMES = 64
_feed, _NULL = lib.fv_trace_feed, ffi.NULL
_codes = partial(ffi.from_buffer, ffi.typeof("int16_t[]"))  # `pointer` would slow small chunks


class Extractor:
    """One front end at one rate, with one output. Any number of threads may share it."""

    def __init__(
        self, settings: FrontendSettings, widths: OwnWidths, cepstral: bool, gain_bits: int = 0
    ) -> None:
        self.settings, self.widths, self.cepstral = settings, widths, cepstral
        self.compiled = compile_own(settings, widths, cepstral, gain_bits)
        self.compiled.steps.flags.writeable = False  # every result shares them
        self.image = Image(pack(self.compiled.sections))
        self.bands: int = self.image.struct("fpar", "fv_frontend_parameters").filters
        self._hop, self._columns = settings.frame_shift, len(self.compiled.steps)
        self._idle: list[tuple[Any, Any]] = []

    @property
    def arena_bytes(self) -> int:
        """On a device."""
        size: int = lib.fv_mfcc_size(self.image.address, self.image.size)
        return size

    def whole(self, blocks: Iterable[Samples]) -> Features:
        try:
            state, arena = self._idle.pop()
        except IndexError:
            state, arena = self.image.create("stages")
        lib.fv_stages_reset(state, 0)
        clips = self.settings.top_db is not None
        parts = [self.feed(state, block, False, clips) for block in blocks]
        parts.append(self.feed(state, np.empty(0, np.int16), True, clips))
        values = np.concatenate(parts)
        if clips:
            values = self._below_peak(state, values)
        self._idle.append((state, arena))
        return self.features(values)

    def feed(self, state: Any, pcm: Samples, ends: bool, logs: bool = False) -> Codes:
        """The frames that these samples complete: the output, or else the log spectrum."""
        most = (len(pcm) + (self.settings.frame_length if ends else 0)) // self._hop + 2
        out = np.empty((most, self._columns), np.int16)
        tapped = np.empty((most, self.bands), np.int16) if logs else out
        count = lib.fv_trace_feed(
            *(state, _codes(pcm), len(pcm), ends, _codes(out)),
            *(_codes(tapped) if logs else ffi.NULL, most),
        )
        return tapped[:count]

    def features(self, values: Codes) -> Features:
        return (Cepstra if self.cepstral else Features)(values, self.compiled.steps)

    def clip(self, logs: Codes) -> None:
        """Applies `top_db` to a whole recording's log spectrum, in place."""
        settings, bands = self.settings, logs[:, : self.settings.filters]
        if settings.top_db is not None and logs.size:
            depth = settings.top_db / LOG_UNITS["db"] * settings.log_unit / self.compiled.log_step
            np.maximum(bands, max(int(bands.max()) - round(depth), -(2**15)), out=bands)

    def _below_peak(self, state: Any, logs: Codes) -> Codes:
        self.clip(logs)
        values = np.empty((len(logs), len(self.compiled.steps)), np.int16)
        lib.fv_trace_dct(state, pointer(logs), len(logs), pointer(values))
        return values


extractor_for = lru_cache(_KEPT_FRONT_ENDS)(Extractor)


class FeatureStream:
    """Made by `Frontend.stream`. How the audio is cut into chunks changes no bit."""

    def __init__(self, extractor: Extractor, sample_rate: int | None) -> None:
        self._extractor = extractor
        self._converter = ChunkConverter(extractor.settings.sample_rate, sample_rate)
        self._state, self._arena = extractor.image.create("stages")
        self._finished = False
        self._hop, self._steps = extractor.settings.frame_shift, extractor.compiled.steps
        self._kind = Cepstra if extractor.cepstral else Features
        self._renew(0)
        self._lock = threading.Lock()  # the core runs without the GIL

    def feed(self, chunk: Any) -> Features:
        """Takes an array, or bytes of 16-bit PCM. Returns the frames that it completed."""
        with self._lock:
            if self._finished:
                raise FixvoxError("this stream is finished; start another with stream()")
            pcm = self._converter.convert(chunk)
            most = len(pcm) // self._hop + 2
            if self._used + most > len(self._block):
                self._renew(most)
            first = self._used
            out = self._start + first * len(self._steps)
            self._used += _feed(self._state, _codes(pcm), len(pcm), False, out, _NULL, most)
            return self._kind(self._block[first : self._used], self._steps)

    def finish(self) -> Features:
        """Ends the stream, and returns the frames that reach past its end."""
        with self._lock:
            self._finished = True
            values = self._extractor.feed(self._state, self._converter.flush(), True)
            return self._kind(values, self._steps)

    def _renew(self, frames: int) -> None:
        """Results are rows of a shared block: an array for each costs as much as a frame's FFT."""
        self._block = np.empty((max(frames, _BLOCK_FRAMES), len(self._steps)), np.int16)
        self._start, self._used = _codes(self._block), 0
