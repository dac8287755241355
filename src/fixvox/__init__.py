"""Speech recognition in integers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fixvox.errors import BatchError, FixvoxError, FixvoxWarning
from fixvox.plan import Plan
from fixvox.results import Entity, Mismatch, Phone, Result, Word

if TYPE_CHECKING:
    from fixvox import reference
    from fixvox.formats.grammar.source import Grammar
    from fixvox.frontend import Features, FeatureStream, Frontend
    from fixvox.recognizer import Cepstra, Recognizer, Stream, decode, mfcc, speech_spans

__all__ = [
    "BatchError",
    "Cepstra",
    "Entity",
    "FeatureStream",
    "Features",
    "FixvoxError",
    "FixvoxWarning",
    "Frontend",
    "Grammar",
    "Mismatch",
    "Phone",
    "Plan",
    "Recognizer",
    "Result",
    "Stream",
    "Word",
    "decode",
    "mfcc",
    "reference",
    "speech_spans",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Loads NumPy on first use, so that the command can limit its BLAS threads first."""
        if name == "reference":
            return import_module("fixvox.reference")
        if name in ("Features", "FeatureStream", "Frontend"):
            return getattr(import_module("fixvox.frontend"), name)
        if name in __all__:
            return getattr(import_module("fixvox.recognizer"), name)
        raise AttributeError(f"module 'fixvox' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
