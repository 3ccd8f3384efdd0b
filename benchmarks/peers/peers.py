"""The Python side of the exchange that xtask/benches/peers/outside.rs describes.

Each task imports what it needs, so that one package that is absent does not stop the others.
"""

import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Reply = tuple[list[float], Any]

y = np.fromfile("outputs")
X = np.fromfile("inputs").reshape(len(y), -1)
queries = np.fromfile("queries").reshape(-1, X.shape[1])


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The rule of src/timing.rs."""
    first, times = time.perf_counter(), []
    while True:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if time.perf_counter() - first > (2 if len(times) < 3 else 0.33):
            return min(times), result


def nearest(norm: str) -> Reply:
    from scipy.spatial import cKDTree

    build, tree = timed(lambda: cKDTree(X))
    seconds, found = timed(lambda: tree.query(queries, p=np.inf if norm == "max" else 2))
    return [build, seconds], found[0]


def build(kind: str) -> Reply:
    from scipy.spatial import cKDTree

    careful = kind == "default"
    return [timed(lambda: cKDTree(X, balanced_tree=careful, compact_nodes=careful))[0]], []


def gp() -> Reply:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, WhiteKernel

    model = GaussianProcessRegressor(1.0 * RBF([0.3] * X.shape[1]) + WhiteKernel(0.1))
    fit = timed(lambda: model.fit(X, y))[0]
    predict, answers = timed(lambda: model.predict(queries))
    signal, noise = model.kernel_.k1, model.kernel_.k2.noise_level
    return [fit, predict, signal.k1.constant_value**0.5, noise, *signal.k2.length_scale], answers


def estimator(name: str) -> Any:
    from sklearn import ensemble, kernel_ridge, model_selection, neighbors

    if name == "neighbour":
        return neighbors.KNeighborsRegressor(1)
    if name == "forest":
        return ensemble.RandomForestRegressor(random_state=0)
    if name == "ridge":
        grid = {"gamma": np.logspace(-1, 2, 7), "alpha": np.logspace(-8, 1, 10)}
        return model_selection.GridSearchCV(kernel_ridge.KernelRidge(kernel="rbf"), grid)
    import lacki

    kinds = [lacki.LackiRegressor, lacki.KinkyRegressor, lacki.GoldenshlugerLepskiRegressor]
    return kinds[["lacki", "auto", "gl"].index(name)]()


def uses(model: Any) -> Reply:
    """The times of a fit, a batch and one row."""
    fit = timed(lambda: model.fit(X, y))[0]
    batch, answers = timed(lambda: model.predict(queries))
    return [fit, batch, timed(lambda: model.predict(queries[:1]))[0]], answers


def regressor(name: str) -> Reply:
    return uses(estimator(name))


def interface(name: str) -> Reply:
    import lacki

    model = estimator(name)
    times, answers = uses(model)
    files = [timed(lambda: model.save("model"))[0], timed(lambda: lacki.load("model"))[0]]
    targets, start = np.sin(3 * queries).sum(axis=1), time.perf_counter()
    for row in range(1000):
        model.partial_fit(queries[row : row + 1], targets[row : row + 1])
    return [*times, (time.perf_counter() - start) / 1000, *files], answers


TASKS: list[Callable[..., Reply]] = [nearest, build, gp, regressor, interface]
figures, results = {task.__name__: task for task in TASKS}[sys.argv[1]](*sys.argv[2:])
np.array(figures, dtype=np.float64).tofile("figures")
np.array(results, dtype=np.float64).tofile("answers")
