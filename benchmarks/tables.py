"""Scores and times `lacki fit` beside CatBoost, LightGBM and conformalised quantile regression.

Usage: tables.py LACKI TABLE..., where LACKI is the command and each TABLE is a CSV file. Its target is
its last column. With `FILE:TARGET:OTHER...` it is TARGET, and the OTHER columns are no inputs.
Every fifth row, from the first, is a test row. Each side uses all cores, and none is tuned.
"""

import io
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.typing import NDArray

Array = NDArray[np.float64]
COVERAGE = 0.95
MAX_CALIBRATION_ROWS = 2000


@dataclass
class Split:
    train: Any
    test: Any
    y: Array
    measured: Array


def read(specification: str) -> tuple[str, Any]:
    """A table's name, and its cells as text with the target last."""
    path, *names = specification.split(":")
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    target = names[0] if names else cells.columns[-1]
    return Path(path).stem, cells[[*cells.columns.drop([target, *names[1:]]), target]]


def typed(column: Any) -> Any:
    try:
        return pd.to_numeric(column)
    except ValueError:
        return column.fillna("").astype("category")


def split(cells: Any, is_test: Any) -> Split:
    inputs = cells.iloc[:, :-1].apply(typed)
    inputs.columns = [f"x{k}" for k in range(inputs.shape[1])]
    y = cells.iloc[:, -1].to_numpy(np.float64)
    return Split(inputs[~is_test], inputs[is_test], y[~is_test], y[is_test])


def ours(lacki: str, cells: Any, is_test: Any) -> tuple[Array, Array, Array, float]:
    """The predictions, the ends of their intervals, and the seconds that the fit took."""
    target = cells.columns[-1]
    with tempfile.TemporaryDirectory() as scratch:
        train, test, model = (str(Path(scratch, name)) for name in ("train", "test", "model"))
        cells[~is_test].to_csv(train, index=False)
        cells[is_test].to_csv(test, index=False)
        start = time.perf_counter()
        fit = [lacki, "fit", train, "--target", target, "-o", model]
        subprocess.run(fit, capture_output=True, check=True)
        seconds = time.perf_counter() - start
        output = subprocess.run([lacki, "predict", model, test], capture_output=True, check=True)
    results = pd.read_csv(io.BytesIO(output.stdout))
    value, lower, upper = (
        results[f"{target}_{end}"].to_numpy() for end in ("pred", "lower", "upper")
    )
    return value, lower, upper, seconds


def rmse(values: Array, measured: Array) -> float:
    return float(np.sqrt(np.mean((values - measured) ** 2)))


def peer(model: Any, data: Split) -> tuple[float, float]:
    """Its RMSE, and the seconds that its fit took."""
    start = time.perf_counter()
    model.fit(data.train, data.y)
    seconds = time.perf_counter() - start
    return rmse(model.predict(data.test), data.measured), seconds


def conformalised_quantiles(data: Split) -> tuple[Array, Array]:
    """Romano, Patterson and Candès's interval, calibrated on a quarter of the rows."""
    order = np.random.default_rng(0).permutation(len(data.y))
    held, kept = np.split(order, [min(len(order) // 4, MAX_CALIBRATION_ROWS)])
    low, high = (
        LGBMRegressor(
            objective="quantile", alpha=share, n_estimators=300, learning_rate=0.07, verbose=-1
        ).fit(data.train.iloc[kept], data.y[kept])
        for share in ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
    )
    inputs, y = data.train.iloc[held], data.y[held]
    misses = np.sort(np.maximum(low.predict(inputs) - y, y - high.predict(inputs)))
    margin = misses[int(np.ceil(COVERAGE * (len(held) + 1))) - 1]
    return low.predict(data.test) - margin, high.predict(data.test) + margin


def interval_score(lower: Array, upper: Array, measured: Array) -> float:
    outside = np.maximum(lower - measured, 0) + np.maximum(measured - upper, 0)
    return float(np.mean(upper - lower + 2 / (1 - COVERAGE) * outside))


def measure(lacki: str, cells: Any) -> dict[str, float]:
    is_test = np.arange(len(cells)) % 5 == 0
    data = split(cells, is_test)
    value, lower, upper, seconds = ours(lacki, cells, is_test)
    categories = list(data.train.select_dtypes("category"))
    catboost = CatBoostRegressor(
        one_hot_max_size=30, cat_features=categories, verbose=0, allow_writing_files=False
    )
    catboost_error, catboost_seconds = peer(catboost, data)
    lightgbm = LGBMRegressor(n_estimators=500, learning_rate=0.05, verbose=-1)
    lightgbm_error, lightgbm_seconds = peer(lightgbm, data)
    rival = interval_score(*conformalised_quantiles(data), data.measured)
    covered = (lower <= data.measured) & (data.measured <= upper)
    fifths = np.array_split(covered[np.argsort(value, kind="stable")], 5)
    return {
        "RMSE": rmse(value, data.measured),
        "CatBoost's": catboost_error,
        "LightGBM's": lightgbm_error,
        "÷ the better": rmse(value, data.measured) / min(catboost_error, lightgbm_error),
        "Interval score ÷ rival's": interval_score(lower, upper, data.measured) / rival,
        "Coverage, %": 100 * covered.mean(),
        "Worst fifth, %": 100 * min(fifth.mean() for fifth in fifths),
        "Fit, s": seconds,
        "CatBoost, s": catboost_seconds,
        "LightGBM, s": lightgbm_seconds,
    }


def line(name: str, results: dict[str, float]) -> str:
    def cell(heading: str, value: float) -> str:
        digits = 1 if "%" in heading else 2
        return (
            f"{value:.5g}"
            if heading in ("RMSE", "CatBoost's", "LightGBM's")
            else f"{value:.{digits}f}"
        )

    return f"| {name} | " + " | ".join(cell(*entry) for entry in results.items()) + " |"


def main(lacki: str, *tables: str) -> None:
    rows: list[dict[str, float]] = []
    for name, cells in map(read, tables):
        rows.append(measure(lacki, cells))
        if len(rows) == 1:
            print("| Table | " + " | ".join(rows[0]) + " |\n|---|" + "---:|" * len(rows[0]))
        print(line(name, rows[-1]), flush=True)
    for heading in list(rows[0])[3:]:
        values = [row[heading] for row in rows]
        mean = np.mean(values) if "%" in heading else np.exp(np.mean(np.log(values)))
        print(f"{heading}: {'mean' if '%' in heading else 'geometric mean'} {mean:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
