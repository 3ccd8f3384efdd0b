"""Reading what a user gives about a plant.

The workers that run a manifest's Python code hold a copy of this file, so it may import only NumPy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Terms = Callable[[float, Array], tuple[list[float], bool]]


def flat(values: Any) -> list[float]:
    """A number or an array as a list, row by row. None is an empty one."""
    return [] if values is None else list(np.asarray(values, dtype=np.float64).ravel().tolist())


def shaped(name: str, values: Any, rows: int, columns: int) -> list[float]:
    """The entries of a matrix. One row or one column may be a plain list."""
    shape = np.shape(values)
    is_plain = len(shape) < 2 and min(rows, columns) == 1 and np.size(values) == rows * columns
    if values is not None and shape != (rows, columns) and not is_plain:
        raise ValueError(f"`{name}` has the shape {shape}, but must have ({rows}, {columns})")
    return flat(values)


def limits(name: str, pairs: Any, count: int) -> list[tuple[float, float]]:
    """A pair for each of so many entries, from one pair or one for each. None is no limit."""
    if isinstance(pairs, list | tuple) and any(np.ndim(pair) for pair in pairs):
        pairs = [(None, None) if pair is None else pair for pair in pairs]
    ends = np.array([(None, None)] if pairs is None else pairs, dtype=object)
    if ends.shape not in [(2,), (1, 2), (count, 2)]:
        raise ValueError(f"`{name}` must be a pair (low, high), or one for each of {count}")
    return [
        (-np.inf if low is None else float(low), np.inf if high is None else float(high))
        for low, high in np.broadcast_to(ends, (count, 2))
    ]


def nominal_matrix(nominal: Any, states: int, inputs: int) -> list[float]:
    """The entries of ``[A B]``, from the pair ``(A, B)``."""
    blocks = zip(nominal, [states, inputs], strict=True)
    parts = [np.reshape(shaped("nominal", b, states, n), (states, n)) for b, n in blocks]
    return flat(np.hstack(parts))


def second_order(plant: Any, start: Any) -> tuple[Terms, int, bool]:
    """A plant's terms, its degrees of freedom, and whether its drift is a function of the state alone."""
    degrees = getattr(plant, "degrees", max(len(start) // 2, 1))
    is_steady = getattr(plant, "is_steady", False)
    return _terms(plant, degrees), degrees, bool(is_steady() if callable(is_steady) else is_steady)


def _terms(plant: Any, degrees: int) -> Terms:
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
