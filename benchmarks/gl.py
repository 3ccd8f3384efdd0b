"""Times gl-rkhs's default beside scikit-learn's cross-validated kernel ridge, on one thread."""

import json
import os
import subprocess
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]


def draw(samples: int, dimension: int) -> tuple[Array, Array]:
    random = np.random.default_rng(0)
    inputs = random.random((samples, dimension))
    return inputs, np.sin(3 * inputs).sum(axis=1) + 0.25 * random.standard_normal(samples)


def ours(inputs: Array, outputs: Array) -> Any:
    """The seconds that the fit took, and its widths."""
    rows = np.column_stack([inputs, outputs]).tolist()
    run = subprocess.run(
        ["cargo", "run", "--quiet", "--example", "time_fit"],
        input="\n".join(" ".join(map(repr, row)) for row in rows),
        env={**os.environ, "RAYON_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(run.stdout)


def theirs(inputs: Array, outputs: Array, widths: list[float]) -> float:
    grid = {"gamma": [width**-2 for width in widths], "alpha": np.logspace(-5, 1, 10)}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=5)
    standard = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)
    with threadpool_limits(1):
        start = time.perf_counter()
        search.fit(standard, outputs - outputs.mean())
        return time.perf_counter() - start


def main() -> None:
    print(f"n = 20000, d = 1: {ours(*draw(20_000, 1))['seconds']:.2f} s", flush=True)
    for dimension in (1, 2):
        data = draw(2000, dimension)
        fit = ours(*data)
        quick, slow = fit["seconds"], theirs(*data, fit["widths"])
        print(f"n = 2000, d = {dimension}: {quick:.2f} s against {slow:.1f} s, {slow / quick:.1f}x")


if __name__ == "__main__":
    main()
