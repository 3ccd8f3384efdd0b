"""Kinky inference: the regressors that have an envelope and learn online."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import Bounds, Regressor
from ._columns import Categorical, Periodic, unexpected_times
from ._convert import Array, Seed, group_names, target_names

Directions = Sequence[int] | Mapping[str, int]
_NO_WEIGHTS = np.empty(0)


def _is_same(a: Any, b: Any) -> bool:
    return a is b or np.array_equal(a, b)


class Kinky(Regressor):
    """What `KinkyRegressor` and `LackiRegressor` share."""

    monotonic_cst: Directions | None

    def partial_fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn more samples, each in about the time of a few queries. The first call is a `fit`.

        A call that fails or is interrupted learns none of its samples. Threads may share a regressor.
        After `set_params`, the next call fits all the samples afresh with the new parameters.
        """
        if not self.__sklearn_is_fitted__():
            state = self._fitted_state(X, y, None, groups, starts_stream=True)
            # Another thread may have made the first fit meanwhile. None runs between these two lines.
            if "_model" not in self.__dict__:
                self.__dict__ = state
                return self
        model = self._model
        inputs, targets, times = self._with_targets(self._queries(X)[0], y)
        if times and (unknown := [k for k in times if k not in model.time_valued()]):
            raise unexpected_times(unknown)
        if given := list(getattr(y, "columns", [])):
            _, features, known, *_ = model.describe()
            unnamed = target_names(None, len(known), features)
            if known != unnamed and target_names(y, len(given), features) != known:
                raise ValueError(f"the targets are {given}, but were {known} in the first fit")
        settings = self._settings()
        recipe = None if all(map(_is_same, settings, self._fitted_with)) else self._recipe()
        threads = 1 if self.n_jobs is None else self._threads()
        samples = (
            inputs,
            targets.reshape(len(inputs), -1),
            group_names(groups, len(inputs)),
            _NO_WEIGHTS,
        )
        model += (samples, recipe, threads)
        # Nothing may be called from here on, or an interrupt could be raised with the samples learnt.
        self._fitted_with = settings
        return self

    def predict_bounds(self, X: ArrayLike) -> tuple[Array, Array]:
        """The floor and the ceiling of the function itself at each row.

        Those of `KinkyRegressor` are learnt with room to spare, and nearly always hold it. Those of
        `LackiRegressor` are a guarantee if the constants that it was given are true bounds, and otherwise
        rest on the least values that fit the samples. For a new measurement, use `predict_interval`.
        """
        queries, threads = self._queries(X)
        ends = self._model.envelopes(queries, threads)
        return self._shaped(ends, 0), self._shaped(ends, 1)

    @property
    def lipschitz_(self) -> Any:
        """The constant in force. For `KinkyRegressor`, its steepest slope along any input."""
        return self._learnt("lipschitz")

    @property
    def noise_bound_(self) -> Any:
        """The noise bound in force. For `KinkyRegressor`, its envelope's half-width in the data."""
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


class KinkyRegressor(Kinky):
    """The command's method ``auto``, which needs no settings.

    It mixes linear, quadratic and Gaussian-process trends, kinky inference on their residuals, and
    boosted trees, all tuned on left-out rows.

    After `fit` or `lacki.load`, `partial_fit` keeps the trends and the weights, and adds the new rows'
    errors to the interval, as ``lacki update`` does.
    A model that starts with `partial_fit` is tuned afresh each time its rows
    have doubled, until it has 50,000.

    Parameters
    ----------
    skip_gross_errors : bool, default=True
        Leave targets that look like gross errors out of the fit. They still count in the interval.
    monotonic_cst : sequence or dict, default=None
        For each input, or by name: 1 if the targets are non-decreasing in it, -1 if non-increasing, or 0.
    categorical : list of str or int, default=None
        Columns whose numbers are codes for categories, by name or place. Text needs no such word.
    periodic : dict, default=None
        The period of each column that wraps round, by name or place: ``{"hour": 24}``.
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
    _keys: ClassVar[dict[str, str]] = {"skip_gross_errors": "skip_gross_errors"}
    skip_gross_errors: bool = True

    def __init__(
        self,
        *,
        skip_gross_errors: bool = True,
        monotonic_cst: Directions | None = None,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.skip_gross_errors = skip_gross_errors
        self.monotonic_cst = monotonic_cst
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def has_drifted_(self) -> bool:
        """Whether rows that came after the fit missed their intervals so often that a refit is due."""
        return bool(np.any(self._validated("has_drifted")))

    @property
    def suspect_rows_(self) -> Any:
        """The rows whose targets look like gross errors, counted from 0. With several targets, a list for each."""
        rows = [np.array(each, dtype=np.intp) for each in self._fitted().suspects()]
        return rows[0] if self._is_flat else rows

    @property
    def kinky_share_(self) -> Any:
        """The share of the prediction that is kinky inference, and so learns in `partial_fit`."""
        return self._validated("kinky_share")
