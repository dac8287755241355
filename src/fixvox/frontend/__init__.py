"""A front end of one's own: log-mel spectra or MFCCs, with no acoustic model."""

from fixvox.core.stages import Features
from fixvox.frontend.extractor import FeatureStream
from fixvox.frontend.frontend import Frontend, FrontendSource

__all__ = ["FeatureStream", "Features", "Frontend", "FrontendSource"]
