"""Simulated NCCL training jobs with planted faults, written as PyTorch profiler traces.

    draw -> Job -> program (a stage's step) -> simulate (times) -> kineto, truth (files)

It shares no code with the analyser. `python -m jobgen --help`, with tests/ on PYTHONPATH.
"""

from .draw import draw
from .faults import KINDS, plant
from .job import Fault, Job, Recording
from .layout import AXES, Layout
from .output import generate
from .simulate import simulate

__all__ = [
    "AXES",
    "KINDS",
    "Fault",
    "Job",
    "Layout",
    "Recording",
    "draw",
    "generate",
    "plant",
    "simulate",
]
