"""What each column of X holds, and the numbers that stand for its cells."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._convert import Array, in_seconds, is_time
from ._native import is_free_text, is_id, level_name

Categorical: TypeAlias = Sequence[str | int] | None
Periodic: TypeAlias = Mapping[Any, float] | None

_UNSEEN_LEVEL = -1.0
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CATEGORY_TYPES = ("CategoricalDtype", "Categorical", "Enum")


class Kind(NamedTuple):
    """As the compiled half knows a column."""

    name: str
    levels: list[str] = []  # noqa: RUF012
    period: float = 0.0


NUMBER = Kind("number")


def columns_of(X: Any) -> list[Any] | None:
    """The columns of a frame or of a two-dimensional array, or None for anything else."""
    if hasattr(X, "columns") and hasattr(X, "dtypes"):
        return [column for _, column in X.items()] if hasattr(X, "iloc") else X.get_columns()
    if isinstance(X, np.ma.MaskedArray):
        X = X.data if not np.ma.is_masked(X) else in_seconds(X)
    if isinstance(X, list | tuple):
        array = np.asarray(X)
        X = np.array(X, dtype=object) if array.dtype.kind == "U" else array
    is_table = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind != "c"
    return list(X.T) if is_table else None


def _is_missing(cell: object) -> bool:
    is_nan = isinstance(cell, float | np.floating | np.datetime64 | np.timedelta64) and np.isnan(
        cell
    )
    return bool(cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType"))


def _cells(column: Any) -> list[Any]:
    return list(column.to_list() if hasattr(column, "to_list") else column.tolist())


def _level(cell: object) -> str:
    """The name of a cell's level, which is empty if it is missing."""
    if not isinstance(cell, str | Real | np.bool_) and not _is_missing(cell):
        raise TypeError(
            f"a cell's argument must be a string or a number, not {type(cell).__name__!r}"
        )
    return "" if _is_missing(cell) else level_name(str(cell))


def _levels(column: Any) -> list[str]:
    cells = _cells(column)
    names = {cell: _level(cell) for cell in set(cells) if not _is_missing(cell)}
    return [names.get(cell, "") for cell in cells]


def _has_plain_numbers(column: Any) -> bool:
    dtype = column.dtype
    return bool(getattr(dtype, "kind", "O") in "fiub" or getattr(dtype, "is_numeric", bool)())


def _number(cell: Any) -> float:
    if _is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
        return np.nan
    return float(
        {"true": 1, "false": 0}.get(cell.strip().lower(), cell) if isinstance(cell, str) else cell
    )


def _numbers(column: Any) -> Array:
    if not _has_plain_numbers(column):
        return np.array([_number(cell) for cell in _cells(column)], dtype=np.float64)
    values = column.to_numpy(np.float64, na_value=np.nan) if hasattr(column, "iloc") else column
    return np.asarray(values, dtype=np.float64)


def _time(cell: Any) -> Any:
    """A cell as `in_seconds` takes it."""
    if isinstance(cell, str):
        return datetime.fromisoformat(cell.strip()) if cell.strip() else np.nan
    if isinstance(cell, time):
        return datetime.combine(date(1970, 1, 1), cell)
    return np.nan if _is_missing(cell) else cell


def _seconds(column: Any) -> Array:
    if not is_time(column.dtype):
        column = np.array([_time(cell) for cell in _cells(column)], dtype=object)
    return np.asarray(in_seconds(column)[0], dtype=np.float64)


def _first_cell(column: Any) -> Any:
    if _has_plain_numbers(column):
        return None
    cells = column if isinstance(column, np.ndarray) else iter(column)
    return next((cell for cell in cells if not _is_missing(cell) and str(cell).strip()), None)


def _kind_of_time(column: Any) -> Kind | None:
    first = _first_cell(column)
    if isinstance(first, timedelta | np.timedelta64):
        return Kind("duration")
    if isinstance(first, str) and _ISO_DATE.match(first):
        try:
            _seconds(column)
        except ValueError:
            return None
        return Kind("time")
    return Kind("time") if isinstance(first, date | time | np.datetime64) else None


