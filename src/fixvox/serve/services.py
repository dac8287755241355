"""What an image offers: its keywords as wake words, and its other tasks as speech-to-text."""

from reprlib import repr as brief

from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram

from fixvox.recognizer.recognizer import Compiled, Recognizer
from fixvox.serve.wire import ClientError

_NAME = "fixvox"


class Services:
    """A recognizer for each task, all on one image."""

    def __init__(self, recognizer: Recognizer, language: str) -> None:
        self.language = language
        shared = Compiled(recognizer.image, recognizer.recipe)
        each = {
            name: Recognizer(model=shared, select=name, threshold=recognizer.threshold)
            for name in sorted(recognizer.tasks, key=lambda name: name != recognizer.selected)
        }
        self.transcribers = {name or _NAME: rec for name, rec in each.items() if not rec.keywords}
        self.spotters = {phrase: rec for rec in each.values() for phrase in rec.keywords}
        self.info = self._info()

    def transcriber(self, name: object) -> Recognizer:
        if not self.transcribers:
            raise ClientError("not-offered", "this server has wake words, and no speech-to-text")
        if name is None:
            return next(iter(self.transcribers.values()))
        if not (isinstance(name, str) and name in self.transcribers):
            known = ", ".join(self.transcribers)
            raise ClientError("not-offered", f"no model is named {brief(name)}; there is {known}")
        return self.transcribers[name]

    def wake_words(self, names: object) -> dict[str, Recognizer]:
        """Those of `names` that are on offer, or all."""
        if not self.spotters:
            raise ClientError("not-offered", "this server has no wake words")
        if not isinstance(names, list | None):
            raise ClientError("malformed", f"detect takes a list of names, not {brief(names)}")
        chosen = {name: rec for name, rec in self.spotters.items() if not names or name in names}
        if not chosen:
            known = brief(list(self.spotters))
            raise ClientError("not-offered", f"none of {brief(names)} is among {known}")
        return chosen

    def _info(self) -> Info:
        maker, languages = Attribution(_NAME, ""), [self.language]
        models = [
            AsrModel(name, maker, True, rec.task, None, languages)
            for name, rec in self.transcribers.items()
        ]
        # Home Assistant shows a wake word's description, and sends back its name.
        wake_words = [
            WakeModel(phrase, maker, True, phrase, None, languages, phrase)
            for phrase in self.spotters
        ]
        program = (_NAME, maker, True, "Speech recognition in integers", None)
        # The model sees to level and noise itself.
        asr = AsrProgram(
            *program, models, prefers_auto_gain_enabled=False, prefers_noise_reduction_enabled=False
        )
        return Info(
            asr=[asr] if models else [],
            wake=[WakeProgram(*program, wake_words)] if wake_words else [],
        )
