"""One closed loop, of either kind."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._convert import Array, seed_of
from ._adaptive import track
from ._plants import flat
from ._predictive import Decision, PredictiveController, SafetyFilter
from ._run import Run

_SECOND_ORDER = ("wingrock", "servo", "arm")
_DISCRETE = ("tank", "zuliani")


def simulate(
    plant: Any, controller: Any = "auto", *, seed: int = 0, trial: int = 0, **settings: Any
) -> Run:
    """Run one closed loop. An exception in your plant or controller ends it, and is raised.

    **Adaptive control** of a plant ``ẍ = a(x) + b(x) u``, whose state is its positions and then its
    velocities. ``plant`` is "wingrock", "servo", "arm", or an object with ``drift(time, state)``. That
    may also have ``degrees``, ``input_gain``, ``believed_drift(state)``, ``believed_input_gain`` and
    ``is_steady``; a gain is a number, a matrix or a function of the state. ``controller`` is an adaptive
    element: "auto", "observer", "pid", "lacki", "gp", "rbfn", "hold" or "pd", a dict with such a
    ``kind`` and its settings, or an object with ``predict(state)`` and ``observe(state, drift, error)``.
    The settings are those of a manifest of the kind ``tracking``, such as ``start``, ``position_gain``,
    ``command_starts``, ``command_levels``, ``time_step``, ``steps``, ``integrator`` and ``scenario``.

    **Any other plant** is "tank", "zuliani", or an object with ``step(state, input)``, which returns the
    next state, or with ``rate(time, state, input)``. ``controller`` is a `PredictiveController`, or a
    function of the state and the reference that returns the input. The settings are:

    steps : int
        Or give ``reference`` a row for each step.
    start, reference : array-like
        The first state, and the state to be near, which is zeros by default.
    disturbance : float or array-like, default=0
        After each step, each state is moved at random by up to this.
    safety_filter : SafetyFilter, default=None
        It stands between the controller and the plant.
    inputs : int
        The length of the input, if neither the plant nor the controller says. By default 1.
    time_step : float, default=1
    integrator : {"rk4", "euler"}, default="rk4"
        For a plant with ``rate``.

    ``seed`` and ``trial`` choose the noise, which is that of this trial of a manifest with this seed.
    """
    if min(seed, trial) < 0:
        raise ValueError("`seed` and `trial` must be at least 0")
    name = plant if isinstance(plant, str) else None
    if isinstance(plant, type):
        raise ValueError(
            f"give an object as the plant, such as {plant.__name__}(), and not a class"
        )
    if name in _SECOND_ORDER or hasattr(plant, "drift"):
        return track(plant, controller, seed_of(seed), trial, settings)
    if name in _DISCRETE or hasattr(plant, "step") or hasattr(plant, "rate"):
        return _regulate(plant, controller, seed_of(seed), trial, **settings)
    names = ", ".join(_SECOND_ORDER + _DISCRETE)
    raise ValueError(f"the plant must be one of {names}, or have `drift`, `step` or `rate`")


def _stepper(plant: Any, time_step: float, integrator: str | None) -> Callable[..., list[float]]:
    """The plant as a function of the step's number, the state and the input."""
    if isinstance(plant, str) or hasattr(plant, "step"):
        if integrator is not None:
            raise ValueError("`integrator` has no effect without a plant that has `rate`")
        if isinstance(plant, str):
            return lambda _, state, input: _native.constrained_step(plant, flat(state), flat(input))
        return lambda _, state, input: flat(plant.step(state, input))

    def step(number: int, state: Array, input: Array) -> list[float]:
        def rate(later: float, state: Array) -> list[float]:
            return flat(plant.rate(number * time_step + later, state, input))

        return _native.integrate(rate, flat(state), time_step, integrator or "rk4")

    return step


def _regulate(
    plant: Any,
    controller: Any,
    seed: int,
    trial: int,
    *,
    steps: int | None = None,
    start: ArrayLike | None = None,
    reference: ArrayLike = 0,
    disturbance: ArrayLike = 0,
    safety_filter: SafetyFilter | None = None,
    inputs: int | None = None,
    time_step: float | None = None,
    integrator: str | None = None,
) -> Run:
    is_predictive = isinstance(controller, PredictiveController)
    if not is_predictive and not callable(controller):
        message = "the controller of this plant must be a PredictiveController"
        raise ValueError(f"{message}, or a function of the state and the reference")
    planners = [each for each in (controller if is_predictive else None, safety_filter) if each]
    if isinstance(plant, str):
        if time_step is not None:
            raise ValueError(f"the plant {plant} has a time step of its own")
        usual_start, inputs, time_step = _native.constrained_defaults(plant)
        start = usual_start if start is None else start
    time_step = 1.0 if time_step is None else time_step
    inputs = inputs or (planners[0].n_inputs if planners else 1)
    if start is None or not 0 < time_step < np.inf:
        raise ValueError("a plant of your own needs a `start`, and a `time_step` that is positive")
    states = np.size(start)
    rows = np.asarray(reference, dtype=np.float64)
    rows = rows[:, None] if states == 1 and rows.ndim == 1 else np.atleast_2d(rows)
    if steps is None and len(rows) == 1:
        raise ValueError("give `steps`, or a `reference` with a row for each step")
    steps = len(rows) if steps is None else steps
    if rows.ndim != 2 or len(rows) not in (1, steps) or rows.shape[1] not in (1, states):
        message = f"`reference` has the shape {np.shape(reference)}"
        raise ValueError(f"{message}, but must be a state, or one for each of {steps} steps")
    references = np.broadcast_to(rows, (steps, states))

    def decide(state: Array, reference: Array) -> tuple[list[float], bool]:
        decision = (controller.step if is_predictive else controller)(state, reference)
        if not isinstance(decision, Decision):
            decision = Decision(decision, is_safe=False)
        if safety_filter is not None:
            decision = safety_filter.step(state, decision.input)
            if is_predictive:
                controller.note_applied(decision.input)
        return flat(decision.input), decision.is_safe

    for planner in planners:
        planner.restart()
    run = (flat(start), inputs, flat(references), flat(disturbance))
    path, applied, is_safe, seconds = _native.regulate(
        _stepper(plant, time_step, integrator), decide, run, seed, trial
    )
    visited = np.reshape(path, (-1, states))
    taken = len(is_safe)
    record = {
        "time": time_step * np.arange(taken),
        "state": visited[:-1],
        "reference": references[:taken],
        "input": np.reshape(applied, (taken, inputs)),
        "next_state": visited[1:],
        "is_safe": np.array(is_safe),
        "seconds": np.array(seconds),
    }
    if taken < steps or not np.isfinite(visited).all():
        return Run("diverged", {}, {}, record)
    measures = {
        "error_rms": float(np.sqrt(np.mean((visited[1:] - references) ** 2))),
        "steps_without_guarantee": is_safe.count(False),
    }
    if planners:
        low, high = np.transpose(planners[-1].state_limits)
        measures["violations"] = int(((visited[1:] < low) | (visited[1:] > high)).any(axis=1).sum())
    return Run("completed", measures, {}, record)
