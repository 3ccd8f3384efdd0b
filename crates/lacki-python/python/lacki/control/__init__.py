"""Adaptive and predictive control, of a built-in plant or of your own.

>>> from lacki import control
>>> run = control.simulate("servo", "auto", scenario="noisy+glitches")
>>> run.status, run.measures["angle_max"] < 0.01
('completed', True)
"""

from ._adaptive import DriftLearner
from ._predictive import Decision, PlantModel, PredictiveController, SafetyFilter, Tube
from ._run import Run
from ._simulate import simulate

__all__ = [
    "Decision",
    "DriftLearner",
    "PlantModel",
    "PredictiveController",
    "Run",
    "SafetyFilter",
    "Tube",
    "simulate",
]
