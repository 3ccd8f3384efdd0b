"""Opening model files."""

import os
from typing import get_args

import numpy as np

from ._files import read_model
from ._kinky import KinkyRegressor
from ._method import MethodRegressor
from ._rule import LackiRegressor
from ._smooth import (
    GaussianProcessRegressor,
    GoldenshlugerLepskiRegressor,
    LinearRegressor,
    RBFNetworkRegressor,
)

AnyRegressor = (
    KinkyRegressor
    | LackiRegressor
    | GaussianProcessRegressor
    | GoldenshlugerLepskiRegressor
    | LinearRegressor
    | RBFNetworkRegressor
    | MethodRegressor
)


def load(path: str | os.PathLike[str]) -> AnyRegressor:
    """Open a file from `save` or from ``lacki fit``, as the regressor of its method.

    The file holds data alone, so opening it runs no code. A model that was fitted with ``--lags``
    takes the lagged columns, which ``feature_names_in_`` lists; `DynamicModel.load` opens it for simulation.
    """
    model = read_model(path)
    recipe, features, targets, *_ = model.describe()
    [method] = recipe["method"]
    named = [kind for kind in get_args(AnyRegressor) if getattr(kind, "_method", None) == method]
    kind = named[0] if named else MethodRegressor
    regressor: AnyRegressor = kind(**kind._parameters(recipe, len(features)))
    kinds = list(enumerate(model.kinds()))
    regressor.periodic = {k: period for k, (name, _, period) in kinds if name == "periodic"} or None
    regressor.categorical = [k for k, (name, *_) in kinds if name == "category"] or None
    regressor._adopt(model)
    regressor._is_flat = len(targets) == 1
    regressor.n_features_in_ = len(features)
    if not all(name.isdigit() for name in features):
        regressor.feature_names_in_ = np.array(features, dtype=object)
    return regressor
