"""A user's Python code in a manifest, through the installed command."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lacki

LEAST_SQUARES = """
import numpy as np

class Mine:
    def fit(self, X, y):
        self.weights = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y, rcond=None)[0]

    def predict(self, X):
        return self.weights[0] + X @ self.weights[1:]
"""

HOLD = """
import numpy as np

class Mine:
    last = None

    def predict(self, state):
        return np.zeros(len(state) // 2) if self.last is None else self.last

    def observe(self, state, drift, error):
        self.last = drift
"""

REGRESSION = """kind = "regression"
seed = 1
trials = 4
timeout = 20
[settings]
target = "friedman"
samples = 60
noise = 0.1
test_points = 200
"""

MINE = '[[methods]]\nkind = "python"\nlabel = "mine"\nobject = "mine.py:Mine"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(source, manifest):
    Path("mine.py").write_text(source)
    Path("study.toml").write_text(manifest)


def run(source, manifest, **options):
    write(source, manifest)
    return lacki.reproduce("study.toml", **options)


def built_in(kind):
    return f'[[methods]]\nkind = "{kind}"\n'


def measures(runs, method):
    columns = [name for name in runs.select_dtypes("number") if not name.endswith("_seconds")]
    return runs.loc[runs.method == method, columns].reset_index(drop=True)


def printed(*arguments, status=0):
    command = [Path(sys.executable).with_name("lacki"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_least_squares_equals_linear():
    runs = run(LEAST_SQUARES, REGRESSION + MINE + built_in("linear"))
    assert len(runs) == 8
    pd.testing.assert_frame_equal(
        measures(runs, "mine"), measures(runs, "linear"), rtol=1e-9, atol=0
    )


def test_a_table_is_coded_as_for_linear_and_gives_a_learning_curve():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.random(300), "site": random.choice(list("abc"), 300)})
    table["y"] = table.x + (table.site == "b") + 0.1 * random.normal(size=300)
    table.loc[::37, "x"] = np.nan
    table.to_csv("data.csv", index=False)
    manifest = 'kind = "table"\nseed = 1\ntrials = 3\n[settings]\npath = "data.csv"\n'
    manifest += 'targets = ["y"]\nsamples = [60, 240]\n' + MINE + built_in("linear")
    runs = run(LEAST_SQUARES, manifest)
    assert sorted(set(runs.samples)) == [60, 240] and runs.rms_error.max() < 0.2
    # `linear` also gives the rows with gaps less weight.
    np.testing.assert_allclose(*(measures(runs, m).rms_error for m in ["mine", "linear"]), rtol=0.1)
    assert "from 1 to 240" in printed("reproduce", "study.toml", "--set=samples=241", status=1)


@pytest.mark.parametrize(
    "study",
    [
        'kind = "wingrock"\nseed = 1\n[settings]\nscenario = ["exact", "combined"]\n',
        (
            'kind = "tracking"\nseed = 1\n[settings]\nplant = "arm"\nscenario = "noisy"\n'
            "start = [1, 0.5, 0, 0]\ncurve_every = 5\n"
        ),
    ],
)
def test_a_copy_of_hold_has_its_bits(study):
    runs = run(HOLD, study + "steps = 1500\n" + MINE + built_in("hold"))
    assert "Partial" not in Path("out/report.html").read_text("utf-8")
    assert set(runs.status) == {"completed"} and (runs.slowest_update_seconds > 0).all()
    pd.testing.assert_frame_equal(measures(runs, "mine"), measures(runs, "hold"), check_exact=True)


def test_a_target_equals_the_built_in_one():
    source = "import numpy as np\ndef f(X, rate):\n    return np.sin(rate * X[:, 0])"
    ours = run("", REGRESSION.replace("friedman", "sine6") + built_in("lacki"))
    manifest = REGRESSION.replace('"friedman"', '"mine.py:f"\ndimension = 1\nrate = [6, 1]')
    runs = run(source, manifest + built_in("lacki"))
    np.testing.assert_allclose(runs.rms_error[runs.rate == 6], ours.rms_error, rtol=1e-9)
    assert not np.allclose(runs.rms_error[runs.rate == 1], ours.rms_error)


def test_a_second_order_plant_flies_as_in_simulate():
    source = """
import numpy as np
class Plant:
    input_gain = 2.0
    def __init__(self, gravity): self.gravity = gravity
    def drift(self, time, state): return -self.gravity * np.sin(state[0])
"""
    manifest = 'kind = "tracking"\nseed = 3\n[settings]\nplant = "mine.py:Plant"\ngravity = 9.8\n'
    manifest += 'start = [1, 0]\nsteps = 500\nscenario = "noisy"\n' + built_in("auto")
    names = {}
    exec(source, names)  # noqa: S102
    settings = {"start": [1, 0], "steps": 500, "scenario": "noisy"}
    direct = lacki.control.simulate(names["Plant"](9.8), "auto", seed=3, **settings)
    manifest += '[[figures]]\nname = "path"\nplot = "paths"'
    runs = run(source, manifest, set={"curve_every": 10})
    assert runs.angle_iae.item() == direct.measures["angle_iae"]
    path = lacki.read_results("study.curves").position
    np.testing.assert_array_equal(path, direct.steps["state"][::10, 0])


def test_a_discrete_plant_keeps_its_limits():
    source = """
import numpy as np
class Plant:
    start, reference = [0.0], [2.0]
    slopes, state_slopes = [[0.3, 0.2]], [[0.9]]
    domain = [(-2, 2), (-3, 3)]
    state_limits, input_limits = (-1, 1), (-3, 3)
    def step(self, x, u): return 0.8 * x + 0.1 * np.sin(x) + 0.2 * u
"""
    manifest = 'kind = "predictive"\nseed = 1\n[settings]\nplant = "mine.py:Plant"\nsteps = 40\n'
    manifest += "samples = 2000\ndisturbance = 0.01\nhorizon = 4\n" + built_in("tube")
    row = run(source, manifest).iloc[0]
    assert (row.violations, row.steps_without_guarantee) == (0, 0) and 1 < row.final_error < 1.3


def test_intervals_are_scored_on_new_measurements():
    source = """
import numpy as np
class Mine:
    def fit(self, X, y): pass
    def predict(self, X): return np.sin(6 * X[:, 0])
    def predict_interval(self, X, coverage):
        return self.predict(X) - 0.1 * coverage, self.predict(X) + 0.1 * coverage
    def learnt(self): return {"knots": 3}
"""
    manifest = REGRESSION.replace("friedman", "sine6").replace("200", "5000\ncoverage = 0.8")
    runs = run(source, manifest + MINE)
    assert runs.covered.mean() == pytest.approx(0.8, abs=0.01) and set(runs.knots) == {3}
    # The width, and 10 times the mean excess of 0.2 × 0.01.
    assert runs.interval_score.mean() == pytest.approx(0.18, abs=0.002)


def test_seeds_follow_the_trial_and_nothing_else():
    source = """
import numpy as np
class Mine:
    def __init__(self, seed, noise): self.values = {"own": seed, "given": noise}
    def fit(self, X, y): self.values["drawn"] = np.random.rand()
    def predict(self, X): return np.random.rand(len(X))
    def learnt(self): return self.values
"""
    runs = run(source, REGRESSION + MINE + "noise_ = 7", jobs=2)
    assert runs.own.nunique() == runs.drawn.nunique() == 4 and set(runs.given) == {7}
    alone = lacki.reproduce("study.toml", out="alone", only={"trial": 3}, set={"replays": 4})
    assert measures(alone, "mine").iloc[0].equals(measures(runs, "mine").iloc[3])


def test_an_installed_class_is_swept():
    method = MINE.replace("mine.py:Mine", "sklearn.tree:ExtraTreeRegressor") + "max_depth = [1, 5]"
    errors = run("", REGRESSION + method).groupby("max_depth").rms_error.mean()
    assert errors[5] < errors[1]
    assert "0 cells in" in printed("reproduce", "study.toml")


def test_an_edit_runs_only_the_cells_that_used_the_file():
    Path("helper.py").write_text("SHIFT = 1")
    source = LEAST_SQUARES.replace("return ", "import helper; return helper.SHIFT + ")
    before = run(source, REGRESSION + MINE + built_in("linear"))
    assert "0 cells in" in printed("reproduce", "study.toml")
    Path("helper.py").write_text("SHIFT = 2")
    assert "4 cells: helper.py has changed" in printed("reproduce", "study.toml", "--dry-run")
    assert "helper.py has changed" in printed("table", "study", "--measure=rms_error", status=1)
    after = lacki.reproduce("study.toml", name="after")
    assert "helper.py was edited" in printed("diff", "out/study.parquet", "out/after.parquet")
    assert (measures(after, "mine").rms_error > measures(before, "mine").rms_error + 0.9).all()
    Path("mine.py").write_text(LEAST_SQUARES)
    assert "and 4 kept" in printed("reproduce", "study.toml")


def test_shards_are_collected():
    write(LEAST_SQUARES, REGRESSION + MINE)
    for shard in "12":
        assert "2 cells in" in printed("reproduce", "study.toml", f"--shard={shard}/2")
    assert "and 4 kept" in printed("reproduce", "study.toml")


def test_slurm_runs_the_installed_command(request):
    if not request.config.getoption("--slurm"):
        pytest.skip("it needs a cluster; see .ci/run")
    write(LEAST_SQUARES, REGRESSION + MINE)
    assert shutil.which("sbatch")
    assert "4 of 4 cells collected" in printed("reproduce", "study.toml", "--slurm", "--tasks=2")


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("1 / 0", ["ZeroDivisionError", 'mine.py", line 7, in fit']),
        ("sys.exit(3)", ["SystemExit"]),
        ("os._exit(3)", ["Python ended with exit status: 3"]),
        ("ctypes.string_at(0)", ["SIGSEGV", 'mine.py", line 7 in fit']),
        ("sum(itertools.count())", ["stopped after 2 s", 'mine.py", line 7 in fit']),
        ("self.value = float('nan')", ["`predict` gave NaN or infinity for 200 of 200 rows"]),
        ("self.value = [1, 2]", ["`predict` must return 200 numbers"]),
    ],
)
def test_a_fault_fails_one_cell(fault, expected):
    source = f"""import ctypes, itertools, os, sys
class Mine:
    def __init__(self, case): self.case, self.value = case, 0.0
    def predict(self, X): return [self.value] * len(X)
    def fit(self, X, y):
        print("fitting")
        if self.case == 2: {fault}
"""
    with pytest.raises(lacki.ExperimentError) as raised:
        run(source, REGRESSION + MINE + "case = [1, 2, 3]", set={"trials": 1, "timeout": 2}, jobs=1)
    assert all(text in str(raised.value) for text in [*expected, "case = 2", "1 cells have no"])
    assert "<lacki" not in str(raised.value)
    assert list(lacki.read_results("study").case) == [1, 3]


def test_a_fault_in_the_last_update_is_seen():
    source = (
        HOLD + "        self.count = getattr(self, 'count', 0) + 1\n        assert self.count < 50"
    )
    with pytest.raises(lacki.ExperimentError, match="in observe"):
        run(source, 'kind = "wingrock"\nseed = 1\n[settings]\nsteps = 50\n' + MINE)


def test_mistakes_are_named(monkeypatch):
    for old, new, expected in [
        ("mine.py:", "min.py:", "line 13: `object`: there is no file min.py"),
        (":Mine", "", "names no Python object"),
        (":Mine", ":Min", "mine.py has no `Min`"),
        ('Mine"', 'Mine"\nnoise = 1', "write `noise_`"),
        ('Mine"', 'Mine"\ndepth = 1', "Mine() takes no arguments"),
        ("test_points", "test_point = 1\ntest_points", "unknown field `test_point`"),
    ]:
        write(LEAST_SQUARES, (REGRESSION + MINE).replace(old, new))
        assert expected in printed("reproduce", "study.toml", status=1)
    write(LEAST_SQUARES, REGRESSION + MINE)
    monkeypatch.setenv("LACKI_PYTHON", "no-such-python")
    assert "cannot start no-such-python" in printed("reproduce", "study.toml", status=1)


def test_only_reproduce_runs_code():
    run(LEAST_SQUARES + "open('ran', 'w')", REGRESSION + MINE)
    Path("ran").unlink()
    Path("email.py").write_text("open('ran', 'w')")
    for command in ["report", "check", "diff out out", "reproduce study.toml --dry-run"]:
        printed(*command.split())
    printed("table", "study", "--measure=rms_error")
    assert not Path("ran").exists()
