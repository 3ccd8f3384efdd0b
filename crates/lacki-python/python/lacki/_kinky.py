"""Kinky inference: the regressors that have an envelope and learn online."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import Bounds, Regressor
from ._convert import Array, Seed, target_names

Directions = Sequence[int] | Mapping[str, int]

#: A stream is tuned for the last time when it has this many rows.
_TUNED_ROWS = 50_000


class _Kinky(Regressor):
    monotonic_cst: Directions | None

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn more samples, each in about the time of a query. The first call is a `fit`.

        A call that fails learns none of its samples.
        """
        if not self.__sklearn_is_fitted__():
            return self._start(X, y)
        inputs, targets = self._samples(X, y, reset=False)
        if given := list(getattr(y, "columns", [])):
            _, features, known, *_ = self._model.describe()
            unnamed = target_names(None, len(known), features)
            if known != unnamed and target_names(y, len(given), features) != known:
                raise ValueError(f"the targets are {given}, but were {known} in the first fit")
        self._learn(inputs, targets.reshape(len(inputs), -1))
        return self

    def _learn(self, inputs: Array, targets: Array) -> None:
        self._model.learn(inputs, targets, self._threads(len(inputs)))

    def _start(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self.fit(X, y)

    def predict_bounds(self, X: ArrayLike) -> tuple[Array, Array]:
        """The floor and the ceiling of the function itself at each row.

        They are sure to hold it only if `lipschitz_` and `noise_bound_` are true bounds. Learnt
        values can be too small. For a new measurement, use `predict_interval`.
        """
        queries, threads = self._queries(X)
        ends = self._model.envelopes(queries, threads)
        return self._shaped(ends, 0), self._shaped(ends, 1)

    @property
    def lipschitz_(self) -> Any:
        """The constant behind the envelope."""
        return self._learnt("lipschitz")

    @property
    def noise_bound_(self) -> Any:
        """The noise bound behind the envelope."""
        return self._learnt("noise_bound")

    @property
    def weights_(self) -> Any:
        """The factor on each input in the distance behind the envelope."""
        return self._learnt("weights")

    @classmethod
    def _parameters(cls, recipe: dict[str, Any], features: int) -> dict[str, Any]:
        rising, falling = recipe["knowledge"]["rising"], recipe["knowledge"]["falling"]
        signs = [(k in rising) - (k in falling) for k in range(features)]
        return super()._parameters(recipe, features) | {
            "monotonic_cst": signs if any(signs) else None
        }

    def _recipe(self) -> dict[str, Any]:
        recipe, signs = super()._recipe(), self.monotonic_cst
        if signs is None:
            return recipe
        if isinstance(signs, Mapping):
            names = list(getattr(self, "feature_names_in_", []))
            if unknown := [name for name in signs if name not in names]:
                raise ValueError(f"`monotonic_cst` names {unknown}, which are not columns of X")
            signs = [signs.get(name, 0) for name in names]
        array = np.asarray(signs)
        if array.shape != (self.n_features_in_,) or not np.isin(array, [-1, 0, 1]).all():
            raise ValueError("`monotonic_cst` must give -1, 0 or 1 for each column of X")
        recipe["knowledge"]["rising"] = np.flatnonzero(array == 1).tolist()
        recipe["knowledge"]["falling"] = np.flatnonzero(array == -1).tolist()
        return recipe


class KinkyRegressor(_Kinky):
    """The command's method ``auto``, which needs no settings.

    It mixes linear, quadratic and Gaussian-process trends with kinky inference on their residuals,
    with a weight for each input tuned on left-out rows.

    After `fit` or `lacki.load`, `partial_fit` keeps the trends, the weights and the interval, as
    ``lacki update`` does. A model that starts with `partial_fit` is tuned afresh each time its rows
    have doubled, until it has 50,000.

    Parameters
    ----------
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

    _method = "auto"

    def __init__(
        self,
        *,
        monotonic_cst: Directions | None = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.monotonic_cst = monotonic_cst
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: ArrayLike, y: ArrayLike) -> None:
        super()._fit(X, y)
        self._stream: list[Array] = []

    def _start(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.fit(X, y)._keep(np.column_stack(self._samples(X, y, reset=False)))
        return self

    def _keep(self, tuned: Array) -> None:
        self._stream = [tuned] if len(tuned) < _TUNED_ROWS else []

    def _learn(self, inputs: Array, targets: Array) -> None:
        stream, width = vars(self).get("_stream"), self.n_features_in_
        if not stream or self.n_samples_seen_ + len(inputs) < 2 * len(stream[0]):
            super()._learn(inputs, targets)
            if stream:
                stream.append(np.column_stack([inputs, targets]))
            return
        if width + targets.shape[1] != stream[0].shape[1]:
            raise ValueError(f"y has {targets.shape[1]} targets, unlike that of the first fit")
        rows = np.concatenate([*stream, np.column_stack([inputs, targets])])
        self._tune(rows[:, :width], rows[:, width:], self._model.describe()[1:3])
        self._keep(rows)

    @property
    def kinky_share_(self) -> Any:
        """The share of the prediction that is kinky inference, and so learns in `partial_fit`."""
        return self._validated("kinky_share")


class LackiRegressor(_Kinky):
    """Lazily adapted constant kinky inference (Calliess, arXiv 1701.00178), on the inputs as they are.

    Any sequence of `partial_fit` calls gives the model that one `fit` to all their samples gives.

    Parameters
    ----------
    lipschitz : float, default=0
        The constant to start from. It rises just as far as the samples demand.
    noise : float, default=0
        The most by which a measured target is off. If this is too small, the noise sets the constant.
    exponent : float, default=1
        The Hölder exponent, above 0 and at most 1.
    norm : {"max", "euclidean", "manhattan"}, default="max"
    weights : array-like of shape (n_features,), default=None
        A factor on the difference along each input.
    fixed : bool, default=False
        Keep the constant at ``lipschitz``. Samples that contradict it raise `noise_bound_`.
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
        self.monotonic_cst = monotonic_cst
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs
