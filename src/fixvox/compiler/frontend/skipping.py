"""Compiles the two ways in which a plan leaves frames out: standby, and subsampling."""

import numpy as np

from fixvox import tuning
from fixvox.compiler.image import Sections, c_struct
from fixvox.core.native import lib
from fixvox.formats.network import STEP_FRAMES, Network
from fixvox.plan import Plan


def compile_skipping(plan: Plan, network: Network | None) -> Sections:
    sections: Sections = {}
    if plan.subsampling > 1 and not network:
        sections["vsub"] = np.array([plan.subsampling], np.uint8)
    # Frames that wait in the network stay there, so none of them may hold a sound.
    waiting = (network.delay + lib.FV_MAX_BATCH_STEPS) * STEP_FRAMES if network else 0
    if plan.silence == "skip" and waiting < 256:
        sections["fsby"] = c_struct(
            "fv_standby_params",
            deviations=round(tuning.STANDBY_DEVIATIONS * 16),
            least_change=tuning.STANDBY_LEAST_CHANGE,
            calm_frames=max(tuning.STANDBY_CALM_FRAMES, waiting),
            memory_frames=tuning.STANDBY_MEMORY_FRAMES,
            forgotten_frames=tuning.STANDBY_FORGOTTEN_FRAMES,
        )
    return sections
