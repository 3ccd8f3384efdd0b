"""Identifying a dynamic system from its logs, and simulating it."""

import os
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _native
from ._base import Bounds
from ._columns import NUMBER, Categorical, Kind, Periodic, coded, columns_of, kinds_of
from ._convert import Array, Seed, limits_of, numbered, plain, seed_of, target_names, threads_of
from ._files import read_model, write_model


class Estimate(NamedTuple):
    """Values, and the ends of their band or interval."""

    value: Any
    lower: Any
    upper: Any


def _logs(signals: Any) -> list[Any]:
    """A list of arrays or frames is several logs, and so is a list of lists that are longer than it."""
    if not isinstance(signals, list | tuple) or not signals or np.ndim(signals[0]) == 0:
        return [signals]
    is_several = hasattr(signals[0], "shape") or len(signals[0]) > len(signals)
    return list(signals) if is_several else [signals]


def _table(signal: Any) -> Any:
    """A signal as a frame or a two-dimensional array."""
    if hasattr(signal, "columns"):
        return signal
    if isinstance(getattr(signal, "name", None), str) and signal.name:
        return signal.to_frame()
    array = np.asarray(signal)
    if array.ndim not in (1, 2):
        raise ValueError(f"a signal has the shape {array.shape}, but must have a row for each step")
    return array[:, None] if array.ndim == 1 else array


def _names(table: Any) -> list[str] | None:
    names = list(getattr(table, "columns", [None]))
    return names if all(isinstance(name, str) for name in names) else None


def _columns(signal: Any, names: list[str], what: str) -> list[Any]:
    """The model's columns: by name from a frame that has those names, and else in order."""
    table = _table(signal)
    if (own := _names(table)) and set(names) <= set(own):
        table = table[names]
    elif own and not names[0].isdigit() and (what == "u" or names[0] not in ("y", "y1")):
        raise ValueError(f"`{what}` has the columns {own}, but the model needs {names}")
    if table.shape[1] != len(names):
        raise ValueError(f"`{what}` has {table.shape[1]} columns, but the model needs {names}")
    return columns_of(table) or [np.empty(0)] * len(names)


def _numbers(signal: Any, names: list[str], kinds: list[Kind], what: str) -> Array:
    return coded(_columns(signal, names, what), kinds) if names else np.empty((len(signal), 0))


def _lag(value: object, name: str) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise ValueError(f"`{name}` has {value!r}, but a lag is a whole number from 0")
    return int(value)


class Stepper:
    """A copy of a `DynamicModel` for a loop. It takes each step's inputs as numbers, in the model's order.

    `copy.deepcopy` gives one that goes on from the same state.
    """

    def __init__(self, stepper: _native.Stepper, is_flat: bool) -> None:
        self._stepper, self._is_flat = stepper, is_flat

    def _step(self, u: Any, is_free: bool) -> Estimate | None:
        ends = self._stepper.step(_row(u), is_free)
        if ends is None:
            return None
        return Estimate(*(ends[0] if self._is_flat else np.array(ends).T))

    def step(self, u: float | Sequence[float] | Array) -> Estimate | None:
        """Predict this step from the measured ones, with an interval. It is None until the lags are known."""
        return self._step(u, is_free=False)

    def measure(self, y: float | Sequence[float] | Array) -> None:
        """Take the outputs that were measured at this step."""
        self._stepper.measure(_row(y))

    def simulate(self, u: float | Sequence[float] | Array) -> Estimate | None:
        """Take a step that will not be measured. Its band is for the number of steps since the last one that was."""
        return self._step(u, is_free=True)

    def restart(self) -> None:
        """Forget the lags, as at the start of a log."""
        self._stepper.restart()


def _row(values: Any) -> Any:
    return [values] if isinstance(values, float) else np.ravel(values).tolist()


