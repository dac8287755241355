"""Random draws that the scenes share."""

import numpy as np

Random = np.random.Generator


def chance(random: Random, share: float) -> bool:
    return random.random() < share


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())
