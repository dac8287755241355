"""Causal decoding of audio that arrives in chunks."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

from fixvox import tuning
from fixvox.audio import Audio, ChunkConverter
from fixvox.compiler.description import Description
from fixvox.core.decoder import Decoder
from fixvox.errors import FixvoxError
from fixvox.recognizer.decoding import Progress
from fixvox.results import Result


class Stream:
    """Made by `Recognizer.stream`. Times count from its first sample."""

    def __init__(
        self,
        decoder: Decoder,
        converter: ChunkConverter,
        description: Description,
        threshold: float | None,
        release: Callable[[Decoder], object],
    ) -> None:
        self._decoder, self._converter, self._release = decoder, converter, release
        self._description, self._threshold = description, threshold
        self._last: Result | None = None
        self._lock = threading.Lock()  # the core runs without the GIL

    def feed(self, chunk: Any) -> list[Result]:
        """Takes an array, or bytes of 16-bit PCM. Returns the utterances that ended in it."""
        with self._lock:
            self._check_open()
            pcm, results = self._converter.convert(chunk), []
            for at in range(0, len(pcm), tuning.SAMPLES_PER_CALL):
                results += self._decoder.feed(pcm[at : at + tuning.SAMPLES_PER_CALL])
            return results

    def select_task(self, name: str) -> None:
        """Drops the utterance under way, and goes on in another of the image's tasks. The clock
        runs on, and what is known of the microphone and the speaker stays."""
        with self._lock:
            self._check_open()
            self._decoder.select_task(self._description.task_number(str(name)), self._threshold)

    @property
    def awake(self) -> bool:
        """Whether it waits for a command, and not for a wake phrase."""
        with self._lock:
            return self._last is None and self._decoder.awake

    def wake(self) -> None:
        """Takes a command without a wake phrase: after a button, or to hear an answer."""
        with self._lock:
            self._check_open()
            self._decoder.wake()

    @property
    def partial(self) -> Result:
        """The best guess at the utterance under way."""
        with self._lock:
            return self._decoder.partial() if self._last is None else Result()

    def finish(self) -> Result:
        """Ends the stream, and returns whatever `feed` has not."""
        with self._lock:
            if self._last is None:
                self._last = self._decoder.finish(self._decoder.feed(self._converter.flush()))
                self._release(self._decoder)
            return self._last

    def feed_all(self, audio: Audio, progress: Progress = None) -> Iterator[Result]:
        """Yields each utterance as it ends, and last whatever `finish` returns."""
        done = 0
        for block in audio:
            yield from self.feed(block)
            done += len(block)
            if progress:
                progress(done / audio.rate)
        yield self.finish()

    def _check_open(self) -> None:
        if self._last is not None:
            raise FixvoxError("this stream is finished; start another with stream()")


def decode_live(recognizer: Any, audio: Audio, progress: Progress = None) -> Iterator[Result]:
    stream: Stream = recognizer.stream(sample_rate=audio.rate)
    return stream.feed_all(audio, progress)
