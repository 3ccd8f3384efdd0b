"""Scores and times `DynamicModel` beside SysIdentPy, and measures its band on simulated motors.

Usage: dynamics.py TRAIN TEST ROWS, where both files have the columns u and y, and the free run starts
from the first ROWS of TEST. With no arguments it runs the motors. Each side may use all cores.
"""

import sys
import time
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

import lacki

Array = NDArray[np.float64]
MOTORS = 100
HORIZONS = np.array([1, 10, 100])
#: SysIdentPy's candidates: the lags of each signal, the degree, and the number of terms.
CANDIDATES = list(product([2, 5, 10], [1, 2, 3], [5, 15, 40]))
#: Its choice among them is made on at most this many rows, of which the last quarter is simulated.
SEARCH_ROWS = 25_000


def rmse(values: Array, measured: Array) -> float:
    return float(np.nan_to_num(np.sqrt(np.mean((values - measured) ** 2)), nan=np.inf))


def polynomial_model(u: Array, y: Array, lags: int, degree: int, terms: int) -> Any:
    model = FROLS(
        order_selection=False,
        n_terms=min(terms, 2 * lags + 1) if degree == 1 else terms,
        ylag=lags,
        xlag=lags,
        estimator=LeastSquares(),
        basis_function=Polynomial(degree=degree),
    )
    return model.fit(X=u[:, None], y=y[:, None])


def polynomial_run(model: Any, u: Array, y: Array, start: int) -> Array:
    first = start - model.max_lag
    with np.errstate(all="ignore"):
        values = model.predict(X=u[first:, None], y=y[first:start, None])
    return np.asarray(values[model.max_lag :, 0], dtype=np.float64)


def best_polynomial_model(u: Array, y: Array) -> Any:
    """The candidate that best simulates rows that it has not seen, fitted to all the rows."""
    end = min(len(y), SEARCH_ROWS)
    cut = 3 * end // 4

    def error(candidate: tuple[int, int, int]) -> float:
        model = polynomial_model(u[:cut], y[:cut], *candidate)
        return rmse(polynomial_run(model, u[:end], y, cut), y[cut:end])

    # The largest candidates have thousands of terms to choose from, and are too slow on a long log.
    affordable = [own for own in CANDIDATES if (2 * own[0]) ** own[1] * end <= 3e7]
    return polynomial_model(u, y, *min(affordable, key=error))


def compare(train: str, test: str, rows: str) -> None:
    (u, y), (new_u, new_y) = (pd.read_csv(path)[["u", "y"]].to_numpy().T for path in (train, test))
    start, measured = int(rows), new_y[int(rows) :]
    for name, model in [
        ("lags auto", lacki.DynamicModel(n_jobs=-1)),
        ("lags 2", lacki.DynamicModel(2, n_jobs=-1)),
        ("lags 2, linear", lacki.DynamicModel(2, method="linear", n_jobs=-1)),
    ]:
        clock = [time.perf_counter()]
        model.fit(u, y)
        clock.append(time.perf_counter())
        value, lower, upper = model.simulate(new_u, new_y[:start])
        fit, run = np.diff([*clock, time.perf_counter()])
        error = rmse(value, measured)
        covered = np.mean((lower <= measured) & (measured <= upper))
        band = f"covers {covered:.1%} at {np.mean(upper - lower) / 2 / error:.2f} times the RMSE"
        lags = f"{model.input_lags_}, {model.output_lags_}"
        print(
            f"{name} {lags}: RMSE {error:.4g}, {band}, fit {fit:.1f} s, run {run:.2f} s", flush=True
        )
    clock = [time.perf_counter()]
    peer = best_polynomial_model(u, y)
    clock.append(time.perf_counter())
    error = rmse(polynomial_run(peer, new_u, new_y, start), measured)
    fit, run = np.diff([*clock, time.perf_counter()])
    print(f"SysIdentPy: RMSE {error:.4g}, fit {fit:.1f} s, run {run:.2f} s")


def motor(
    random: np.random.Generator, steps: int, dead_time: int, load: float
) -> tuple[Array, Array]:
    """A motor with a drive that saturates, friction, a random load and a noisy sensor."""
    u = np.repeat(random.uniform(-1, 1, steps), random.integers(3, 30, steps))[:steps]
    y, torque, speed = np.zeros(steps), 0.0, 0.0
    for step, command in enumerate(np.r_[np.zeros(dead_time), u][:steps]):
        torque += 0.6 * (np.tanh(1.5 * command) - torque)
        speed += 0.12 * (torque - speed - 0.1 * np.tanh(10 * speed)) + load * random.normal()
        y[step] = speed
    return u, y + 0.02 * random.normal(size=steps)


def motors() -> None:
    """Each has a dead time of 1 to 10 steps, and each second one a load. It is simulated from 50 starts."""
    found, covered = 0, []
    for seed in range(MOTORS):
        random = np.random.default_rng(seed)
        dead_time, load = int(random.integers(1, 11)), 0.01 * (seed % 2)
        model = lacki.DynamicModel(n_jobs=-1).fit(*motor(random, 1000, dead_time, load))
        found += model.dead_time_ == [dead_time]
        u, y = motor(random, 5100, dead_time, load)
        for start in range(100, 5100, 100):
            _, lower, upper = model.simulate(u[start - 50 : start + 100], y[start - 50 : start])
            measured = y[start : start + 100]
            covered.append(((lower <= measured) & (measured <= upper))[HORIZONS - 1])
    print(
        f"dead time found in {found} of {MOTORS}; coverage at {HORIZONS} steps: {np.mean(covered, axis=0)}"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        compare(*sys.argv[1:])
    else:
        motors()
