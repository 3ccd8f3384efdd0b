"""The regressors that are one smooth function: three kernel methods, and a plane."""

from typing import Any, ClassVar, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from ._base import Bounds, Regressor
from ._columns import Categorical, Periodic
from ._convert import Array, Seed

Kernel = Literal["squared-exponential", "matern12", "matern32", "matern52"]
Selector = Literal["tuned", "lepski", "k-fold", "hold-out", "generalised"]


class GaussianProcessRegressor(Regressor):
    """An exact Gaussian process, by default with the hyperparameters of greatest likelihood.

    It tunes on at most 1,200 rows. It learns from a random 4,000, or 20,000 without ``optimise``,
    and warns if there are more.

    Parameters
    ----------
    kernel : {"squared-exponential", "matern12", "matern32", "matern52"}
    amplitude : float, default=1
        The prior standard deviation of the function.
    length_scale : float or array-like of shape (n_features,), default=None
        None is the root of the number of inputs, and the search also starts from two shorter ones.
    noise_variance : float, default=0.1
    optimise : bool, default=True
        Maximise the marginal likelihood, starting from the three values above.
    per_input : bool, default=True
        From one length scale, tune one for each input.
    standardise : bool, default=True
        Standardise the inputs and the targets. The three values above are then in standard units.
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

    _method = "gp"
    _keys: ClassVar[dict[str, str]] = {
        name: name
        for name in [
            "kernel",
            "amplitude",
            "length_scale",
            "noise_variance",
            "optimise",
            "per_input",
            "standardise",
        ]
    }

    def __init__(
        self,
        kernel: Kernel = "squared-exponential",
        *,
        amplitude: float = 1.0,
        length_scale: ArrayLike | None = None,
        noise_variance: float = 0.1,
        optimise: bool = True,
        per_input: bool = True,
        standardise: bool = True,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.amplitude = amplitude
        self.length_scale = length_scale
        self.noise_variance = noise_variance
        self.optimise = optimise
        self.per_input = per_input
        self.standardise = standardise
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The posterior mean and, if asked for, the standard deviation of the function.

        The deviation leaves out the noise of a new measurement, `noise_variance_`.
        """
        queries, threads = self._queries(X)
        mean = self._shaped(self._model.values(queries, threads), 0)
        if not return_std:
            return mean
        return mean, self._shaped(self._model.deviations(queries, threads), 0)

    @property
    def amplitude_(self) -> Any:
        """The prior standard deviation of the function, in the target's units."""
        return self._learnt("amplitude")

    @property
    def length_scale_(self) -> Any:
        """The length scale of each input, in its own units."""
        return self._learnt("length_scales")

    @property
    def noise_variance_(self) -> Any:
        """The variance of the noise, in the target's units squared."""
        return self._learnt("noise_variance")

    @property
    def log_marginal_likelihood_value_(self) -> Any:
        """The log marginal likelihood of the targets, in their own units."""
        return self._learnt("log_likelihood")

    @classmethod
    def _parameters(cls, recipe: dict[str, Any], features: int) -> dict[str, Any]:
        scales = recipe["method"]["gp"]["length_scales"]
        return super()._parameters(recipe, features) | ({"length_scale": scales} if scales else {})

    def _recipe(self) -> dict[str, Any]:
        recipe = super()._recipe()
        settings = recipe["method"]["gp"]
        if np.ndim(settings["length_scale"]) > 0:
            settings["length_scales"] = settings.pop("length_scale")
        return recipe


class GoldenshlugerLepskiRegressor(Regressor):
    """Gaussian kernel regression that chooses its own width and radius.

    The method is Page and Grünewälder's (arXiv 1811.01061). It learns from a random 2,000 rows, or
    20,000 of one input, and warns if there are more.

    Parameters
    ----------
    selector : {"tuned", "lepski", "k-fold", "hold-out", "generalised"}, default="tuned"
        "lepski" is the paper's criterion, and needs ``tau``. "tuned" chooses ``tau`` too.
    tau : float, default=None
        For "lepski": the price of a unit of radius.
    nu : float, default=None
        For "lepski": the criterion's margin. None is 0.5.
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

    _method = "gl"
    _keys: ClassVar[dict[str, str]] = {"selector": "selector", "tau": "tau", "nu": "nu"}

    def __init__(
        self,
        selector: Selector = "tuned",
        *,
        tau: float | None = None,
        nu: float | None = None,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.selector = selector
        self.tau = tau
        self.nu = nu
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def length_scale_(self) -> Any:
        """The chosen kernel's length scale along each input, in its own units."""
        return self._learnt("length_scales")

    @property
    def radius_(self) -> Any:
        """The radius of the chosen ball, in the norm of the kernel of height 1."""
        return self._learnt("radius")


class RBFNetworkRegressor(Regressor):
    """A radial basis function network, by least squares: the command's method ``rbfn``.

    Parameters
    ----------
    centres : int, default=100
        The most centres. They are samples, evenly spread through the data.
    length_scale : float, default=None
        In the units of the inputs. None standardises the inputs, and takes the typical distance.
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

    _method = "rbfn"
    _keys: ClassVar[dict[str, str]] = {"centres": "centres", "length_scale": "length_scale"}

    def __init__(
        self,
        centres: int = 100,
        length_scale: float | None = None,
        *,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.centres = centres
        self.length_scale = length_scale
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs


class LinearRegressor(Regressor):
    """Least squares with an intercept: the command's method ``linear``.

    Parameters
    ----------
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

    _method = "linear"

    def __init__(
        self,
        *,
        categorical: Categorical = None,
        periodic: Periodic = None,
        bounds: Bounds | None = None,
        time_series: bool = False,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.categorical = categorical
        self.periodic = periodic
        self.bounds = bounds
        self.time_series = time_series
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def coef_(self) -> Any:
        """The slope along each input."""
        return self._learnt("slopes")

    @property
    def intercept_(self) -> Any:
        """The prediction at 0."""
        return self._learnt("intercept")