class DynamicModel(BaseEstimator):
    """A model that simulates a system's outputs from its inputs, as ``lacki fit --lags`` gives.

    Parameters
    ----------
    lags : int or "auto", default="auto"
        The outputs are seen at lags 1 to this, and the inputs at lags 0 to this. With "auto", the lags and each
        input's dead time are chosen by the error of simulating stretches that were left out.
    input_lags : (first, last), default=None
        The inputs' own lags. ``(1, 3)`` leaves out lag 0.
    output_lags : int, default=None
        The outputs' own number of lags.
    method : str, default="auto"
        Any method of the command.
    settings : dict, default=None
        That method's settings, under their names in a manifest.
    categorical, periodic, bounds, random_state, n_jobs
        As for `KinkyRegressor`.
    """

    _model: _native.Model

    def __init__(
        self,
        lags: int | Literal["auto"] = "auto",
        *,
        input_lags: tuple[int, int] | None = None,
        output_lags: int | None = None,
        method: str = "auto",
        settings: Mapping[str, Any] | None = None,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.lags = lags
        self.input_lags = input_lags
        self.output_lags = output_lags
        self.method = method
        self.settings = settings
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _choice(self) -> dict[str, Any]:
        outputs = None if self.lags == "auto" else _lag(self.lags, "lags")
        inputs = None if outputs is None else [0, outputs]
        if self.input_lags is not None:
            if np.shape(self.input_lags) != (2,):
                raise ValueError(f"`input_lags` is {self.input_lags!r}, but must be a pair")
            inputs = [_lag(lag, "input_lags") for lag in self.input_lags]
        if self.output_lags is not None:
            outputs = _lag(self.output_lags, "output_lags")
        return {"outputs": outputs, "inputs": inputs}

    def fit(self, u: Any, y: Any) -> Self:
        """Identify the system. If this fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        u : array or frame of shape (n_steps,) or (n_steps, n_inputs), or a list of them
            The inputs at an even step of time, for each log. With no inputs, it has no columns.
        y : array or frame of shape (n_steps,) or (n_steps, n_outputs), or a list of them
            The outputs. NaN is one that was not measured.
        """
        inputs, outputs = _logs(u), _logs(y)
        lengths = [[len(_table(log)) for log in logs] for logs in (inputs, outputs)]
        if lengths[0] != lengths[1] or 0 in lengths[0]:
            raise ValueError(f"the logs have {lengths[0]} steps in `u` and {lengths[1]} in `y`")
        first = _table(inputs[0])
        names = _names(first) or numbered(first.shape[1])
        targets = target_names(outputs[0], _table(outputs[0]).shape[1], names)
        by_log = [_columns(log, names, "u") for log in inputs]
        columns = (
            by_log[0] if len(by_log) == 1 else list(map(np.concatenate, zip(*by_log, strict=True)))
        )
        takes_text = self.method != "lacki"
        kinds = (
            kinds_of(columns, names, self.categorical, self.periodic, takes_text) if names else []
        )
        logs = [
            np.c_[
                _numbers(own, names, kinds, "u"),
                _numbers(measured, targets, [NUMBER] * len(targets), "y"),
            ]
            for own, measured in zip(inputs, outputs, strict=True)
        ]
        recipe = {
            "method": {self.method: plain(self.settings or {})},
            "knowledge": limits_of(self.bounds),
            "seed": seed_of(self.random_state),
        }
        model = _native.identify(
            recipe, self._choice(), logs, (names, kinds, targets), threads_of(self.n_jobs)
        )
        self._model, self._is_flat = model, np.ndim(outputs[0]) == 1
        return self

    def _fitted(self) -> _native.Model:
        if "_model" not in vars(self):
            raise NotFittedError("This DynamicModel is not fitted yet. Call `fit` first.")
        return self._model

    def _log(self, u: Any, y: Any) -> Array:
        """The inputs and the outputs of each step, with NaN after the last of ``y``."""
        inputs, targets = _native.lags(self._fitted())[0], self._model.describe()[2]
        own = _numbers(
            u, [name for name, *_ in inputs], [Kind(*kind) for _, kind, *_ in inputs], "u"
        )
        measured = _numbers(y, targets, [NUMBER] * len(targets), "y")
        if len(measured) > len(own):
            raise ValueError(
                f"`u` has {len(own)} steps, but must start with the {len(measured)} that were measured"
            )
        return np.hstack(
            [own, np.pad(measured, [(0, len(own) - len(measured)), (0, 0)], constant_values=np.nan)]
        )

    def simulate(self, u: Any, y_start: Any, coverage: float = 0.95) -> Estimate:
        """Simulate the steps after ``y_start``, with a band that covers this share of measurements.

        ``u`` and ``y_start`` begin at the same step, and ``y_start`` has at least `lags_` of them. So each array of
        the result has ``len(u) - len(y_start)`` steps. A simulation that diverges raises `ValueError`.
        """
        log, start = self._log(u, y_start), len(y_start)
        if start < self.lags_:
            raise ValueError(f"`y_start` has {start} steps, but the lags need {self.lags_}")
        ends = _native.free_run(self._model, log, start, coverage)
        if np.isnan(ends[0]).any():
            row = start + int(np.isnan(ends[0]).any(axis=1).argmax())
            raise ValueError(
                f"step {row} cannot be simulated, as an input or the end of `y_start` is missing"
            )
        if np.isinf(ends).any():
            warnings.warn(
                "the band is infinite, as no validation supports it that far", stacklevel=2
            )
        return Estimate(*(ends[..., 0] if self._is_flat else ends))

    def predict(self, u: Any, y: Any, coverage: float = 0.95) -> Estimate:
        """Predict each step from the measured ones before it, with an interval. It is NaN until the lags are known."""
        log, stepper = self._log(u, y), _native.Stepper(self._model, coverage)
        inputs = len(self.input_lags_)
        ends = np.full((len(log), log.shape[1] - inputs, 3), np.nan)
        for step, row in enumerate(log.tolist()):
            ends[step] = stepper.step(row[:inputs], False) or np.nan
            stepper.measure(row[inputs:])
        return Estimate(*np.moveaxis(ends[:, 0] if self._is_flat else ends, -1, 0))

    def stepper(self, coverage: float = 0.95) -> Stepper:
        """A copy of the model that takes one step at a time, with no history yet."""
        return Stepper(_native.Stepper(self._fitted(), coverage), self._is_flat)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `DynamicModel.load` and the ``lacki`` command."""
        write_model(self._fitted(), path, threads_of(self.n_jobs))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file from `save`, or from ``lacki fit --lags``. Give it logs at the time step of its training."""
        model = read_model(path)
        if _native.lags(model)[2] == 0:
            raise ValueError(f"{path}: the model has no lags; open it with `lacki.load`")
        recipe, _, targets, *_ = model.describe()
        [(method, settings)] = recipe["method"].items()
        bounds = (recipe["knowledge"]["min"], recipe["knowledge"]["max"])
        new = cls(method=method, settings=settings, bounds=bounds, random_state=recipe["seed"])
        new._model, new._is_flat = model, len(targets) == 1
        return new

    @property
    def lags_(self) -> int:
        """The longest lag, and so the number of steps that a simulation starts from."""
        return _native.lags(self._fitted())[2]

    @property
    def output_lags_(self) -> int:
        """The number of lags of each output."""
        return _native.lags(self._fitted())[1]

    @property
    def input_lags_(self) -> list[tuple[int, int]]:
        """The first and the last lag of each input."""
        return [(first, last) for *_, first, last in _native.lags(self._fitted())[0]]

    @property
    def dead_time_(self) -> list[int]:
        """The first lag of each input."""
        return [first for first, _ in self.input_lags_]

    @property
    def summary_(self) -> list[dict[str, Any]]:
        """For each output, what ``lacki info --json`` gives as ``free_run``."""
        return _native.simulation_summaries(self._fitted())

    @property
    def validation_rmse_(self) -> Any:
        """The RMS error of simulating stretches that were left out, for each output."""
        errors = np.array([target["validation_rmse"] for target in self.summary_] or [np.nan])
        return errors[0] if self._is_flat else errors
