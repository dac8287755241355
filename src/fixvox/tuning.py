"""Every hand-set constant of the Python side, with its unit and what it trades.

The core's own are in csrc/base/tuning.h. Limits on input are in docs/reference/limits.md.
"""
