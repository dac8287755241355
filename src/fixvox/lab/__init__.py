"""The bit laboratory: what each stage keeps, and what each width costs."""

from fixvox.lab.measuring.bits_file import Bits
from fixvox.lab.measuring.measure import bits
from fixvox.lab.tracing.tracer import trace
from fixvox.lab.tracing.traces import StageTrace
from fixvox.lab.vectors.run import write_vectors

__all__ = ["Bits", "StageTrace", "bits", "trace", "write_vectors"]
