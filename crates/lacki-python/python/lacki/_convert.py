"""Between users' values and what the compiled half takes."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

Array: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.RandomState | None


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


def numbered(count: int) -> list[str]:
    """The names that the command gives to the columns of a file without a header."""
    return [str(k + 1) for k in range(count)]


def refuse_missing(data: Any) -> Any:
    """A masked entry or a missing time would otherwise become a number."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        raise ValueError("the input has masked entries")
    kinds = np.ravel(getattr(data, "dtypes", getattr(data, "dtype", [])))
    if any(getattr(kind, "kind", "") in ("m", "M") for kind in kinds):
        array = np.asarray(data)
        if np.not_equal(array, array).any():
            raise ValueError("the input has missing times (NaT)")
    return data
