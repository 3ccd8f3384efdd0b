"""Between users' values and what the compiled half takes."""

import os
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from numbers import Integral
from typing import Any, TypeAlias

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

Array: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.RandomState | None

_POLARS_TIMES = ("Date", "Datetime", "Duration")


def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with Python's numbers and lists in place of NumPy's and pandas'."""
    return {k: v.tolist() if hasattr(v, "tolist") else v for k, v in settings.items()}


def seed_of(random_state: Seed) -> int:
    """An integer is the seed itself, as for the command's ``--seed``."""
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**31))
    if not 0 <= int(random_state) < 2**64:
        raise ValueError(f"`random_state` is {random_state}, but must be from 0 to 2**64 - 1")
    return int(random_state)


def threads_of(n_jobs: int | None) -> int:
    if not isinstance(n_jobs, Integral | None) or n_jobs == 0:
        raise ValueError(f"`n_jobs` is {n_jobs!r}, but must be None or an integer but 0")
    return min(int(joblib.effective_n_jobs(n_jobs)), os.cpu_count() or 1)


def limits_of(bounds: tuple[float | None, float | None] | None) -> dict[str, Any]:
    """The ``min`` and the ``max`` of a recipe."""
    if bounds is not None and np.asarray(bounds).shape != (2,):
        raise ValueError(f"`bounds` is {bounds!r}, but must be a pair or None")
    low, high = (None, None) if bounds is None else bounds
    return plain({"min": None if low == -np.inf else low, "max": None if high == np.inf else high})


def numbers(X: object) -> Array | None:
    """An array or a list of real numbers as float64, or None if scikit-learn must look at it."""
    if type(X) is not np.ndarray and type(X) is not list:
        return None
    array = np.asarray(X)
    return (
        array.astype(np.float64, copy=False) if array.dtype.kind in "fiub" and array.size else None
    )


def target_names(y: object, count: int, inputs: list[str]) -> list[str]:
    """The names of a series or a frame, or else ``y``, or ``y1``, ``y2`` and so on."""
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    if len(set(names)) != count or not all(isinstance(name, str) and name for name in names):
        names = ["y"] if count == 1 else [f"y{k + 1}" for k in range(count)]
    while not set(names).isdisjoint(inputs):
        names = [f"{name}_" for name in names]
    return names


def group_names(groups: Any, rows: int) -> list[str]:
    """Each row's label as text, as the command reads it, or nothing without labels."""
    if groups is None:
        return []
    labels = np.asarray(groups, dtype=object)
    if labels.shape not in [(rows,), (rows, 1)]:
        raise ValueError(f"`groups` has the shape {labels.shape}, but must have {rows} labels")
    return [str(label) for label in labels.ravel()]


def weights_of(sample_weight: Any, rows: int) -> Array:
    """A weight for each row, or nothing without weights."""
    if sample_weight is None:
        return np.empty(0)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.shape not in [(), (rows,)]:
        raise ValueError(
            f"`sample_weight` has the shape {weights.shape}, but must have {rows} weights"
        )
    return np.broadcast_to(weights, rows).copy()


def numbered(count: int) -> list[str]:
    """The names that the command gives to the columns of a file without a header."""
    return [str(k + 1) for k in range(count)]


def in_seconds(data: Any) -> tuple[Any, list[int]]:
    """The data with dates as seconds since 1970 and durations as seconds, and the columns that were so.

    Left as they are, they would become numbers in whichever unit they happen to be stored. NaT becomes NaN.
    """
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError("the input has masked entries")
    if isinstance(data, list | tuple) or type(data) is np.ndarray:
        array = np.asarray(data)
        if array.dtype.kind == "O":
            return _objects_in_seconds(data, array)
        data = array if is_time(array.dtype) else data
    if hasattr(data, "columns") and hasattr(data, "dtypes"):
        places = [k for k, kind in enumerate(data.dtypes) if is_time(kind)]
        if not places:
            return data, []
        columns = [
            data.iloc[:, k] if hasattr(data, "iloc") else data[:, k] for k in range(data.shape[1])
        ]
        converted = [in_seconds(column)[0] for column in columns]
        return type(data)(dict(zip(data.columns, map(np.asarray, converted), strict=True))), places
    if not is_time(getattr(data, "dtype", None)):
        return data, []
    # pandas gives dates that have a zone as objects, unless it is asked for their instants.
    is_zoned = getattr(data.dtype, "tz", None) is not None
    array = data.to_numpy("datetime64[ns]") if is_zoned else np.asarray(data)
    if array.dtype.kind == "O":
        return _objects_in_seconds(data, array)
    spans = array - np.datetime64(0, "s") if array.dtype.kind == "M" else array
    with np.errstate(invalid="ignore"):
        whole, rest = np.divmod(spans, np.timedelta64(1, "s"))
    places = list(range(array.shape[1] if array.ndim == 2 else 1))
    return whole + rest / np.timedelta64(1, "s"), places


def _objects_in_seconds(data: Any, array: NDArray[Any]) -> tuple[Any, list[int]]:
    """As `in_seconds`, for data whose cells are objects of any type."""
    cells, places = array.copy(), set()
    for at, cell in np.ndenumerate(array):
        if isinstance(cell, datetime) and cell.tzinfo is not None:
            cell = cell.astimezone(UTC).replace(tzinfo=None)
        if isinstance(cell, date | timedelta):
            cell = np.datetime64(cell) if isinstance(cell, date) else np.timedelta64(cell)
        if isinstance(cell, np.datetime64 | np.timedelta64):
            cells[at] = in_seconds(np.array([cell]))[0][0]
            places.add(at[1] if array.ndim == 2 else 0)
    return (cells, sorted(places)) if places else (data, [])


def is_time(dtype: Any) -> bool:
    """For the types of NumPy, pandas and polars."""
    if hasattr(getattr(dtype, "categories", None), "dtype"):
        return is_time(dtype.categories.dtype)
    return getattr(dtype, "kind", "") in ("m", "M") or type(dtype).__name__ in _POLARS_TIMES
