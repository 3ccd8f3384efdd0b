"""A regressor for any method, by name."""

from collections.abc import Mapping
from typing import Any

from ._base import Bounds, Regressor
from ._columns import Categorical, Periodic
from ._convert import Seed, plain


class MethodRegressor(Regressor):
    """Any method of the ``lacki`` command, with any of its settings.

    Parameters
    ----------
    method : str, default="auto"
        Its ``kind`` in a manifest.
    settings : dict, default=None
        Its settings, under their names in a manifest.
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

    def __init__(
        self,
        method: str = "auto",
        settings: Mapping[str, Any] | None = None,
        *,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.settings = settings
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method_settings(self) -> dict[str, Any]:
        return {self.method: plain(self.settings or {})}

    @classmethod
    def _parameters(cls, recipe: dict[str, Any], features: int) -> dict[str, Any]:
        [(method, settings)] = recipe["method"].items()
        return super()._parameters(recipe, features) | {"method": method, "settings": settings}
