"""What a user's object can be in an experiment.

Each public method answers the request of its name. It gets the request's numbers, and returns numbers,
a dictionary, or None if the request has no reply.
"""

import functools
import inspect
import math
from time import perf_counter
from typing import Any

import numpy as np
from _lacki_loading import InterfaceError, build, keywords, seed_generators
from _lacki_plants import Array, flat, limits, nominal_matrix, second_order, shaped


def numbers(name: str, answer: Any, count: int) -> Array:
    """What the function ``name`` returned, as so many numbers."""
    if answer is None:
        raise InterfaceError(f"`{name}` returned None")
    values = np.asarray(answer, dtype=np.float64)
    if values.size != count or (values.ndim > 1 and count not in values.shape):
        wanted = "one number" if count == 1 else f"{count} numbers"
        raise InterfaceError(f"`{name}` must return {wanted}, but gave the shape {values.shape}")
    return values.ravel()


def finite(name: str, values: Array) -> Array:
    if bad := np.count_nonzero(~np.isfinite(values)):
        raise InterfaceError(f"`{name}` gave NaN or infinity for {bad} of {len(values)} rows")
    return values


def rows(request: Array) -> Array:
    """A matrix, from the length of its rows and then its entries."""
    return request[1:].reshape(-1, int(request[0]))


class Role:
    needs: tuple[str, ...] = ()

    def __init__(self, found: Any, arguments: dict[str, Any], seed: int) -> None:
        self.instance = build(found, arguments, seed, list(self.needs))

    def learnt(self, _: Array) -> dict[str, float | None]:
        values = self.instance.learnt() if hasattr(self.instance, "learnt") else {}
        return {str(key): float(x) if math.isfinite(x) else None for key, x in values.items()}


class Regressor(Role):
    needs = ("fit", "predict")

    def fit(self, request: Array) -> dict[str, Any]:
        count = (len(request) - 1) // (int(request[0]) + 1)
        inputs, outputs = rows(request[:-count]), request[-count:]
        start = perf_counter()
        self.instance.fit(inputs, outputs)
        return {"seconds": perf_counter() - start, "learnt": self.learnt(request)}

    def predict(self, request: Array) -> Array:
        """The seconds that it took, and then the predictions."""
        queries = rows(request)
        start = perf_counter()
        answer = self.instance.predict(queries)
        seconds = perf_counter() - start
        return np.append(seconds, finite("predict", numbers("predict", answer, len(queries))))

    def interval(self, request: Array) -> Array:
        return self._ends("predict_interval", rows(request[1:]), float(request[0]))

    def envelope(self, request: Array) -> Array:
        return self._ends("predict_bounds", rows(request))

    def _ends(self, name: str, queries: Array, *others: float) -> Array:
        """The two ends at each query in turn, or nothing if the regressor lacks the method."""
        if not hasattr(self.instance, name):
            return np.empty(0)
        answer = getattr(self.instance, name)(queries, *others)
        if answer is None or len(answer) != 2:
            raise InterfaceError(f"`{name}` must return two arrays: the lower ends and the upper")
        lower, upper = (numbers(name, end, len(queries)) for end in answer)
        if bad := np.count_nonzero(~(lower <= upper)):
            raise InterfaceError(
                f"`{name}` gave NaN or crossed ends for {bad} of {len(lower)} rows"
            )
        return np.column_stack([lower, upper]).ravel()


class Element(Role):
    needs = ("predict", "observe")

    def __init__(self, found: Any, arguments: dict[str, Any], seed: int) -> None:
        super().__init__(found, arguments, seed)
        self.seconds: list[float] = []

    def predict(self, state: Array) -> Array:
        self.repeat_prediction(state)
        return numbers("predict", self.answer, len(state) // 2)

    def repeat_prediction(self, state: Array) -> None:
        start = perf_counter()
        self.answer = self.instance.predict(state)
        self.seconds.append(perf_counter() - start)

    def observe(self, request: Array) -> None:
        degrees = len(request) // 5
        state, error = request[: 2 * degrees], request[3 * degrees :]
        drift = request.item(2) if degrees == 1 else request[2 * degrees : 3 * degrees]
        start = perf_counter()
        self.instance.observe(state, drift, error)
        self.seconds.append(perf_counter() - start)

    def durations(self, _: Array) -> Array:
        """The seconds of each call since the last such request."""
        seconds, self.seconds = self.seconds, []
        return np.array(seconds)


class Target(Role):
    def __init__(self, found: Any, arguments: dict[str, Any], seed: int) -> None:
        seed_generators(seed)
        if inspect.isclass(found):
            self.instance = build(found, arguments, seed, ["__call__"])
        else:
            self.instance = functools.partial(found, **keywords(found, arguments, seed))

    def values(self, request: Array) -> Array:
        inputs = rows(request)
        answer = self.instance(inputs)
        if np.size(answer) != len(inputs):
            raise InterfaceError(
                f"the target gets X of the shape {inputs.shape}, and must return a number for each "
                f"row, as np.sin(X[:, 0]) does; it gave the shape {np.shape(answer)}"
            )
        return finite("the target", numbers("the target", answer, len(inputs)))


class SecondOrderPlant(Role):
    needs = ("drift",)

    def describe(self, start: Array) -> dict[str, Any]:
        self.evaluate, degrees, is_steady = second_order(self.instance, start)
        has_believed_gain = getattr(self.instance, "believed_input_gain", None) is not None
        return {
            "degrees": int(degrees),
            "is_steady": is_steady,
            "has_believed_gain": has_believed_gain,
        }

    def terms(self, request: Array) -> Array:
        return np.array(self.evaluate(request.item(0), request[1:])[0])


class DiscretePlant(Role):
    needs = ("step", "start", "slopes", "domain", "state_limits", "input_limits")

    def describe(self, _: Array) -> dict[str, Any]:
        def given(name: str, default: Any = None) -> Any:
            return getattr(self.instance, name, default)

        def pairs(name: str, count: int) -> list[list[float | None]]:
            ends = limits(name, given(name), count)
            return [[end if math.isfinite(end) else None for end in pair] for pair in ends]

        states, width = np.atleast_2d(given("slopes")).shape
        self.states, inputs = states, width - states
        if inputs < 1:
            raise InterfaceError(
                "`slopes` needs a row for each state, along the states and the inputs"
            )
        if callable(nominal := given("nominal")):
            raise InterfaceError("in a manifest, `nominal` must be two matrices (A, B)")
        return {
            "start": shaped("start", given("start"), 1, states),
            "time_step": float(given("time_step", 1)),
            "reference": flat(given("reference", [0] * states)),
            "slopes": flat(given("slopes")),
            "curvature": shaped("curvature", given("curvature"), states, width),
            "nominal": None if nominal is None else nominal_matrix(nominal, states, inputs),
            "state_slopes": shaped("state_slopes", given("state_slopes"), states, states) or None,
            "feedback": shaped("feedback", given("feedback"), inputs, states),
            "domain": pairs("domain", width),
            "state_limits": pairs("state_limits", states),
            "input_limits": pairs("input_limits", inputs),
            "state_weights": flat(given("state_weights", 1)),
            "input_weights": flat(given("input_weights")),
            "input_reference": flat(given("input_reference")),
            "terminal_weight": float(given("terminal_weight", 1)),
        }

    def step(self, request: Array) -> Array:
        after = self.instance.step(request[: self.states], request[self.states :])
        return numbers("step", after, self.states)
