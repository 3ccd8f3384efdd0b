"""Measures what a curvature bound gains and costs, and `minimise` beside SciPy's `direct`."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import direct

import lacki

Array = NDArray[np.float64]
Function = Callable[[Array], Array]

#: The constant alone is given up after this many evaluations.
MAX_EVALUATIONS = 400_000


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def envelopes() -> None:
    print("d, N, noise: times narrower, query in µs, and over a plain query")
    for d, n in [(1, 1000), (2, 1000), (2, 100_000), (4, 10_000), (4, 100_000), (6, 100_000)]:
        for noise in [0, 0.01]:
            random = np.random.default_rng(0)
            X, queries = random.random((n, d)), random.random((20_000, d))
            y = np.sin(3 * X).sum(axis=1) + random.uniform(-noise, noise, n)
            widths, times = [], []
            for curvature in [None, 9]:
                model = lacki.LackiRegressor(
                    3 * d**0.5, noise, norm="euclidean", curvature=curvature
                )
                floor, ceiling = model.fit(X, y).predict_bounds(queries)
                widths.append(np.median(ceiling - floor))
                times.append(seconds(partial(model.predict_bounds, queries)) / len(queries))
            narrowing, slowing = widths[0] / widths[1], times[1] / times[0]
            print(f"{d}, {n}, {noise}: {narrowing:.1f}, {1e6 * times[1]:.1f}, {slowing:.1f}")


def branin(x: Array) -> Array:
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return np.asarray(valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10)


def camel(x: Array) -> Array:
    first = (4 - 2.1 * x[0] ** 2 + x[0] ** 4 / 3) * x[0] ** 2
    return np.asarray(first + x[0] * x[1] + (4 * x[1] ** 2 - 4) * x[1] ** 2)


def hartmann(x: Array) -> Array:
    wells = [
        (1.0, (3, 10, 30), (0.3689, 0.1170, 0.2673)),
        (1.2, (0.1, 10, 35), (0.4699, 0.4387, 0.7470)),
        (3.0, (3, 10, 30), (0.1091, 0.8732, 0.5547)),
        (3.2, (0.1, 10, 35), (0.0381, 0.5743, 0.8828)),
    ]
    return np.asarray(
        sum(
            -depth * np.exp(-sum(rates[k] * (x[k] - centre[k]) ** 2 for k in range(3)))
            for depth, rates, centre in wells
        )
    )


def constants(f: Function, bounds: list[tuple[float, float]]) -> tuple[float, float, float]:
    """The greatest value, and the norms of the gradient and the Hessian plus 5%, on a fine grid."""
    axes = [np.linspace(*ends, 1001 if len(bounds) == 2 else 121) for ends in bounds]
    values = f(np.array(np.meshgrid(*axes, indexing="ij")))
    gradient = np.gradient(values, *axes, edge_order=2)
    hessian = np.array([np.gradient(each, *axes, edge_order=2) for each in gradient])
    curvature = np.abs(np.linalg.eigvalsh(np.moveaxis(hessian, (0, 1), (-2, -1)))).max()
    return values.max(), 1.05 * np.linalg.norm(gradient, axis=0).max(), 1.05 * curvature


def evaluations_of_direct(f: Function, bounds: list[tuple[float, float]], goal: float) -> int:
    """The evaluations until one is at most the goal, in the better of its two variants."""

    def count(is_local: bool) -> int:
        values: list[float] = []

        def recorded(x: Array) -> float:
            values.append(float(f(x)))
            return values[-1]

        direct(recorded, bounds, locally_biased=is_local)
        return next(k for k, value in enumerate(values, 1) if value <= goal)

    return min(count(True), count(False))


def minima() -> None:
    problems: list[tuple[Function, list[tuple[float, float]], float]] = [
        (branin, [(-5, 10), (0, 15)], 0.397887),
        (camel, [(-2, 2), (-1, 1)], -1.031628),
        (camel, [(-3, 3), (-2, 2)], -1.031628),
        (hartmann, [(0, 1)] * 3, -3.862780),
    ]
    for f, bounds, least in problems:
        greatest, lipschitz, curvature = constants(f, bounds)
        tolerance = 1e-3 * (greatest - least)
        print(f"{f.__name__} on {bounds}: L = {lipschitz:.1f}, K = {curvature:.1f}")
        print(f"  direct: {evaluations_of_direct(f, bounds, least + tolerance)}")
        for bound in [curvature, None]:
            start = time.perf_counter()
            found = lacki.minimise(
                f, bounds, lipschitz, bound, tolerance=tolerance, max_evaluations=MAX_EVALUATIONS
            )
            assert found.lower_bound <= least
            first = 1 + int(np.argmax(found.values <= least + tolerance))
            outcome = "certified" if found.success else "not certified"
            elapsed = time.perf_counter() - start
            name = "constant alone" if bound is None else "with curvature"
            print(f"  {name}: {outcome} in {found.nfev} ({elapsed:.1f} s), as near after {first}")


if __name__ == "__main__":
    envelopes()
    minima()
