"""What an image offers: its keywords as wake words, and its other tasks as speech-to-text."""

import logging
from functools import cached_property
from reprlib import repr as brief
from typing import NamedTuple

from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram

from fixvox.compiler.editing import has_wildcard, with_wake_as_task
from fixvox.compiler.stored import compiled_image
from fixvox.errors import FixvoxError
from fixvox.recipe import make_recipe
from fixvox.recognizer.recognizer import Compiled, Recognizer
from fixvox.serve.wire import ClientError

LOG = logging.getLogger("fixvox.serve")
_NAME = "fixvox"
_WAKE = "wake phrases"  # which no other task can be named


class Transcriber(NamedTuple):
    recognizer: Recognizer
    dictation: Recognizer | None
    """For the words under a grammar's wildcards."""


class Services:
    """A recognizer for each task, all on one image."""

    def __init__(self, recognizer: Recognizer, language: str) -> None:
        self.language, self._given = language, recognizer.recipe
        # The client decides what follows a wake word.
        image = with_wake_as_task(recognizer.image, _WAKE) if recognizer.wake else recognizer.image
        names = sorted(recognizer.tasks, key=lambda name: name != recognizer.selected)
        self._each = {
            name: Recognizer(model=Compiled(image), select=name, threshold=recognizer.threshold)
            for name in names
        }
        if recognizer.wake:
            self._each[_WAKE] = Recognizer(model=Compiled(image), select=_WAKE)
        self.transcribers = {
            name or _NAME: Transcriber(
                rec, self._dictation if has_wildcard(image, rec.tasks.index(name)) else None
            )
            for name, rec in self._each.items()
            if not rec.keywords
        }
        self.spotters = {phrase: rec for rec in self._each.values() for phrase in rec.keywords}
        self.info = self._info()

    @cached_property
    def _dictation(self) -> Recognizer | None:
        """The image's own, or else that of the model from which it was made."""
        tasks = list(self._each.values())
        if own := [rec for rec in tasks if rec.task == "dictation"]:
            return own[0]
        cause = "the image has no task of dictation"
        if made := self._given:
            try:
                recipe = make_recipe(model=made.model, dictionary=made.dictionary, words=made.words)
                return Recognizer(model=Compiled(compiled_image(recipe, tasks[0].plan)))
            except FixvoxError as error:
                cause = str(error)
        LOG.warning("sentences with a wildcard will be heard as nothing, as %s", cause)
        return None

    def transcriber(self, name: object) -> Transcriber:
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
            for name, (rec, _) in self.transcribers.items()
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
