"""Model-reference adaptive control of a second-order plant."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._convert import Array, plain
from ..wingrock import native_element
from ._plants import flat, second_order
from ._run import Run

_LISTS = ("start", "position_gain", "velocity_gain", "command_levels")


class DriftLearner:
    """The element ``auto``, for a loop of your own.

    In each step call `predict` once, and subtract the result from the acceleration that you command.
    Whenever you have a sample of the drift at that step's state, call `observe`.
    """

    def __init__(self, states: int, drifts: int = 1) -> None:
        self._learner = _native.DriftLearner(states, drifts)

    def predict(self, state: ArrayLike) -> Array:
        """Take one step, and return the drift that is expected at this state."""
        return np.array(self._learner.predict(flat(state)))

    def observe(self, state: ArrayLike, drift: ArrayLike, error: object = None) -> None:
        """Learn a sample. It may be noisy, a glitch or NaN. The tracking ``error`` is not used."""
        self._learner.observe(flat(state), flat(drift))


def track(plant: Any, element: Any, seed: int, trial: int, settings: dict[str, Any]) -> Run:
    given: dict[str, Any] = plain(settings) | {
        key: flat(settings[key]) for key in _LISTS if key in settings
    }
    if isinstance(given.get("scenario"), list | tuple):
        given["scenario"] = "+".join(given["scenario"]) or "exact"
    if isinstance(given.get("state_noise"), int | float):
        given["state_noise"] = [given["state_noise"]] * 2
    defaults, degrees = _native.tracking_defaults(plant if isinstance(plant, str) else None)
    is_named = isinstance(plant, str)
    native = (plant, degrees, True) if is_named else second_order(plant, given.get("start", []))
    degrees = native[1]
    plan = (defaults | given, list(given))
    rows, measures, learnt = _native.track(native, native_element(element), plan, seed, trial)
    names = ["state", "reference", "pseudo_control", "drift", "prediction"]
    parts = np.split(rows[:, 2:], degrees * np.array([2, 4, 5, 6]), axis=1)
    steps = {"time": rows[:, 0], **dict(zip(names, parts, strict=True)), "error_bound": rows[:, 1]}
    return Run("completed" if measures else "diverged", dict(measures or []), dict(learnt), steps)
