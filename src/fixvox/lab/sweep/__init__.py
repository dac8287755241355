"""Sweeps of a plan's keys in the real core, and the search for the cheapest plan.

The modules here serve any `Subject`. recognizer/ is one, and ../frontend/ has the other.
"""

from fixvox.lab.sweep.descent import Choice
from fixvox.lab.sweep.recognizer.results import RecognizerSweep as Sweep
from fixvox.lab.sweep.recognizer.rows import Estimate
from fixvox.lab.sweep.recognizer.rows import RecognizerRow as Row
from fixvox.lab.sweep.recognizer.run import minimize, sweep

__all__ = ["Choice", "Estimate", "Row", "Sweep", "minimize", "sweep"]
