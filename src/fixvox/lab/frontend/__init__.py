"""The laboratory for a front end of one's own: its bits, and sweeps of its settings."""

from fixvox.lab.frontend.measure import bits
from fixvox.lab.frontend.results import FrontendSweep as Sweep
from fixvox.lab.frontend.sweeping import minimize, sweep

__all__ = ["Sweep", "bits", "minimize", "sweep"]
