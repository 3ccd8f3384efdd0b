"""Global minimisation that ends with a certificate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ._convert import Array, plain
from ._native import Minimiser


@dataclass(frozen=True)
class Minimum:
    """What `minimise` has found."""

    #: The input of the least measurement.
    x: Array
    #: That measurement.
    fun: float
    #: The function is nowhere in the box below this, if the constants are true.
    lower_bound: float
    #: The number of evaluations.
    nfev: int
    #: Whether the function at ``x`` is within the tolerance of ``lower_bound``.
    success: bool
    #: Every input that was tried, and the value there.
    inputs: Array = field(repr=False)
    values: Array = field(repr=False)


class RefutedError(ValueError):
    """The evaluations contradict the given constants. Its ``inputs`` and ``values`` hold them all."""

    inputs: Array
    values: Array


def minimise(
    f: Callable[[Array], ArrayLike],
    bounds: ArrayLike,
    lipschitz: float = 0,
    curvature: ArrayLike | None = None,
    noise: float = 0,
    tolerance: float | None = None,
    *,
    slopes: ArrayLike | None = None,
    norm: Literal["max", "euclidean", "manhattan"] | None = None,
    max_evaluations: int = 1_000_000,
    known: tuple[ArrayLike, ArrayLike] | None = None,
) -> Minimum:
    """Find the least value of a function in a box, and prove that none is much lower.

    Each evaluation is near where the floor of the envelope is least (Piyavskii and Shubert).

    Parameters
    ----------
    f : callable
        It takes an array of the inputs, and returns a number.
    bounds : sequence of (low, high)
        The ends of each input.
    lipschitz : float
        A bound on the length of the gradient in the box. Give this or ``slopes``.
    curvature : float or array-like, default=None
        A bound on the second derivative in any direction, or one for each input. For a smooth
        function it saves most of the evaluations. 0 says that it is linear; None, that nothing is known.
    noise : float, default=0
        The largest error of an evaluation.
    tolerance : float, default=None
        It ends when ``fun + noise - lower_bound`` is at most this, which must exceed ``2 * noise``. The
        default exceeds that by a thousandth of the most that the constant allows across the box.
    slopes : array-like, default=None
        A bound on the slope along each input.
    norm : {"euclidean", "max", "manhattan"}, default="euclidean"
        The distance that ``lipschitz`` refers to.
    max_evaluations : int, default=1_000_000
        It also ends after this many. ``lower_bound`` still holds, and ``success`` is False.
    known : (inputs, values), default=None
        Earlier evaluations, such as those of a result or of a `RefutedError`. They are not repeated.

    Raises
    ------
    RefutedError
        If the evaluations contradict the constants. Constants that are too small can also go
        unnoticed, and the certificate is then false.
    """
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack([bounds.lb, bounds.ub])
    ends = np.atleast_2d(np.asarray(bounds, dtype=np.float64))
    if ends.ndim != 2 or ends.shape[1] != 2:
        raise ValueError("`bounds` must be a pair (low, high) for each input")
    if not isinstance(max_evaluations, Integral) or max_evaluations < 1:
        raise ValueError(f"`max_evaluations` is {max_evaluations!r}, but must be at least 1")
    rule = {
        "lipschitz0": lipschitz,
        "noise_bound": noise,
        "norm": norm or ("euclidean" if slopes is None else "manhattan"),
        "slopes": None if slopes is None else np.atleast_1d(slopes),
        "curvature": None if curvature is None else np.atleast_1d(curvature),
    }
    minimiser = Minimiser(plain(rule), ends[:, 0].tolist(), ends[:, 1].tolist(), tolerance)
    inputs: list[list[float]] = []
    values: list[float] = []

    def refuted(where: str) -> RefutedError:
        error = RefutedError(
            f"the evaluations contradict the given constants{where}; "
            "raise `lipschitz`, `slopes`, `curvature` or `noise`"
        )
        error.inputs, error.values = np.array(inputs), np.array(values)
        return error

    def learn(x: list[float], value: float) -> None:
        if not np.isfinite(value):
            raise ValueError(f"the function is {value} at {x}, but must be finite")
        inputs.append(x)
        values.append(value)
        if not minimiser.insert(x, value):
            raise refuted(f", first with the value {value} at {x}")

    if known is not None:
        known_inputs = np.asarray(known[0], dtype=np.float64).reshape(-1, len(ends))
        for row, value in zip(known_inputs, np.ravel(known[1]), strict=True):
            learn(row.tolist(), float(value))
    earlier = len(values)
    while len(values) - earlier < max_evaluations and (x := minimiser.next_input()) is not None:
        learn(x, np.asarray(f(np.array(x)), dtype=np.float64).item())
    found = minimiser.minimum()
    if found is None:
        raise refuted("")
    best, fun, lower_bound, success = found
    nfev = len(values) - earlier
    return Minimum(
        np.array(best), fun, lower_bound, nfev, success, np.array(inputs), np.array(values)
    )
