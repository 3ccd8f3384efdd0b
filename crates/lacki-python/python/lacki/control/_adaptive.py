"""Model-reference adaptive control of a second-order plant."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._convert import Array, plain
from ..wingrock import native_element
from ._run import Run, flat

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


def _terms(plant: Any, degrees: int) -> Any:
    """The user's plant as one function, which returns the entries of all its terms."""

    def vector(name: str, values: Any) -> list[float]:
        if len(entries := flat(values)) != degrees:
            raise ValueError(f"`{name}` must return {degrees} numbers, not {values!r}")
        return entries

    def matrix(name: str, values: Any) -> list[float]:
        if len(entries := flat(values)) == degrees**2:
            return entries
        return flat(np.diag(entries * degrees if len(entries) == 1 else vector(name, values)))

    gain = getattr(plant, "input_gain", 1.0)
    believed_drift = getattr(plant, "believed_drift", lambda state: [0.0] * degrees)
    believed_gain = getattr(plant, "believed_input_gain", None)

    def terms(time: float, state: Array) -> tuple[list[float], bool]:
        entries = vector("drift", plant.drift(time, state))
        entries += matrix("input_gain", gain(state) if callable(gain) else gain)
        entries += vector("believed_drift", believed_drift(state))
        if believed_gain is not None:
            belief = believed_gain(state) if callable(believed_gain) else believed_gain
            entries += matrix("believed_input_gain", belief)
        return entries, believed_gain is not None

    return terms


def track(plant: Any, element: Any, seed: int, trial: int, settings: dict[str, Any]) -> Run:
    given: dict[str, Any] = plain(settings) | {
        key: flat(settings[key]) for key in _LISTS if key in settings
    }
    if isinstance(given.get("scenario"), list | tuple):
        given["scenario"] = "+".join(given["scenario"]) or "exact"
    if isinstance(given.get("state_noise"), int | float):
        given["state_noise"] = [given["state_noise"]] * 2
    defaults, degrees = _native.tracking_defaults(plant if isinstance(plant, str) else None)
    if isinstance(plant, str):
        native = (plant, degrees, True)
    else:
        degrees = getattr(plant, "degrees", max(len(given.get("start", [])) // 2, 1))
        is_steady = getattr(plant, "is_steady", False)
        native = (
            _terms(plant, degrees),
            degrees,
            is_steady() if callable(is_steady) else is_steady,
        )
    plan = (defaults | given, list(given))
    rows, measures, learnt = _native.track(native, native_element(element), plan, seed, trial)
    names = ["state", "reference", "pseudo_control", "drift", "prediction"]
    parts = np.split(rows[:, 2:], degrees * np.array([2, 4, 5, 6]), axis=1)
    steps = {"time": rows[:, 0], **dict(zip(names, parts, strict=True)), "error_bound": rows[:, 1]}
    return Run("completed" if measures else "diverged", dict(measures or []), dict(learnt), steps)
