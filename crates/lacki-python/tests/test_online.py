import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lacki

ONLINE = [lacki.KinkyRegressor, lacki.LackiRegressor]


@pytest.mark.parametrize("kind", ONLINE)
def test_four_threads_lose_and_repeat_no_row(kind):
    X = np.random.default_rng(0).random((1200, 2))
    y, model = np.sin(5 * X).sum(axis=1), kind()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: model.partial_fit(X[k : k + 3], y[k : k + 3]), range(0, 1200, 3)))
    assert model.n_samples_seen_ == 1200
    assert not model.is_outside(X).any()
    assert np.abs(model.predict(X) - y).max() < (1e-12 if kind is lacki.LackiRegressor else 0.01)


INTERRUPTS = """
import signal, sys, numpy as np, lacki
kind, size = getattr(lacki, sys.argv[1]), int(sys.argv[2])
random = np.random.default_rng(0)
X = random.random((400_000, 2))
y = np.sin(5 * X).sum(axis=1)
signal.signal(signal.SIGALRM, signal.default_int_handler)
model, learnt = kind().partial_fit(X[:300], y[:300]), 300
for _ in range(100):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-4, 2e-3))
        while True:
            model.partial_fit(X[learnt : learnt + size], y[learnt : learnt + size])
            learnt += size
    except KeyboardInterrupt:
        assert model.n_samples_seen_ == learnt, (model.n_samples_seen_, learnt)
if kind is lacki.LackiRegressor:
    whole = kind().fit(X[:learnt], y[:learnt])
    assert np.array_equal(model.predict(X[-500:]), whole.predict(X[-500:]))
print(learnt)
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("size", [1, 260])
@pytest.mark.parametrize("kind", ONLINE)
def test_a_hundred_interrupts_lose_and_repeat_no_row(kind, size):
    command = [sys.executable, "-c", INTERRUPTS, kind.__name__, str(size)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert ended.returncode == 0, ended.stderr


def test_new_parameters_apply_to_all_the_samples(data):
    X, Y, queries = data
    model = lacki.LackiRegressor().fit(X[:60], Y[:60])
    model.set_params(noise=0.2, weights=np.array([1, 2, 3])).partial_fit(X[60:], Y[60:])
    expected = lacki.LackiRegressor(noise=0.2, weights=[1, 2, 3]).fit(X, Y)
    assert_array_equal(model.predict_bounds(queries), expected.predict_bounds(queries))
    with pytest.raises(ValueError, match="`noise` is -1"):
        model.set_params(noise=-1).partial_fit(X, Y)
    assert model.n_samples_seen_ == 120

    model = lacki.KinkyRegressor().fit(X[:60], Y[:60, 1])
    model.set_params(monotonic_cst=[1, 0, 0]).partial_fit(X[60:], Y[60:, 1])
    sweep = np.c_[np.linspace(-1, 2, 99), np.full((99, 2), 0.5)]
    assert model.n_samples_seen_ == 120 and np.all(np.diff(model.predict(sweep)) >= 0)
    assert model.score(X, Y[:, 1]) > 0.9


def test_a_pickled_stream_goes_on_as_the_original(data):
    X, Y, queries = data
    model = lacki.KinkyRegressor(bounds=(-1e5, 1e5)).partial_fit(X[:50], Y[:50])
    copy = pickle.loads(pickle.dumps(model))
    for rows in (slice(50, 70), slice(70, 120)):
        model.partial_fit(X[rows], Y[rows])
        assert_array_equal(
            copy.partial_fit(X[rows], Y[rows]).predict(queries), model.predict(queries)
        )
    assert_array_equal(model.predict(queries), lacki.KinkyRegressor().fit(X, Y).predict(queries))


def test_a_time_means_the_same_in_every_unit(tmp_path):
    hours = np.arange(48)
    times = np.datetime64("2024-01-01T00:00:00") + hours * np.timedelta64(1, "h")
    table = pd.DataFrame({"t": times, "x": hours % 5})
    lacki.LinearRegressor().fit(table, hours).save(tmp_path / "m")
    model = lacki.load(tmp_path / "m")
    zoned = table.assign(t=table.t.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    for same in [
        table.astype({"t": "M8[ns]"}),
        zoned,
        table.astype({"t": "M8[ms]"}).astype({"t": "category"}),
        pl.from_pandas(table.astype({"t": "M8[ms]"})),
    ]:
        assert_allclose(model.predict(same), hours, atol=1e-6)
    model = lacki.LinearRegressor().fit(times[:, None], (hours * 60).astype("m8[m]"))
    assert_allclose(model.predict(times[:, None].astype("M8[ns]")), 3600 * hours, atol=1e-3)
    assert model.score(times[:, None], (hours * 3600_000).astype("m8[ms]")) > 0.999
    model = lacki.LinearRegressor().fit(table.to_numpy(), hours)
    assert_allclose(model.predict([[times[7].astype("M8[ns]"), 2.0]]), 7, atol=1e-6)
    with pytest.raises(ValueError, match="fitted on numbers"):
        lacki.LinearRegressor().fit(hours[:, None], hours).predict(times[:, None])
    assert os.listdir(tmp_path) == ["m"]
