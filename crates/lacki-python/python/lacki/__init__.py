"""Regression with worst-case bounds, as scikit-learn regressors.

>>> import lacki
>>> model = lacki.LackiRegressor().fit([[0.0], [1.0]], [0.0, 2.0])
>>> model.predict([[0.25]])
array([0.5])
"""

from . import control, wingrock
from ._dynamic import DynamicModel
from ._kinky import KinkyRegressor
from ._load import load
from ._method import MethodRegressor
from ._minimise import Minimum, RefutedError, minimise
from ._native import VERSION as __version__
from ._rule import LackiRegressor, RangeBounds
from ._smooth import (
    GaussianProcessRegressor,
    GoldenshlugerLepskiRegressor,
    LinearRegressor,
    RBFNetworkRegressor,
)

__all__ = [
    "DynamicModel",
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
    "wingrock",
]