def _category(names: list[str]) -> Kind:
    return Kind("category", sorted(set(names) - {""}))


def _reads_as_number(cell: object) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def _kind(column: Any, name: str) -> Kind:
    """What a column holds, if the user has not said."""
    if kind := _kind_of_time(column):
        return kind
    if type(column.dtype).__name__ in _CATEGORY_TYPES:
        return _category(_levels(column))
    try:
        return Kind("unused") if is_id(name, _numbers(column)) else NUMBER
    except ValueError as error:
        names = [level for level in _levels(column) if level]
        numeric = {level for level in set(names) if _reads_as_number(level)}
        if 2 * sum(level in numeric for level in names) >= len(names):
            message = f"column {name} mixes numbers and text; if it is a category, name it in `categorical`"
            raise ValueError(f"{message}: {error}") from None
    kind = _category(names)
    return Kind("unused") if is_free_text(len(kind.levels), len(names)) else kind


def place_of(key: object, names: list[str], parameter: str) -> int:
    """The column that a parameter gives by name or by place."""
    if (
        isinstance(key, Integral)
        and not isinstance(key, bool)
        and -len(names) <= int(key) < len(names)
    ):
        return int(key) % len(names)
    if key not in names:
        raise ValueError(f"`{parameter}` names {key!r}, which is not a column of X")
    return names.index(str(key))


def kinds_of(
    columns: list[Any],
    names: list[str],
    categorical: Categorical,
    periodic: Periodic,
    takes_text: bool,
) -> list[Kind]:
    """What each column holds, by its cells and by what the user has said."""
    if isinstance(categorical, str) or not isinstance(periodic, Mapping | None):
        raise ValueError(
            "`categorical` must be a list of columns, and `periodic` a dict of their periods"
        )
    given = {
        place_of(key, names, "periodic"): Kind("periodic", [], period)
        for key, period in (periodic or {}).items()
    }
    for key in [] if categorical is None else categorical:
        place = place_of(key, names, "categorical")
        given[place] = _category(_levels(columns[place]))
    if not takes_text:
        return [given.get(k) or _kind_of_time(column) or NUMBER for k, column in enumerate(columns)]
    kinds = [given.get(k) or _kind(column, names[k]) for k, column in enumerate(columns)]
    if all(kind.name == "unused" for kind in kinds):
        raise ValueError(
            "every column of X is an id or free text; name a category in `categorical`"
        )
    return kinds


def unexpected_times(places: list[int]) -> ValueError:
    """Times are taken as seconds, which need not be the unit of numbers that the model has seen."""
    return ValueError(
        f"the columns {places} hold times, but the model was fitted on numbers there; "
        "convert them to the unit of those numbers, or fit it again"
    )


def _coded(column: Any, kind: Kind, place: int) -> Array:
    if kind.name == "unused":
        return np.zeros(len(column))
    if kind.name == "category":
        places = {level: float(k) for k, level in enumerate(kind.levels)} | {"": np.nan}
        return np.array([places.get(level, _UNSEEN_LEVEL) for level in _levels(column)])
    if not _kind_of_time(column):
        try:
            return _numbers(column)
        except ValueError as error:
            wanted = "numbers" if kind.name == "number" else f"{kind.name} values, not text"
            raise ValueError(f"column {place} must hold {wanted}: {error}") from None
    if kind.name not in ("time", "duration"):
        raise unexpected_times([place])
    return _seconds(column)


def coded(columns: list[Any], kinds: list[Kind]) -> Array:
    """The numbers that the compiled half takes, with NaN for what is missing."""
    pairs = enumerate(zip(columns, kinds, strict=True))
    return np.stack([_coded(column, kind, place) for place, (column, kind) in pairs], axis=1)
