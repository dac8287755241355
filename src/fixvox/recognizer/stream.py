"""Causal decoding of audio that arrives in chunks."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from fixvox import tuning
from fixvox.core.decoder import Decoder
from fixvox.errors import FixvoxError
from fixvox.results import Result, merge_results

if TYPE_CHECKING:
    from fixvox.audio import Audio, ChunkConverter


class Stream:
    """Made by `Recognizer.stream`. Times count from its first sample."""

    def __init__(
        self, decoder: Decoder, converter: ChunkConverter, release: Callable[[Decoder], object]
    ) -> None:
        self._decoder, self._converter, self._release = decoder, converter, release
        self._last: Result | None = None
        self._lock = threading.Lock()  # the core runs without the GIL

    def feed(self, chunk: Any) -> list[Result]:
        """Takes an array, or bytes of 16-bit PCM. Returns the utterances that ended in it."""
        with self._lock:
            if self._last is not None:
                raise FixvoxError("this stream is finished; start another with stream()")
            pcm, results = self._converter.convert(chunk), []
            for at in range(0, len(pcm), tuning.SAMPLES_PER_CALL):
                results += self._decoder.feed(pcm[at : at + tuning.SAMPLES_PER_CALL])
            return results

    @property
    def partial(self) -> Result:
        """The best guess at the utterance under way."""
        with self._lock:
            return self._decoder.partial() if self._last is None else Result()

    def finish(self) -> Result:
        """Ends the stream, and returns whatever `feed` has not."""
        with self._lock:
            if self._last is None:
                ended = self._decoder.feed(self._converter.flush())
                last = self._decoder.finish()
                self._last = merge_results([*ended, last]) if ended else last
                self._release(self._decoder)
            return self._last


def decode_live(
    recognizer: Any, audio: Audio, progress: Callable[[float], object] = lambda seconds: None
) -> Iterator[Result]:
    """Yields each utterance as it ends, and last whatever `finish` returns."""
    stream = recognizer.stream(sample_rate=audio.rate)
    done = 0
    for block in audio:
        yield from stream.feed(block)
        done += len(block)
        progress(done / audio.rate)
    yield stream.finish()
