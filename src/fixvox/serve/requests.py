"""What becomes of one stretch of audio. These methods decode, so they run on worker threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping

from wyoming.asr import Transcript
from wyoming.event import Event
from wyoming.wake import Detection, NotDetected

from fixvox.audio import ChunkConverter
from fixvox.audio.recording import Block, Samples, joined
from fixvox.recognizer import Recognizer, Stream
from fixvox.results import Result, merge_results
from fixvox.serve import tuning
from fixvox.serve.sentences import WILDCARD, dictated, written
from fixvox.serve.services import Transcriber
from fixvox.serve.wire import ClientError

Tell = Callable[[str], object]


class Request(ABC):
    @abstractmethod
    def feed(self, block: Block, rate: int, timestamp: int) -> list[Event]:
        """`timestamp` is that of the block's last chunk. Returns the answers that are due."""

    @abstractmethod
    def finish(self, timestamp: int) -> list[Event]: ...


class Transcription(Request):
    """Decodes as the audio comes, so that little is left to do at its end."""

    def __init__(self, transcriber: Transcriber, language: str, tell: Tell) -> None:
        self._recognizer, self._dictation = transcriber
        self._language, self._tell = language, tell
        self._stream: Stream | None = None
        self._converter: ChunkConverter | None = None
        self._kept: list[Samples] = []
        self._results: list[Result] = []
        self._frames = 0

    def feed(self, block: Block, rate: int, timestamp: int) -> list[Event]:
        self._frames += len(block)
        if self._frames > tuning.REQUEST_SECONDS * rate:
            text = f"the audio to transcribe is over the limit of {tuning.REQUEST_SECONDS} s"
            raise ClientError("too-large", text)
        self._stream = self._stream or self._recognizer.stream(rate)
        self._results += self._stream.feed(block)
        if self._dictation:
            self._converter = self._converter or ChunkConverter(self._dictation.sample_rate, rate)
            self._kept.append(self._converter.convert(block))
        return []

    def finish(self, timestamp: int) -> list[Event]:
        if self._stream:
            self._results.append(self._stream.finish())
        result = merge_results(self._results)
        text = result.text
        if text and self._recognizer.task == "grammar":
            # A client acts on one sentence, and would understand neither of two.
            result = [utterance for utterance in result.utterances if utterance.words][-1]
            wild = any(word.text == WILDCARD for word in result.words)
            if wild and self._dictation:
                text = written(result, dictated(self._dictation, joined(self._kept), result))
            else:
                text = written(result, lambda span: "")
        verdict = (
            "heard" if text else "dropped" if result.words or result.rejected else "no speech:"
        )
        self._tell(f"{verdict} {text or (result.best or result).text!r} ({result.confidence:.2f})")
        return [Transcript(text, language=self._language).event()]


class Spotting(Request):
    """May go on for ever, in fixed memory."""

    def __init__(self, wake_words: Mapping[str, Recognizer], tell: Tell) -> None:
        self._wake_words, self._tell = wake_words, tell
        self._streams: dict[Recognizer, Stream] = {}
        self._found = False

    def feed(self, block: Block, rate: int, timestamp: int) -> list[Event]:
        if not self._streams:
            tasks = dict.fromkeys(self._wake_words.values())
            self._streams = {task: task.stream(rate) for task in tasks}
        return [
            event
            for task, stream in self._streams.items()
            for event in self._detections(task, stream.feed(block), timestamp)
        ]

    def finish(self, timestamp: int) -> list[Event]:
        events = [
            event
            for task, stream in self._streams.items()
            for event in self._detections(task, [stream.finish()], timestamp)
        ]
        return events if self._found else [NotDetected().event()]

    def _detections(
        self, task: Recognizer, results: list[Result], timestamp: int
    ) -> Iterable[Event]:
        for word in (word for result in results for word in result.words):
            if self._wake_words.get(word.text) is task:
                self._found = True
                self._tell(f"woke to {word.text!r} ({word.confidence:.2f})")
                yield Detection(word.text, timestamp).event()
