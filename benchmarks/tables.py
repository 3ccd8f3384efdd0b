"""Scores and times `lacki fit` beside scikit-learn's 100-tree forest, on all cores.

Usage: tables.py LACKI FOLDER, where LACKI is the command and FOLDER has the tables of
docs/performance.md as CSV, each with its targets last.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor

# Each table's target, and how many targets it has.
TABLES = {
    "yacht": ("resistance", 1),
    "energy": ("heating", 2),
    "concrete": ("strength", 1),
    "airfoil": ("sound_db", 1),
    "wine_red": ("quality", 1),
    "power_plant": ("power", 1),
    "gas_turbine": ("nox", 2),
}


def run(*arguments: str | Path) -> str:
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def measure(lacki: str, table: Path, target: str, targets: int, scratch: Path) -> list[float]:
    """Our RMSE, the forest's, our coverage, our seconds and the forest's."""
    header, *rows = table.read_text().splitlines()
    names, is_test = header.split(","), np.arange(len(rows)) % 5 == 0
    train, test, model = scratch / "train.csv", scratch / "test.csv", scratch / "model.lacki"
    for path, kept in ((train, ~is_test), (test, is_test)):
        path.write_text("\n".join([header, *np.array(rows)[kept]]))
    inputs = ",".join(names[:-targets])
    start = time.perf_counter()
    run(lacki, "fit", train, "--target", target, "--inputs", inputs, "-o", model)
    seconds = time.perf_counter() - start
    ours = json.loads(run(lacki, "evaluate", model, test, "--json"))[target]

    values = np.loadtxt(rows, delimiter=",")
    x, y = values[:, :-targets], values[:, names.index(target)]
    start = time.perf_counter()
    forest = RandomForestRegressor(100, n_jobs=-1, random_state=0).fit(x[~is_test], y[~is_test])
    forest_seconds = time.perf_counter() - start
    forest_error = np.sqrt(np.mean((forest.predict(x[is_test]) - y[is_test]) ** 2))
    return [ours["rmse"], forest_error, ours["coverage"], seconds, forest_seconds]


def main(lacki: str, folder: str) -> None:
    print("| Table | RMSE | Forest's | Ratio | Coverage | Fit | Forest's |")
    print("|---|" + "---:|" * 6)
    ratios, coverages = [], []
    for name, (target, targets) in TABLES.items():
        with tempfile.TemporaryDirectory() as scratch:
            table = Path(folder, f"{name}.csv")
            ours, theirs, coverage, *seconds = measure(lacki, table, target, targets, Path(scratch))
        ratios.append(ours / theirs)
        coverages.append(coverage)
        errors = f"{ours:.4g} | {theirs:.4g} | {ratios[-1]:.2f} | {coverage:.1%}"
        print(f"| {name} | {errors} | {seconds[0]:.2f} s | {seconds[1]:.2f} s |", flush=True)
    mean, without_yacht = (np.exp(np.log(part).mean()) for part in (ratios, ratios[1:]))
    print(f"Geometric mean {mean:.3f}, {without_yacht:.3f} without yacht")
    print(f"Mean coverage {np.mean(coverages):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
