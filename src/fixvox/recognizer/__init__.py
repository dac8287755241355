"""Decoding, on the integer core."""

from fixvox.formats.grammar.source import Grammar
from fixvox.recognizer.cepstra import Cepstra, mfcc
from fixvox.recognizer.recognizer import Compiled, Recognizer, decode
from fixvox.recognizer.spans import speech_spans
from fixvox.recognizer.stream import Stream

__all__ = [
    "Cepstra",
    "Compiled",
    "Grammar",
    "Recognizer",
    "Stream",
    "decode",
    "mfcc",
    "speech_spans",
]
