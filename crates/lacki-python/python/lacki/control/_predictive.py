"""Tubes, predictive control and a safety filter, on a plant of which a part is learnt."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._convert import Array, seed_of
from ._plants import flat, limits, nominal_matrix, shaped

Nominal = Callable[[Array, Array], ArrayLike] | tuple[ArrayLike, ArrayLike]


class Tube(NamedTuple):
    """Where the state can be: within ``radii`` of ``centres``. Row 0 is the start.

    A radius is infinite where there is no guarantee: without samples, once they have refuted the
    model, and after the tube has left the model's domain.
    """

    centres: Array
    radii: Array


class Decision(NamedTuple):
    """An input, and whether it starts a plan that is sure to keep the limits over the horizon.

    If not, it starts the plan that comes nearest to that.
    """

    input: Array
    is_safe: bool


class PlantModel:
    """A plant ``x⁺ = n(x, u) + g(x, u) + w``, of which ``g`` is learnt.

    Parameters
    ----------
    slopes : array-like of shape (n_states, n_states + n_inputs)
        True bounds on the slopes of ``g``: a row for each state, along the states and then the inputs.
    noise : float or array-like, default=0
        The most by which a sample's next state is wrong, apart from the disturbance.
    disturbance : float or array-like, default=0
        The most by which each state is disturbed in a step.
    nominal : (A, B) or callable, default=None
        ``n``: two matrices, or a function of the state and the input. By default ``n = x``, so the
        increment is learnt. A function needs ``state_slopes``, and makes a step far slower.
    state_slopes : array-like of shape (n_states, n_states), default=None
        Bounds on the slopes of ``n + g`` along the state, under any feedback. By default those of ``n``
        plus those of ``g``, which ignores that the two may cancel.
    feedback : array-like of shape (n_inputs, n_states), default=None
        A gain ``K``. A plan's input is then ``v + K (x - centre)``, which keeps the tube narrow.
    curvature : array-like, default=None
        Bounds on the curvature of ``g``, shaped as ``slopes``.
    domain : sequence of (low, high), default=None
        For each state and then each input, where all these bounds hold. Other samples are passed over.
    budget : int, default=None
        Keep at most this many samples for each state.
    """

    def __init__(
        self,
        slopes: ArrayLike,
        *,
        noise: ArrayLike = 0,
        disturbance: ArrayLike = 0,
        nominal: Nominal | None = None,
        state_slopes: ArrayLike | None = None,
        feedback: ArrayLike | None = None,
        curvature: ArrayLike | None = None,
        domain: ArrayLike | None = None,
        budget: int | None = None,
    ) -> None:
        states, width = np.atleast_2d(slopes).shape
        if width <= states:
            raise ValueError("`slopes` needs a row for each state, along the states and the inputs")
        self.n_states, self.n_inputs = states, width - states
        matrix = function = None
        if callable(nominal):

            def function(state: Array, input: Array) -> list[float]:
                return flat(nominal(state, input))

        elif nominal is not None:
            matrix = nominal_matrix(nominal, states, self.n_inputs)
        self._fields = {
            "states": states,
            "inputs": self.n_inputs,
            "slopes": flat(slopes),
            "curvatures": shaped("curvature", curvature, states, width),
            "matrix": matrix,
            "function": function,
            "disturbance": flat(disturbance),
            "noise": flat(noise),
            "state_slopes": shaped("state_slopes", state_slopes, states, states) or None,
            "feedback": shaped("feedback", feedback, self.n_inputs, states),
            "domain": limits("domain", domain, width),
            "budget": budget,
        }
        self._model = _native.PlantModel(self._fields)

    def fit(self, states: ArrayLike, inputs: ArrayLike, next_states: ArrayLike) -> Self:
        """Learn steps of the plant, one in each row, in place of any earlier ones."""
        self._model = self._taught(_native.PlantModel(self._fields), states, inputs, next_states)
        return self

    def partial_fit(self, states: ArrayLike, inputs: ArrayLike, next_states: ArrayLike) -> Self:
        """Learn more steps. A controller that was made before has its own copy, which stays as it is."""
        self._taught(self._model, states, inputs, next_states)
        return self

    def _taught(
        self, model: _native.PlantModel, states: Any, inputs: Any, after: Any
    ) -> _native.PlantModel:
        rows = np.size(states) // self.n_states
        inside = model.learn(
            shaped("states", states, rows, self.n_states),
            shaped("inputs", inputs, rows, self.n_inputs),
            shaped("next_states", after, rows, self.n_states),
        )
        if inside < rows:
            warnings.warn(
                f"{rows - inside} rows are outside the domain, and left out", stacklevel=3
            )
        if model.is_refuted():
            message = "the samples contradict the slopes, curvature, noise or disturbance"
            warnings.warn(f"{message}, so no tube is a guarantee", stacklevel=3)
        return model

    @property
    def is_refuted(self) -> bool:
        """Whether the samples contradict the given bounds."""
        return self._model.is_refuted()

    def tube(self, state: ArrayLike, inputs: ArrayLike) -> Tube:
        """Where the state can be from ``state`` on, under a row of ``inputs`` for each step."""
        sequence = shaped("inputs", inputs, np.size(inputs) // self.n_inputs, self.n_inputs)
        return _tube(self._model.tube(flat(state), sequence), self.n_states)


def _tube(parts: tuple[list[float], list[float]], states: int) -> Tube:
    return Tube(*(np.reshape(part, (-1, states)) for part in parts))


class Planner:
    """What a predictive controller and a safety filter share."""

    def __init__(self, model: PlantModel, state_limits: Any, input_limits: Any, **own: Any) -> None:
        self.n_states, self.n_inputs = model.n_states, model.n_inputs
        self.state_limits = limits("state_limits", state_limits, self.n_states)
        fields = {
            "state_limits": self.state_limits,
            "input_limits": limits("input_limits", input_limits, self.n_inputs),
            "state_weights": [],
            "input_weights": [],
            "input_reference": [],
            "terminal_weight": 1.0,
            "uses_tube": True,
        }
        self._controller = _native.Controller(model._model, fields | own)

    @property
    def plan(self) -> tuple[Array, Tube]:
        """The inputs of the last step's plan, and its tube. That is a guarantee if the step was safe."""
        inputs, tube = self._controller.plan()
        return np.reshape(inputs, (-1, self.n_inputs)), _tube(tube, self.n_states)

    @property
    def is_refuted(self) -> bool:
        """Whether the samples, with any that it has learnt since, contradict the model's bounds."""
        return self._controller.is_refuted()

    def note_applied(self, input: ArrayLike) -> None:
        """Say that the last input was changed before it was applied, so that the right one is learnt."""
        self._controller.note_applied(flat(input))

    def restart(self) -> None:
        """Forget the last state and plan, as before a new run. What it has learnt stays."""
        self._controller.restart()

    def _decide(self, state: ArrayLike, aim: ArrayLike, is_filter: bool) -> Decision:
        input, is_safe = self._controller.step(flat(state), flat(aim), is_filter)
        return Decision(np.array(input), is_safe)


