"""The paper's rule: guarantees from given constants, and questions about a box of inputs."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._base import Bounds
from ._columns import Periodic, place_of
from ._convert import Array, Seed
from ._kinky import Directions, Kinky
from ._native import range_bounds, suggest

#: A number for all inputs, or one for each, in order or by name.
ByInput: TypeAlias = ArrayLike | Mapping[Any, float]
#: That, or one such row for each target.
ByTarget: TypeAlias = ByInput | Sequence[ByInput]


class RangeBounds(NamedTuple):
    """Bounds, lower then upper, on a function in a box. With several targets, each is an array."""

    least: tuple[Any, Any]
    greatest: tuple[Any, Any]
    mean: tuple[Any, Any]


def _has_names(values: Any) -> bool:
    """Whether it is a mapping or a pandas Series."""
    return hasattr(values, "keys")


class LackiRegressor(Kinky):
    """Lazily adapted constant kinky inference (Calliess, arXiv 1701.00178), on the inputs as they are.

    Any sequence of `partial_fit` calls gives the model that one `fit` to all their samples gives.

    Parameters
    ----------
    lipschitz : float, default=0
        The constant to start from. It rises just as far as the samples demand, and a warning names them.
    noise : float, default=0
        The largest error of a measured target. If this is too small, the noise sets the constant.
    exponent : float, default=1
        The Hölder exponent, above 0 and at most 1.
    norm : {"max", "euclidean", "manhattan"}, default="max"
    weights : array-like of shape (n_features,), default=None
        A factor on the difference along each input.
    fixed : bool, default=False
        Keep the constant at ``lipschitz``. Samples that contradict it raise `noise_bound_`.
    slopes : array-like or dict, default=None
        A bound on the slope along each input, in order or by name, in place of ``lipschitz``, ``norm``
        and ``weights``. With several targets, it may have a row for each.
    curvature : float, array-like or dict, default=None
        A bound on the second derivative in any direction, in the inputs' own units. It may also be
        given for each input and target, as ``slopes`` is.
    outliers : int, default=0
        The envelope still holds if this many samples are wrong by any amount. It needs given constants.
    periodic : dict, default=None
        The period of each column that wraps round, by name or place: ``{"angle": 360}``.
    nominal : str, int or list, default=None
        The column of X that holds a known model's prediction, or one for each target. Only what that
        leaves over is learnt, and the constants are those of the remainder.
    budget : int, default=None
        Keep at most this many samples: those that tighten the envelope most.
    window : int, default=None
        Keep only this many of the latest samples.
    monotonic_cst : sequence or dict, default=None
        For each input, or by name: 1 if no target falls as it rises, -1 if none rises, or 0.
    bounds : (low, high), default=None
        The least and the greatest that a target can be. Either may be None.
    time_series : bool, default=False
        Validate on stretches of rows, since a row's neighbours would give its answer away.
    random_state : int, RandomState or None, default=0
        For the random samples and folds.
    n_jobs : int, default=None
        Threads; None is one, and -1 is all. The results do not depend on it.
    """

    _method = "lacki"
    _keys: ClassVar[dict[str, str]] = {
        "lipschitz": "lipschitz0",
        "noise": "noise_bound",
        "exponent": "exponent",
        "norm": "norm",
        "weights": "weights",
        "fixed": "fixed",
        "slopes": "slopes",
        "curvature": "curvature",
        "outliers": "outliers",
        "nominal": "nominal",
        "budget": "budget",
        "window": "window",
    }

    def __init__(
        self,
        lipschitz: float = 0,
        noise: float = 0,
        exponent: float = 1,
        norm: Literal["max", "euclidean", "manhattan"] = "max",
        *,
        weights: ArrayLike | None = None,
        fixed: bool = False,
        slopes: ByTarget | None = None,
        curvature: ByTarget | None = None,
        outliers: int = 0,
        periodic: Periodic = None,
        nominal: str | int | Sequence[str | int] | None = None,
        budget: int | None = None,
        window: int | None = None,
        monotonic_cst: Directions | None = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.lipschitz = lipschitz
        self.noise = noise
        self.exponent = exponent
        self.norm = norm
        self.weights = weights
        self.fixed = fixed
        self.slopes = slopes
        self.curvature = curvature
        self.outliers = outliers
        self.periodic = periodic
        self.nominal = nominal
        self.budget = budget
        self.window = window
        self.monotonic_cst = monotonic_cst
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    def range(self, low: ByInput, high: ByInput) -> RangeBounds:
        """Bound the function's least, greatest and mean value in the box from ``low`` to ``high``.

        Each corner has a number for each input, in order or by name. The bounds are a guarantee if the
        envelope is one. It raises ValueError if the samples refute the given constants.
        """
        ranges = range_bounds(self._fitted(), *self._corners(low, high), self._threads())
        if not self._model.has_given_constant():
            message = "the constant was learnt, so these bounds are no guarantee"
            warnings.warn(f"{message}; give `lipschitz` or `slopes`", stacklevel=2)
        pairs: Any = ranges[0] if self._is_flat else np.moveaxis(np.array(ranges), 0, 2)
        return RangeBounds(*((lower, upper) for lower, upper in pairs))

    def suggest(
        self,
        low: ByInput,
        high: ByInput,
        *,
        maximise: bool = False,
        safe_above: float | None = None,
        target: int | None = None,
    ) -> Array:
        """The next input to try in a box, to find the function's least value or its greatest.

        Measure there, give the sample to `partial_fit`, and ask again. With ``safe_above``, the function
        is sure to be at least that at the input. A model of several targets needs the place of one
        ``target``. It raises ValueError without given constants, or if the samples refute them.
        """
        model = self._fitted()
        if target is None and len(model.describe()[2]) > 1:
            raise ValueError("the model has several targets, so give the place of one as `target`")
        return np.array(suggest(model, self._corners(low, high), target or 0, maximise, safe_above))

    @property
    def contradicting_rows_(self) -> Any:
        """A few rows without which the rest agree with the given constants, counted from 0 among all
        that it has learnt. With several targets, a list for each."""
        rows = [np.array(each, dtype=np.intp) for each, _ in self._fitted().contradictions()]
        return rows[0] if self._is_flat else rows

    @property
    def is_guaranteed_(self) -> bool:
        """Whether the envelope rests on given constants, which the samples have not refuted."""
        model = self._fitted()
        return model.has_given_constant() and not any(each for _, each in model.contradictions())

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", map(str, range(self.n_features_in_))))

    def _corners(self, low: Any, high: Any) -> tuple[list[float], list[float]]:
        return self._row(low, "low", []), self._row(high, "high", [])

    def _row(self, values: Any, parameter: str, optional: list[int]) -> list[float]:
        """A number for each input. The ``optional`` inputs may be left out, and get 0."""
        names = self._names()
        needed = [k for k in range(len(names)) if k not in optional]
        if _has_names(values):
            given = {place_of(key, names, parameter): value for key, value in values.items()}
        else:
            numbers = np.asarray(values)
            numbers = np.full(len(names), numbers) if numbers.ndim == 0 else numbers
            places = needed if len(numbers) == len(needed) else range(len(names))
            if numbers.shape != (len(places),):
                message = f"`{parameter}` has the shape {numbers.shape}"
                raise ValueError(f"{message}, but needs a number for each of {len(needed)} inputs")
            given = dict(zip(places, numbers, strict=True))
        if lacking := [names[k] for k in needed if k not in given]:
            raise ValueError(f"`{parameter}` needs a number for every input, and lacks {lacking}")
        try:
            return [float(given.get(k, 0)) for k in range(len(names))]
        except (TypeError, ValueError):
            raise ValueError(f"`{parameter}` is {values!r}, but must hold numbers") from None

    def _method_settings(self) -> dict[str, Any]:
        settings = super()._method_settings()
        columns: Any = (
            [] if self.nominal is None else np.atleast_1d(np.asarray(self.nominal, object))
        )
        nominal = [place_of(column, self._names(), "nominal") for column in columns]
        settings["lacki"]["nominal"] = nominal
        for name in ["slopes", "curvature"]:
            if (values := getattr(self, name)) is not None:
                values = values.to_dict("records") if hasattr(values, "columns") else values
                is_list = isinstance(values, list | tuple) or np.ndim(values) > 1
                has_rows = is_list and any(_has_names(row) or np.ndim(row) for row in values)
                rows = values if has_rows else [values]
                settings["lacki"][name] = [self._row(row, name, nominal) for row in rows]
        return settings

    @classmethod
    def _parameters(cls, recipe: dict[str, Any], features: int) -> dict[str, Any]:
        parameters = super()._parameters(recipe, features)
        return parameters | {"nominal": parameters["nominal"] or None}
