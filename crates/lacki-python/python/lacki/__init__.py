"""Regression with worst-case bounds, as scikit-learn regressors.

>>> import lacki
>>> model = lacki.LackiRegressor().fit([[0.0], [1.0]], [0.0, 2.0])
>>> model.predict([[0.25]])
array([0.5])
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from . import control, wingrock
    from ._dynamic import DynamicModel
    from ._experiments import ExperimentError, read_results, reproduce
    from ._kinky import KinkyRegressor
    from ._load import load
    from ._method import MethodRegressor
    from ._minimise import Minimum, RefutedError, minimise
    from ._rule import LackiRegressor, RangeBounds
    from ._smooth import (
        GaussianProcessRegressor,
        GoldenshlugerLepskiRegressor,
        LinearRegressor,
        RBFNetworkRegressor,
    )

# The module of each name. It is imported on first use, since the command needs none of them and
# scikit-learn takes a second to load.
_MODULES = {
    "DynamicModel": "_dynamic",
    "ExperimentError": "_experiments",
    "GaussianProcessRegressor": "_smooth",
    "GoldenshlugerLepskiRegressor": "_smooth",
    "KinkyRegressor": "_kinky",
    "LackiRegressor": "_rule",
    "LinearRegressor": "_smooth",
    "MethodRegressor": "_method",
    "Minimum": "_minimise",
    "RBFNetworkRegressor": "_smooth",
    "RangeBounds": "_rule",
    "RefutedError": "_minimise",
    "control": "control",
    "load": "_load",
    "minimise": "_minimise",
    "read_results": "_experiments",
    "reproduce": "_experiments",
    "wingrock": "wingrock",
}

__all__ = [
    "DynamicModel",
    "ExperimentError",
    "GaussianProcessRegressor",
    "GoldenshlugerLepskiRegressor",
    "KinkyRegressor",
    "LackiRegressor",
    "LinearRegressor",
    "MethodRegressor",
    "Minimum",
    "RBFNetworkRegressor",
    "RangeBounds",
    "RefutedError",
    "__version__",
    "control",
    "load",
    "minimise",
    "read_results",
    "reproduce",
    "wingrock",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(f".{_MODULES[name]}", __name__)
        globals()[name] = module if name == _MODULES[name] else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