class PredictiveController(Planner):
    """Follows a reference, and keeps the limits on the whole tube of its plan.

    Parameters
    ----------
    model : PlantModel
        The controller takes a copy.
    state_limits, input_limits : (low, high), or one pair for each
        A state's limit may be None.
    horizon : int, default=12
    state_weights, input_weights : float or array-like, default=1 and 0
        The cost of a squared distance from the reference, and from ``input_reference``, at each step.
    input_reference : array-like, default=zeros
    terminal_weight : float, default=1
        The last state of a plan counts this many times.
    plans : int, default=600
        The plans that a step tries.
    learn : bool, default=False
        Learn each step from the state at the next. If you change an input, call `note_applied`; if the
        state jumps, `restart`.
    use_tube : bool, default=True
        If False, the limits are kept on the tube's centre alone, and no step is sure to be safe.
    random_state : int, default=0
    """

    def __init__(
        self,
        model: PlantModel,
        state_limits: ArrayLike | None,
        input_limits: ArrayLike,
        *,
        horizon: int = 12,
        state_weights: ArrayLike = 1,
        input_weights: ArrayLike = 0,
        input_reference: ArrayLike | None = None,
        terminal_weight: float = 1,
        plans: int = 600,
        learn: bool = False,
        use_tube: bool = True,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            model,
            state_limits,
            input_limits,
            horizon=horizon,
            state_weights=flat(state_weights),
            input_weights=flat(input_weights),
            input_reference=flat(input_reference),
            terminal_weight=terminal_weight,
            plans=plans,
            learns=learn,
            uses_tube=use_tube,
            seed=seed_of(random_state),
        )

    def step(self, state: ArrayLike, reference: ArrayLike) -> Decision:
        """The input that starts the cheapest safe plan found."""
        return self._decide(state, reference, is_filter=False)


class SafetyFilter(Planner):
    """Passes on another controller's input if a safe plan starts with it, and else the nearest that does.

    Its parameters are those of `PredictiveController`.
    """

    def __init__(
        self,
        model: PlantModel,
        state_limits: ArrayLike | None,
        input_limits: ArrayLike,
        *,
        horizon: int = 12,
        plans: int = 600,
        learn: bool = False,
        random_state: int = 0,
    ) -> None:
        own = {"horizon": horizon, "plans": plans, "learns": learn, "seed": seed_of(random_state)}
        super().__init__(model, state_limits, input_limits, **own)

    def step(self, state: ArrayLike, wanted: ArrayLike) -> Decision:
        """The ``wanted`` input, or the nearest safe one found."""
        return self._decide(state, wanted, is_filter=True)
