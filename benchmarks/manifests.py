"""Measures what Python code costs in a manifest, and whether timing claims are fair.

It needs the installed package, and a machine with two idle cores.
"""

import collections
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = """
import time
import numpy as np

class Idle:
    def fit(self, X, y): pass
    def predict(self, X): return np.zeros(len(X))

class Busy(Idle):
    def fit(self, X, y): sum(i * i for i in range(5_000_000))

class Hold:
    last = 0.0
    def predict(self, state): return self.last
    def observe(self, state, drift, error): self.last = drift
"""

REGRESSION = """kind = "regression"
[settings]
target = "f1"
dimension = 2
samples = 200
noise = 0.5
test_points = {}
"""
WINGROCK = 'kind = "wingrock"\n[settings]\nangle0 = { uniform = [0, 7] }\n'
STEPS = 10_001


def method(kind: str, label: str = "first") -> str:
    own = f'kind = "python"\nobject = "mine.py:{kind}"' if kind.istitle() else f'kind = "{kind}"'
    return f'[[methods]]\nlabel = "{label}"\n{own}\n'


def run(folder: Path, manifest: str, trials: int, jobs: int) -> tuple[float, str]:
    """The seconds of the whole command, and what it printed."""
    (folder / "study.toml").write_text(f"seed = 1\ntrials = {trials}\n{manifest}")
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "lacki", "reproduce", "study.toml", f"--out={out}"]
        start = time.perf_counter()
        done = subprocess.run(
            [*command, f"--jobs={jobs}"], cwd=folder, capture_output=True, text=True, check=True
        )
        return time.perf_counter() - start, done.stdout


def each_further_cell(folder: Path, manifest: str, cells: int) -> float:
    return (run(folder, manifest, cells + 1, 1)[0] - run(folder, manifest, 1, 1)[0]) / cells


def costs(folder: Path) -> None:
    for points in [1000, 25_000]:
        seconds = each_further_cell(folder, REGRESSION.format(points) + method("Idle"), 1000)
        print(f"A cell of a method that does nothing, {points} test points: {seconds * 1e3:.1f} ms")
    for replays in [1, 3]:
        seconds = each_further_cell(folder, f"replays = {replays}\n{WINGROCK}{method('Hold')}", 10)
        print(f"A step of a Python element, {replays} replays: {seconds / STEPS * 1e6:.0f} µs")
    one, two = (run(folder, REGRESSION.format(1000) + method("Busy"), 60, n)[0] for n in [1, 2])
    print(f"60 slow cells: {one:.1f} s with one job, {two:.1f} s with two, ratio {one / two:.2f}")


def fairness(folder: Path) -> None:
    """The verdicts, in 20 runs, on the claim that a method is quicker than itself."""
    regression = REGRESSION.format(1000), ["fit_seconds", "query_seconds"]
    control = WINGROCK, ["slowest_update_seconds", "mean_step_seconds"]
    for kind, (study, measures) in [
        ("lacki", regression),
        ("Idle", regression),
        ("lacki", control),
    ]:
        manifest = study + method(kind) + method(kind, "second")
        for measure in measures:
            manifest += f'[[claims]]\nsays = "{measure}"\nsection = ""\nmeasure = "{measure}"\n'
            manifest += 'of = { method = "second" }\nbelow = [{ method = "first" }]\n'
        for jobs in [1, 2]:
            printed = "".join(run(folder, manifest, 30, jobs)[1] for _ in range(20))
            verdicts = collections.Counter(re.findall(r"inconclusive +(\w+_seconds)", printed))
            print(f"{kind}, {jobs} jobs, inconclusive of 20:", {m: verdicts[m] for m in measures})


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "mine.py").write_text(SOURCE)
        costs(Path(name))
        fairness(Path(name))


if __name__ == "__main__":
    main()
