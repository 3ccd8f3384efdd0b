"""What all the regressors share."""

import copy
import inspect
import os
import warnings
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, check_X_y, validate_data

from ._columns import Categorical, Kind, Periodic, coded, columns_of, kinds_of
from ._convert import (
    Array,
    Seed,
    group_names,
    in_seconds,
    limits_of,
    numbered,
    numbers,
    plain,
    seed_of,
    target_names,
    threads_of,
    weights_of,
)
from ._files import write_model
from ._native import FEW_ROWS, Model

Bounds = tuple[float | None, float | None]


class Regressor(RegressorMixin, BaseEstimator):
    """A method of the ``lacki`` command, with a model of each target."""

    #: As the command spells it.
    _method: ClassVar[str]
    #: For each parameter of the method itself, its name in a manifest.
    _keys: ClassVar[dict[str, str]] = {}

    categorical: Categorical = None
    periodic: Periodic = None
    bounds: Bounds | None
    time_series: bool
    random_state: Seed
    n_jobs: int | None
    n_features_in_: int
    _model: Model
    #: Whether an array of numbers needs no coding, since no input is a category or unused.
    _takes_arrays: bool = True
    _is_flat: bool
    _fitted_with: list[Any]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = self._codes_inputs()
        return tags

    def _codes_inputs(self) -> bool:
        """Whether it takes text and gaps. The paper's rule takes its inputs as they are."""
        return getattr(self, "method", getattr(self, "_method", None)) != "lacki"

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. If this fails or is interrupted, the regressor stays as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Except for `LackiRegressor`, it may hold categories, text, dates and missing values. An id
            or free text is passed over, with a warning.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Each target is fitted alone, in its own units.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight 2 counts as that row twice, and one of weight 0 is left out.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its subject or its run. Validation leaves out whole groups,
            so the bounds are those for a new group.
        """
        self.__dict__ = self._fitted_state(X, y, sample_weight, groups, starts_stream=False)
        return self

    def _fitted_state(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None,
        groups: ArrayLike | None,
        starts_stream: bool,
    ) -> dict[str, Any]:
        """The attributes of a fitted copy. Taking them all at once leaves no half-fitted state."""
        new = copy.copy(self)
        inputs, kinds = new._inputs(X, reset=True)
        inputs, targets, target_times = new._with_targets(inputs, y)
        times = [
            k for k, kind in enumerate(kinds) if kind.name in ("time", "duration")
        ] + target_times
        new._is_flat = targets.ndim == 1
        targets = targets.reshape(len(inputs), -1)
        features = list(getattr(new, "feature_names_in_", numbered(new.n_features_in_)))
        columns = (features, kinds, target_names(y, targets.shape[1], features), times)
        samples = (
            inputs,
            targets,
            group_names(groups, len(inputs)),
            weights_of(weights, len(inputs)),
        )
        new._adopt(Model.fit(new._recipe(), samples, columns, starts_stream, new._threads()))
        *_, count, most = new._model.describe()
        if count > most:
            message = f"{type(self).__name__} learns from a random {most} of the {count} rows"
            warnings.warn(message, stacklevel=3)
        if unused := [
            name for name, kind in zip(features, kinds, strict=True) if kind.name == "unused"
        ]:
            warnings.warn(f"the columns {unused} are left out, as ids or free text", stacklevel=3)
        if suspects := sorted({row for rows in new._model.suspects() for row in rows}):
            message = f"targets that look like gross errors are not fitted: {len(suspects)}, in the rows {suspects[:20]}"
            warnings.warn(f"{message}; see `suspect_rows_` and `skip_gross_errors`", stacklevel=3)
        found = new._model.contradictions()
        if rows := sorted({row for rows, _ in found for row in rows}):
            is_refuted = any(is_refuted for _, is_refuted in found)
            outcome = "so the envelope is no guarantee" if is_refuted else "as `outliers` allows"
            more = " and more" if len(rows) > 20 else ""
            message = f"the rows {rows[:20]}{more} contradict the given constants, {outcome}"
            warnings.warn(message, stacklevel=3)
        return dict(vars(new))

    def _adopt(self, model: Model) -> None:
        self._model, self._fitted_with = model, self._settings()
        self._takes_arrays = all(name not in ("category", "unused") for name, *_ in model.kinds())

    def _settings(self) -> list[Any]:
        """The values of the parameters that shape the model."""
        names = [*self._keys, "monotonic_cst", "bounds", "time_series", "random_state"]
        return [getattr(self, name, None) for name in names]

    def predict(self, X: ArrayLike) -> Array:
        """The prediction at each row of ``X``, of shape (n_samples,) or (n_samples, n_targets)."""
        queries, threads = self._queries(X)
        return self._shaped(self._model.values(queries, threads), 0)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The coefficient of determination, R², of the predictions."""
        return float(super().score(X, in_seconds(y)[0], sample_weight))

    def predict_gradient(self, X: ArrayLike) -> Array:
        """The slope along each input at each row, of shape (n_samples, n_features), or
        (n_samples, n_targets, n_features) for several targets.

        For a smooth method it is the derivative of the prediction. Trees and kinky inference are flat or
        steep from one point to the next, so their slope is taken across the nearby samples. It is NaN
        for a category or a missing input, and per second for a time.
        """
        queries, threads = self._queries(X)
        slopes = self._model.gradients(queries, threads)
        return slopes[0] if self._is_flat else np.moveaxis(slopes, 0, 1)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.95) -> tuple[Array, Array]:
        """The lower and the upper end of an interval for a new measurement at each row.

        It covers the share ``coverage`` of new rows that are like the old. It follows the local size of
        the validation errors on each side, and widens away from the data. If the rows are too few for
        the coverage, it is infinite, and a warning says so.
        """
        if not isinstance(coverage, Real):
            raise ValueError(f"`coverage` is {coverage!r}, but must be between 0 and 1")
        queries, threads = self._queries(X)
        ends = self._model.intervals(queries, float(coverage), threads)
        if reason := self._model.why_infinite(float(coverage)):
            warnings.warn(f"the interval is infinite, as {reason}", stacklevel=2)
        return self._shaped(ends, 0), self._shaped(ends, 1)

    def is_outside(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Whether each row is far from the data that the model has learnt, shaped as `predict`."""
        queries, threads = self._queries(X)
        flags = self._shaped(self._model.outside(queries, threads), 0)
        if np.isnan(flags).any():
            raise ValueError("the model's file does not say where its data lie; fit it again")
        return flags.astype(np.bool_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `lacki.load` and the ``lacki`` command.

        It is written atomically, and replaces no file but a model. It holds training inputs.
        """
        names = list(getattr(self, "feature_names_in_", []))
        if all(name.isdigit() for name in names) and names != numbered(len(names)):
            raise ValueError(f"in a model file, columns called {names} would be taken by position")
        write_model(self._fitted(), path, self._threads())

    @property
    def n_samples_seen_(self) -> int:
        """The number of samples learnt."""
        return self._fitted().describe()[3]

    @property
    def validation_rmse_(self) -> Any:
        """The RMS error on rows that took no part in the fit or its tuning."""
        return self._validated("validation_rmse")

    @property
    def feature_importances_(self) -> Any:
        """For each input, the RMS change of the prediction when that input is shuffled."""
        return self._validated("importance")

    @classmethod
    def _parameters(cls, recipe: dict[str, Any], features: int) -> dict[str, Any]:
        """The inverse of `_recipe`."""
        bounds = (recipe["knowledge"]["min"], recipe["knowledge"]["max"])
        return {
            **{name: recipe["method"][cls._method][key] for name, key in cls._keys.items()},
            "bounds": None if bounds == (None, None) else bounds,
            "time_series": recipe["is_series"],
            "random_state": recipe["seed"],
        }

    def _recipe(self) -> dict[str, Any]:
        for name, parameter in inspect.signature(type(self)).parameters.items():
            value, kind = getattr(self, name), type(parameter.default)
            if kind in (bool, str) and not isinstance(np.asarray(value).tolist(), kind):
                raise ValueError(f"`{name}` is {value!r}, but must be a {kind.__name__}")
        return {
            "method": self._method_settings(),
            "knowledge": limits_of(self.bounds),
            "is_series": bool(self.time_series),
            "seed": seed_of(self.random_state),
        }

    def _method_settings(self) -> dict[str, Any]:
        """The method's name, with its settings under their names in a manifest."""
        return {self._method: plain({key: getattr(self, name) for name, key in self._keys.items()})}

    def _fitted(self) -> Model:
        if "_model" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self._model

    def _threads(self, rows: int | None = None) -> int:
        if rows is not None and rows <= FEW_ROWS:
            return 1
        return threads_of(self.n_jobs)

    def _unnamed(self, X: ArrayLike) -> Array | None:
        """``X`` if it needs none of scikit-learn's checks, which cost far more than one query."""
        array = None if "feature_names_in_" in vars(self) or not self._takes_arrays else numbers(X)
        return array if array is not None and array.shape[1:] == (self.n_features_in_,) else None

    def _inputs(self, X: ArrayLike, reset: bool) -> tuple[Array, list[Kind]]:
        """``X`` as numbers, and what its columns hold. With ``reset``, that is found out afresh."""
        columns = columns_of(X)
        gaps = "allow-nan" if self._codes_inputs() else True
        if columns is None:
            array = validate_data(self, X, dtype=np.float64, ensure_all_finite=gaps, reset=reset)
            if not reset and self._takes_arrays:
                return array, []
            columns = list(array.T)
        else:
            validate_data(self, X, skip_check_array=True, reset=reset)
        if not reset:
            kinds = [Kind(*kind) for kind in self._model.kinds()]
        else:
            names = list(getattr(self, "feature_names_in_", map(str, range(len(columns)))))
            kinds = kinds_of(columns, names, self.categorical, self.periodic, self._codes_inputs())
        return check_array(
            coded(columns, kinds), ensure_all_finite=gaps, input_name="X", estimator=self
        ), kinds

    def _queries(self, X: ArrayLike) -> tuple[Array, int]:
        self._fitted()
        queries = self._unnamed(X)
        if queries is None:
            queries, _ = self._inputs(X, reset=False)
        return _aligned(queries), self._threads(len(queries))

    def _with_targets(self, inputs: Array, y: ArrayLike) -> tuple[Array, Array, list[int]]:
        """The inputs, the targets, and which columns of the targets held times."""
        targets = numbers(y) if self.__sklearn_is_fitted__() else None
        times: list[int] = []
        if targets is None or targets.ndim > 2 or targets.shape[:1] != (len(inputs),):
            y, times = in_seconds(y)
            inputs, targets = check_X_y(
                inputs,
                y,
                ensure_all_finite=False,
                multi_output=True,
                y_numeric=True,
                estimator=self,
            )
        targets = np.asarray(targets, dtype=np.float64)
        return _aligned(inputs), _aligned(targets), [self.n_features_in_ + k for k in times]

    def _shaped(self, answers: Array, quantity: int) -> Array:
        return answers[quantity, :, 0] if self._is_flat else answers[quantity]

    def _by_target(self, values: list[Any]) -> Any:
        array = np.array(values, dtype=np.float64)
        return array[0] if self._is_flat else array

    def _validated(self, key: str) -> Any:
        return self._by_target([each[key] for each in self._fitted().summaries(self._threads())])

    def _learnt(self, key: str) -> Any:
        values = [{**rest, **(envelope or {})}[key] for envelope, rest in self._fitted().learnt()]
        if values[0] is None:
            raise AttributeError(f"the model's file does not hold its {key}; fit it again")
        return self._by_target(values)


def _aligned(array: Array) -> Array:
    """A field of a packed record array is copied."""
    return array if array.flags.aligned else array.copy()
